#include <fmt/format.h>

#include "schema/counts.h"
#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

class Classifying : public ShellStudy {
 protected:
  void SetUp() override {
    if (!exists(programs_folder() / "ablate-runner"))
      GTEST_SKIP() << "the runner is not built";
    ShellStudy::SetUp();
  }

  /// Each sentence ends with a word that tells its class.
  void write_sentences(const std::string& file, int first, int count) const {
    const char* endings[] = {"rash,0", "rash,0", "fever,1", "insomnia,2"};
    std::string rows = "sentence,kind\n";
    for (int i = first; i < first + count; ++i)
      rows += fmt::format("{} had {}\n", i, endings[i % 4]);
    write(file, rows);
  }
};

TEST_F(Classifying, FromACsvToAVerdictAndBack) {
  write_sentences("train.csv", 100, 40);
  write_sentences("validation.csv", 200, 8);
  write_sentences("test.csv", 300, 40);
  write("s.yaml",
        fmt::format(R"(
runner: classification
metric: macro_f1
seeds: [1]
axes:
  adapter: [majority, lora]
settings:
  model: {}
  train: train.csv
  validation: validation.csv
  test: test.csv
  text_column: sentence
  label_column: kind
  classes: [skin, heat, sleep]
  lr: 0.02
  epochs: 8
)",
                    (source_folder() / "tests/parity/models/llama").string()));
  EXPECT_THAT(must({"plan", "s.yaml"}),
              HasSubstr("skin (20), heat (10), sleep (10)"));
  EXPECT_THAT(must({"run", "s.yaml"}), HasSubstr("lora beats majority"));
  EXPECT_THAT(column("SELECT test_accuracy FROM study.s ORDER BY adapter"),
              ElementsAre(1, 0.5));
  EXPECT_THAT(read_file(path() / ".ablate/reports/s.html"),
              HasSubstr("Confusion matrix: adapter=lora"));

  write("ours.jsonl", must({"predict", "s", "test.csv"}));
  const auto scored = [&](const char* file) {
    Scores scores;
    for (const auto& row :
         Json::parse(must({"score", "s.yaml", file, "--format", "json"}))) {
      scores[row["metric"]] = row["value"];
    }
    return scores;
  };
  EXPECT_EQ(scored("ours.jsonl").at("macro_f1"), 1);
  write("theirs.jsonl",
        "{\"id\": 1, \"label\": 0}\n{\"id\": 3, \"label\": 2}\n");
  EXPECT_EQ(scored("theirs.jsonl").at("accuracy"), 1.0 / 40);

  write("new.txt", "7 had fever\n");
  EXPECT_THAT(must({"predict", "s", "new.txt", "--format", "csv"}),
              HasSubstr("1,heat,"));
  must({"export", "s", "-o", "out"});
  EXPECT_EQ(Json::parse(read_file(path() / "out/config.json"))["id2label"],
            R"({"0": "skin", "1": "heat", "2": "sleep"})"_j);
}

TEST_F(Classifying, ATestSetHasItsOwnColumnsAndClasses) {
  write("train.csv", "Text,more,label\nrash,a,-1\nrash,b,1\nfever,c,-1\n");
  write("home.csv", "text,label\nitch,-1\nrest,1\n");
  write("away.csv", "body,kind\n=ache,-1\ncough,-1\nsleep,1\nlate,rare\n");
  write("s.yaml", R"(runner: classification
metric: accuracy
settings:
  model: unused/model
  adapter: majority
  train: train.csv
  test:
    home: home.csv
    away: {path: away.csv, text_column: body, label_column: kind}
)");
  EXPECT_THAT(
      must({"plan", "s.yaml"}),
      AllOf(HasSubstr("Columns read: Text, label. Not read: more."),
            HasSubstr("the train split has 1 text with more than one label"),
            HasSubstr("In away.csv, the test:away split has labels")));
  must({"run", "s.yaml"});
  const auto page = read_file(path() / ".ablate/reports/s.html");
  const auto by_class = page.rfind(">F1 by class");
  ASSERT_NE(by_class, std::string::npos);
  EXPECT_LT(page.find(">rare<", by_class), page.find("</table>", by_class));

  EXPECT_THAT(ablate({"predict", "s", "away.csv"}).errors,
              HasSubstr("pass --task away"));
  EXPECT_THAT(
      ablate({"predict", "s", "away.csv", "--task=away", "-o", "p.csv"}).errors,
      HasSubstr("answered by the majority baseline"));
  EXPECT_THAT(ablate({"export", "s", "-o", "out"}).errors,
              HasSubstr("`adapter: majority`, so it trained nothing"));
  EXPECT_THAT(Json::parse(must({"score", "s.yaml", "p.csv", "--task=away",
                                "--format=json"})),
              ::testing::Contains(R"({"metric": "accuracy", "value": 0.5})"_j));
  EXPECT_THAT(ablate({"score", "s.yaml", "p.csv", "--task=home"}).errors,
              HasSubstr("a test example of home; check --task and --split"));
}

