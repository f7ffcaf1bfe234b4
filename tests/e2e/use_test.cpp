#include <set>
#include <sstream>

#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

namespace fs = std::filesystem;

/// `predict`, `export` and `score`, on a tiny model that learns the commonest
/// answer of each task, and so is right about some texts and wrong about
/// others.
class UsingARun : public ShellStudy {
 protected:
  void SetUp() override {
    ShellStudy::SetUp();
    environment["HF_HUB_OFFLINE"] = "1";
    environment["HF_HUB_CACHE"] = path() / ".hub";
    fs::copy(source_folder() / "tests/parity/models/llama", path() / "model");
    for (const std::string split : {"train", "validation", "test"}) {
      write_split("pairs", split, {"=a", "b, c"});
      write_split("triples", split, {"a", "up", "b"});
    }
    write("s.yaml", R"(runner: extraction
metric: f1
settings:
  model: model
  adapter: full
  lr: 1e-2
  epochs: 2
  batch: 1
  max_new_tokens: 48
  format: stepwise
  tasks:
    pairs:
      {train: pairs/train, validation: pairs/validation, test: pairs/test,
       fields: [x, y], question: Pairs, entity_types: {thing: Things}, cup_task: 2}
    triples:
      {train: triples/train, validation: triples/validation, test: triples/test,
       fields: [x, how, y], question: Triples, cup_task: 3}
)");
  }

  void write_split(const std::string& task, const std::string& split,
                   const std::vector<std::string>& usual) const {
    std::string lines;
    for (int i = 0; i < (split == "train" ? 40 : 3); ++i) {
      const bool odd = i == 2;
      Json record{{"id", fmt::format("{}{}", split, i)},
                  {"text", fmt::format("{} {} {}", task, split, i)},
                  {"entities", R"([{"text": "a", "type": "thing"}])"_j},
                  {"relations", Json::array({usual})}};
      if (odd) record["relations"][0][0] = "odd";
      lines += to_text(record) + '\n';
    }
    write(task + "/" + split, lines);
  }

  void run(const std::vector<std::string>& assignments) const {
    std::vector<std::string> arguments{"run", "s.yaml"};
    for (const auto& one : assignments) arguments.push_back("--set=" + one);
    must(arguments);
  }

  static Json records_in(const std::string& text) {
    auto records = Json::array();
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
      records.push_back(Json::parse(line));
    }
    return records;
  }

  std::string refusal(const std::vector<std::string>& arguments,
                      std::string_view input = {}) const {
    const auto refused = ablate(arguments, input);
    EXPECT_EQ(refused.exit.status, 2) << refused.errors;
    EXPECT_EQ(refused.output, "");
    return refused.errors;
  }

  void expect_the_runs_scores(const std::string& predictions) const {
    const auto rows =
        Json::parse(must({"score", "s.yaml", predictions, "--format=json"}));
    const auto own =
        sql("SELECT task, value FROM ablate.scores WHERE metric = 'f1' AND "
            "split = 'test' ORDER BY task = 'mean', task");
    ASSERT_EQ(rows.size(), 3);
    for (size_t i = 0; i < rows.size(); ++i) {
      EXPECT_EQ(rows[i]["task"], own[i]["task"]);
      EXPECT_DOUBLE_EQ(rows[i]["f1"], own[i]["value"]);
      EXPECT_GT(rows[i]["f1"], 0);
      EXPECT_LT(rows[i]["f1"], 1);
    }
  }
};

