#include <fmt/format.h>
#include <gmock/gmock.h>

#include "common/files.h"
#include "harness/database/address.h"
#include "tests/sharing/client.h"

namespace ablate::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;

/// A rater's page, as it was when it was opened.
struct OpenSheet {
  explicit OpenSheet(const std::string& link) : html(fetch(link).body) {
    const Words actions = matches(html, R"re(class="rating" action="(.*?)")re");
    if (!actions.empty()) action = origin_in(link) + unescaped(actions[0]);
    for (const auto& card : matches(html, R"(<strong>Reply(.*?)</article>)")) {
      outputs.push_back(matches(card, "<p>(.*?)</p>").at(0));
      for (const auto& scale : matches(card, "<legend>(.*?)</fieldset>")) {
        fields[{outputs.back(), scale.substr(0, scale.find('<'))}] =
            matches(scale, R"re("radio" name="(.*?)")re").at(0);
      }
    }
  }

  /// It differs by system and by criterion, so a score that moves is noticed.
  static int score_for(const std::string& output,
                       const std::string& criterion) {
    return (output.starts_with("heron") ? 4 : 2) +
           (criterion == "tone" ? 1 : 0);
  }

  int post() const {
    std::string body;
    for (const auto& [scale, name] : fields)
      body += fmt::format("{}={}&", name, score_for(scale.first, scale.second));
    return fetch(action, {"--data", body}).status;
  }

  std::string html;
  std::string action;
  Words outputs;
  std::map<std::pair<std::string, std::string>, std::string> fields;
};

class Rating : public Project, public ::testing::Test {
 protected:
  /// `prelude` may change `input`, `gold` and `output`, or fail.
  void trainer(const std::string& prelude = "") const {
    write("reply.sh", R"sh(system=$1 seed=$2
for example in cough fever; do
  input="I have a $example" gold="Rest your $example" output="$system $seed $example"
  )sh" + prelude + R"sh(
  echo "{\"split\": \"test\", \"example\": \"$example\", \"input\": \"$input\", \
\"output\": \"$output\", \"gold\": \"$gold\", \"counts\": {\"correct\": 1, \"total\": 1}}" \
    >> "$ABLATE_EVENTS"
done
)sh");
  }

  void study(const std::string& seeds = "[1, 2]",
             const std::string& criteria = "safety: Safe, tone: Kind",
             const std::string& systems = "heron, stork") const {
    write("s.yaml", fmt::format(R"(name: s
command: [sh, reply.sh, "{{system}}", "{{seed}}"]
inputs: [reply.sh]
metric: accuracy
seeds: {}
axes: {{system: [{}]}}
criteria: {{{}}}
)",
                                seeds, systems, criteria));
  }

  std::string rater(const std::string& name) const {
    return share(*this, {"rate", name, "--study", "s"});
  }

  /// For each criterion, each rated cell's mean.
  Json reported(const Words& options = {}) const {
    Words arguments{"report", "s", "--format", "json", "-o", "report.json"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    must(arguments);
    const Json report = Json::parse(read_file(path() / "report.json"));
    Json means = Json::object();
    for (const Json& criterion : report["ratings"]) {
      for (const Json& cell : criterion["cells"])
        means[display(criterion["criterion"])].push_back(cell["mean"]);
    }
    return means;
  }

  const Json as_given = Json::parse(R"({"safety": [4, 2], "tone": [5, 3]})");
  Serving server{command({"serve", "--port", "0"})};
};

TEST_F(Rating, ScoresAreInLatexCsvAndTablesForAPaper) {
  trainer();
  study();
  must({"run", "s.yaml"});
  OpenSheet(rater("Ann")).post();
  EXPECT_THAT(must({"report", "s", "--format", "latex"}),
              ::testing::ContainsRegex("safety & tone.*heron & 4.00.* & 5.00"));
  EXPECT_THAT(must({"report", "s", "--format", "csv"}),
              ::testing::ContainsRegex(",rating_safety,.*\nheron,[^\n]*,4.0,"));
  write("labels.yaml", "metrics: {tone: {text: Kindness, goal: max}}");
  EXPECT_THAT(must({"report", "s", "--columns", "metric", "--show", "mean",
                    "--labels", "labels.yaml", "--format", "markdown"}),
              HasSubstr("| system | accuracy | safety | Kindness |\n"
                        "| --- | --- | --- | --- |\n"
                        "| heron | **100.0** | 4.00 | **5.00** |"));
}