TEST_F(Classifying, PredictionsScoreAlikeInAnyOrder) {
  write("train.csv", "text,text_pair,label\nitch,a,no\nitch,b,yes\n");
  write(
      "test.csv",
      "text,text_pair,label\nrash,a,no\nrash,b,yes\nfever,a,no\nfever,a,no\n");
  write("s.yaml", R"(runner: classification
metric: accuracy
settings: {model: unused/model, train: train.csv, test: test.csv}
)");
  const auto scored = [&](const std::string& rows) {
    write("p.csv", "id,text,text_pair,label\n" + rows);
    return ablate({"score", "s.yaml", "p.csv", "--format=json"});
  };
  const auto accuracy = [](double value) {
    return ::testing::Contains(Json{{"metric", "accuracy"}, {"value", value}});
  };
  // The ids are the row numbers of a file in another order.
  const std::string swapped = "1,rash,b,yes\n2,rash,a,no\n";
  EXPECT_THAT(
      Json::parse(scored(swapped + "3,fever,a,no\n9,fever,a,no\n").output),
      accuracy(1));
  const auto fewer = scored(swapped + "3,cough,a,no\n8,fever,a,no\n");
  EXPECT_THAT(Json::parse(fewer.output), accuracy(0.75));
  EXPECT_THAT(fewer.errors, HasSubstr("1 prediction left out"));
  EXPECT_THAT(scored(swapped + "8,fever,a,no\n9,fever,a,yes\n").errors,
              HasSubstr("different answers to the input of example '3'"));

  const auto of_table = [&](const std::string& table) {
    write("p.csv", table);
    return ablate({"score", "s.yaml", "p.csv", "--format=json"});
  };
  EXPECT_THAT(
      Json::parse(of_table("Text,Text_pair,label\nfever,a,no\nrash,b,no\n"
                           "rash,a,no\nfever,a,no\n")
                      .output),
      accuracy(0.75));
  EXPECT_THAT(of_table("text,label\nrash,no\n").errors,
              HasSubstr(R"(neither "id" nor "text_pair")"));
  EXPECT_THAT(of_table("id,label\n0,no\n1,yes\n2,no\n3,no\n").errors,
              HasSubstr("off by one: it has 0 and lacks 4"));
  EXPECT_THAT(of_table("id,label\n1,LABEL_0\n2,LABEL_1\n").errors,
              HasSubstr("is a class of the test split"));
}

TEST_F(Classifying, IdsFromZeroAreRefusedWhateverPartOfTheFileIsScored) {
  std::string rows = "text,label\n";
  std::string from_zero = "id,label\n";
  std::string from_one = from_zero;
  for (int i = 0; i < 20; ++i) {
    const auto* label = i % 2 == 0 ? "no" : "yes";
    rows += fmt::format("case {},{}\n", i, label);
    from_zero += fmt::format("{},{}\n", i, label);
    from_one += fmt::format("{},{}\n", i + 1, label);
  }
  write("all.csv", rows);
  write("zero.csv", from_zero);
  write("part.csv", "id,label\n0,no\n1,yes\n2,no\n");
  write("one.csv", from_one);
  for (const auto* data :
       {"split: {test: 8}", "test: all.csv, limit: {test: 8}",
        "test: all.csv"}) {
    SCOPED_TRACE(data);
    write("s.yaml",
          fmt::format("runner: classification\nmetric: accuracy\nsettings: "
                      "{{model: unused/model, train: all.csv, {}}}\n",
                      data));
    for (const auto* file : {"zero.csv", "part.csv"}) {
      EXPECT_THAT(ablate({"score", "s.yaml", file}).errors,
                  HasSubstr("off by one: it has 0 and lacks 20"));
    }
    EXPECT_THAT(
        Json::parse(
            ablate({"score", "s.yaml", "one.csv", "--format=json"}).output),
        ::testing::Contains(R"({"metric": "accuracy", "value": 1})"_j));
  }
}

TEST_F(Classifying, PlanAndStatusSayThatAGpuIsMissing) {
  environment["CUDA_VISIBLE_DEVICES"] = "-1";
  write("train.csv", "text,label\nrash,a\nfever,b\n");
  write("test.csv", "text,label\nitch,a\n");
  write("s.yaml", R"(runner: classification
metric: accuracy
resources: {gpus: 1}
settings: {model: unused/model, adapter: majority, train: train.csv, test: test.csv}
)");
  EXPECT_THAT(must({"plan", "s.yaml"}),
              HasSubstr("with device cuda cannot run on this machine"));
  must({"submit", "s.yaml"});
  EXPECT_THAT(must({"status", "s"}),
              HasSubstr("a job needs 1 GPU, and this machine has 0"));
  EXPECT_THAT(must({"plan", "s.yaml"}), Not(HasSubstr("Changes")));
}

}  // namespace
}  // namespace ablate::testing
