#include <numeric>
#include <ranges>

#include "runners/tasks/tagging/model.h"
#include "tests/runners/study.h"

namespace ablate::testing {
namespace {

/// The tiny BERT, tested on its training sentences.
class Tagging : public RunnerStudy {
 protected:
  Tagging() : RunnerStudy("tagging") {
    scratch.write(
        "a.bmes",
        "张 B-PER\n三 E-PER\n在 O\n南 B-LOC\n京 M-LOC\n市 E-LOC\n工 O\n作 O\n\n"
        "李 B-PER\n四 E-PER\n是 O\n学 O\n生 O\n\n我 S-PER\n在 O\n上 B-LOC\n海 "
        "E-LOC\n");
    scratch.write("words.txt", "南京\n南京市\n学生\n北京\n");
    scratch.write("vectors.txt", "3 3\n南京 1 2 3\n学生 3 1 2\n北京 2 2 2\n");
    base = Json::parse(
        R"({"train": "a.bmes", "validation": "a.bmes", "test": "a.bmes",
      "overlap": "keep", "epochs": 40, "batch": 3, "lr": 0.01, "head_lr": 0.05, "model_dropout": 0})");
    base["model"] = tiny_model("bert");
  }
};

TEST_F(Tagging, EverySystemLearnsItsSentences) {
  for (
      const char* patch :
      {"{}", R"({"head": "crf", "scheme": "bio"})",
       R"({"head": "crf", "lexicon": true, "word_list": "words.txt"})",
       R"({"lexicon": true, "word_vectors": "vectors.txt", "precision": "bf16"})",
       R"({"adapter": "lora"})", R"({"adapter": "lora_plus", "lr_ratio": 2})",
       R"({"adapter": "dora", "head": "crf", "gradient_checkpointing": true})",
       R"({"max_length": 8, "head": "crf"})"}) {
    const auto examples = examples_of(patch);
    EXPECT_EQ(scores_of(examples).at("f1"), 1) << patch;
    EXPECT_EQ(examples.at(0).output, "⟦PER: 张三⟧在⟦LOC: 南京市⟧工作") << patch;
  }
}

TEST_F(Tagging, TheBestValidationStepIsTheOneThatIsTested) {
  // Training teaches that these are no entities, so validation falls in the
  // end.
  std::string others;
  for (const char* unit : {"在", "工", "作", "是", "学", "生"}) {
    for (const char* type : {"PER", "LOC"})
      others += fmt::format("{} B-{}\n\n", unit, type);
  }
  scratch.write("b.bio", others);
  const auto jobs =
      plan(
          {R"({"validation": "b.bio", "test": "b.bio", "scoring": "conlleval", "epochs": 10,
    "batch": 1, "validations": 3, "warmup": 0.5})"})
          .jobs;
  std::map<std::int64_t, double> curve;
  for (const auto& [step, metrics] :
       events_in<PointsEvent>(run(jobs[0]) / "events")) {
    if (metrics.contains("validation_f1"))
      curve[step] = metrics.at("validation_f1");
  }
  ASSERT_EQ(curve.size(), 30);
  const double best = std::ranges::max(curve | std::views::values);
  ASSERT_GT(best, curve.at(30));
  const auto events = run(jobs[1]) / "events";
  EXPECT_EQ(scores_of(events_in<ExampleEvent>(events)).at("f1"), best);
  EXPECT_EQ(curve.at(events_in<FactsEvent>(events).at(0).facts["chosen_step"]),
            best);
  EXPECT_TRUE(
      events_in<ScoresEvent>(events).back().scores.contains("recall:LOC"));
}

TEST_F(Tagging, EachKindOfParameterMovesAtItsOwnRate) {
  base.merge_patch(Json::parse(
      R"({"head": "crf", "lexicon": true, "word_list": "words.txt", "epochs": 1,
    "warmup": 0, "lr": 1e-3, "head_lr": 2e-3, "lexicon_lr": 3e-3, "crf_lr": 4e-3})"));
  const auto job = plan({"{}"}).jobs[0];
  const auto trained = Tuning(run(job) / "best.safetensors").tensors;
  // Adam's first step is the rate, and these start at zero or as pretrained.
  const auto pretrained =
      load_encoder(tiny_model("bert"), {})->weights().given();
  const std::string name = "bert.encoder.layer.0.output.dense.bias";
  EXPECT_NEAR(largest_difference(trained.at(name), pretrained.at(name)), 1e-3,
              1e-6);
  for (const auto& [own, rate] : {std::pair("classifier.bias", 2e-3),
                                  {"lexicon.out.bias", 3e-3},
                                  {"crf.transitions", 4e-3}}) {
    EXPECT_NEAR(trained.at(own).abs().max().item<double>(), rate, 1e-6) << own;
  }
  EXPECT_EQ(trained.at(LexiconAdapter::kTableName).size(0), 3);
}

TEST_F(Tagging, AWordThatTrainingNeverMetStillGetsItsVector) {
  scratch.write("b.bmes", "北 B-LOC\n京 E-LOC\n");
  const auto jobs =
      plan({R"({"lexicon": true, "word_vectors": "vectors.txt", "epochs": 1})"})
          .jobs;
  ModelContext context;
  context.training_folder = run(jobs[0]);
  const auto sentences = read_sentences(scratch / "b.bmes").documents;
  const auto loss = [&] {
    return Recogniser(jobs[1].payload, vocabulary_for(context), sentences,
                      best_in(context.training_folder).weights)
        .loss(std::vector<size_t>{0})
        .item<double>();
  };
  const double with_word = loss();
  scratch.write("vectors.txt", "1 3\n南京 1 2 3\n");
  EXPECT_NE(loss(), with_word);
}

TEST_F(Tagging, WindowsGiveEveryUnitOneRowWithItsOwnTokenAndWords) {
  const std::string text =
      "南京市长江大桥 velamine 张三在北京工作 zzzzzzzzzzzzzzzzzzzzzzzzzzzz "
      "李四是学生\uFFFD";
  for (const bool by_characters : {true, false}) {
    const auto sentence = read_sentences(scratch.write("long.txt", text),
                                         {.role = SentenceReading::kUntagged,
                                          .by_characters = by_characters})
                              .documents.at(0);
    std::vector<std::int64_t> words(sentence.units.size());
    std::iota(words.begin(), words.end(), 0);
    for (size_t length = 8; length < 40; ++length) {
      Windowing windowing(tiny_model("bert"), length);
      const auto input = windowing.input_for(sentence, words);
      Tokens rows;
      for (const auto& window : input.windows) {
        EXPECT_LE(window.size(), length);
        rows.insert(rows.end(), window.begin(), window.end());
      }
      ASSERT_EQ(input.words.size(), rows.size());
      for (const auto unit : words) {
        EXPECT_EQ(rows[input.rows[unit]],
                  windowing.tokens_of(sentence.unit(unit))[0]);
        EXPECT_EQ(input.words[input.rows[unit]], unit);
      }
    }
  }
}

TEST_F(Tagging, OnlyWhatDecidesAJobIsInItsKey) {
  EXPECT_EQ(
      plan(
          {"{}",
           R"({"crf_lr": 1, "lexicon_lr": 1, "word_list": "absent", "rank": 2})"})
          .jobs.size(),
      2);
  base.merge_patch({{"lexicon", true}, {"word_list", "words.txt"}});
  const auto before = plan({"{}"}).jobs;
  scratch.write("words.txt", "南京\n");
  EXPECT_NE(plan({"{}"}).jobs[0].key, before[0].key);
  EXPECT_THAT(
      plan({"{}"}).notes,
      ::testing::Contains(::testing::HasSubstr("the word list words.txt")));
}

TEST_F(Tagging, MistakesAreRefusedAtTheirSetting) {
  using ::testing::StartsWith;
  EXPECT_EQ(refusal(R"({"lexicon": true})"),
            "lexicon: a lexicon needs one of word_vectors and word_list");
  EXPECT_THAT(refusal(R"({"adapter": "none"})"),
              StartsWith("adapter: an untuned encoder"));
  EXPECT_THAT(refusal(R"({"overlap": "remove"})"),
              StartsWith("train: every training text matches"));
  EXPECT_THAT(refusal(to_text({{"model", tiny_model("gpt2")}})),
              ::testing::HasSubstr("which needs an encoder"));
  scratch.write("other.txt", "Paris\n");
  EXPECT_THAT(refusal(R"({"lexicon": true, "word_list": "other.txt"})"),
              StartsWith("word_list: no word of"));
}

TEST_F(Tagging, WeibosOverlapIsReportedAndLeftOut) {
  const auto folder = public_data("weibo");
  if (!folder) GTEST_SKIP() << "ABLATE_DATA lacks Weibo";
  const auto notes = plan({to_text({{"train", *folder / "train.char.bmes"},
                                    {"validation", *folder / "dev.char.bmes"},
                                    {"test", *folder / "test.char.bmes"},
                                    {"overlap", "remove"}})})
                         .notes;
  EXPECT_THAT(
      notes,
      ::testing::Contains(::testing::ContainsRegex(
          R"(leaves out .* of the 270 in the test split \(40 to the letter\) )"
          R"(and [0-9]+ of the 270 in the validation split \(42 to the letter\))")));
}

// If a change moves these, raise the recipe's version and pin them again.
TEST_F(Tagging, RecipesComputeWhatTheirVersionsDid) {
  const auto* patch =
      R"({"head": "crf", "lexicon": true, "word_list": "words.txt", "epochs": 3, "model_dropout": 0.1,
    "attention_dropout": 0})";
  EXPECT_EQ(recipes(), std::pair(2, 2));
  EXPECT_THAT(losses_of(plan({patch}).jobs[0]), near({1.2923, 1.2812, 0.8423}));
  // New sentences, so that an entity is found, one missed and one cut wrongly.
  scratch.write("b.bmes",
                "李 B-PER\n四 E-PER\n在 O\n北 B-LOC\n京 E-LOC\n工 O\n作 O\n\n"
                "张 B-PER\n三 E-PER\n在 O\n南 B-LOC\n京 E-LOC\n市 O\n");
  std::vector<std::string> results;
  for (const auto& example : examples_of(R"({"test": "b.bmes"})")) {
    if (example.scope.split != "test") continue;
    results.push_back(example.output.value() +
                      to_text(numbers_to_json(example.counts)));
  }
  EXPECT_THAT(results,
              ::testing::ElementsAre(
                  R"(⟦PER: 李四⟧在北京工作{"fn":1,"fp":0,"tp":1})",
                  R"(⟦PER: 张三⟧在⟦LOC: 南京市⟧{"fn":1,"fp":1,"tp":1})"));
}