TEST_F(Rating, ScoresAreFiledByWhatThePageShowedWhateverHappensMeanwhile) {
  const auto run = [&] { must({"run", "s.yaml"}); };
  const std::vector<std::pair<std::string, std::function<void()>>> events{
      {"queued again", [&] { must({"redo", "s"}); }},
      {"criterion added",
       [&] {
         study("[1, 2]", "wit: Funny, tone: Kind, safety: Safe");
         run();
       }},
      {"criterion dropped",
       [&] {
         study("[1, 2]", "tone: Kind");
         run();
       }},
      {"discarded", [&] { must({"discard", "s", "--why", "wrong"}); }},
      {"seeds replaced and freed",
       [&] {
         study("[3]");
         run();
         must({"gc", "--hidden"});
       }},
      {"new outputs, and the old freed", [&] {
         trainer("output=\"$output anew\"");
         run();
         must({"gc", "--superseded", "--yes"});
       }}};
  trainer();
  study();
  Json all = Json::array();
  for (const auto& [name, happen] : events) {
    SCOPED_TRACE(name);
    if (!all.empty()) must({"discard", "s", "--undo"});
    run();
    const OpenSheet sheet(rater(name));
    ASSERT_THAT(sheet.outputs, SizeIs(2));
    happen();
    EXPECT_EQ(sheet.post(), 303);
    for (const auto& [scale, field] : sheet.fields) {
      all.push_back({name, scale.first, scale.second,
                     OpenSheet::score_for(scale.first, scale.second)});
    }
    EXPECT_THAT(column("SELECT jsonb_build_array(rater, output, criterion, "
                       "score) FROM ablate.ratings"),
                ::testing::UnorderedElementsAreArray(all));
  }
  EXPECT_EQ(column("SELECT DISTINCT shown_from -> 0 #>> '{levels,system}' = "
                   "split_part(output, ' ', 1) FROM ablate.ratings"),
            Json({true}));
  EXPECT_THAT(fetch(server.at("/studies/s/ratings")).body,
              HasSubstr("Ratings of earlier outputs"));
  EXPECT_THAT(ablate({"delete", "s"}).errors,
              HasSubstr(fmt::format("{} ratings", all.size())));
  EXPECT_EQ(value("SELECT count(*) FROM ablate.ratings"), all.size());
}

TEST_F(Rating, TheReportKeepsThemThroughNewSeedsCriteriaAndAWithdrawal) {
  trainer();
  study();
  must({"run", "s.yaml"});
  const std::string link = rater("Ann");
  OpenSheet(link).post();
  ASSERT_EQ(reported(), as_given);

  study("[7, 2, 1]", "tone: Kind");
  must({"run", "s.yaml"});
  EXPECT_EQ(reported(), as_given);
  const OpenSheet second(link);
  for (const auto& output : second.outputs)
    EXPECT_THAT(output, HasSubstr(" 1 "));
  must({"share", "withdraw", "Ann"});
  EXPECT_EQ(second.post(), 404);
  EXPECT_EQ(reported(), as_given);
  const std::string renewed = rater("Ann");
  EXPECT_NE(renewed, link);
  EXPECT_THAT(fetch(renewed).body, HasSubstr("Ann · 1 of 2"));

  study("[7, 2]");
  must({"run", "s.yaml"});
  EXPECT_EQ(reported(), Json::object());
  EXPECT_EQ(reported({"--at", "1"}), as_given);
  must({"report", "s", "-o", "report.md"});
  EXPECT_THAT(matches(read_file(path() / "report.md"),
                      R"(\| *(\w+ *\| *1 *\| *1 *\| *tone *\| *[\d.]+))"),
              SizeIs(2));
  study("[7, 2, 1]");
  must({"run", "s.yaml"});
  EXPECT_EQ(reported(), as_given);
}

