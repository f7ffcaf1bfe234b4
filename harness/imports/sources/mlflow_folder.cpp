// MLflow's file store: mlruns/EXPERIMENT/RUN/{meta.yaml,params,metrics,tags}.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <ranges>

#include "common/files.h"
#include "common/tables/lines.h"
#include "common/text.h"
#include "harness/imports/sources/mlflow.h"
#include "harness/imports/sources/values.h"
#include "harness/study/yaml.h"

namespace ablate::imports {
namespace {

namespace fs = std::filesystem;

/// A folder's meta.yaml.
class MlflowMeta {
 public:
  explicit MlflowMeta(const fs::path& folder)
      : document_(parse_yaml(read_file(folder / "meta.yaml"),
                             folder / "meta.yaml")) {}

  /// As it is written, since an id may look like a number.
  std::string text(std::string_view key) const {
    const auto* value = document_.find(key);
    return value == nullptr || value->is_null() ? "" : value->text;
  }
  double number(std::string_view key) const {
    return number_in_text(text(key)).value_or(0);
  }
  bool is_deleted() const { return text("lifecycle_stage") == "deleted"; }
  bool is_experiment() const { return !text("artifact_location").empty(); }

 private:
  Yaml document_;
};

std::vector<fs::path> folders_with_meta(const fs::path& parent) {
  std::vector<fs::path> folders;
  for (const auto& entry : fs::directory_iterator(parent)) {
    std::error_code not_ours;
    if (fs::exists(entry.path() / "meta.yaml", not_ours))
      folders.push_back(entry);
  }
  return folders;
}

/// A name with a slash is a file in a subfolder.
void for_each_named_file(
    const fs::path& folder,
    const std::function<void(const std::string&, const fs::path&)>& visit) {
  if (!fs::is_directory(folder)) return;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() &&
        !entry.path().filename().native().starts_with('.'))
      visit(entry.path().native().substr(folder.native().size() + 1), entry);
  }
}

/// Each line is a time, a value, a step since MLflow 1.0, and perhaps a
/// dataset.
std::vector<SourcePoint> read_metric_file(const fs::path& file,
                                          bool is_running) {
  std::vector<SourcePoint> points;
  if (is_running) return points;
  const auto text = read_file(file);
  size_t number = 0;
  for (const auto range : std::views::split(text, '\n')) {
    ++number;
    const auto fields = columns_of(trimmed({range.begin(), range.end()}));
    if (fields.empty()) continue;
    SourcePoint& point = points.emplace_back();
    const auto time = number_in_text(fields[0]);
    const auto value =
        fields.size() > 1 ? number_in_text(fields[1]) : std::nullopt;
    const auto step = fields.size() > 2 ? fields[2] : "0";

    const bool cut = range.end() == text.end();
    if (cut || !time || !value ||
        std::from_chars(step.begin(), step.end(), point.step).ptr !=
            step.end()) {
      FilePlace{fmt::format("{}:{}", file.string(), number)}.refuse(fmt::format(
          "the line {}; remove it, or delete the run in MLflow",
          cut ? "is cut short" : "is not a time, a value and a step"));
    }
    point.time = *time;
    point.value = *value;
  }
  return points;
}

SourceRun read_run_folder(const fs::path& folder, const MlflowMeta& meta) {
  // As MLflow's RunStatus numbers them.
  static const std::map<std::string, std::string> words = {{"1", "RUNNING"},
                                                           {"2", "SCHEDULED"},
                                                           {"3", "FINISHED"},
                                                           {"4", "FAILED"},
                                                           {"5", "KILLED"}};
  SourceRun run;
  run.id = folder.filename();
  run.place = folder;
  const auto status = meta.text("status");
  if (status.empty()) {
    FilePlace{folder / "meta.yaml"}.refuse(
        "it gives no status, so it is damaged; move the run's folder away");
  }
  set_mlflow_state(run, words.contains(status) ? words.at(status) : status,
                   meta.number("start_time"), meta.number("end_time"));
  for_each_named_file(folder / "params",
                      [&](const auto& name, const auto& file) {
                        add_setting(run.settings, name, read_file(file));
                      });
  for_each_named_file(folder / "tags", [&](const auto& name, const auto& file) {
    add_mlflow_tag(run, name, read_file(file));
  });
  for_each_named_file(
      folder / "metrics", [&](const auto& name, const auto& file) {
        run.logged[name] =
            read_metric_file(file, run.status == SourceStatus::kRunning);
      });
  return run;
}

std::vector<fs::path> experiment_folders(const fs::path& root) {
  auto folders = fs::exists(root / "meta.yaml") ? std::vector{root}
                                                : folders_with_meta(root);
  std::erase_if(folders, [](const fs::path& folder) {
    return !MlflowMeta(folder).is_experiment();
  });
  return folders;
}

class MlflowFolder final : public MlflowStore {
 public:
  explicit MlflowFolder(fs::path root) : root_(std::move(root)) {}

  std::vector<MlflowExperiment> experiments() override {
    std::vector<MlflowExperiment> found;
    for (const auto& folder : experiment_folders(root_)) {
      const MlflowMeta meta(folder);
      if (meta.is_deleted()) continue;
      found.push_back({fs::canonical(folder).filename(), meta.text("name")});
      folders_[found.back().id] = folder;
    }
    return found;
  }

  bool has_runs(const MlflowExperiment& experiment) override {
    return std::ranges::any_of(
        folders_with_meta(folders_.at(experiment.id)),
        [](const auto& folder) { return !MlflowMeta(folder).is_deleted(); });
  }

  std::vector<SourceRun> runs(const MlflowExperiment& experiment) override {
    std::vector<SourceRun> found;
    for (const auto& folder : folders_with_meta(folders_.at(experiment.id))) {
      if (const MlflowMeta meta(folder); !meta.is_deleted())
        found.push_back(read_run_folder(folder, meta));
    }
    return found;
  }

 private:
  fs::path root_;
  std::map<std::string, fs::path> folders_;
};

}  // namespace

bool is_mlflow_folder(const fs::path& folder) {
  return !experiment_folders(folder).empty();
}

std::unique_ptr<MlflowStore> open_mlflow_folder(const fs::path& folder) {
  return std::make_unique<MlflowFolder>(folder);
}

}  // namespace ablate::imports
