#include <fmt/format.h>

#include "common/files.h"
#include "runners/kit/planning/sampling.h"
#include "runners/tasks/instruction/metrics/answer_counts.h"
#include "runners/tasks/instruction/prompter.h"
#include "runners/tasks/instruction/readers/layout_settings.h"

namespace ablate {
namespace {

RunnerInfo instruction_info() {
  RunnerInfo info;
  info.noun = "conversation";
  info.model = {{ModelKind::kDecoder, ModelKind::kEncoderDecoder},
                "one that writes, such as a Llama or a T5"};
  info.settings =
      joined(validated_tuning_settings(), instruction_fields().table());
  for (const auto& usual : fine_tuning_settings())
    *std::ranges::find(info.settings, usual.name, &Setting::name) = usual;
  default_to(info.settings, "model_dropout", 0);
  info.corpus_settings = layout_settings();
  info.encoding = {"chat_template",    "system",   "max_length",
                   "too_long",         "shots",    "max_new_tokens",
                   "generation_batch", "generate", "answer_pattern"};
  info.choices = {"perplexity",
                  "choice_accuracy",
                  "answer_accuracy",
                  "exact_match",
                  "token_f1",
                  "rouge_l",
                  "chrf",
                  "bleu"};
  info.formats = {jsonl_format(),
                  csv_format({"id", "input", "output", "trained_on"})};
  return info;
}

/// A pattern need not match a reference, so this is no refusal.
void note_unmatched_answers(const std::string& expression, const Split& split,
                            PlanBuilder& plan) {
  const AnswerPattern pattern(expression);
  const auto unmatched =
      std::ranges::count_if(split.examples, [&](const Example& example) {
        const auto& one = example.as<Conversation>();
        return !pattern.find(one.messages[last_answer_place(one)].text);
      });
  if (unmatched == 0) return;
  plan.add_note(fmt::format(
      "answer_pattern '{}' finds nothing in {} of the {} {} answers{}. {}",
      expression, unmatched, split.examples.size(), split.name,
      split.task->is_named() ? " of " + split.task->name() : "",
      split.name == "train"
          ? "An output that is written like those counts as wrong."
          : "Each of those is taken whole as the final answer."));
}

class InstructionRunner final : public Runner {
 public:
  const RunnerInfo& info() const override {
    static const auto info = instruction_info();
    return info;
  }

  Dataset read(const Source& source) const override {
    return dataset_of(
        read_instructions(source.path, layout_of(source.settings)));
  }

  void resolve(Cell& cell, Planner& planner) override {
    Runner::resolve(cell, planner);
    const auto settings = instruction_fields().read(cell.settings);
    const auto scorer = at_setting({"answer_pattern"}, [&] {
      return AnswerScorer(settings.answer_pattern);
    });
    cell.few_shot = settings.shots > 0;
    for (auto* data : cell.tasks) {
      if (cell.few_shot &&
          data->split("train").examples.size() < settings.shots)
        throw SettingError({"shots"}, "there are fewer training examples");
      for (const auto& name : data->task().test_splits()) {
        const auto& split = data->split(name);
        for (auto& metric :
             scorer.metrics(split.examples.at(0).as<Conversation>(),
                            settings.generates_for(split)))
          metrics_.insert(std::move(metric));
      }
      add_notes(cell, settings, *data, planner.plan());
    }
    if (const auto* model = cell.model.found;
        model != nullptr &&
        std::cmp_greater_equal(settings.max_new_tokens,
                               model->architecture.positions)) {
      throw SettingError({"max_new_tokens"},
                         fmt::format("it leaves no room for a prompt in the "
                                     "model's {} positions; lower it",
                                     model->architecture.positions));
    }
    const auto& name = settings.chat_template;
    if (name == "model" || name == "plain" || templates_.contains(name)) return;
    templates_[name] = at_setting({"chat_template"}, [&] {
      return read_file(std::filesystem::path(planner.request().directory) /
                       name);
    });
  }

  void amend(const Cell& cell, JobDraft& draft) override {
    if (draft.shape && draft.shape->kind == ModelKind::kEncoderDecoder) {
      draft.encoder_shape =
          read_encoder_architecture({cell.model.found->folder});
      draft.encoder_shape->vocabulary = 0;  // The halves have one embedding.
      draft.adapt_both_halves(cell.settings.at("targets"));
    }
    auto& own = draft.settings();
    const auto file = templates_.find(own.at("chat_template"));
    if (file != templates_.end()) own["chat_template"] = file->second;
    if (!own.contains("choose") || own["choose"] == "last") return;
    // The training then scores outputs, as an evaluation does.
    own.update(settings_named(
        cell.settings,
        {"max_new_tokens", "generation_batch", "answer_pattern"}));
  }

