// Tagging and dialogue, from a study file to predictions that score as the run
// did.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/model_zoo/tiny_models.h"
#include "tests/support/project/project.h"

namespace ablate::testing {
namespace {

using ::testing::HasSubstr;

class OtherRunners : public ::testing::Test, protected Project {
 protected:
  void SetUp() override {
    if (!exists(programs_folder() / "ablate-runner"))
      GTEST_SKIP() << "the runner is not built";
  }

  double test_score(const std::string& metric) const {
    return value(
        fmt::format("SELECT value FROM ablate.scores WHERE split = 'test' AND "
                    "metric = '{}' "
                    "ORDER BY run_id LIMIT 1",
                    metric));
  }
};

TEST_F(OtherRunners, ATaggerPredictsScoresAndExports) {
  write("a.bio",
        "张 B-PER\n三 I-PER\n在 O\n南 B-LOC\n京 I-LOC\n\n李 B-PER\n四 I-PER\n");
  write("b.bio", "张 B-PER\n三 I-PER\n在 O\n南 B-LOC\n京 I-LOC\n\n学 B-JOB\n");
  write("words.txt", "南京\n");
  write("s.yaml", fmt::format(R"(
    runner: tagging
    metric: f1
    settings: {{model: "{}", train: a.bio, validation: a.bio, test: b.bio, overlap: keep, head: crf,
      lexicon: true, word_list: words.txt, epochs: 40, lr: 0.01, head_lr: 0.05, model_dropout: 0}})",
                              tiny_model("bert").string()));
  EXPECT_THAT(must({"plan", "s.yaml"}), HasSubstr("⟦PER: 张三⟧在⟦LOC: 南京⟧"));
  must({"run", "s.yaml"});
  EXPECT_EQ(test_score("f1:LOC"), 1);
  EXPECT_EQ(test_score("recall:JOB"), 0);
  EXPECT_THAT(must({"report", "s", "--format", "markdown"}),
              ::testing::AllOf(HasSubstr("F1 by type"),
                               HasSubstr("which has no vectors")));

  write("texts.txt", "张三 在南京\n学\n");
  EXPECT_THAT(must({"predict", "s", "texts.txt", "--format", "csv"}),
              HasSubstr("1,4,6,LOC,南京,1\n"));
  for (const char* format : {"jsonl", "conll"}) {
    must({"predict", "s", "texts.txt", "--format", format, "-o", "found"});
    const auto rows =
        Json::parse(must({"score", "s.yaml", "found", "--format", "json"}));
    EXPECT_DOUBLE_EQ(rows[0]["f1"], test_score("f1")) << format;
  }
  must({"export", "s", "-o", "out"});
  const auto config = Json::parse(read_file(path() / "out/config.json"));
  EXPECT_EQ(config["model_type"], "lebert");
  EXPECT_EQ(config["id2label"]["1"], "B-LOC");
  write("words.txt", "北京\n");
  EXPECT_THAT(ablate({"predict", "s", "texts.txt"}).errors,
              HasSubstr("words.txt has changed"));
}

TEST_F(OtherRunners, ADialogueModelPredictsScoresAndExports) {
  write("a.json",
        R"([["patient: joint pain", "doctor: Tamicin relieved nausea"],
                      ["patient: fever", "doctor: Velamine caused rash"]])");
  write("s.yaml", fmt::format(R"(
    runner: dialogue
    metric: bleu_1
    settings: {{model: "{}", train: a.json, validation: a.json, test: a.json, overlap: keep,
      regulariser: tapt, epochs: 100, lr: 0.02, model_dropout: 0, beams: 2, max_new_tokens: 12}})",
                              tiny_model("bart").string()));
  must({"run", "s.yaml"});
  EXPECT_EQ(column("SELECT kind FROM ablate.attempts ORDER BY started_at"),
            Json::array({"pretrain", "train", "evaluate"}));
  EXPECT_EQ(test_score("bleu_2"), 1);

  must({"predict", "s", "a.json", "-o", "replies"});
  for (const auto& row :
       Json::parse(must({"score", "s.yaml", "replies", "--format", "json"}))) {
    EXPECT_NEAR(row["value"], test_score(row["metric"]), 1e-12) << row;
  }
  const auto asked =
      ablate({"predict", "s", "-"},
             R"({"messages": [{"role": "user", "content": "fever"}]})");
  EXPECT_EQ(Json::parse(asked.output)["reply"], "Velamine caused rash");
  EXPECT_THAT(asked.errors, HasSubstr("no medical advice"));

  const double perplexity = test_score("perplexity");
  must({"export", "s", "-o", "out"});
  must({"run", "s.yaml", "--set", "model=out", "--set", "adapter=none"});
  EXPECT_NEAR(test_score("perplexity"), perplexity, 1e-6);
}

}  // namespace
}  // namespace ablate::testing
