// Replies to a conversation, by a decoder with or without an encoder:
// `runner: dialogue`.

#include <fmt/format.h>

#include "runners/kit/planning/conversation_settings.h"
#include "runners/kit/planning/sampling.h"
#include "runners/kit/training/tuning_settings.h"
#include "runners/tasks/dialogue/framing.h"
#include "runners/tasks/dialogue/metrics/replies.h"
#include "runners/tasks/dialogue/model.h"
#include "runners/tasks/dialogue/settings.h"

namespace ablate {
namespace {

RunnerInfo dialogue_info() {
  RunnerInfo info;
  info.noun = "dialogue";
  info.model = {{ModelKind::kDecoder, ModelKind::kEncoderDecoder},
                "one that writes, such as GPT-2, BART or T5"};
  // They choose models and stages, which amend() puts in a key in their place.
  const SettingTable stages{
      {"encoder", nullptr, or_absent(some_text()),
       "an encoder, such as a BERT, to put before a GPT-2 `model`", kNeither},
      {"encoder_revision", "main", some_text(),
       "the encoder's branch, tag or commit", kNeither},
      {"regulariser", "none", one_of({"none", "tapt", "mtp"}),
       "masked-token prediction first, or along with generation", kNeither},
      {"tapt_epochs", 5, whole_number(1, 100'000),
       "passes of TAPT's first stage", kNeither},
      {"tapt_lr", nullptr, or_absent(positive_number()),
       "the peak rate of TAPT's first stage; 4e-5 under `full`, and otherwise "
       "5e-4",
       kNeither}};
  info.settings = joined(joined(validated_tuning_settings(), stages),
                         dialogue_fields().table());
  info.encoding = {"max_length", "scratch",         "mtp_weight",
                   "mask_share", "beams",           "max_new_tokens",
                   "generate",   "generation_batch"};
  info.corpus_settings = conversation_fields().table();
  info.choices = {"perplexity"};
  info.formats = {jsonl_format(),
                  csv_format({"id", "history", "reply", "trained_on"})};
  info.model_files.emplace_back("encoder");
  return info;
}

void resolve_scratch(Cell& cell) {
  auto& sizes = cell.settings["scratch"];
  sizes = resolve_settings(sizes, scratch_settings(), {"scratch"});
  if (sizes["hidden"].get<int>() % sizes["heads"].get<int>() != 0)
    throw SettingError({"scratch", "heads"}, "heads must divide hidden");
  if (cell.is_trained() && cell.settings["adapter"] != kFullTuning) {
    throw SettingError(
        {"adapter"},
        "a model from scratch has nothing to adapt; set adapter to full");
  }
}

/// A model with the encoder or the size that a cell gives it.
struct Assembly {
  std::optional<NamedModel> encoder;
  std::optional<Architecture> shape;  // Empty if a preview cannot reach it.
  std::optional<Architecture> encoder_shape;
  std::int64_t longest_history = 0;
};

Assembly assemble(const Cell& cell, Planner& planner) {
  Assembly whole;
  if (cell.settings.contains("encoder")) {
    whole.encoder =
        planner.find_model(cell.settings, {{ModelKind::kEncoder},
                                           "an encoder alone, such as a BERT",
                                           "encoder",
                                           "encoder_revision"});
  }
  if (!cell.model.found || (whole.encoder && !whole.encoder->found))
    return whole;
  ModelParts parts(cell.model.found->folder);
  if (whole.encoder) parts.encoder = whole.encoder->found->folder;
  parts.scratch = dialogue_fields().read(cell.settings).scratch;
  at_setting({parts.scratch ? "scratch" : "encoder"}, [&] {
    whole.shape = read_architecture(parts);
    whole.encoder_shape = read_encoder_architecture(parts);
    whole.longest_history = longest_history(parts);
  });
  return whole;
}

/// TAPT's first stage trains the encoder alone, on a schedule of its own.
void amend_pretraining(const Cell& cell, JobDraft& draft) {
  draft.settings().erase("label_smoothing");
  draft.settings().update({{"epochs", cell.settings.at("tapt_epochs")},
                           {"lr", cell.settings.at("tapt_lr")},
                           {"mask_share", cell.settings.at("mask_share")}});
  if (cell.settings.contains("encoder")) draft.identity.erase("model");
  draft.shape = std::exchange(draft.encoder_shape, std::nullopt);
}

class DialogueRunner final : public Runner {
 public:
  const RunnerInfo& info() const override {
    static const auto info = dialogue_info();
    return info;
  }

  Dataset read(const Source& source) const override {
    return dataset_of(read_dialogues(
        source.path, conversation_fields().read(source.settings)));
  }

  std::vector<std::string> inspect(TaskData& data, PlanBuilder& plan) override {
    plan.add_note(
        "BLEU and NIST are over the corpus, as in mteval, without smoothing. "
        "METEOR is NLTK's, with the stages exact and Snowball stem, and no "
        "synonyms. They, Entropy and Dist count lower-cased 13a words, and "
        "each "
        "Chinese character as a word. Perplexity is per token of the model, "
        "with the end token.");
    std::vector<std::string> lines;
    for (const auto& name : data.task().all_splits()) {
      const size_t replies = targets_of(data.split(name).examples).size();
      lines.push_back(fmt::format("{} replies in {}", replies, name));
      if (replies > 0) continue;
      throw SettingError(data.task().sources_of(name)[0].place,
                         fmt::format("the {} split has no turn of a doctor or "
                                     "an assistant that follows another",
                                     name));
    }
    return lines;
  }

  void resolve(Cell& cell, Planner& planner) override {
    auto& settings = cell.settings;
    settings.emplace("tapt_lr", usual_rate(settings));
    auto role = info().model;
    role.needs_weights = !settings.contains("scratch");
    if (!role.needs_weights) resolve_scratch(cell);
    cell.model = planner.find_model(settings, role);
    cell.pretrains = settings["regulariser"] == "tapt";
    const auto whole = remembered(assemblies_, name_of(cell),
                                  [&] { return assemble(cell, planner); });
    if (!whole.shape) return;
    planner.cap_length(settings, whole.longest_history);
    if (whole.encoder_shape)
      derive_attention_dropout(*whole.encoder_shape, settings);
    if (!cell.is_trained() || settings["regulariser"] == "none") return;
    if (!whole.encoder_shape || !has_mask_token(cell, whole)) {
      throw SettingError(
          {"regulariser"},
          fmt::format(
              "{} has no {} to predict masked tokens; give the "
              "regulariser a `when`, or exclude this cell",
              display(settings["model"]),
              whole.encoder_shape ? "mask token with which" : "encoder"));
    }
  }

  void amend(const Cell& cell, JobDraft& draft) override {
    const auto& [encoder, shape, encoder_shape, longest] =
        assemblies_.at(name_of(cell));
    draft.shape = shape;
    draft.encoder_shape = encoder_shape;
    if (encoder) draft.identity["encoder"] = encoder->identity;
    if (encoder && shape) {
      draft.payload["encoder"] = encoder->found->folder;
      std::ranges::copy(encoder->found->inputs,
                        std::back_inserter(draft.inputs));
    }
    if (draft.kind == "pretrain") amend_pretraining(cell, draft);
    // A model's halves have one embedding, which an estimate must count once.
    if (draft.encoder_shape && !encoder) draft.encoder_shape->vocabulary = 0;
    draft.adapt_both_halves(cell.settings.at("targets"));
  }

  Lengths measure(const MeasureRequest& request) override {
    const auto& job = request.job;
    const auto settings = dialogue_fields().read(job["settings"]);
    const Framing framing(model_parts_of(job), settings.max_length);
    const bool writes = job["kind"] == "evaluate" &&
                        settings.generate.contains(request.split.role());
    // Beams share about half of what they write.
    const double more =
        writes
            ? static_cast<double>(settings.beams * settings.max_new_tokens) / 2
            : 0;
    return measure_by_sample(request.split.examples, [&](Examples examples) {
      Lengths lengths{.at_once = settings.generation_batch};
      for (const auto& [id, history, reply] : targets_of(examples)) {
        const auto [whole, truncated] = framing.framed(history, reply);
        if (truncated) ++lengths.cuts["examples are truncated"];
        const auto source = static_cast<double>(whole.source.size());
        const double masked = settings.mask_share * source;
        if (job["kind"] == "pretrain") {
          lengths.tokens.push_back({source, masked});
          continue;
        }
        lengths.encoder_tokens.push_back(has_mtp(job)
                                             ? TokenCounts{2 * source, masked}
                                             : TokenCounts{source});
        lengths.tokens.push_back(
            {more + static_cast<double>(whole.tokens.size()),
             more + static_cast<double>(whole.answer().size())});
      }
      return lengths;
    });
  }

  std::vector<std::string> metrics() const override {
    auto names = reply_metric_names();
    names.insert(names.begin(), "perplexity");
    return names;
  }

  std::unique_ptr<TaskModel> load(const ModelContext& context) const override {
    return load_dialogue_model(context);
  }

  /// Each reply that a dialogue has, so that a test file can be scored, and the
  /// one that it is waiting for.
  Dataset read_inputs(const std::filesystem::path& file,
                      const ModelContext& context) const override {
    auto columns =
        conversation_fields().read(context.tasks.front()->settings());
    columns.answers_optional = true;
    auto [dialogues, notes] = read_dialogues(file, columns);
    notes.emplace_back(
        "This is a research model, and gives no medical advice.");
    CorpusOf<WantedReply> wanted{.notes = std::move(notes)};
    for (const auto& dialogue : dialogues) {
      auto targets = targets_in({&dialogue, 1});
      const auto& turns = dialogue.turns;
      if (!turns.back().is_reply())
        targets.push_back(
            {fmt::format("{}.{}", dialogue.id, turns.size() + 1), turns});
      for (const auto& [id, history, reply] : targets) {
        wanted.documents.emplace_back(
            id, dialogue.text, std::vector(history.begin(), history.end()));
      }
    }
    return dataset_of(std::move(wanted));
  }

  UseAnswer score(const ScoreRequest& request, Gold& gold) const override {
    const auto dialogues = gold.examples();
    std::vector<GoldExample> expected;
    std::vector<std::vector<Words>> references;
    for (const auto& [id, history, reply] : targets_of(dialogues)) {
      expected.push_back({id, {{"history", transcript(history)}}, reply});
      references.push_back({words_of(reply)});
    }
    const ReplyScorer scorer(std::move(references));
    std::vector<Words> outputs;
    auto scored = score_answers(request, gold.chosen(), "reply", expected,
                                [&](size_t i, const std::string& reply) {
                                  return scorer.counts(
                                      i, outputs.emplace_back(words_of(reply)));
                                });
    scored.scores.merge(diversity_of(outputs));
    return scored.shown(request, reply_metric_names());
  }

 private:
  static Json name_of(const Cell& cell) {
    return settings_named(cell.settings, {"model", "revision", "encoder",
                                          "encoder_revision", "scratch"});
  }

  bool has_mask_token(const Cell& cell, const Assembly& whole) {
    const auto& reader = whole.encoder ? *whole.encoder : cell.model;
    return remembered(have_masks_, reader.found->folder, [&] {
      return at_setting({whole.encoder ? "encoder" : "model"}, [&] {
        return mask_token_of({reader.found->folder}).has_value();
      });
    });
  }

  std::map<Json, Assembly> assemblies_;
  std::map<std::string, bool> have_masks_;  // By the model's folder.
};

}  // namespace

std::unique_ptr<Runner> make_dialogue_runner() {
  return std::make_unique<DialogueRunner>();
}

}  // namespace ablate
