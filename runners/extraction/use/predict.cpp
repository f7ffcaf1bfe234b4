#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>

#include "runners/corpora/overlap.h"
#include "runners/corpora/records.h"
#include "runners/extraction/extraction.h"
#include "runners/extraction/use/outputs.h"
#include "runners/extraction/use/tuned_task.h"
#include "runners/extraction/use/use.h"
#include "schema/wording.h"

namespace ablate {
namespace {

/// Batches between two reports of progress.
constexpr size_t kBatchesInAStretch = 8;

class Predictor {
 public:
  explicit Predictor(const PredictRequest& request)
      : request_(request),
        format_(output_format(request.format)),
        inputs_(read_texts(request.file)),
        tasks_(tuned_tasks(request.run, request.task)) {}

  UseAnswer run() {
    for (const auto& input : inputs_) assign(input);
    if (answers_.empty()) {
      throw InputError(fmt::format(
          "{} has no text for {}: each line's \"task\" names another",
          request_.file, request_.task));
    }
    for (const auto& tuned : tasks_) {
      std::vector<Answered*> own;
      for (auto& one : answers_) {
        if (one.task == &tuned.task) own.push_back(&one);
      }
      if (own.empty()) continue;
      mark_trained_on(tuned, own);
      extract(tuned, own);
      summarise(tuned, own);
    }
    if (passed_over_ > 0) {
      result_.notes.push_back(fmt::format("Left out: {} for other tasks.",
                                          count_of(passed_over_, "text")));
    }
    result_.output = format_.header;
    for (const auto& one : answers_) result_.output += format_.write(one);
    return std::move(result_);
  }

 private:
  /// A text goes to the task that its line names, and otherwise to each.
  void assign(const InputText& input) {
    const auto& all = request_.run.settings.at("tasks");
    const auto& key = member(input.record, "task");
    const auto meant = task_meant_by(key, all);
    const bool numbered = std::ranges::any_of(
        all, [](const Json& task) { return task.contains("cup_task"); });
    const bool named = !meant.empty() || format_.is_submission ||
                       (numbered && key.is_number());
    if (named && meant.empty() && (!numbered || key.is_null())) {
      throw InputError(fmt::format(
          "--format cup needs a \"task\" number on each line of {}, and the "
          "same number as `cup_task` in a task of the study. After adding it, "
          "run the study again; that trains nothing",
          request_.file));
    }
    if (named && meant.empty() && request_.task.empty()) {
      throw InputError(fmt::format(
          "{}: text {} is for task {}, and no task of the run has that "
          "`cup_task`; pass --task to predict only one task's texts",
          request_.file, input.id, to_text(key)));
    }
    const size_t before = answers_.size();
    for (const auto& tuned : tasks_) {
      if (!named || tuned.task.name() == meant) {
        answers_.push_back({&input, &tuned.task});
      }
    }
    passed_over_ += answers_.size() == before ? 1 : 0;
  }

  static void mark_trained_on(const TunedTask& tuned,
                              const std::vector<Answered*>& answers) {
    if (tuned.training.empty()) return;
    const auto trained = read_texts(tuned.training / kTrainedOnFile);
    std::vector<std::string_view> texts;
    texts.reserve(trained.size());
    for (const auto& one : trained) texts.emplace_back(one.text);
    const OverlapIndex index(texts);
    for (auto* one : answers) {
      if (const auto found = index.find(one->input->text)) {
        one->trained_on = trained[found->index].id;
      }
    }
  }

  static void extract(const TunedTask& tuned,
                      const std::vector<Answered*>& answers) {
    const auto& job = tuned.evaluation->payload;
    if (job.at("recipe") != kExtractionEvaluationRecipe) {
      throw InputError(
          "the run was evaluated by a version of Ablate that answered "
          "differently; run the study again");
    }
    const Extractor extractor(job, tuned.epoch.weights);
    const size_t stretch =
        kBatchesInAStretch *
        job.at("settings").at("generation_batch").get<size_t>();
    const auto start = std::chrono::steady_clock::now();
    for (size_t done = 0; done < answers.size();) {
      std::vector<std::string> texts;
      for (size_t i = done; i < std::min(done + stretch, answers.size()); ++i) {
        texts.push_back(answers[i]->input->text);
      }
      for (auto& extracted : extractor.extract(texts)) {
        answers[done++]->extracted = std::move(extracted);
      }
      if (done == answers.size()) break;
      const std::chrono::duration<double> spent =
          std::chrono::steady_clock::now() - start;
      fmt::print(stderr, "{}: {} of {} texts after {}\n",
                 printable(tuned.task.name()), done, answers.size(),
                 format_duration(spent.count()));
    }
  }

  void summarise(const TunedTask& tuned,
                 const std::vector<Answered*>& answers) {
    auto& notes = result_.notes;
    std::vector<std::string> trained_on;
    for (const auto* one : answers) {
      if (!one->trained_on.empty()) trained_on.push_back(one->input->id);
    }
    notes.push_back(fmt::format(
        "{}: {} answered by {}; {} found in its training data.",
        tuned.task.name(), count_of(answers.size(), "text"),
        tuned.training.empty() ? "the untuned model"
                               : fmt::format("epoch {}", tuned.epoch.number),
        trained_on.size()));
    const auto count = [&](bool Extracted::* flag, const char* meaning) {
      const auto times = std::ranges::count_if(
          answers, [&](const Answered* one) { return one->extracted.*flag; });
      if (times > 0) notes.push_back(fmt::format("  {} {}", times, meaning));
    };
    count(&Extracted::truncated, "truncated: cut to fit max_length");
    count(&Extracted::unfinished, "unfinished: ran into max_new_tokens");
    count(&Extracted::unparseable_entities, "with unparseable entities");
    count(&Extracted::unparseable, "unparseable: not just well-formed tuples");
    if (!format_.is_submission) return;
    for (const auto* one : answers) {
      if (!one->extracted.unparseable) continue;
      notes.push_back(fmt::format("  text {} got {}", one->input->id,
                                  to_text(one->extracted.output)));
    }
    if (trained_on.empty()) return;
    notes.push_back(
        fmt::format("  trained on: texts {}", fmt::join(trained_on, ", ")));
  }

  const PredictRequest& request_;
  const OutputFormat& format_;
  std::vector<InputText> inputs_;
  std::vector<TunedTask> tasks_;
  std::vector<Answered> answers_;  // In the order of the inputs.
  size_t passed_over_ = 0;
  UseAnswer result_;
};

}  // namespace

UseAnswer predict_extraction(const PredictRequest& request) {
  return Predictor(request).run();
}

}  // namespace ablate