// If these move while the recipes do not, users train again for nothing.
TEST_F(Tagging, JobsKeepTheirKeys) {
  scratch.write("w.txt", "南京\n");
  auto settings = Json::parse(
      R"({"train": "a.bmes", "split": {"test": 1}, "adapter": "lora_plus"})");
  settings["model"] = tiny_model("bert");
  const auto with_attention_dropout = keys_of(settings);
  settings["attention_dropout"] = 0;
  EXPECT_NE(keys_of(settings)[0], with_attention_dropout[0]);
  EXPECT_THAT(keys_of(settings),
              ::testing::ElementsAre("0079196a64f7", "031831705fdc"));
  settings.merge_patch(
      Json::parse(R"({"adapter": null, "split": {"validation": 1},
    "head": "crf", "lexicon": true, "word_list": "w.txt", "overlap": "keep"})"));
  EXPECT_THAT(keys_of(settings),
              ::testing::ElementsAre("96caa0c50254", "697903f4364c"));
}

TEST_F(Tagging, ThePlanSaysWhenValidationSeesTestSentences) {
  EXPECT_THAT(plan({"{}"}).notes,
              ::testing::Contains(::testing::HasSubstr(
                  "shares 3 of its 3 texts with a test split")));
}

}  // namespace
}  // namespace ablate::testing
