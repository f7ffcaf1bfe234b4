#include "runners/tasks/extraction/metrics/predictions.h"

#include "tests/runners/corpora/reading.h"

namespace ablate::testing {
namespace {

class Predictions : public ::testing::Test {
 protected:
  using Ids = std::vector<std::string>;

  ScoredPredictions score(const std::string& content) const {
    return score_predictions(
        read_predictions(scratch.write("file", content),
                         [](const Json&, const FilePlace&) {
                           return Ids{"drug", "effect"};
                         }),
        gold);
  }

  static Counts totals(double tp, double fp, double fn) {
    return {{"tp", tp}, {"fp", fp}, {"fn", fn}};
  }

  ScratchFolder scratch;
  std::vector<Document> gold{
      {.id = "1",
       .text = "Vel gave rash.",
       .mentions = {{"Vel", "", "C1"}, {"rash", "", "D1"}},
       .relations = {{{"C1", true}, {"D1", true}}}},
      {.id = "2", .text = "Dor, pain.", .relations = {{{"Dor"}, {"pain"}}}}};
};

TEST_F(Predictions, EachFormatGivesTheSameScore) {
  for (
      const char* content : {
          R"({"id": 1, "relations": [["vel", "rash"]], "malformed": [["x"]]})",
          R"({"id": "1", "relations": [{"drug": "Vel", "effect": "rash"}, []]})",
          R"x({"abstract": "Vel gave rash", "ideal": {"k": "(Vel, rash), (x)"}})x",
          "1|t|Vel gave rash.\n1\tCID\tC1\tD1\n1\tCID\tC1\tD2\t0.5\n",
      }) {
    const auto scored = score(content);
    EXPECT_EQ(scored.totals, totals(1, 1, 1)) << content;
    EXPECT_EQ(scored.missing, Ids{"2"});
  }
}

TEST_F(Predictions, AnIdOfAnotherTextIsNotBelieved) {
  const auto scored =
      score(R"({"id": 1, "text": "Dor, pain.", "relations": [["Dor", "pain"]]})"
            "\n"
            R"({"id": 2, "text": "Unseen.", "relations": [["a", "b"]]})"
            "\n"
            R"({"text": "Unseen.", "relations": []})");
  EXPECT_EQ(scored.totals, totals(1, 0, 1));
  EXPECT_EQ(scored.missing, Ids{"1"});
  EXPECT_EQ(scored.unknown, (Ids{"2", "line 3"}));
}

TEST_F(Predictions, ARepeatCountsOnceAndMustAgree) {
  const std::string line =
      R"({"text": "Dor, pain.", "relations": [["Dor", "pain"]]})"
      "\n";
  EXPECT_EQ(score(line + line).totals, totals(1, 0, 1));
  EXPECT_EQ(score(line + line).repeated, Ids{"2"});
  EXPECT_THAT(error_of([&] { score(line + R"({"id": 2, "relations": []})"); }),
              HasSubstr("file:2: document '2' has another, different"));

  gold.push_back(gold[1]);
  gold.back().id = "twin";
  EXPECT_EQ(score(line + line).totals, totals(2, 0, 1));
}

TEST_F(Predictions, TwinsAreToldApartByOrderOrById) {
  gold.push_back({.id = "3", .text = gold[1].text});
  const auto line = [](const std::string& id, const std::string& text,
                       const Json& relations) {
    Json record{{"text", text}, {"relations", relations}};
    if (!id.empty()) record["id"] = id;
    return record.dump() + "\n";
  };
  const auto none = Json::array();
  const auto pain = Json::parse(R"([["Dor", "pain"]])");
  const auto vel = line("", gold[0].text, none);
  const auto& dor = gold[1].text;
  EXPECT_EQ(score(vel + line("", dor, pain) + line("", dor, none)).totals,
            totals(1, 0, 1));
  EXPECT_EQ(score(line("3", dor, none) + line("2", dor, pain) + vel).totals,
            totals(1, 0, 1));
  EXPECT_EQ(score(line("", dor, pain) + line("", dor, pain) + vel).totals,
            totals(1, 1, 1));
  EXPECT_THAT(
      error_of([&] { score(line("", dor, none) + line("", dor, pain) + vel); }),
      HasSubstr("examples '2' and '3' have the same text"));
}

TEST_F(Predictions, FaultsNameTheirLine) {
  for (const auto& one :
       Cases{{"", " has no predictions"},
             {"source,relation,target", ":1: expected JSON Lines"},
             {R"({"id": 1})", R"(:1: a prediction needs "relations")"},
             {R"({"id": 1, "relations": null})", R"(:1: a prediction needs)"},
             {R"({"relations": []})",
              R"(:1: "text" or "abstract" is missing)"}}) {
    EXPECT_THAT(error_of([&] { score(one.first); }),
                HasSubstr("file" + one.second));
  }
}

}  // namespace
}  // namespace ablate::testing
