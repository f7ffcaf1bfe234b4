#include "runners/kit/training/checkpoint_choice.h"

#include "model_zoo/tuning/adapter_set.h"
#include "tests/runners/study.h"

namespace ablate::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

using Curve = std::vector<std::pair<std::int64_t, double>>;

Curve curve_in(const std::filesystem::path& events, const std::string& metric) {
  Curve curve;
  for (const auto& points : events_in<PointsEvent>(events)) {
    curve.emplace_back(points.step, points.metrics.at(metric));
  }
  return curve;
}

/// Three epochs with given scores.
class EpochChoice : public ::testing::Test {
 protected:
  /// The chosen epoch, and the validation examples that were kept for it.
  std::pair<std::int64_t, std::string> choose(const std::string& metric) {
    std::filesystem::remove(scratch / "events");
    asked.clear();
    const EventWriter events(scratch / "events");
    const auto [checkpoint, kept] =
        choose_epoch({{}, scratch.path(), events},
                     {{1, 10, "a"}, {2, 20, "b"}, {3, 30, "c"}}, metric,
                     [&](const Checkpoint& one) {
                       asked.push_back(one.epoch);
                       if (one.epoch == fails_at)
                         throw std::runtime_error("interrupted");
                       Validation validation{scores.at(one.epoch - 1)};
                       validation.events.emplace_back(ExampleEvent{
                           Scope{"validation"}, one.weights.string()});
                       return validation;
                     });
    return {checkpoint.epoch,
            kept.empty() ? "" : std::get<ExampleEvent>(kept[0]).example};
  }

  ScratchFolder scratch;
  std::vector<double> scores{0.6, 0.8, 0.7};
  std::vector<std::int64_t> asked;
  std::int64_t fails_at = 0;
};

TEST_F(EpochChoice, TheHighestScoreWins) {
  EXPECT_THAT(choose("f1"), Pair(2, "b"));
  EXPECT_EQ(curve_in(scratch / "events", "validation_f1"),
            (Curve{{10, 0.6}, {20, 0.8}, {30, 0.7}}));
}

TEST_F(EpochChoice, TheLowestLossWins) {
  EXPECT_THAT(choose("loss"), Pair(1, "a"));
}

TEST_F(EpochChoice, TheLastIsTakenOnRequest) {
  EXPECT_THAT(choose("last"), Pair(3, ""));
  EXPECT_THAT(asked, ElementsAre());
}

TEST_F(EpochChoice, ATieGoesToTheLaterEpoch) {
  scores = {0.8, 0.8, 0.7};
  EXPECT_THAT(choose("f1"), Pair(2, "b"));
}

TEST_F(EpochChoice, AnInterruptedEvaluationRedoesNoFinishedEpoch) {
  fails_at = 3;
  EXPECT_EQ(error_of([&] { choose("f1"); }), "interrupted");
  fails_at = 0;
  EXPECT_THAT(choose("f1"), Pair(2, "b"));
  EXPECT_THAT(asked, ElementsAre(3));
  EXPECT_EQ(curve_in(scratch / "events", "validation_f1").size(), 3);
}

class RealEpochs : public TinyStudy {};

TEST_F(RealEpochs, AGoodEpochIsFoundBetweenTwoBadOnes) {
  base["tasks"]["effects"]["validation"] = "test.jsonl";
  base.update(
      {{"epochs", 150}, {"batch", 3}, {"micro_batch", 3}, {"rank", 16}});
  const auto training = run(plan({"{}"}).jobs[0]);
  const auto epochs = epochs_in(training);
  std::filesystem::rename(epochs[2].weights, scratch / "third");
  std::filesystem::rename(epochs[149].weights, epochs[1].weights);
  std::filesystem::rename(scratch / "third", epochs[2].weights);
  std::filesystem::remove(epochs[3].weights);

  for (const std::string choose : {"f1", "loss"}) {
    const auto patch = to_text({{"choose", choose}});
    const auto examples = examples_of(patch);
    ASSERT_EQ(examples.size(), 6);
    for (const auto& example : examples)
      EXPECT_EQ(example.output, example.gold);
    const auto& folder = folders.at(plan({patch}).jobs[1].key);
    EXPECT_EQ(chosen_epoch(folder, training).weights, epochs[1].weights);
    const auto curve = curve_in(folder / "events", "validation_" + choose);
    ASSERT_EQ(curve.size(), 3);
    if (choose == "f1") {
      EXPECT_THAT(curve[1], Pair(150, 1));
      continue;
    }
    // The weights after step 1 are those whose loss step 2 logged.
    EXPECT_NEAR(curve[0].second,
                curve_in(training / "events", "loss")[1].second, 1e-4);
  }
  const auto last = examples_of(R"({"choose": "last"})");
  EXPECT_NE(last.back().output, last.back().gold);
}

TEST_F(RealEpochs, ValidatedTogetherTheyAnswerAsEachDoesAlone) {
  base["tasks"]["effects"]["validation"] = "test.jsonl";
  base.update({{"epochs", 4}, {"batch", 1}, {"generation_batch", 5}});
  for (const std::string patch :
       {R"({"adapter": "lora", "format": "pipeline"})",
        R"({"adapter": "dora", "precision": "bf16"})"}) {
    const auto jobs = plan({patch}).jobs;
    const auto epochs = epochs_in(run(jobs[0]));
    const auto extraction = make_runner("extraction");
    const auto task = tasks_of_job(*extraction, jobs[1].payload).at(0);
    const Split split{&task, "validation", task.load("validation").documents};
    ModelContext context{.job = jobs[1].payload, .tasks = {&task}};

    const at::NoGradGuard no_gradients;
    std::vector<std::filesystem::path> files(epochs.size());
    std::ranges::transform(epochs, files.begin(), &Checkpoint::weights);
    const auto shared = extraction->load(context);
    AdapterSet adapters(shared->model(), files);
    const auto together = shared->evaluate_each(split, adapters);

    std::set<std::string> answers;
    for (size_t i = 0; i < files.size(); ++i) {
      context.weights = files[i];
      const auto alone =
          load_for_inference(*extraction, context)->evaluate(split).examples;
      ASSERT_EQ(together.at(i).examples.size(), alone.size());
      for (size_t j = 0; j < alone.size(); ++j)
        EXPECT_EQ(together[i].examples[j].output, alone[j].output) << patch;
      answers.insert(alone[0].output.value_or(""));
    }
    EXPECT_GT(answers.size(), 2) << "the epochs must differ to tell";
  }
}

}  // namespace
}  // namespace ablate::testing
