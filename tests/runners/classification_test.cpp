#include "runners/tasks/classification/classification.h"

#include <ATen/ops/arange.h>

#include "common/files.h"
#include "model_zoo/tokenizer/text_encoder.h"
#include "runners/tasks/classification/metrics/labels.h"
#include "tests/model_zoo/tiny_models.h"
#include "tests/runners/study.h"

namespace ablate::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::filesystem::path classification_file(const char* name) {
  return source_folder() / "tests/parity/classification" / name;
}

class ClassificationStudy : public RunnerStudy {
 protected:
  ClassificationStudy() : RunnerStudy("classification") {
    scratch.write(
        "train.csv",
        "text,label\nrash,bad\nfever,bad\njoint pain,bad\nrelief,good\n");
    scratch.write("test.csv", "text,label\nnausea,bad\ncured,good\n");
    base = {{"model", tiny_model("bert")},
            {"train", "train.csv"},
            {"test", "test.csv"},
            {"max_length", 16},
            {"epochs", 1}};
  }

  std::string training_key(const std::string& patch) const {
    return plan({patch}).jobs.at(0).key;
  }

  Json trained_classes(const std::string& patch) {
    return Json::parse(
        read_file(run(plan({patch}).jobs.at(0)) / "classes.json"));
  }
};

/// Compares with what tests/parity/classification_reference.py recorded.
class ParityWithTransformers
    : public ClassificationStudy,
      public ::testing::WithParamInterface<std::string> {
 protected:
  ParityWithTransformers() {
    base.update(expected["settings"]);
    base.update({{"model", tiny_model(display(base["model"]))},
                 {"train", texts},
                 {"test", texts},
                 {"overlap", "keep"}});
    if (GetParam().ends_with("with_pooler")) add_pooler();
  }

  void add_pooler() {
    const auto folder = scratch / "pooled";
    copy(tiny_model("bert"), folder);
    auto file = read_safetensors(tiny_model("bert") / "model.safetensors");
    const auto waves = at::arange(24 * 24).sin().div(4).view({24, 24});
    file.tensors["bert.pooler.dense.weight"] = waves;
    file.tensors["bert.pooler.dense.bias"] = waves[0].clone();
    write_safetensors(folder / "model.safetensors", file);
    base["model"] = folder;
  }

  std::filesystem::path texts = classification_file("texts.csv");
  Json expected =
      Json::parse(read_file(classification_file("transformers.json")))
          .at(GetParam());
};

TEST_P(ParityWithTransformers, TokenIdsAndLabels) {
  const TextEncoder encoder(display(base["model"]), base["max_length"]);
  const auto rows =
      read_labelled_texts(texts, label_column_fields().read(base)).documents;
  const auto classes = trained_classes(R"({"epochs": 1})");
  ASSERT_EQ(rows.size(), expected["labels"].size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto text = encoder.encode(rows[i].first, rows[i].second);
    EXPECT_EQ(Json(text.tokens), expected["input_ids"][i]);
    if (!expected["token_type_ids"].is_null()) {
      EXPECT_EQ(Json(text.segments), expected["token_type_ids"][i]);
    }
    EXPECT_EQ(classes.at(expected["labels"][i].get<size_t>()),
              rows[i].label.name);
  }
}

TEST_P(ParityWithTransformers, TenStepsOfLossAndThenThePredictions) {
  const auto jobs = plan({"{}"}).jobs;
  const auto ours = losses_of(jobs.at(0));
  ASSERT_EQ(ours.size(), 10);
  double loss = 0;
  for (size_t i = 0; i < ours.size(); ++i)
    loss =
        std::max(loss, std::abs(ours[i] - expected["losses"][i].get<double>()));
  EXPECT_LE(loss, 1e-4);

  ModelContext context;
  context.job = jobs.at(1).payload;
  context.training_folder = folders.at(jobs[0].key);
  context.weights = context.training_folder / "best.safetensors";
  const auto inputs =
      dataset_of(read_labelled_texts(texts, label_column_fields().read(base)));
  const auto records = load_classifier(context)->predict(inputs.documents);
  ASSERT_EQ(records.size(), 6);
  double probability = 0;
  for (size_t i = 0; i < records.size(); ++i) {
    for (size_t j = 0; const char* name : {"-1", "2", "10"}) {
      probability =
          std::max(probability,
                   std::abs(records[i]["probabilities"][name].get<double>() -
                            expected["probabilities"][i][j++].get<double>()));
    }
  }
  EXPECT_LE(probability, 1e-4);
  fmt::print("losses: {:.1e}, probabilities: {:.1e}\n", loss, probability);
}