TEST_F(UsingARun, PredictionsInEachFormatAreWhatEvaluationScored) {
  run({});
  const auto both = must({"predict", "s", "pairs/test", "--task=pairs"}) +
                    must({"predict", "1", "triples/test", "--task=triples"});
  write("both.jsonl", both);
  expect_the_runs_scores("both.jsonl");
  auto outputs = Json::array();
  for (const auto& one : records_in(both)) outputs.push_back(one["output"]);
  EXPECT_EQ(outputs, column("SELECT output FROM ablate.examples WHERE split = "
                            "'test' ORDER BY task, example"));

  std::string inputs;
  for (int i = 0; i < 3; ++i) {
    inputs += fmt::format(
        R"({{"text": "triples test {0}", "ideal": {{"T": "?"}}, "task": 3}})"
        "\n"
        R"({{"abstract": "pairs test {0}", "task": 2, "more": 1}})"
        "\n",
        i);
  }
  write("inputs.jsonl", inputs);
  must({"predict", "s", "inputs.jsonl", "--format=cup", "-o", "cup.jsonl"});
  expect_the_runs_scores("cup.jsonl");
  const auto submission = records_in(read_file(path() / "cup.jsonl"));
  ASSERT_EQ(submission.size(), 6);
  EXPECT_EQ(submission[0], R"x({"text": "triples test 0", "task": 3,
                                "ideal": {"T": "(a, up, b)"}})x"_j);
  EXPECT_EQ(submission[1],
            R"x({"abstract": "pairs test 0", "task": 2, "more": 1,
                                "ideal": {"x, y": "(=a, \"b, c\")"}})x"_j);

  // The corpora are not needed, even to say what was trained on.
  fs::remove_all(path() / "pairs");
  const auto edges = ablate({"predict", "s", "-", "-o", "edges.csv"},
                            R"({"text": "pairs train 7.", "task": "pairs"}
 {"text": "triples test 0", "task": 3})");
  EXPECT_EQ(read_file(path() / "edges.csv"),
            "source,relation,target,document,task,trained_on,problems,output\n"
            "\"'=a\",pairs,\"b, c\",1,pairs,pairs/train7,,\n"
            "a,up,b,2,triples,,,\n");
  EXPECT_THAT(edges.errors,
              HasSubstr("; 1 found in its training data.\ntriples: 1"));

  const std::string other = R"({"text": "a", "task": 1})";
  EXPECT_THAT(refusal({"predict", "s", "-", "--format=cup"}, other),
              HasSubstr("/dev/stdin: text 1 is for task 1, and no task"));
  EXPECT_THAT(refusal({"predict", "s", "inputs.jsonl", "-o", "./inputs.jsonl"}),
              HasSubstr("holds the texts"));
  EXPECT_THAT(refusal({"predict", "s", "inputs.jsonl", "--task=pair"}),
              HasSubstr("did you mean 'pairs'?"));
  must({"export", "s", "--task=pairs", "-o", "out"});
  EXPECT_TRUE(exists(path() / "out/model.safetensors"));
  write("model/config.json", read_file(path() / "model/config.json") + ' ');
  EXPECT_THAT(refusal({"predict", "s", "inputs.jsonl"}),
              HasSubstr("config.json has changed or gone"));
}

TEST_F(UsingARun, AStudyMeansItsRecommendedRunAndNothingIsDropped) {
  write("s.yaml", read_file(path() / "s.yaml") +
                      "axes: {adapter: [none, full]}\nseeds: [1, 2]\n");
  run({"format=plain", "training=joint"});
  const auto id = [&](const std::string& adapter) {
    return display(value(fmt::format(
        "SELECT run_id FROM study.s WHERE seed = 1 AND adapter = '{}'",
        adapter)));
  };
  EXPECT_THAT(
      ablate({"predict", "s", "pairs/test"}).errors,
      AllOf(HasSubstr("Using run " + id("full") + " of s (adapter=full"),
            HasSubstr("validation recommends")));

  const auto untuned =
      ablate({"predict", id("none"), "-", "--task=pairs"}, "a");
  EXPECT_THAT(untuned.errors, HasSubstr("1 unparseable"));
  const auto record = Json::parse(untuned.output);
  EXPECT_EQ(record["problems"][0], "unparseable");
  EXPECT_NE(record["output"], "");
  EXPECT_THAT(ablate({"predict", id("none"), "-", "--format=csv"}, "a").output,
              HasSubstr("\n,,,1,pairs,,unparseable"));
  EXPECT_THAT(
      ablate({"predict", id("none"), "-", "--format=cup"},
             R"({"text": "a", "task": 2})")
          .errors,
      HasSubstr("text 1 got " + to_text(record["output"]).substr(0, 3)));
  EXPECT_THAT(refusal({"export", id("none"), "-o", "out"}),
              HasSubstr("it trained nothing"));

  run({"format=plain", "training=joint", "by=[adapter]"});
  EXPECT_THAT(refusal({"predict", "s", "pairs/test"}),
              HasSubstr(id("full") + " for adapter=full"));
  must({"submit", "s.yaml", "--set=lr=0.5"});
  EXPECT_THAT(refusal({"predict", id("full"), "pairs/test"}),
              HasSubstr("its state is queued"));
}

