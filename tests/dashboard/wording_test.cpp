// What a report says where a careless reading of its numbers would mislead.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/dashboard/support/served.h"

namespace ablate::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// The tests share a workspace, and each has a study named after it.
class Said : public ::testing::Test {
 protected:
  static void SetUpTestSuite() { project = std::make_unique<Project>(); }
  static void TearDownTestSuite() { project.reset(); }

  /// The axes `first` and `second` are `a` and `b` in the awk `program`, in
  /// which a backtick stands for JSON's quotation mark.
  Finished run(const std::string& grid, const std::string& program,
               const std::string& first = "a",
               const std::string& second = "") const {
    project->write(name + ".awk", R"(function emit(line) {
      gsub(/`/, "\"", line); print line >> ENVIRON["ABLATE_EVENTS"] }
      function scores(part, list) { emit("{`split`: `" part "`, `scores`: {" list "}}") }
      function f1(value) { scores("validation", "`f1`: " value); scores("test", "`f1`: " value) }
      BEGIN {)" + program + "}");
    project->write(
        name + ".yaml",
        fmt::format("command: [awk, -v, 'seed={{seed}}', -v, 'a={{{}}}', "
                    "-v, 'b={}', -f, {}.awk]\n{}\n",
                    first, second.empty() ? "" : "{" + second + "}", name,
                    grid));
    return project->ablate({"run", name + ".yaml"});
  }

  std::string report(const std::string& format = "markdown") const {
    return project->must({"report", name + ".yaml", "--format", format});
  }

  static inline std::unique_ptr<Project> project;
  const std::string name =
      ::testing::UnitTest::GetInstance()->current_test_info()->name();
  const std::string three_seeds = "metric: f1\nseeds: [1, 2, 3]\n";
};

TEST_F(Said, OppositeEffectsAreShownBothWaysAndGetNoSeeds) {
  run(three_seeds + "axes: {a: [lora, dora], b: [small, large]}", R"(
      sign = b == "small" ? 1 : -1
      f1(0.6 + (a == "dora") * (sign * 0.05 + (0.002 + sign / 1000) * (seed - 2))))",
      "a", "b");
  const std::string text = report();
  EXPECT_THAT(
      text,
      AllOf(HasSubstr("| a: dora vs lora | b=small |"),
            HasSubstr("| b: large vs small | a=dora |"),
            HasSubstr("It goes both ways: dora vs lora is +5.0 with small, and "
                      "−5.0 with large."),
            HasSubstr("a: dora vs lora is an average of opposite effects"),
            HasSubstr("For a verdict at each level of b, list it under by."),
            Not(HasSubstr("dora vs lora is limited"))));
  run(three_seeds + "axes: {a: [lora, dora], b: [small, large]}",
      R"(f1(0.6 + (a == "dora") * ((b == "small") / 10 - 0.054 + seed / 500)))",
      "a", "b");
  EXPECT_THAT(report(), HasSubstr("dora vs lora is an average of opposite"));
}

TEST_F(Said, ChanceFixesNothing) {
  // Half of the examples are a toss of a coin, and `good` mends 60 others.
  const std::string program = R"(
      srand(seed * 7919 + length(a) * 104729)
      for (i = 0; i < 400; i++) {
        right = i < 200 ? rand() < 0.5 : i >= 260 || a == "good"
        emit("{`split`: `test`, `example`: `e" i "`, `counts`: {`correct`: " right ", `total`: 1}}")
      })";
  for (const char* design : {"seeds: [1, 2, 3]", "repeats: 3"}) {
    run(fmt::format("metric: accuracy\n{}\naxes: {{a: [one, other, good]}}",
                    design),
        program);
    const Json examples = Json::parse(report("json"))["examples"];
    EXPECT_GT(examples[0]["total_better"], 50) << design;
    EXPECT_EQ(examples[0]["total_fixed"], 0) << design;
    EXPECT_EQ(examples[0]["total_broken"], 0) << design;
    EXPECT_GE(examples[1]["total_fixed"], 60) << design;
    EXPECT_LE(examples[1]["total_fixed"], 70) << design;
    EXPECT_LE(examples[1]["total_broken"], 10) << design;
    EXPECT_EQ(examples[1]["fixed"][0]["beyond_chance"], true) << design;
  }
  // These examples have no text to fill a card with.
  EXPECT_THAT(
      report("html"),
      AllOf(HasSubstr("other vs one · no example changed beyond chance"),
            HasSubstr(R"(id="changes-1-table")"),
            Not(HasSubstr(R"(<article class="card">)"))));
  const Json id = project->value(
      "SELECT min(run_id) FROM ablate.runs WHERE study = '" + name + "'");
  EXPECT_THAT(Served(*project).page("/runs/" + display(id)),
              AllOf(HasSubstr("correct"), Not(HasSubstr("<dd></dd>"))));
}

TEST_F(Said, ATableHasOneScale) {
  run("metric: f1\nseeds: [1]\naxes: {a: [x]}",
      R"(scores("test", "`f1`: 0.762, `exact_match`: 0.66, `recall`: 71.25001, `auc`: 0.9"))");
  EXPECT_THAT(report(),
              AllOf(HasSubstr("| x | 76.2 | 66.0 | 71.3 |\n"),
                    HasSubstr("| a | auc |\n"), HasSubstr("| x | 0.9000 |\n")));
}

TEST_F(Said, AnAxisMayBeNamedLikeAColumn) {
  run("metric: f1\nseeds: [1]\naxes: {n: [1, 2], precision: [bf16], mean: [a]}",
      R"(scores("test", "`f1`: 0." a ", `precision`: 0.5"))", "n", "precision");
  EXPECT_THAT(
      report(),
      AllOf(HasSubstr("| n (axis) | precision | mean | Test F1 | SD | n |"),
            HasSubstr("| n | precision (axis) | mean | F1 | precision |")));
  EXPECT_THAT(report("csv"),
              StartsWith("level.n,precision,level.mean,mean,sd,n,"));
}

TEST_F(Said, ComparisonsReadAndNameTheirSeeds) {
  EXPECT_THAT(run(three_seeds + "axes: {a: [Full, '- w/o CRF']}",
                  R"(f1(a == "Full" ? 0.8 + seed / 1000 : 0.7))")
                  .output,
              AllOf(HasSubstr("Full beats “- w/o CRF” by 10.2 F1"),
                    HasSubstr("; 3 seeds)."), Not(HasSubstr("pair"))));
  EXPECT_THAT(report(), HasSubstr("| a | “- w/o CRF” vs Full |"));
  run(three_seeds + "axes: {a: [1, 2]}", "f1(a / 10 + a * seed / 1000)");
  EXPECT_THAT(report(),
              AllOf(HasSubstr("| a | 2 vs 1 |"), Not(HasSubstr("1 pair"))));
}

TEST_F(Said, ARecommendationOwnsUpToNoise) {
  const std::string program =
      R"(f1(a == "near" ? 0.69 + 0.02 * (seed % 3 - 1) : a == "far" ? 0.3 : 0.7))";
  EXPECT_THAT(
      run(three_seeds + "axes: {a: [near, best, far]}", program).output,
      HasSubstr("Its lead of 1.0 over a=near is within the noise of seeds (95% "
                "interval −4.0 to 6.0), so other seeds may choose"));
  EXPECT_THAT(run(three_seeds + "axes: {a: [best, far]}", program).output,
              AllOf(HasSubstr("recommends a=best"), Not(HasSubstr("lead of"))));
  EXPECT_THAT(
      run("metric: f1\nseeds: [1]\naxes: {a: [best, far]}", program).output,
      HasSubstr("its lead of 40.0 over a=far may be noise"));
}

TEST_F(Said, ModelsMayDifferButLibrariesMayNot) {
  project->write("models/bert/config.json", "1\n");
  project->write("models/gpt/config.json", "2\n");
  const std::string grid =
      "metric: f1\nseeds: [1, 2]\naxes: {model: [bert, gpt]}";
  const std::string program = R"(
      getline size < ("models/" a "/config.json"); f1(size / 10 + seed / 100)
      emit("{`facts`: {`model_revision`: `abc" size "`}}");)";
  EXPECT_THAT(run(grid, program, "model").output,
              AllOf(HasSubstr("gpt"), Not(HasSubstr("Warning"))));
  EXPECT_THAT(
      run(grid, program + R"(emit("{`facts`: {`torch`: `2.9." size "`}}"))",
          "model")
          .output,
      HasSubstr("different values of torch"));
}

TEST_F(Said, AnEarlierVersionKeepsItsFailures) {
  const std::string grid =
      "metric: f1\nseeds: [1]\nretries: 0\naxes: {a: [x, y]}";
  run(grid, R"(if (a == "y") exit 3; f1(0.5))");
  run(grid, "f1(0.6)");
  EXPECT_THAT(
      project->must(
          {"report", name + ".yaml", "--at", "1", "--format", "markdown"}),
      AllOf(HasSubstr("1 run failed"), HasSubstr("exit status 3"),
            Not(HasSubstr("cancelled")), Not(HasSubstr("ablate retry"))));
}

TEST_F(Said, NotesGivePathsFromTheStudysFolder) {
  project->write("noted.yaml",
                 fmt::format("command: ['{}/bin/absent']\ninputs: []\n"
                             "metric: f1\nseeds: [1]\n",
                             project->path().string()));
  project->must({"submit", (project->path() / "noted.yaml").string()});
  EXPECT_THAT(project
                  ->value("SELECT notes[1] FROM ablate_private.study "
                          "WHERE name = 'noted'")
                  .get<std::string>(),
              StartsWith("noted.yaml:1:11: the program 'bin/absent' is not"));
}

}  // namespace
}  // namespace ablate::testing
