// Relation extraction by an instruction-tuned decoder: `runner: extraction`.

#include <fmt/format.h>

#include "runners/kit/datasets/tally.h"
#include "runners/kit/datasets/texts.h"
#include "runners/kit/planning/sampling.h"
#include "runners/tasks/extraction/format_examples.h"
#include "runners/tasks/extraction/metrics/relations.h"
#include "runners/tasks/extraction/model.h"
#include "runners/tasks/extraction/token_counts.h"
#include "runners/tasks/extraction/use.h"

namespace ablate {
namespace {

RunnerInfo extraction_info() {
  RunnerInfo info;
  info.noun = "document";
  info.training_recipe = 2;
  info.evaluation_recipe = 2;
  info.model = {{ModelKind::kDecoder},
                "a decoder alone, such as a Llama or GPT-2"};
  info.model.needs_chat = true;
  info.settings = joined(fine_tuning_settings(), extraction_fields().table());
  // A key has the prompts, so formats that ask alike share a job.
  info.settings.push_back({"format", "plain", one_of(format_names()),
                           "what is asked about a document", kNeither});
  info.task_settings = relation_task_settings();
  info.corpus_settings = relation_corpus_settings();
  info.needs_named_tasks = true;
  info.reading = {"fields", "cup_task"};
  info.encoding = {"format", "max_length", "max_new_tokens",
                   "generation_batch"};
  info.choices = {"f1"};
  info.keeps_epochs = true;
  info.formats = extraction_formats();
  return info;
}

/// What scoring takes from the documents, beyond their prompts and answers.
std::string digest_of_gold(Examples examples, const RelationTask& task) {
  auto digests = to_text(Json::array({task.empty_answer, task.field_count()}));
  for (const auto& example : examples) {
    const auto& document = example.as<Document>();
    Json content{{"id", document.id}};
    for (const auto& mention : document.mentions) {
      if (mention.id.empty()) continue;
      content["links"].push_back(Json::array({mention.name, mention.id}));
    }
    for (const auto& relation : document.relations) {
      for (const auto& [value, is_id] : relation)
        content["relations"].push_back(Json::array({value, is_id}));
    }
    digests += sha256(to_text(content));
  }
  return sha256(digests);
}

class ExtractionRunner final : public Runner {
 public:
  const RunnerInfo& info() const override {
    static const auto info = extraction_info();
    return info;
  }

  Dataset read(const Source& source) const override {
    return dataset_of(read_relations(source));
  }

  std::vector<std::filesystem::path> files(
      const Source& source) const override {
    return relation_files(source);
  }

  void resolve_task(Json& task, const SettingPath& place) const override {
    resolve_relation_task(task, place);
  }

  std::string digest(const Json& job, const Split& split) const override {
    const auto task = RelationTask::of(*split.task);
    std::string digests;
    for (const auto& one : qa_examples_of(split, prompting_of(job, task), task))
      digests += sha256(to_text(one));
    auto shown = sha256(digests);
    if (split.name == "train") return shown;
    return sha256(shown + digest_of_gold(split.examples, task));
  }

  std::vector<std::string> inspect(TaskData& data, PlanBuilder& plan) override {
    for (const auto& split : data.task().scored_splits()) {
      std::vector<std::string> unnameable;
      for (const auto& example : data.split(split).examples) {
        const GoldRelations gold(example.as<Document>());
        for (const auto& tuple : gold.unnameable())
          unnameable.push_back(write_tuples({tuple}) + " in " + example.id);
      }
      if (unnameable.empty()) continue;
      const auto scope = data.task().scope_of(split);
      plan.add_note(fmt::format(
          "No name in its document expresses {} of the {} relations of {}; "
          "every run misses them: {}.",
          unnameable.size(), scope.split, scope.task, first_few(unnameable)));
    }
    return {};
  }

  void resolve(Cell& cell, Planner& planner) override {
    Runner::resolve(cell, planner);
    if (planner.request().preview) examples_.add(cell);
  }

  void amend(const Cell& cell, JobDraft& draft) override {
    const std::string format = cell.settings.at("format");
    draft.payload["prompting"] = draft.kind == "train"
                                     ? training_prompting(format)
                                     : inference_prompting(format);
    // Jobs of 0.1.0 left reasoning on, and must not be taken for these.
    const auto* model = cell.model.found;
    if (model != nullptr && model->chat->chat_template().turns_reasoning_off())
      draft.identity["enable_thinking"] = false;
  }

  Lengths measure(const MeasureRequest& request) override {
    const auto& split = request.split;
    const auto& chat = *request.model.chat;
    auto limits = extraction_fields().read(request.job["settings"]);
    const auto task = RelationTask::of(*split.task);
    const auto prompting = prompting_of(request.job, task);
    const auto examples = qa_examples_of(split, prompting, task);
    if (split.name == "train") limits.max_new_tokens = 0;
    Lengths lengths{.at_once = limits.generation_batch};
    try {
      lengths.tokens = estimate_tokens(examples, chat, limits, request.tuned);
    } catch (const InputError& error) {
      throw SettingError({"max_length"},
                         fmt::format("in the {} split of {}, {}", split.name,
                                     task.name, error.what()));
    }
    if (!request.preview) return lengths;
    const auto cuts_in = [&](Examples some) {
      const Split part{split.task, split.name, {some.begin(), some.end()}};
      return count_cuts(qa_examples_of(part, prompting, task), chat, limits,
                        tokens_[&chat]);
    };
    lengths.cuts = measure_by_sample(split.examples, cuts_in).cuts;
    return lengths;
  }

  std::vector<std::string> metrics() const override {
    return {"f1", "precision", "recall"};
  }

  std::vector<PlanSection> sections() const override {
    return {PlanSection{
        "Examples (⟦labelled tokens⟧; ↵ is a newline; … shortens the display)",
        examples_.lines()}};
  }

  std::unique_ptr<TaskModel> load(const ModelContext& context) const override {
    return load_extraction_model(context);
  }

  Dataset read_inputs(const std::filesystem::path& file,
                      const ModelContext& /*context*/) const override {
    return dataset_of(CorpusOf<InputText>{read_texts(file)});
  }

  bool is_for_task(const Example& input,
                   const PredictRequest& request) const override {
    return is_meant_for_task(input, request);
  }

  std::vector<std::string> remarks(
      std::span<const PredictedExample> predictions,
      const PredictRequest& request) const override {
    return remarks_on(predictions, request);
  }

  UseAnswer score(const ScoreRequest& request, Gold& gold) const override {
    return score_relations(request, gold);
  }

 private:
  FormatExamples examples_;
  std::map<const Chat*, std::unordered_map<std::string, size_t>> tokens_;
};

}  // namespace

std::unique_ptr<Runner> make_extraction_runner() {
  return std::make_unique<ExtractionRunner>();
}

}  // namespace ablate