INSTANTIATE_TEST_SUITE_P(Classification, ParityWithTransformers,
                         ::testing::Values("bert", "bert_pairs_with_pooler",
                                           "llama", "gpt2_pairs",
                                           "roberta_pairs", "xlm_roberta_pairs",
                                           "distilbert_pairs", "modernbert",
                                           "gemma3"),
                         [](const auto& test) { return test.param; });

TEST(ParityWithScikitLearn, EveryScoreOfLabels) {
  const auto cases =
      Json::parse(read_file(classification_file("scikit-learn.json")));
  ASSERT_EQ(cases.size(), 7);
  for (const auto& one : cases) {
    const std::string gold = one["gold"];
    const std::string predicted = one["predicted"];
    Counts totals;
    for (size_t i = 0; i < gold.size(); ++i)
      add_counts(label_counts(gold.substr(i, 1), predicted.substr(i, 1), "a"),
                 totals);
    const auto scores = scores_from_counts(totals);
    ASSERT_EQ(scores.size(), one["scores"].size()) << gold;
    for (const auto& [name, score] : scores)
      EXPECT_NEAR(score, one["scores"].at(name).get<double>(), 1e-12)
          << name << gold;
  }
}

TEST(TextEncoder, APairNeedsNoTokenizerFile) {
  const ScratchFolder folder;
  folder.write("config.json", R"({"model_type": "bert"})");
  folder.write("vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nb\n");
  const auto text = TextEncoder(folder.path(), 8).encode("a", "b b");
  EXPECT_THAT(text.tokens, ElementsAre(2, 5, 3, 6, 6, 3));
  EXPECT_THAT(text.segments, ElementsAre(0, 0, 0, 1, 1, 1));
}

TEST_F(ClassificationStudy, RecipesComputeWhatTheirVersionsDid) {
  base.update({{"adapter", "lora"},
               {"epochs", 2},
               {"batch", 2},
               {"lr", 0.05},
               {"attention_dropout", 0}});
  const auto jobs = plan({"{}"}).jobs;
  EXPECT_EQ(jobs.at(0).payload["recipe"], 2);
  EXPECT_EQ(jobs.at(1).payload["recipe"], 1);
  EXPECT_THAT(losses_of(jobs[0]), near({0.6958, 0.6963, 0.7263, 0.6889}));
  EXPECT_EQ(examples_of("{}").at(1).counts, (Counts{{"correct", 0},
                                                    {"total", 1},
                                                    {"fn:good", 1},
                                                    {"fp:bad", 1},
                                                    {"truncated", 0}}));
}

TEST_F(ClassificationStudy, TheMajorityIsOneJobThatNeedsNoModel) {
  base.update({{"adapter", "majority"}, {"model", "nobody/nothing"}});
  EXPECT_EQ(plan({"{}"}, {1, 2, 3}).jobs.size(), 1);
  for (const auto& example : examples_of("{}"))
    EXPECT_EQ(example.output, "bad");
  scratch.write("train.csv", "text,label\nrash,bad\nrelief,good\nsleep,good\n");
  EXPECT_EQ(examples_of("{}").at(0).output, "good");
}

TEST_F(ClassificationStudy, ALabelThatTrainingLacksIsNamedAndScoredAsWrong) {
  scratch.write("test.csv", "text,label\nnausea,bad\nnothing,neutral\n");
  base.update({{"validation", "test.csv"}, {"choose", "loss"}});
  const auto planned = plan({"{}"});
  EXPECT_THAT(planned.notes,
              Contains(HasSubstr("labels that training lacks: neutral (1)")));
  EXPECT_THAT(planned.metrics, Contains("f1:neutral"));
  const auto examples = examples_of("{}");
  EXPECT_EQ(examples.back().counts.at("fn:neutral"), 1);
  EXPECT_EQ(scores_of(examples).at("recall:neutral"), 0);
}

TEST_F(ClassificationStudy, NumbersAreOneClassHoweverTheyAreSaved) {
  scratch.write("train.csv", "text,label\nrash,1.0\nfever,\nrelief,0.0\n");
  scratch.write("test.jsonl", R"({"text": "nausea", "label": 1})");
  base["test"] = "test.jsonl";
  EXPECT_THAT(plan({"{}"}).notes,
              Contains(HasSubstr("rows with no label are left out: 1 (2)")));
  EXPECT_EQ(trained_classes("{}"), Json({"0", "1"}));
  EXPECT_EQ(examples_of("{}").at(0).gold, "1");
  const std::string named = R"({"classes": ["good", "bad"]})";
  EXPECT_EQ(trained_classes(named), Json({"good", "bad"}));
  EXPECT_EQ(examples_of(named).at(0).gold, "bad");
}

