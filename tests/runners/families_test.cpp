// Each family in every runner that suits it, from the plan to an export.

#include "runners/kit/use/use.h"
#include "runners/tasks/instruction/prompter.h"
#include "tests/runners/study.h"

namespace ablate::testing {
namespace {

using ::testing::HasSubstr;

class FamilyStudy : public RunnerStudy {
 protected:
  FamilyStudy() : RunnerStudy("") {}

  /// A study that is tested on its training data.
  void study(const std::string& name, const std::string& model) {
    struct Corpus {
      const char* file;
      const char* content;
      const char* settings = "{}";
    };
    static const std::map<std::string, Corpus> corpora{
        {"tagging",
         {"a.conll",
          "Velamine B-drug\ncaused O\nrash B-sign\n\nTamicin B-drug\nled O\n",
          R"({"head_lr": 0.05})"}},
        {"classification", {"a.csv", "text,label\nrash,bad\nrelieved,good\n"}},
        {"instruction",
         {"b.csv", "question,answer\nVelamine?,rash\nTamicin?,joint pain\n",
          R"({"chat_template": "plain", "max_new_tokens": 8})"}},
        {"dialogue",
         {"a.json",
          R"([["patient: pain", "doctor: Tamicin"], ["patient: rash", "doctor: Velamine"]])",
          R"({"beams": 2, "max_new_tokens": 8, "max_length": 32})"}},
        {"extraction",
         {"a.jsonl",
          R"({"text": "Velamine caused rash.", "relations": [["Velamine", "rash"]]})",
          R"({"max_new_tokens": 12, "model_dropout": null, "train": null, "test": null,
            "tasks": {"effects": {"train": "a.jsonl", "test": "a.jsonl",
              "fields": ["drug", "effect"], "question": "Side effects?"}}})"}}};
    const auto& corpus = corpora.at(name);
    runner = name;
    inputs = scratch.write(corpus.file, corpus.content);
    base = {{"model", tiny_model(model)},
            {"train", corpus.file},
            {"test", corpus.file},
            {"overlap", "keep"},
            {"adapter", "lora"},
            {"model_dropout", 0},
            {"epochs", 12},
            {"lr", 0.02}};
    base.merge_patch(Json::parse(corpus.settings));
  }

  /// Trains, evaluates and predicts, and returns the folder of the export.
  std::filesystem::path expect_works(const std::string& patch = "{}") {
    const auto planned = plan({patch});
    const auto& training = planned.jobs.front();
    const auto losses = losses_of(training);
    EXPECT_LT(losses.back(), 0.95 * losses.front());
    auto payload = planned.jobs.back().payload;
    payload["needs"] = Json::array({folders.at(training.key)});
    const FinishedRun finished{planned.runs.front().settings,
                               {{payload, run(planned.jobs.back())}}};
    const auto own = make_runner(runner);
    const auto predicted =
        predict(*own, {runner, finished, "", inputs, "jsonl"}).output;
    EXPECT_THAT(predicted, HasSubstr(R"("trained_on":")"));
    for (const auto& example : events_in<ExampleEvent>(
             folders.at(planned.jobs.back().key) / "events")) {
      if (runner == "tagging" || runner == "extraction") break;
      EXPECT_THAT(predicted, HasSubstr(to_text(Json(example.output.value()))));
    }
    const auto folder = scratch / fmt::format("export{}", attempts);
    create_directory(folder);
    export_run(*own, {runner, finished, "", folder});
    return folder;
  }

  static Json file_in(const std::filesystem::path& folder, const char* name) {
    return Json::parse(read_file(folder / name));
  }

  std::filesystem::path inputs;
};

TEST_F(FamilyStudy, DecodersWriteAndClassify) {
  for (const auto& [model, name] : {std::pair("qwen3", "Qwen3"),
                                    {"gemma2", "Gemma2"},
                                    {"gemma3", "Gemma3Text"},
                                    {"phi3", "Phi3"},
                                    {"smollm3", "SmolLM3"}}) {
    SCOPED_TRACE(model);
    for (const char* task : {"extraction", "instruction", "dialogue"}) {
      study(task, model);
      EXPECT_EQ(file_in(expect_works(), "adapter_config.json")["task_type"],
                "CAUSAL_LM");
    }
    study("classification", model);
    EXPECT_EQ(file_in(expect_works(), "config.json")["architectures"][0],
              name + std::string("ForSequenceClassification"));
  }
}

TEST_F(FamilyStudy, EncodersTagClassifyAndReadForGpt2) {
  for (const auto& [model, name] : {std::pair("roberta", "Roberta"),
                                    {"xlm_roberta", "XLMRoberta"},
                                    {"distilbert", "DistilBert"},
                                    {"modernbert", "ModernBert"}}) {
    SCOPED_TRACE(model);
    study("tagging", model);
    EXPECT_EQ(file_in(expect_works(), "config.json")["architectures"][0],
              name + std::string("ForTokenClassification"));
    study("classification", model);
    EXPECT_EQ(file_in(expect_works(), "adapter_config.json")["modules_to_save"],
              model == std::string("distilbert")
                  ? Json::array({"classifier", "pre_classifier"})
                  : Json::array({"classifier"}));
    study("dialogue", "gpt2");
    const auto folder = expect_works(
        to_text({{"encoder", tiny_model(model)}, {"regulariser", "mtp"}}));
    EXPECT_EQ(file_in(folder, "config.json")["model_type"], "encoder-decoder");
  }
}

TEST_F(FamilyStudy, EncoderDecodersReplyAndFollowInstructions) {
  for (const char* model : {"t5", "flan_t5", "bart"}) {
    for (const char* task : {"dialogue", "instruction"}) {
      SCOPED_TRACE(fmt::format("{} {}", model, task));
      study(task, model);
      const auto folder = expect_works();
      EXPECT_EQ(file_in(folder, "adapter_config.json")["task_type"],
                "SEQ_2_SEQ_LM");
      EXPECT_EQ(
          file_in(folder, "generation_config.json")["decoder_start_token_id"],
          file_in(tiny_model(model), "config.json")["decoder_start_token_id"]);
      // Only the encoder tells the two examples apart.
      for (const auto& example :
           examples_of(R"({"adapter": "full", "epochs": 100})"))
        EXPECT_EQ(example.output, example.gold);
    }
  }
}

TEST_F(FamilyStudy, AnEncoderReadsTheInstructionAndItsDecoderTheAnswer) {
  const auto settings = instruction_fields().read({{"chat_template", "plain"}});
  Conversation conversation;
  conversation.messages = {{ChatRole::kUser, "user", "Which drugs?"},
                           {ChatRole::kAssistant, "assistant", "Velamine"}};
  for (const auto& [model, source, tokens] :
       {std::tuple("t5", "User: Which drugs? Assistant:</s>",
                   "<pad> Velamine</s>"),
        {"bart", "<s>User: Which drugs?\n\nAssistant:</s>",
         "</s><s>Velamine</s>"}}) {
    const Prompter prompter(tiny_model(model), settings);
    bool cut = false;
    const auto whole = prompter.for_training(conversation, cut).at(0);
    const auto& tokenizer = prompter.chat().tokenizer();
    EXPECT_EQ(tokenizer.decode_markup(whole.source), source);
    EXPECT_EQ(tokenizer.decode_markup(whole.tokens), tokens);
    EXPECT_EQ(tokenizer.decode_markup(whole.answer()), "Velamine</s>");
    EXPECT_EQ(prompter.for_writing(conversation, 1, cut).source, whole.source);
  }
}

TEST_F(FamilyStudy, AnExportedTemplateWritesAllThatTheEncoderReads) {
  Conversation conversation;
  conversation.messages = {{ChatRole::kUser, "user", "Which drugs?"}};
  const ChatMessage history[] = {{"user", "Which drugs?"}};
  const auto prompter_of = [](const char* model, const std::string& source) {
    return Prompter(tiny_model(model),
                    instruction_fields().read({{"chat_template", source}}));
  };
  for (const char* model : {"flan_t5", "bart"}) {
    for (const char* source :
         {"plain",
          "{% for one in messages %}{{ one.content }} {% endfor %}A:\n"}) {
      const auto trained = prompter_of(model, source);
      bool cut = false;
      const auto read = trained.for_writing(conversation, 1, cut).source;
      const auto exported = prompter_of(model, trained.exported_template());
      EXPECT_EQ(exported.chat().prompt(history), read) << model << source;
      // A study of the export frames it only once.
      EXPECT_EQ(exported.for_writing(conversation, 1, cut).source, read);
      EXPECT_EQ(exported.exported_template(), trained.exported_template());
    }
  }
  study("instruction", "flan_t5");
  EXPECT_THAT(read_file(expect_works() / "chat_template.jinja"),
              ::testing::EndsWith(R"({{ "</s>" }})"));
  for (const char* task : {"instruction", "dialogue"}) {
    study(task, "bart");
    EXPECT_EQ(
        file_in(expect_works(), "generation_config.json")["max_new_tokens"],
        8 + 1);  // Its forced <s>.
  }
}

TEST_F(FamilyStudy, ATaggersExportPutsASpaceBeforeEachWord) {
  for (const char* model : {"roberta", "modernbert"}) {
    study("tagging", model);
    const auto folder = expect_works();
    auto settings = file_in(tiny_model(model), "tokenizer_config.json");
    settings["add_prefix_space"] = true;
    EXPECT_EQ(file_in(folder, "tokenizer_config.json"), settings);
    EXPECT_EQ(Tokenizer(folder).encode_text("rash"),
              Tokenizer(tiny_model(model)).encode_text(" rash"));
  }
}

TEST_F(FamilyStudy, RefusalsAdviseWhatTheTaskTakes) {
  scratch.write("mamba/config.json", R"({"model_type": "mamba"})");
  study("tagging", "bert");
  EXPECT_THAT(refusal(R"({"model": "mamba"})"),
              HasSubstr("one of bert, distilbert, modernbert, roberta, "
                        "xlm-roberta. To"));
  study("classification", "bert");
  EXPECT_THAT(
      refusal(R"({"model": "mamba"})"),
      ::testing::MatchesRegex(".*one of bert, .*smollm3, xlm-roberta.*"));
  EXPECT_THAT(refusal(R"({"adapter": "none"})"),
              HasSubstr("give `adapter: majority`"));
  // Only the first of these exports has a config.json.
  for (const char* task : {"classification", "instruction"}) {
    study(task, "llama");
    EXPECT_THAT(refusal(to_text({{"model", expect_works()}})),
                HasSubstr("`ablate export RUN --merged`"));
  }
}

TEST_F(FamilyStudy, WhatAFamilyCannotDoIsRefusedInThePlan) {
  study("dialogue", "t5");
  EXPECT_THAT(refusal(R"({"regulariser": "tapt"})"),
              HasSubstr("has no mask token"));
  study("tagging", "modernbert");
  EXPECT_THAT(refusal(R"({"lexicon": true, "word_list": "a.conll"})"),
              HasSubstr("a lexicon needs an encoder that norms"));
  study("extraction", "qwen3");
  EXPECT_THAT(refusal(to_text({{"model", tiny_model("t5")}})),
              HasSubstr("is the wrong kind of model"));
}

TEST_F(FamilyStudy, AttentionDropoutFollowsModelDropoutWhereTheFamilyHasIt) {
  const auto rate = [&](const std::string& patch) {
    return plan({patch}).jobs[0].payload["settings"].value("attention_dropout",
                                                           Json());
  };
  study("classification", "bert");
  EXPECT_EQ(rate("{}"), Json());
  base["model_dropout"] = 0.2;
  EXPECT_EQ(rate("{}"), 0.2);
  EXPECT_EQ(rate(R"({"attention_dropout": 0})"), Json());
  // A run's settings show it, so that `run` can name it as a reason to train.
  EXPECT_EQ(plan({"{}"}).runs[0].settings["attention_dropout"], 0.2);
  base["model_dropout"] = 0;
  EXPECT_NE(losses_of(plan({R"({"attention_dropout": 0.5})"}).jobs[0]),
            losses_of(plan({"{}"}).jobs[0]));

  study("dialogue", "gpt2");
  base["model_dropout"] = 0.2;
  EXPECT_EQ(rate("{}"), Json());
  EXPECT_EQ(rate(R"({"attention_dropout": 0.3})"), 0.3);
  EXPECT_EQ(rate(to_text({{"encoder", tiny_model("bert")}})), 0.2);
}

TEST_F(FamilyStudy, ATemplateThatCanReasonIsToldNotTo) {
  const ChatTemplate chat(
      tiny_model("qwen3"),
      "{% for one in messages %}{{ '<think></think>' if loop.index == 2 }}"
      "{{ one.content }}<|end|>{% endfor %}{% if add_generation_prompt and "
      "enable_thinking is false %}<think></think>{% endif %}");
  const ChatMessage history[] = {{"user", "Drugs?"}};
  const auto [tokens, prompt_length] = chat.answered(history, "None");
  EXPECT_EQ(chat.tokenizer().decode(std::span(tokens).subspan(prompt_length)),
            "None");
}

}  // namespace
}  // namespace ablate::testing
