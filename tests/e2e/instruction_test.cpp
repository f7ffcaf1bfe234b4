// Instruction tuning, from a CSV to a verdict and to predictions that score as
// the run did.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "common/files.h"
#include "tests/model_zoo/tiny_models.h"
#include "tests/support/project/project.h"

namespace ablate::testing {
namespace {

class InstructionTuning : public ::testing::Test, protected Project {
 protected:
  void SetUp() override {
    if (!exists(programs_folder() / "ablate-runner"))
      GTEST_SKIP() << "the runner is not built";
  }

  std::string run_of(const char* method) const {
    return display(value(fmt::format(
        "SELECT min(run_id) FROM ablate.runs WHERE levels ->> 'method' = '{}'",
        method)));
  }

  double test_score(const std::string& run, const std::string& metric) const {
    return value(fmt::format(
        "SELECT value FROM ablate.scores WHERE split = 'test' AND run_id = {} "
        "AND metric = '{}'",
        run, metric));
  }
};

TEST_F(InstructionTuning, BeatsItsShotsAndPredictsScoresAndExports) {
  write("a.csv",
        "ask,reply\nVelamine?,\"It caused rash, so = 1\"\n"
        "Dorazole?,It led to fever = 2\nTamicin?,It relieved nausea = 3\n");
  write("s.yaml", fmt::format(R"(
    runner: instruction
    metric: chrf
    seeds: [1, 2]
    axes: {{method: {{few_shot: {{adapter: none, shots: 2}}, tuned: {{adapter: full}}}}}}
    settings: {{model: "{}", chat_template: plain, train: a.csv, test: a.csv, overlap: keep,
      prompt_column: ask, answer_column: reply, answer_pattern: '= (\d+)',
      epochs: 100, lr: 0.02, max_new_tokens: 24}})",
                              tiny_model("llama").string()));
  EXPECT_THAT(must({"run", "s.yaml"}),
              ::testing::HasSubstr("tuned beats few_shot"));
  const auto tuned = run_of("tuned");
  for (const char* metric : {"exact_match", "answer_accuracy", "bleu"})
    EXPECT_NEAR(test_score(tuned, metric), 1, 1e-12) << metric;

  for (const auto& run : {tuned, run_of("few_shot")}) {
    must({"predict", run, "a.csv", "-o", "outputs"});
    const auto rows =
        Json::parse(must({"score", "s.yaml", "outputs", "--format", "json"}));
    EXPECT_EQ(rows.size(), 7);
    for (const auto& row : rows)
      EXPECT_NEAR(row["value"], test_score(run, row["metric"]), 1e-12) << row;
  }
  write("new.csv", "ask\nDorazole?\n");
  const auto asked = Json::parse(must({"predict", tuned, "new.csv"}));
  EXPECT_EQ(asked["output"], "It led to fever = 2");
  EXPECT_EQ(asked["answer"], "2");
  EXPECT_EQ(asked["trained_on"], "2");

  // The export has the template that it was trained with, as its own.
  const double perplexity = test_score(tuned, "perplexity");
  must({"export", tuned, "-o", "out"});
  write("again.yaml", R"(
    runner: instruction
    metric: perplexity
    settings: {model: out, adapter: none, train: a.csv, test: a.csv, generate: [],
      prompt_column: ask, answer_column: reply})");
  must({"run", "again.yaml"});
  EXPECT_NEAR(test_score(display(value("SELECT max(run_id) FROM ablate.runs")),
                         "perplexity"),
              perplexity, 1e-6);
}

TEST_F(InstructionTuning, AnotherSystemsChoicesAreScoredAsMeantOrRefused) {
  write("train.csv", "question,a,b,answer\nCold?,ice,fire,A\n");
  write(
      "test.csv",
      "question,a,b,answer\n\"The capital\nof France?\",Rome,Paris,B\n"
      "An animal?,dog,rock,A\nAn animal?,car,cat,B\nOne less three?,-2,4,A\n");
  write("s.yaml", R"(
    runner: instruction
    metric: choice_accuracy
    settings: {model: unused/model, train: train.csv, test: test.csv,
      choices_column: [a, b], choice_answer: letter})");
  const auto said = [&](const std::string& table, bool shown = false) {
    write("p.csv", table);
    const auto scored = ablate({"score", "s.yaml", "p.csv", "--set",
                                fmt::format("show_choices={}", shown)});
    return scored.output + scored.errors;
  };
  using ::testing::HasSubstr;
  EXPECT_THAT(said("id,output\n1,b\n2,A.\n3,(B)\n4,\n", true),
              HasSubstr("0.7500"));
  EXPECT_THAT(said("id,output\n1,Paris\n", true),
              HasSubstr("'Paris' is none of the choices of example 1: A, B."));
  EXPECT_THAT(said("id,output\n4,2\n"),
              HasSubstr("'2' is none of the choices"));
  EXPECT_THAT(said("id,input,output\n1,The capital of France?,paris\n"
                   "2,An animal?,dog\n3,An animal?,cat\n4,One less 3?,-2\n"),
              AllOf(HasSubstr("0.7500"), HasSubstr("but another input (4)")));
  // The first row shows that the ids are not the examples'.
  EXPECT_THAT(said("id,input,output\n0,The capital of France?,Paris\n"
                   "1,An animal?,dog\n2,An animal?,cat\n"),
              HasSubstr("different answers to the input of example '2'"));
  EXPECT_THAT(said("input,output\nAn animal?,cat\n"),
              HasSubstr("too few answers to the input of example '2'"));
}

TEST_F(InstructionTuning, APlanNamesWhatWouldSpoilAScore) {
  write("a.csv", "question,answer\nOne?,so = 1\nTwo?,2\nThree?,3\n");
  write("s.yaml", fmt::format(R"(
    runner: instruction
    metric: answer_accuracy
    settings: {{model: "{}", train: a.csv, validation: a.csv, test: a.csv, overlap: keep,
      answer_pattern: '= (.+)', generate: [test], max_new_tokens: 8}})",
                              tiny_model("llama").string()));
  const auto plan = must({"plan", "s.yaml"});
  for (const char* note : {"finds nothing in 2 of the 3 train answers",
                           "finds nothing in 2 of the 3 test answers",
                           "`generate` leaves out validation"})
    EXPECT_THAT(plan, ::testing::HasSubstr(note));
}

}  // namespace
}  // namespace ablate::testing