TEST_F(ClassificationStudy, EmptyAndLongTextsAreCountedAndKept) {
  std::string words;
  for (int i = 0; i < 300; ++i) words += " fever";
  scratch.write("test.csv", "text,label\n,good\nA" + words + ",bad\n");
  EXPECT_THAT(plan({"{}"}).notes, Contains(HasSubstr("empty texts")));
  for (const char* model : {"bert", "gpt2"}) {
    base["model"] = tiny_model(model);
    const auto examples = examples_of("{}");
    ASSERT_EQ(examples.size(), 2);
    EXPECT_EQ(examples[0].counts.at("truncated"), 0);
    EXPECT_EQ(examples[1].counts.at("truncated"), 1);
  }
}

TEST_F(ClassificationStudy, APlanNamesTheFileWhoseTextsAreCut) {
  std::string words;
  for (int i = 0; i < 30; ++i) words += " fever";
  scratch.write("long.csv", "text,label\nA" + words + ",bad\n");
  base["test"] = {{"short", "test.csv"}, {"long", "long.csv"}};
  preview = true;
  EXPECT_THAT(to_text(plan({"{}"}).sections),
              HasSubstr("long.csv test:long: 1 of 1 texts are cut"));
}

TEST_F(ClassificationStudy, ATestSetOrAMetricTrainsNothing) {
  const auto key = training_key("{}");
  scratch.write("more.csv", "text,label\nitch,bad\ndizzy,unclear\n");
  EXPECT_EQ(training_key(R"({"negative_label": "good",
      "test": {"first": "test.csv", "more": "more.csv"}})"),
            key);
  scratch.write(
      "train.csv",
      "text,label\nrash,bad\nfever,good\njoint pain,bad\nrelief,good\n");
  EXPECT_NE(training_key("{}"), key);
}

TEST_F(ClassificationStudy, ACheckpointsOwnHeadIsNotUsed) {
  const auto folder = scratch / "headed";
  copy(tiny_model("llama"), folder);
  auto file = read_safetensors(tiny_model("llama") / "model.safetensors");
  file.tensors["score.weight"] = at::arange(5).to(at::kFloat);
  write_safetensors(folder / "model.safetensors", file);
  const auto losses_on = [&](const std::filesystem::path& model) {
    return losses_of(plan({to_text({{"model", model}})}).jobs.at(0));
  };
  EXPECT_EQ(losses_on(folder), losses_on(tiny_model("llama")));
}

TEST_F(ClassificationStudy, LabelsThatCannotBeMeantAreRefused) {
  scratch.write("numbers.csv", "text,label\nitch,0\nrest,1\n");
  scratch.write("capitals.csv", "text,label\nitch,Bad\nrest,good\n");
  scratch.write("stop.csv", "text,label\nitch,bad.\nrest,good\n");
  scratch.write("wide.csv", "text,label\nitch,ｂａｄ\nrest,good\n");
  scratch.write("one.csv", "text,label\nitch,bad\nache,bad\n");
  scratch.write("pairs.csv", "text,text_pair,label\nitch,ache,bad\n");
  std::string measured = "text,label\n";
  for (int i = 0; i < 20; ++i) measured += fmt::format("w{0},{0}.25\n", i);
  scratch.write("measured.csv", measured);
  const std::pair<const char*, const char*> rows[] = {
      {R"({"test": "numbers.csv"})",
       "test: its labels are 0 (1), 1 (1), but training has bad (3), good (1)"},
      {R"({"test": "capitals.csv"})", "'bad' and 'Bad' differ only in case"},
      {R"({"test": "stop.csv"})", "'bad' and 'bad.' differ only"},
      {R"({"test": "wide.csv"})", "'bad' and 'ｂａｄ' differ only"},
      {R"({"train": "one.csv"})", "train: the training examples have only"},
      {R"({"test": "pairs.csv"})", "test: some files have pairs"},
      {R"({"train": "measured.csv"})", "does no regression"},
      {R"({"classes": ["good", "poor"]})",
       "the label 'bad' is none of the classes: good, poor"},
      {R"({"label_column": "class"})", "label_column"},
      {R"({"negative_label": "none"})", "negative_label: no training example"},
      {R"({"choose": "f1"})", "choose: f1 needs a negative_label"},
      {R"({"adapter": "none"})", "majority"}};
  for (const auto& [patch, message] : rows)
    EXPECT_THAT(refusal(patch), HasSubstr(message));
}

}  // namespace
}  // namespace ablate::testing
