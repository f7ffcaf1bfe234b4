#include "harness/planning/command_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "common/digest.h"
#include "harness/planning/project_layout.h"
#include "harness/study/command_line.h"
#include "harness/study/evaluation.h"
#include "harness/system/process.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr int kCommandRecipe = 2;

/// Only so that a mistyped script is refused before any job starts.
bool is_named_like_a_script(const std::string& word) {
  const std::set<std::string> endings = {".awk", ".jl", ".js", ".lua", ".pl",
                                         ".py",  ".R",  ".rb", ".sh"};
  return word.find_first_of(" =") == std::string::npos &&
         endings.contains(fs::path(word).extension());
}

class CommandPlanner {
 public:
  explicit CommandPlanner(Submission& submission)
      : submission_(submission),
        study_(submission.study),
        plan_(submission.plan) {}

  void plan() {
    for (const auto& run : submission_.runs) add_run(run);
    submission_.layout = lay_out_project(study_, words_);
  }

 private:
  /// A program may exist only on the machines that will run it, so only a
  /// missing script is refused.
  void check_program(const std::vector<std::string>& command,
                     const std::vector<Yaml>& written) {
    if (programs_.insert(command.at(0)).second &&
        !find_program(command[0], study_.folder())) {
      const auto& place = written.front().place;
      if (fs::exists(study_.folder() / command[0])) {
        place.fail(fmt::format(
            "'{0}' cannot be started; put its interpreter first, or make it "
            "executable and write it as ./{1}",
            command[0], fs::path(command[0]).lexically_normal().string()));
      }
      plan_.notes.push_back(
          place.describe(fmt::format("the program '{}' is not on this machine, "
                                     "so jobs that start here will fail",
                                     command[0])));
    }
    for (size_t i = 0; i < std::min<size_t>(2, command.size()); ++i) {
      const auto& word = command[i];
      if ((i > 0 || word.find('/') != std::string::npos) &&
          !words_.contains(word) && is_named_like_a_script(word) &&
          !fs::exists(study_.folder() / word)) {
        written[std::min(i, written.size() - 1)].place.fail(fmt::format(
            "there is no {}; paths start at the study file's folder",
            (study_.folder() / word).string()));
      }
    }
  }

  void add_words(const Yaml& value) {
    if (value.scalar.is_string())
      words_.insert(value.scalar.get<std::string>());
    for (const auto& child : value.children) add_words(child);
  }

  /// Each layer of settings is in the plan once for all runs, and in the next
  /// place once for all jobs.
  size_t part_for(const Yaml& layer) {
    const auto [part, fresh] = parts_.emplace(&layer, plan_.parts.size());
    if (fresh) {
      plan_.parts.push_back(layer.to_json());
      plan_.parts.push_back({{"settings", layer.to_json()}});
      add_words(layer);
    }
    return part->second;
  }

  Layers told_to_training(const Layers& settings) {
    if (!study_.evaluation || study_.evaluation->own_settings.empty())
      return settings;
    Layers told;
    for (const auto* layer : settings.all()) {
      const auto [kept, fresh] = training_layers_.try_emplace(layer);
      if (fresh) kept->second = settings_for_training(study_, *layer);
      told.add(kept->second);
    }
    return told;
  }

  /// All but its key.
  Job make_job(std::string kind, const std::vector<Yaml>& written,
               const std::vector<std::string>& command, const Layers& settings,
               std::int64_t seed) {
    check_program(command, written);
    for (const auto& word : command)
      words_.insert({word, word.substr(word.find('=') + 1)});
    Job job;
    job.kind = std::move(kind);
    job.scored = true;
    for (const auto* layer : settings.all())
      job.parts.push_back(part_for(*layer) + 1);
    job.payload = {{"seed", seed}, {"command", command}};
    if (const auto precision = settings.find("precision"))
      job.precision = display(precision->to_json());
    return job;
  }

  /// What job_key() would hash, without a copy of the settings for each run.
  std::string key_of(const Json& identity, const Layers& settings,
                     std::int64_t seed) {
    auto key = sha256(
        fmt::format(R"({{"command":{},"recipe":{},"seed":{},"settings":{}}})",
                    to_text(identity), kCommandRecipe, seed,
                    settings_writer_.write(settings)));
    if (study_.collect.is_null()) return key;
    return job_key({{"collect", study_.collect}, {"job", key}});
  }

  /// Its key leaves out the training, which its `needs` name, so that it is the
  /// same on a training that the user keeps. Each run has its own, since of two
  /// that are alike only one may keep its training.
  void add_evaluation(const GridRun& run, const Layers& settings,
                      PlannedRun& planned) {
    const auto [command, identity] =
        evaluation_line(study_, submission_.grid.cells[run.cell], run.seed);
    auto job = make_job("evaluate", study_.evaluation->command, command,
                        settings, run.seed);
    job.key = key_of({{"evaluate", identity}}, settings, run.seed);
    while (!keys_.insert(job.key).second) job.key = sha256(job.key);
    job.needs = planned.jobs;
    planned.jobs.push_back(job.key);
    plan_.jobs.push_back(std::move(job));
  }

  void add_run(const GridRun& run) {
    const auto& cell = submission_.grid.cells[run.cell];
    const auto settings = settings_of(study_, cell);
    const auto [command, identity] = command_line(study_, cell, run.seed);
    const auto told = told_to_training(settings);
    auto job = make_job("command", study_.command, command, told, run.seed);
    job.key = key_of(identity, told, run.seed);
    auto& planned = plan_.runs.emplace_back();
    planned.jobs = {job.key};
    for (const auto* layer : settings.all())
      planned.parts.push_back(part_for(*layer));
    if (keys_.insert(job.key).second) plan_.jobs.push_back(std::move(job));
    if (study_.evaluation) add_evaluation(run, settings, planned);
  }

  Submission& submission_;
  const Study& study_;
  Plan& plan_;
  std::set<std::string> programs_;
  std::set<std::string> words_;
  std::unordered_set<std::string> keys_;
  std::unordered_map<const Yaml*, size_t> parts_;
  std::unordered_map<const Yaml*, Yaml> training_layers_;
  CanonicalWriter settings_writer_;
};

}  // namespace

void plan_commands(Submission& submission) {
  CommandPlanner(submission).plan();
}

}  // namespace ablate