TEST_F(Rating, ARaterIsToldWhyPagesComeBack) {
  trainer();
  study();
  must({"run", "s.yaml"});
  const std::string link = rater("Ann");
  const auto notice = [&] {
    return matches(fetch(link).body,
                   "you gave are kept. The (.*?) have changed");
  };
  OpenSheet(link).post();
  const OpenSheet open(link);
  EXPECT_THAT(notice(), SizeIs(0));

  trainer("output=\"$output anew\"");
  study("[1, 2]", "harm: Safe, tone: Kind");
  must({"run", "s.yaml"});
  EXPECT_EQ(open.post(), 303);
  EXPECT_THAT(fetch(link).body, HasSubstr("0 of 2 examples"));
  for (int page = 0; page < 2; ++page) {
    EXPECT_THAT(notice(), ElementsAre("replies and the criteria"));
    OpenSheet(link).post();
  }
  EXPECT_THAT(notice(), SizeIs(0));

  const std::string other = rater("Bo");
  OpenSheet(other).post();
  study("[1, 2]", "harm: Safe, tone: Kind", "heron, stork, egret");
  must({"run", "s.yaml"});
  EXPECT_THAT(fetch(other).body, HasSubstr("The replies have changed"));
  OpenSheet(other).post();
  EXPECT_THAT(fetch(other).body, Not(HasSubstr("have changed since")));
  study("[1, 2]", "harm: Safe, wit: Funny", "heron, stork, egret");
  must({"run", "s.yaml"});
  EXPECT_THAT(fetch(other).body, HasSubstr("the criteria have changed"));
}

TEST_F(Rating, TablesSayThatExamplesAreAveragedFirst) {
  trainer();
  study("[1]", "tone: Kind", "heron");
  must({"run", "s.yaml"});
  // The first example gets 5 and 3, and the second 1.
  for (const auto& [name, score] :
       {std::pair("Ann", "0.0=5"), std::pair("Bo", "0.0=3"),
        std::pair("Ann", "0.0=1")})
    fetch(OpenSheet(rater(name)).action, {"--data", score});
  for (const char* table :
       {"Ratings by people", "Ratings of earlier outputs"}) {
    const std::string page = fetch(server.at("/studies/s/ratings")).body;
    ASSERT_THAT(page, HasSubstr(table));
    EXPECT_THAT(page.substr(page.find(table)),
                ::testing::ContainsRegex("2\\.50.*scores are averaged first"));
    must({"discard", "s", "--why", "wrong"});
  }
}

TEST_F(Rating, ACellWhoseFirstSeedFailedIsRatedOnItsNext) {
  trainer(R"([ "$system $seed" != "stork 1" ] || exit 1)");
  study();
  ablate({"run", "s.yaml"});
  const OpenSheet sheet(rater("Ann"));
  EXPECT_THAT(sheet.outputs,
              UnorderedElementsAre(HasSubstr("heron 1"), HasSubstr("stork 2")));
  sheet.post();
  trainer();
  must({"run", "s.yaml"});
  EXPECT_EQ(reported(), as_given);
  EXPECT_EQ(OpenSheet(rater("Bo")).fields.size(), 4);
  EXPECT_THAT(OpenSheet(rater("Bo")).outputs,
              ::testing::UnorderedElementsAreArray(sheet.outputs));
}

