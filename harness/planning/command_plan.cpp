#include "harness/planning/command_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "common/digest.h"
#include "harness/planning/project_layout.h"
#include "harness/study/command_line.h"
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
  void check_program(const std::vector<std::string>& command) {
    if (programs_.insert(command.at(0)).second &&
        !find_program(command[0], study_.folder())) {
      const auto& place = study_.command.front().place;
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
        study_.command[std::min(i, study_.command.size() - 1)].place.fail(
            fmt::format(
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

  void add_run(const GridRun& run) {
    const auto& cell = submission_.grid.cells[run.cell];
    const auto settings = settings_of(study_, cell);
    const auto [command, identity] = command_line(study_, cell, run.seed);
    check_program(command);
    for (const auto& word : command)
      words_.insert({word, word.substr(word.find('=') + 1)});
    Job job;
    job.kind = "command";
    job.scored = true;
    // What job_key() would hash, without a copy of the settings for each run.
    job.key = sha256(
        fmt::format(R"({{"command":{},"recipe":{},"seed":{},"settings":{}}})",
                    to_text(identity), kCommandRecipe, run.seed,
                    settings_writer_.write(settings)));
    if (!study_.collect.is_null())
      job.key = job_key({{"collect", study_.collect}, {"job", job.key}});
    auto& planned = plan_.runs.emplace_back();
    planned.jobs = {job.key};
    for (const auto* layer : settings.all()) {
      planned.parts.push_back(part_for(*layer));
      job.parts.push_back(planned.parts.back() + 1);
    }
    if (!keys_.insert(job.key).second) return;
    job.payload = {{"seed", run.seed}, {"command", command}};
    if (const auto precision = settings.find("precision"))
      job.precision = display(precision->to_json());
    plan_.jobs.push_back(std::move(job));
  }

  Submission& submission_;
  const Study& study_;
  Plan& plan_;
  std::set<std::string> programs_;
  std::set<std::string> words_;
  std::unordered_set<std::string> keys_;
  std::unordered_map<const Yaml*, size_t> parts_;
  CanonicalWriter settings_writer_;
};

}  // namespace

void plan_commands(Submission& submission) {
  CommandPlanner(submission).plan();
}

}  // namespace ablate