TEST_F(UsingARun, AnExportIsWholeOrAbsentAndAnswersAsTheRunDid) {
  run({"adapter=dora", "format=plain"});
  const auto listing = [&] {
    return std::set<fs::path>(fs::directory_iterator(path()), {});
  };
  write("mine/notes", "mine");
  const auto before = listing();
  EXPECT_THAT(refusal({"export", "s", "-o", "out"}),
              HasSubstr("pass --task with one of pairs, triples"));
  for (const char* taken : {"mine", "mine/notes", "."}) {
    EXPECT_THAT(refusal({"export", "s", "--task=pairs", "-o", taken}),
                HasSubstr("already exists"));
  }
  EXPECT_EQ(listing(), before);
  EXPECT_EQ(read_file(path() / "mine/notes"), "mine");

  fs::create_directory(path() / "adapter");
  must({"export", "s", "--task=pairs", "-o", "adapter/"});
  const auto config =
      Json::parse(read_file(path() / "adapter/adapter_config.json"));
  EXPECT_EQ(config["use_dora"], true);
  EXPECT_TRUE(fs::equivalent(display(config["base_model_name_or_path"]),
                             path() / "model"));
  auto prompt = display(Json::parse(
      read_file(path() / "adapter/prompts.json"))["tasks"]["pairs"]["prompt"]);
  EXPECT_EQ(Json(prompt.replace(prompt.find("{text}"), 6, "pairs test 0")),
            value("SELECT input FROM ablate.examples WHERE task = 'pairs' AND "
                  "example = 'test0'"));

  const std::string query =
      "SELECT output FROM ablate.examples WHERE task = 'pairs' ORDER BY "
      "example";
  const auto tuned = column(query);
  must({"export", "s", "--task=pairs", "--merged", "-o", "new/merged"});
  run({"adapter=none", "format=plain"});
  EXPECT_NE(column(query), tuned);
  run({"adapter=none", "format=plain", "model=new/merged"});
  EXPECT_EQ(column(query), tuned);
}

TEST_F(UsingARun, ScoringNeedsNoModelOrDatabaseAndSaysWhatDidNotMatch) {
  fs::remove_all(path() / "model");
  environment["ABLATE_HOME"] = path() / "unused";
  const std::string predictions =
      R"({"id": "test0", "relations": [["A", "up", "b"], ["a", "up", "c"]]}
         {"id": "test1", "relations": []}
         {"id": "test1", "relations": []}
         {"id": "other", "relations": [["a", "up", "b"]]})";
  const auto scored =
      ablate({"score", "s.yaml", "-", "--task=triples"}, predictions);
  EXPECT_EQ(scored.output,
            "task         f1  precision  recall  tp  fp  fn  documents  "
            "missing  unknown\n"
            "triples  0.4000     0.5000  0.3333   1   1   2          3        "
            "1        1\n");
  EXPECT_EQ(scored.errors,
            "triples: 1 document with no prediction, scored as answering "
            "nothing (test2).\n"
            "triples: 1 prediction left out, for no document in the test split "
            "of triples (other).\n"
            "triples: 1 prediction repeated, and counted once (test1).\n");
  EXPECT_THAT(refusal({"score", "s.yaml", "-"}, predictions),
              HasSubstr("/dev/stdin:1: it names no task"));
  EXPECT_THAT(
      refusal({"score", "s.yaml", "-", "--task=triples", "--split=validation"},
              predictions),
      HasSubstr("check --split"));
  const auto one_task =
      ablate({"score", "s.yaml", "-"},
             R"({"id": "test0", "task": "pairs", "relations": []}
 {"id": "other", "task": "triples", "relations": []})");
  EXPECT_THAT(one_task.output,
              AllOf(HasSubstr("pairs"), Not(HasSubstr("mean"))));
  EXPECT_THAT(one_task.errors, HasSubstr("triples is not scored"));
  fs::remove(path() / "triples/test");
  EXPECT_THAT(refusal({"score", "s.yaml", "-", "--task=triples"}, predictions),
              HasSubstr("s.yaml:16:"));
  EXPECT_FALSE(exists(path() / "unused"));
}

}  // namespace
}  // namespace ablate::testing
