// Peak memory of real jobs, with mapped weights counted, against what `plan`
// estimates. With `--device cuda` or `--shape`, the study is a RandomStudy.

#include <thread>

#include "tests/benchmarks/memory/gpu_memory.h"
#include "tests/benchmarks/runner/jobs.h"
#include "tests/benchmarks/runner/subjects.h"
#include "tests/benchmarks/scoreboard.h"

namespace ablate::testing {
namespace {

void judge_estimate(Scoreboard& board, const std::string& name,
                    const FinishedJob& finished,
                    std::optional<double> gpu_peak = std::nullopt) {
  const auto estimate = static_cast<double>(finished.job.memory);
  const double peak = gpu_peak.value_or(finished.usage.peak_bytes);
  const auto label = name + ", " + finished.job.kind;
  Scoreboard::note(label, peak / 1e9, "GB",
                   fmt::format("estimated {:.2f}; {:.0f} s", estimate / 1e9,
                               finished.usage.seconds));
  board.at_most(label + ": error of the estimate",
                100 * std::abs((estimate / peak) - 1), 25, "%");
}

void measure_small_models(Scoreboard& board) {
  const auto cases = Json::parse(R"({
    "SmolLM2, LoRA": {},
    "SmolLM2, DoRA, fp16, mixed":
      {"adapter": "dora", "precision": "fp16", "format": "mixed"},
    "SmolLM2, full, checkpointed":
      {"adapter": "full", "lr": 1e-5, "gradient_checkpointing": true},
    "SmolLM2, LoRA, NF4": {"quantize": "nf4"},
    "SmolLM2, PiSSA": {"adapter": "pissa"},
    "SmolLM2, IA3": {"adapter": "ia3"},
    "distilgpt2, LoRA": {"model": "distilbert/distilgpt2"},
    "distilgpt2, DoRA, bf16":
      {"model": "distilbert/distilgpt2", "adapter": "dora", "precision": "bf16"}})");
  for (const auto& [name, changes] : cases.items()) {
    auto settings = bc5cdr_settings(2, 4);
    settings.update(changes);
    settings.update({{"epochs", 2}, {"max_new_tokens", 16}});
    JobRunner runner(1);
    for (const auto& job : jobs_for(settings)) {
      judge_estimate(board, name, runner.run(job));
    }
  }
}

void measure_7b_model(Scoreboard& board, bool dense_too) {
  const ScratchFolder folder;
  write_random_mistral(folder.path(), "7b");
  auto settings = Json::parse(R"({
    "precision": "bf16", "adapter": "dora", "rank": 64, "alpha": 128, "lr": 5e-5,
    "targets": ["q", "k", "v", "o", "gate"], "epochs": 1, "batch": 1,
    "max_length": 513, "max_new_tokens": 8,
    "tasks": {"effects": {"fields": ["drug", "symptom"], "question": "Side effects?"}}})");
  settings.update({{"model", folder.path()}, {"device", "cpu"}});
  // The text is cut to fit, and the last of the 513 tokens is only a label.
  const auto corpus = [&](const std::string& name, const std::string& text) {
    return folder.write(
        name,
        to_text({{"text", text},
                 {"relations", Json::parse(R"([["Velamine", "rash"]])")}}));
  };
  std::string long_text;
  for (int dose = 1; dose < 200; ++dose)
    long_text += fmt::format("{} mg. ", dose);
  settings["tasks"]["effects"].update(
      {{"train", corpus("train.jsonl", long_text)},
       {"test", corpus("test.jsonl", "Velamine caused rash.")}});

  const auto measure = [&](const std::string& name, double most_gigabytes) {
    JobRunner runner(static_cast<int>(std::thread::hardware_concurrency()));
    for (const auto& job : jobs_for(settings)) {
      const auto finished = runner.run(job);
      judge_estimate(board, name, finished);
      board.at_most(name + ", " + job.kind + ": peak",
                    finished.usage.peak_bytes / 1e9, most_gigabytes, "GB");
    }
  };
  if (dense_too) measure("7B, DoRA, bf16", 21);
  settings["quantize"] = "nf4";
  measure("7B, DoRA, bf16, NF4", 8);
}

/// Sixteen abstracts at once overfill a card of 80 GB, unless the job finds
/// that out and recomputes layers.
void overfill_the_gpu(Json settings) {
  settings.update({{"batch", 16}, {"micro_batch", 16}});
  const auto finished = JobRunner(1).run(jobs_for(settings).front());
  double share = 0;
  for (const auto& [facts] : finished.events<FactsEvent>()) {
    share = facts.value("recomputed_share_of_layers", share);
  }
  Scoreboard::note("LoRA, 16 at once: layers recomputed", 100 * share, "%",
                   fmt::format("estimated {:.2f} GB with none",
                               static_cast<double>(finished.job.memory) / 1e9));
}

void measure_random_study(Scoreboard& board, const RandomStudy& study) {
  const auto cases = Json::parse(R"({
    "LoRA": {},
    "LoRA, NF4": {"quantize": "nf4"},
    "LoRA, mixed": {"format": "mixed"},
    "LoRA, NF4": {"quantize": "nf4"},
    "DoRA, checkpointed": {"adapter": "dora", "gradient_checkpointing": true}})");
  for (const auto& [name, changes] : cases.items()) {
    auto settings = study.settings;
    settings.update(changes);
    JobRunner runner(static_cast<int>(std::thread::hardware_concurrency()));
    for (const auto& job : jobs_for(settings)) {
      if (!study.on_gpu) {
        judge_estimate(board, name, runner.run(job));
        continue;
      }
      GpuMemoryWatch watch;
      const auto finished = runner.run(job);
      judge_estimate(board, name, finished, watch.peak_bytes());
    }
  }
  if (study.on_gpu) overfill_the_gpu(study.settings);
}

}  // namespace
}  // namespace ablate::testing

int main(int count, char** words) {
  using namespace ablate::testing;
  return ablate::Scoreboard::run([&](ablate::Scoreboard& board) {
    const std::vector<std::string> arguments(words, words + count);
    if (RandomStudy::is_asked_for(arguments)) {
      measure_random_study(board, RandomStudy(arguments, 16));
      return;
    }
    const auto models = option(arguments, "--models", "all");
    // A child's peak starts from its parent's, which writing the 7B raises.
    if (!models.starts_with("7b")) measure_small_models(board);
    if (models != "small") measure_7b_model(board, models != "7b-nf4");
  });
}
