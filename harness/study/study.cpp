#include "harness/study/study.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/errors.h"
#include "common/files.h"
#include "harness/study/axes.h"
#include "harness/study/collect.h"
#include "harness/study/command_line.h"
#include "harness/study/evaluation.h"
#include "harness/study/keys.h"
#include "harness/study/labels.h"
#include "harness/study/name.h"
#include "harness/study/on_end.h"
#include "harness/study/overrides.h"
#include "harness/study/units.h"
#include "harness/study/variables.h"
#include "schema/goal.h"

namespace ablate {
namespace {

constexpr int kMostDevices = 4096;

std::string read_study_text(const std::filesystem::path& file) {
  auto stream = open_for_reading(file);
  std::string text(kMaxYamlBytes + 1, '\0');
  text.resize(stream.read(text.data(), std::ssize(text)).gcount());
  if (text.size() > kMaxYamlBytes) {
    Place{file.string()}.fail(fmt::format(
        "a study file may have at most {} MiB", kMaxYamlBytes >> 20));
  }
  text.shrink_to_fit();
  // YAML allows lines to end in a lone carriage return, and yaml-cpp does not.
  if (text.find('\n') == std::string::npos)
    std::ranges::replace(text, '\r', '\n');
  return text;
}

void check_top_keys(const Yaml& document) {
  const auto keys = study_keys();
  for (const auto& entry : document.children) {
    if (std::ranges::count(keys, entry.key) > 0) continue;
    const auto advice = suggest(entry.key, keys);
    entry.key_place.fail(
        fmt::format("unknown key '{}'; {}", entry.key,
                    advice.ends_with('?')
                        ? advice
                        : "a setting belongs under 'settings', or " + advice));
  }
}

void read_name(Study& study) {
  const auto* name = study.document.find("name");
  study.name = name ? name->word() : study.file.stem().string();
  if (const auto fault = fault_of_study_name(study.name))
    (name ? name->place : study.document.place)
        .fail(*fault + "; choose another 'name'");
}

void check_is_not_a_device(const Study& study, const Yaml& input) {
  const auto path = expand_variables(input.word(), input.place);
  std::error_code missing;
  if (std::filesystem::is_other(study.folder() / path, missing)) {
    input.place.fail(fmt::format(
        "cannot read {}: it is a device, a pipe or a socket; give an ordinary "
        "file or a folder",
        path));
  }
}

/// The keys that say which files a command uses, and how.
void read_command_files(Study& study) {
  const auto* inputs = study.document.find("inputs");
  const auto* shared = study.document.find("shared");
  const auto* outputs = study.document.find("outputs");
  const auto* isolate = study.document.find("isolate");
  for (const auto* key : {inputs, outputs, shared, isolate}) {
    if (key && study.command.empty()) {
      key->key_place.fail(fmt::format(
          "a built-in runner knows its own inputs; remove '{}'", key->key));
    }
  }
  const auto paths_in = [](const Yaml& paths) {
    return paths.is_null() ? std::vector<Yaml>{} : paths.one_or_many();
  };
  if (outputs) study.outputs = paths_in(*outputs);
  if (inputs) {
    study.inputs = paths_in(*inputs);
    for (const auto& input : *study.inputs) check_is_not_a_device(study, input);
  }
  if (shared) study.shared = paths_in(*shared);
  for (const auto& path : study.shared) path.word();
  if (!isolate) return;
  if (!isolate->scalar.is_boolean())
    isolate->place.fail("'isolate' must be true or false");
  study.isolate = isolate->scalar.get<bool>();
  if (!study.isolate && !inputs) {
    isolate->place.fail(
        "with 'isolate: false', Ablate cannot see what a job reads; list the "
        "files that decide the result, as in 'inputs: [train.py, data/]'");
  }
}

void read_runner(Study& study) {
  const auto* runner = study.document.find("runner");
  const auto* command = study.document.find("command");
  if (runner && command) {
    command->key_place.fail(
        "a study has either 'runner' or 'command'; remove one");
  }
  if (command) {
    study.runner = kCommandRunner;
    study.command = read_command(*command);
  } else if (runner && runner->word() != kCommandRunner) {
    study.runner = runner->word();
  } else {
    study.document.place.fail(
        "nothing says what to run; add 'runner: extraction' or 'command: "
        "[python3, train.py]'");
  }
}

/// A built-in runner has only known metrics, and lists them when it refuses
/// one.
std::optional<Goal> read_goal(const Study& study, const Yaml& metric) {
  if (const auto* goal = study.document.find("goal")) {
    if (goal->word() != "min" && goal->word() != "max")
      goal->place.fail("'goal' must be min or max");
    return goal->word() == "min" ? Goal::kMin : Goal::kMax;
  }
  const auto known = goal_of(metric.text);
  if (!known && study.runner == kCommandRunner) {
    metric.place.fail(fmt::format(
        "the name '{}' does not say which way is better; add 'goal: max' if "
        "higher is better, or 'goal: min' if lower is",
        metric.text));
  }
  return known;
}

void read_metric(Study& study) {
  const auto* metric = study.document.find("metric");
  if (!metric) {
    study.document.place.fail(
        "the primary metric is missing; add a line such as 'metric: f1'");
  }
  study.metric = metric->word();
  constexpr size_t kLongest =
      kMaxNameLength - std::string_view("validation_").size();
  if (study.metric.size() > kLongest) {
    metric->place.fail(fmt::format(
        "a metric's name has at most {} bytes; shorten it", kLongest));
  }
  study.minimise = read_goal(study, *metric) == Goal::kMin;
  if (const auto* margin = study.document.find("margin")) {
    if (!margin->scalar.is_number() || margin->scalar < 0) {
      margin->place.fail(
          "'margin' must be a number that is not negative, such as 0.005");
    }
    study.margin = margin->scalar.get<double>();
  }
}

void read_prune(const Yaml& prune, Study& study) {
  if (!prune.scalar.is_boolean())
    prune.place.fail("'prune' must be true or false");
  study.prune = prune.scalar.get<bool>();
  if (study.prune && study.tune.empty()) {
    prune.place.fail(
        "'prune' stops hopeless candidates of the 'tune' axes, and this study "
        "has none; list an axis under 'tune', such as the learning rate, or "
        "remove 'prune'");
  }
}

Json read_criteria(const Yaml* given) {
  constexpr size_t kMostCriteria = 12;
  auto criteria = Json::array();
  const auto add = [&](const std::string& name, const std::string& question) {
    criteria.push_back({{"name", name}, {"question", question}});
  };
  if (given == nullptr) {
    add("correctness", "Is what it says true?");
    add("relevance", "Does it address what was said and asked?");
    add("informativeness", "How much does it tell, or advise?");
    add("doctor-likeness", "Does it sound as a doctor would?");
    return criteria;
  }
  for (const auto& entry : given->entries(R"({fluency: "Does it read well?"})"))
    add(entry.key, entry.word());
  if (criteria.empty() || criteria.size() > kMostCriteria) {
    given->place.fail(
        fmt::format("'criteria' needs from 1 to {} names, each with a question",
                    kMostCriteria));
  }
  return criteria;
}

Resources read_resources(const Yaml& map) {
  map.allow_keys(study_keys("resources"));
  Resources resources;
  if (const auto* cpus = map.find("cpus"))
    resources.cpus = cpus->whole_number(1, kMostDevices);
  if (const auto* gpus = map.find("gpus"))
    resources.gpus = gpus->whole_number(0, kMostDevices);
  if (const auto* memory = map.find("memory"))
    resources.memory = read_bytes(*memory);
  if (const auto* memory = map.find("gpu_memory"))
    resources.gpu_memory = read_bytes(*memory);
  return resources;
}

SlurmOptions read_slurm(const Yaml& map) {
  map.allow_keys(study_keys("slurm"));
  SlurmOptions slurm;
  if (const auto* partition = map.find("partition"))
    slurm.partition = partition->word();
  if (const auto* account = map.find("account"))
    slurm.account = account->word();
  if (const auto* time = map.find("time"))
    slurm.minutes = read_slurm_minutes(*time);
  if (const auto* gpus = map.find("gpus")) slurm.gpus = gpus->word();
  if (const auto* options = map.find("options")) {
    for (const auto& option : options->items("[--qos=long]")) {
      if (!option.word().starts_with("--")) {
        option.place.fail("write each option as one word, such as --qos=long");
      }
      slurm.options.push_back(option.word());
    }
  }
  return slurm;
}

}  // namespace

std::string Study::display_path(const std::filesystem::path& path) const {
  const auto relative =
      path.lexically_normal().lexically_relative(folder()).string();
  return relative.starts_with("../") ? path.string() : relative;
}

Yaml read_study_document(const std::filesystem::path& file) {
  return parse_yaml(read_study_text(file), file.string());
}

Study load_study(const std::filesystem::path& file,
                 const std::vector<std::string>& overrides) {
  Study study;
  study.source = read_study_text(file);
  study.file = std::filesystem::canonical(
                   std::filesystem::absolute(file).parent_path()) /
               file.filename();
  auto& document = study.document = parse_yaml(study.source, file.string());
  if (!document.is_map()) {
    document.place.fail(
        "a study file is a map with keys such as name, runner, metric and "
        "axes");
  }
  // A level keeps its label though --set leaves it out.
  AxisLevels labelled;
  add_written_axes(document, labelled);
  for (const auto& assignment : overrides)
    apply_override(assignment, document, study.notes);
  check_top_keys(document);

  read_name(study);
  read_runner(study);
  read_command_files(study);
  read_metric(study);
  read_collect(study);
  read_replication(study);
  study.settings = read_settings(document.find("settings"));
  read_axes(study);
  read_evaluation(study);
  if (const auto* hook = document.find("on_end"))
    study.on_end = read_on_end(*hook);
  if (const auto* prune = document.find("prune")) read_prune(*prune, study);
  for (const auto& note :
       {note_on_unused_axes(study), note_on_unused_seed(study),
        note_on_dangling_option(study)}) {
    if (note) study.notes.push_back(*note);
  }
  for (const Axis& axis : study.axes) {
    for (const Level& level : axis.levels)
      labelled[axis.name].push_back(level.value);
  }
  study.labels = read_labels(document.find("labels"), labelled);
  study.criteria = read_criteria(document.find("criteria"));
  if (const auto* resources = document.find("resources")) {
    study.resources = read_resources(*resources);
  }
  if (const auto* timeout = document.find("timeout"))
    study.timeout = read_seconds(*timeout);
  if (const auto* retries = document.find("retries")) {
    study.retries = static_cast<int>(retries->whole_number(0, 1000));
  }
  if (const auto* slurm = document.find("slurm"))
    study.slurm = read_slurm(*slurm);
  return study;
}

}  // namespace ablate
