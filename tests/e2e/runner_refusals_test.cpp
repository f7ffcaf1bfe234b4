// What the manual says is refused in a built-in runner's settings and files.

#include <sys/stat.h>

#include "tests/e2e/refusal_table.h"

namespace ablate::testing {
namespace {

class RunnerRefusals : public RefusalTable {
 protected:
  void SetUp() override {
    if (!exists(programs_folder() / "ablate-runner"))
      GTEST_SKIP() << "the runner is not built";
    RefusalTable::SetUp();
    environment["HF_HUB_OFFLINE"] = "1";
    environment["HF_HUB_CACHE"] = path() / ".hub";
    for (const auto* model : {"llama", "bert"})
      std::filesystem::copy(source_folder() / "tests/parity/models" / model,
                            path() / model);
    write("train",
          R"({"id": "1", "text": "A gave b.", "relations": [["A", "b"]]})");
    write("test",
          R"({"id": "2", "text": "C led to d.", "relations": [["C", "d"]]})");
    write("s.yaml", R"(runner: extraction
metric: f1
settings:
  model: llama
  epochs: 1
  max_new_tokens: 2
  tasks: {t: {train: train, test: test, fields: [x, y], question: Which}}
)");
  }

  /// Submits s.yaml with these overrides.
  void expect_refusal_with(const std::vector<std::string>& overrides,
                           const std::string& message) const {
    std::vector<std::string> arguments{"submit", "s.yaml"};
    for (const auto& one : overrides) arguments.push_back("--set=" + one);
    expect_refusal(arguments, message);
  }
};

TEST_F(RunnerRefusals, OfSettings) {
  const Row rows[] = {
      {"runner=extractoin", "did you mean 'extraction'?"},
      {"metric=f2", "the extraction runner does not report 'f2'"},
      {"rnak=8", "did you mean 'rank'?"},
      {"adapter=lroa", "did you mean 'lora'?"},
      {"epochs=-1", "epochs must be a whole number from 1"},
      {"tasks.t.fields=[x, x]", "two fields are named 'x'"},
      {"tasks.t.train=none", "none: No such file"},
      {"tasks.t.labels={y: {GOF: gain}}",
       "train: document '1' has the y 'b', which is not one of the task's "
       "labels"},
      {"model=someone/absent",
       "is not in the cache, and HF_HUB_OFFLINE is set"}};
  for (const auto& [assignment, message] : rows)
    expect_refusal_with({assignment}, message);
}

TEST_F(RunnerRefusals, OfCorpora) {
  const Row rows[] = {
      {"{\"text\": \"caf\xe9\", \"relations\": []}", "it is not UTF-8 text"},
      {R"({"text": "a"})", R"(bad:1: "relations" must be a list)"},
      {R"({"text": "a", "relations": [["a"]]})",
       "bad:1: each relation must be a list or an object of the task's fields"},
      {std::string((16 << 20) + 1, 'x'), "16 MiB"}};
  for (const auto& [content, message] : rows) {
    write("bad", content);
    expect_refusal_with({"tasks.t.train=bad"}, message);
  }
  std::filesystem::resize_file(write("big.xml", ""), (256 << 20) + 1);
  expect_refusal_with({"tasks.t.reader=ddi", "tasks.t.train=big.xml"},
                      "256 MiB");

  write("agac/1.json",
        R"({"sourceid": "1", "text": "A gave b.", "denotations": []})");
  write("wide.csv", "1,A,b,c\n");
  expect_refusal_with({"tasks.t.reader=pubannotation", "tasks.t.train=agac",
                       "tasks.t.test=agac", "tasks.t.table=wide.csv"},
                      "wide.csv:1: cannot tell which columns to read");
}

TEST_F(RunnerRefusals, OfADeviceOrAPipeAsACorpus) {
  ASSERT_EQ(::mkfifo((path() / "pipe").c_str(), 0600), 0);
  for (const std::string name : {"/dev/zero", "pipe"}) {
    const auto message = name + ": it is a device, a pipe or a socket";
    for (const std::string reader : {"jsonl", "ddi"})
      expect_refusal_with({"tasks.t.reader=" + reader, "tasks.t.train=" + name},
                          message);
    const auto files = fmt::format("train: {0}, test: {0}}}", name);
    write("t.yaml",
          "runner: tagging\nmetric: f1\nsettings: {model: bert, " + files);
    expect_refusal({"plan", "t.yaml"}, message);
    write("d.yaml",
          "runner: dialogue\nmetric: perplexity\nsettings: {model: llama, " +
              files);
    expect_refusal({"plan", "d.yaml"}, message);
  }
  expect_refusal({"score", "s.yaml", "/dev/zero"}, "it is a device");
}

TEST_F(RunnerRefusals, DoNotIncludePredictionsInAPipe) {
  for (const auto* line : {R"(cat test | "$0" score s.yaml - --format json)",
                           R"("$0" score s.yaml <(cat test) --format json)"}) {
    auto shell = command({});
    shell.arguments = {"bash", "-c", line, shell.arguments[0]};
    EXPECT_EQ(Json::parse(run_to_end(shell).output)[0]["f1"], 1) << line;
  }
}

TEST_F(RunnerRefusals, OfTaggedFiles) {
  write("s.yaml",
        "runner: tagging\nmetric: f1\nsettings: {model: bert, train: bad, "
        "test: good}\n");
  write("good", "Ann B-PER\nran O\n");
  const Row rows[] = {
      {R"({"text": "Bo sat.", "entities": [{"start": 0, "end": 2, "type": "PER", "text": "Al"}]})",
       "bad:1: from 0 to 2 the text has 'Bo', not 'Al'"},
      {"Bo I-PER\nsat O\n", "conlleval"}};
  for (const auto& [content, message] : rows) {
    write("bad", content);
    expect_refusal_with({}, message);
  }
}

TEST_F(RunnerRefusals, OfCheckpoints) {
  const auto config = Json::parse(read_file(path() / "llama/config.json"));
  const Row rows[] = {{R"({"model_type": "mamba"})",
                       "the architecture 'mamba' is not supported"},
                      {R"({"quantization_config": {"bits": 4}})",
                       "quantised checkpoints are not supported"}};
  for (const auto& [change, message] : rows) {
    auto changed = config;
    changed.update(Json::parse(change));
    write("llama/config.json", to_text(changed));
    expect_refusal_with({}, message);
  }
  write("llama/config.json", to_text(config));
  for (const std::string name :
       {"model.safetensors", "tokenizer.json", "config.json"}) {
    rename(path() / "llama" / name, path() / "aside");
    expect_refusal_with({}, name);
    rename(path() / "aside", path() / "llama" / name);
  }
  remove(path() / "llama/model.safetensors");
  write("llama/pytorch_model.bin",
        "\x80\x02"
        "cdatetime\ndate\n.");
  expect_refusal_with({}, "datetime.date");
}

TEST_F(RunnerRefusals, OfUsingARun) {
  must({"run", "s.yaml", "--set", "axes.rank=[1, 2]"});
  expect_refusal({"predict", "s", "test"},
                 "has no validation scores to choose a run by");
  write("full/kept", "");
  expect_refusal({"export", "1", "-o", "full"},
                 "full already exists; name a new folder");
  write("twice",
        "{\"id\": \"2\", \"relations\": []}\n{\"id\": \"2\", \"relations\": "
        "[[\"C\", \"d\"]]}\n");
  expect_refusal({"score", "s.yaml", "twice"},
                 "twice:2: document '2' has another, different prediction");
}

}  // namespace
}  // namespace ablate::testing