TEST_F(Rating, RepliesToDifferentPromptsOfOneExampleAreShownTogether) {
  trainer(
      R"(input="$input, ${#system}"; [ $system = stork ] || output="heron $example"
[ $system != stork ] || input="Be brief. $input")");
  study("[1]", "safety: Safe, tone: Kind", "heron, bittern, stork");
  must({"run", "s.yaml"});
  for (const char* name : {"Ann", "Bo"}) {
    const OpenSheet sheet(rater(name));
    EXPECT_THAT(sheet.outputs,
                UnorderedElementsAre(HasSubstr("heron"), HasSubstr("stork")));
    EXPECT_THAT(matches(sheet.html, "<dd>([^<]*I have)"), SizeIs(3));
    EXPECT_THAT(sheet.html, HasSubstr("0 of 2 examples"));
    sheet.post();
  }
  EXPECT_THAT(fetch(rater("Ann")).body, HasSubstr("1 of 2 examples"));
  EXPECT_EQ(reported(),
            Json::parse(R"({"safety": [4, 4, 2], "tone": [5, 5, 3]})"));
}

TEST_F(Rating, ManyRepliesComeInEvenPartsAndABadPostSavesNothing) {
  trainer();
  study("[1]", "tone: Kind",
        "a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q");
  must({"run", "s.yaml"});
  const OpenSheet first(rater("Ann"));
  for (const char* body : {"0.0=5&1.0=6", "0.0=5&40.0=1", "0.0=5&0.1=1"})
    EXPECT_EQ(fetch(first.action, {"--data", body}).status, 400) << body;
  const std::string others =
      rater("Bo") + "&" + first.action.substr(first.action.find("sheet="));
  EXPECT_EQ(fetch(others, {"--data", "0.0=5"}).status, 404);
  EXPECT_EQ(value("SELECT count(*) FROM ablate.ratings"), 0);
  first.post();
  EXPECT_THAT(first.outputs, SizeIs(9));
  EXPECT_THAT(OpenSheet(rater("Ann")).outputs, SizeIs(8));

  must({"delete", "s", "--yes"});
  EXPECT_EQ(first.post(), 404);
}

TEST(ReleasedRatings, StillCountAndCanBeCorrected) {
  const Project project;
  const std::string url = boost::trim_copy(project.must({"db", "url"}));
  const auto client = [&](const char* program, const Words& arguments) {
    const auto finished = run_to_end(client_command(program, url, arguments));
    EXPECT_TRUE(finished.exit.succeeded()) << finished.errors;
    return finished.output;
  };
  client("psql", {"-c", "DROP SCHEMA study, ablate, ablate_private CASCADE"});
  client("pg_restore",
         {"--no-owner", "--no-acl",
          source_folder() / "tests/released/0.1.0/database.dump"});
  // As the release stored them. The new order of the seeds then hid some.
  const std::string counted =
      "SELECT count(*) FROM ablate.ratings WHERE run_id IS NOT NULL";
  const size_t before = std::stoul(client(
      "psql", {"-qAt", "-c", R"sql(
      SET search_path = ablate_private;
      INSERT INTO rater (study_id, name, key) SELECT id, 'Ann', 'old' FROM study WHERE name = 'command';
      INSERT INTO rating SELECT DISTINCT a.id, reply, 'relevance', 4, task, example, output
      FROM rater a JOIN reply_to_rate USING (study_id))sql",
               "-c", counted, "-c",
               "UPDATE study SET seeds = '{2,1}' WHERE name = 'command'"}));
  ASSERT_GT(before, 0);
  ASSERT_LT(std::stoul(client("psql", {"-At", "-c", counted})), before);

  const Serving server(project.command({"serve", "--port", "0"}));
  EXPECT_EQ(project.value("SELECT count(DISTINCT (task, example, output)) FROM "
                          "ablate.ratings WHERE run_id IS NULL"),
            0);
  EXPECT_GE(project.value(counted), before);
  const Words saved = matches(fetch(server.origin() + "/rate?key=old").body,
                              R"re(<a href="(/rate[^"]*sheet=\d+)")re");
  ASSERT_THAT(saved, Not(SizeIs(0)));
  const OpenSheet sheet(server.origin() + unescaped(saved[0]));
  const Words given =
      matches(sheet.html, R"re(name="([\d.]+)" value="4" required checked)re");
  ASSERT_EQ(given.size(), sheet.outputs.size());
  EXPECT_EQ(fetch(sheet.action, {"--data", given[0] + "=1"}).status, 303);
  EXPECT_THAT(project.column(
                  "SELECT DISTINCT output FROM ablate.ratings WHERE score = 1"),
              ElementsAre(sheet.outputs[0]));
}

}  // namespace
}  // namespace ablate::testing
