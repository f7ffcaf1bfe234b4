// What the manual says is refused in a study file and on the command line.

#include <sys/stat.h>

#include "tests/e2e/refusal_table.h"

namespace ablate::testing {
namespace {

class StudyRefusals : public RefusalTable {
 protected:
  /// Two lines that make a whole study.
  const std::string head_ = "command: ['true']\nmetric: f1\n";
};

TEST_F(StudyRefusals, OfTheText) {
  expect_refusals(
      head_,
      {{"seeds: [1", "s.yaml:4:1: this is not valid YAML"},
       {"settings:\n\trank: 8", "indent with spaces, not tabs"},
       {"criteria: {fluency: Is it?}", "quote text that has a question mark"},
       {"metric: acc", "3:1: 'metric' is already given on line 2"},
       {"name: caf\xe9", "3:7: this is not UTF-8 text"},
       {"settings:\n  lr:\u00a00.1", "4:3: there is a no-break space here"},
       {"name: \u201cmine\u201d", "3:7: this starts with a curly quote"},
       {"---\nname: other", "4:1: a second YAML document starts here"},
       {"settings: {[a]: 1}", "3:12: a key must be a word"},
       {std::string(4 << 20, '#'), "a study file may have at most 4 MiB"},
       {"settings: &self {a: *self}", "values may nest at most 32 levels deep"},
       {"a: " + std::string(5000, '['),
        "values may nest at most 32 levels deep"},
       {"a: &a [" + repeated("1,", 1000) + "]\nb: [" + repeated("*a,", 500) +
            "]",
        "passes the limit of 500000 values or 16 MiB"},
       {"a: &a " + std::string(1 << 20, 'x') + "\nb: [" + repeated("*a,", 16) +
            "]",
        "passes the limit of 500000 values or 16 MiB"}});
}

TEST_F(StudyRefusals, OfWhatToRunAndMeasure) {
  expect_refusals(
      "",
      {{"[a]", "1:1: a study file is a map"},
       {"metric: f1", "1:1: nothing says what to run"},
       {"command: [t]", "1:1: the primary metric is missing"},
       {"command: [t]\nrunner: tagging", "either 'runner' or 'command'"},
       {"runner: tagging\ninputs: [a]",
        "2:1: a built-in runner knows its own inputs; remove 'inputs'"},
       {"runner: tagging\nshared: a", "remove 'shared'"},
       {"runner: tagging\nisolate: true", "remove 'isolate'"},
       {"command: [t]\nisolate: no", "2:10: 'isolate' must be true or false"},
       {"command: [t]\nisolate: false",
        "2:10: with 'isolate: false', Ablate cannot see what a job reads"},
       {"command: [t]\nmetric: cost",
        "s.yaml:2:9: the name 'cost' does not say which way is better; add "
        "'goal: max' if higher is better, or 'goal: min' if lower is"},
       {"command: [t]\nmetric: accuracy_drop",
        "does not say which way is better"},
       {"command: [t]\nmetric: " + std::string(53, 'a'),
        "2:9: a metric's name has at most 52 bytes"}});
}

TEST_F(StudyRefusals, OfKeysAndValues) {
  expect_refusals(
      head_,
      {{"sedes: [1]", "3:1: unknown key 'sedes'; did you mean 'seeds'?"},
       {"name: " + std::string(64, 'a'),
        "3:7: a study's name has at most 63 bytes"},
       {"name: a/b", "and no '/'"},
       {"goal: up", "3:7: 'goal' must be min or max"},
       {"margin: -1", "3:9: 'margin' must be a number that is not negative"},
       {"seeds: 3", "3:8: 'seeds' must be a list"},
       {"seeds: []", "3:8: 'seeds' is empty"},
       {"seeds: [1.5]", "3:9: this must be a whole number from 0"},
       {"settings: {seed: 1}", "3:12: the seed is not a setting"},
       {"settings: {a: '${ABLATE_UNSET}'}",
        "3:15: the variable ABLATE_UNSET is not set"},
       {"settings: {a: '${A'}", "3:15: a ${ is not closed"},
       {"resources: {cpus: 0}", "3:19: 'cpus' must be a whole number from 1"},
       {"resources: {gpus: -1}", "3:19: 'gpus' must be a whole number from 0"},
       {"resources: {memory: 16}",
        "3:21: 'memory' must be a size with its unit"},
       {"timeout: soon", "3:10: 'timeout' must be a duration"},
       {"retries: -1", "3:10: 'retries' must be a whole number from 0"},
       {"slurm: {time: soon}", "3:15: 'time' must be a duration"},
       {"slurm: {options: [qos]}", "3:19: write each option as one word"},
       {"criteria: {" + repeated("c{}: Why, ", 13) + "}",
        "3:11: 'criteria' needs from 1 to 12 names"}});
}

TEST_F(StudyRefusals, OfTheGrid) {
  std::vector<Row> rows = {
      {"axes: {lr: 0.1}", "3:12: the axis 'lr' needs a list of levels"},
      {"axes: {size: {small: 8}}", "3:22: 'small' must be a map"},
      {"axes: {seed: [1]}", "3:8: the seed is not an axis"},
      {"axes: {" + std::string(64, 'a') + ": [1]}", "has 1 to 63 bytes"},
      {"axes: {" + repeated("a{}: [1], ", 101) + "}",
       "3:1: a study may have at most 100 axes"},
      {"axes: {" + repeated("a{}: [0, 1], ", 18) + "}",
       "the grid passes the limit of 250000 runs"},
      {"settings: {a: " + std::string(1 << 20, 'x') + "}\nseeds: [" +
           repeated("{},", 1025) + "]",
       "the settings of all runs together pass the limit of 1 GiB"},
      {"axes: {a: {p: {k: 1}}, b: {q: {k: 2}}}",
       "3:35: the axes 'a' and 'b' both set 'k' in one cell"},
      {"axes: {a: {p: {k: 3.1}}, k: [3.10]}", "both set 'k' in one cell"},
      {"axes: {a: [1, 2]}\nexclude: [{a: [1, 2]}]",
       "4:11: 'exclude' leaves no cell to run"},
      {"axes: {a: [1, 2]}\nexclude: [{a: 3}]",
       "4:15: '3' is not a level of 'a'"},
      {"axes: {a: [1, 2], b: [3]}\nwhen: {b: {a: 1}}\nexclude: [{a: 2, b: 3}]",
       "5:11: no cell has these levels together"},
      {"axes: {a: [1], b: [1]}\nwhen: {a: {b: 1}, b: {a: 1}}",
       "3:8: the 'when' conditions behind 'a' form a circle"},
      {"axes: {a: [1, 2], b: [1], c: [1]}\nwhen: {b: {a: 1}, c: {a: 2, b: 1}}",
       "no cell meets the 'when' condition of 'c'"},
      {"axes: {model: [a]}\ntune: [modle]",
       "4:8: there is no axis 'modle'; did you mean 'model'?"},
      {"axes: {lr: [1]}\ntune: lr\nby: lr", "'lr' is in both 'tune' and 'by'"}};
  for (const std::string name :
       {"run_id", "state", "selected", "test_f1", "validation_f1"})
    rows.push_back({"axes: {" + name + ": [1]}",
                    "3:8: '" + name + "' is already a column"});
  expect_refusals(head_, rows);
}

TEST_F(StudyRefusals, OfAGridAreTheSameForEachCommand) {
  write("s.yaml", head_ + "axes: {a: [1]}\nexclude: [{a: 1}]\n");
  for (const auto* verb : {"plan", "submit", "run"})
    expect_refusal({verb, "s.yaml"}, "'exclude' leaves no cell to run");
}

TEST_F(StudyRefusals, OfArguments) {
  expect_refusals(
      "metric: f1\nsettings: {map: {a: 1}, list: [1], word: no}\n"
      "axes: {a: [1, 2], b: [3]}\nwhen: {b: {a: 1}}\ncommand: ",
      {{"[]", "'command' is empty"},
       {"python3 train.py", "'command' must be a list"},
       {"[t, {a}]",
        R"(5:14: an argument must be text; quote it, as in "{lr}")"},
       {"[t, '{lsit}']", "5:14: {lsit} is not a setting; did you mean 'list'?"},
       {"[t, '{b}']", R"({b} has no value in the cell {"a":2})"},
       {"['--b={b}']", "this leaves no program to run"},
       {"[t, {if: wrod, then: -x}]", "5:19: {wrod} is not a setting"},
       {"[t, {if: word, then: -x}]", "2:42: 'word' must be true or false"},
       {"[t, {if: '{word}', then: -x}]",
        "the name of a setting, without braces"},
       {"[t, {if: word}]", "5:14: say what to pass"},
       {"[t, {if: word, then: }]", "'then' is empty"},
       {"[t, {if: word, than: -x}]",
        "unknown key 'than'; did you mean 'then'?"},
       {"[t, '{map...}']", "2:17: 'map' must be a list"},
       {"[t, '-x {list...}']", "an argument with no spaces and no other list"},
       {"[t, '{list...}{list...}']",
        "an argument with no spaces and no other list"}});
}

TEST_F(StudyRefusals, OfWhatIsNotAnOrdinaryFile) {
  ASSERT_EQ(::mkfifo((path() / "pipe").c_str(), 0600), 0);
  for (const std::string name : {"/dev/zero", "pipe"}) {
    const auto message = name + ": it is a device, a pipe or a socket";
    expect_refusal({"plan", name}, message);
    expect_refusal({"db", "restore", name}, message);
    expect_refusals(head_, {{"inputs: [" + name + "]", message}});
  }
  expect_refusal({"plan", "."}, "cannot read .: Is a directory");
  expect_refusal({"plan", "none.yaml"}, "cannot read none.yaml: No such file");
}

TEST_F(StudyRefusals, OnTheCommandLine) {
  trainer("score 0.5");
  study("[a]", "name: s\nsettings: {epochs: 1}");
  study("{b: {level: b}}", "name: s", "other");
  must({"run", "s.yaml"});
  const std::pair<std::vector<std::string>, std::string> rows[] = {
      {{"paln"}, "there is no command 'paln'; did you mean 'plan'?"},
      {{"plan"}, "file is required"},
      {{"plan", "s.yaml", "--set", "epochs"}, "write it as key=value"},
      {{"plan", "s.yaml", "--set", "epochs=## 1"}, "quote the value"},
      {{"plan", "s.yaml", "--set", "system=Rule #1"}, "quote the value"},
      {{"plan", "s.yaml", "--set", "epochs.a=1"}, "'epochs' is not a map"},
      {{"plan", "other.yaml", "--set", "level=c"},
       "'c' is not a level of 'level'"},
      {{"run", "other.yaml"}, "the name 's' belongs to the study in"},
      {{"run", "s.yaml", "--on", "slurm", "--slots", "2"},
       "--slots is for local runs"},
      {{"status", "t"}, "there is no study 't'"},
      {{"logs", "999"}, "there is no run '999'"},
      {{"report", "s", "--format", "doc"},
       "unknown format 'doc'; expected one of html"},
      {{"sql", "DELETE FROM ablate_private.run"}, "--write"},
      {{"data", "fetch", "bc5cd"}, "did you mean 'bc5cdr'?"},
      {{"predict", "s", "s.yaml"}, "s runs a command of its own"},
      {{"export", "s", "-o", "out"}, "s runs a command of its own"},
      {{"score", "s.yaml", "s.yaml"}, "s runs a command of its own"},
      {{"db", "restore", "s.yaml"}, "is not a file that `db dump` wrote"}};
  for (const auto& [arguments, message] : rows)
    expect_refusal(arguments, message);
}

}  // namespace
}  // namespace ablate::testing