  Lengths measure(const MeasureRequest& request) override {
    const auto settings = instruction_fields().read(request.job.at("settings"));
    const Prompter prompter(request.model.folder, settings);
    return measure_by_sample(request.split.examples, [&](Examples examples) {
      Lengths lengths{.at_once = settings.generation_batch};
      for (const auto& example : examples) {
        bool cut = false;
        const auto [decoder, encoder] = tokens_of(
            example.as<Conversation>(), request, settings, prompter, cut);
        lengths.tokens.push_back(decoder);
        lengths.encoder_tokens.push_back(encoder);
        if (cut) ++lengths.cuts["are too long"];
      }
      return lengths;
    });
  }

  std::vector<std::string> metrics() const override {
    return {metrics_.begin(), metrics_.end()};
  }

  std::unique_ptr<TaskModel> load(const ModelContext& context) const override {
    return load_assistant(context);
  }

  Dataset read_inputs(const std::filesystem::path& file,
                      const ModelContext& context) const override {
    return dataset_of(
        read_instructions(file, layout_of(context.tasks.front()->settings()),
                          /*answers_optional=*/true));
  }

  UseAnswer score(const ScoreRequest& request, Gold& gold) const override {
    const auto conversations = items_of<Conversation>(gold.examples());
    std::vector<GoldExample> asked;
    asked.reserve(conversations.size());
    for (const auto& one : conversations) {
      asked.push_back({one.id,
                       {{"input", history_text(one, last_answer_place(one))}},
                       references_of(one)});
    }
    const AnswerScorer scorer(instruction_fields()
                                  .read(gold.agreed("answer_pattern"))
                                  .answer_pattern);
    const auto counts = [&](size_t i, const std::string& output) {
      const auto& one = conversations[i];
      return scorer.counts(
          one, {{"output",
                 scorer.needs_text(one) ? output : choice_meant(one, output)}});
    };
    return score_answers(request, gold.chosen(), "output", asked, counts)
        .shown(request, scorer.metrics(conversations[0], /*generates=*/true));
  }

 private:
  void add_notes(const Cell& cell, const InstructionSettings& settings,
                 TaskData& data, PlanBuilder& plan) {
    if (data.task().has_validation() && !settings.generate.empty() &&
        !settings.generates_for(data.split("validation"))) {
      plan.add_note(
          "`generate` leaves out validation, so a metric of written outputs "
          "has no validation score. With such a metric nothing is tuned or "
          "recommended, and `predict` needs a run's id.");
    }
    if (settings.answer_pattern.empty()) return;
    auto splits = data.task().test_splits();
    if (cell.is_trained() || cell.few_shot) splits.emplace_back("train");
    for (const auto& name : splits) {
      const Split& split = data.split(name);
      if (!searched_[&split].insert(settings.answer_pattern).second) continue;
      at_setting({"answer_pattern"}, [&] {
        note_unmatched_answers(settings.answer_pattern, split, plan);
      });
    }
  }

  /// In the decoder, and in the encoder if there is one.
  static std::pair<TokenCounts, TokenCounts> tokens_of(
      const Conversation& one, const MeasureRequest& request,
      const InstructionSettings& settings, const Prompter& prompter,
      bool& cut) {
    TokenCounts counts;
    double source = 0;
    if (request.split.name == "train") {
      for (const auto& answer : prompter.for_training(one, cut)) {
        // A decoder alone reads each turn once, with the last answer.
        if (!prompter.frame()) counts.read = 0;
        counts.read += static_cast<double>(answer.tokens.size());
        source += static_cast<double>(answer.source.size());
        counts.written += static_cast<double>(answer.answer().size());
      }
      return {counts, TokenCounts{source}};
    }
    const size_t place = last_answer_place(one);
    const auto whole =
        prompter.for_scoring(one, place, one.messages[place].text, cut);
    size_t read = whole.tokens.size();
    size_t written = whole.answer().size();
    source = static_cast<double>(whole.source.size());
    if (request.job.at("kind") == "evaluate" &&
        settings.generates_for(request.split) && choices_of(one).empty()) {
      const size_t more = std::min(request.tuned ? 2 * written : SIZE_MAX,
                                   settings.max_new_tokens);
      // This refuses a prompt that leaves no room for them.
      prompter.for_writing(one, place, cut);
      read += more;
      written += more;
    }
    // Shots are about as long as the example, and a decoder's batch reads them
    // once.
    source *= static_cast<double>(1 + settings.shots);
    read += settings.shots * whole.tokens.size() / 4;
    return {
        TokenCounts{static_cast<double>(read), static_cast<double>(written)},
        TokenCounts{source}};
  }

  std::set<std::string> metrics_;
  std::map<const Split*, std::set<std::string>> searched_;  // By patterns.
  std::map<std::string, std::string> templates_;  // The text of each file.
};

}  // namespace

std::unique_ptr<Runner> make_instruction_runner() {
  return std::make_unique<InstructionRunner>();
}

}  // namespace ablate
