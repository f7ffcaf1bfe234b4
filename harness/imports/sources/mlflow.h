#pragma once

#include <filesystem>
#include <memory>

#include "harness/imports/sources/request.h"
#include "harness/imports/sources/source_run.h"

namespace ablate::imports {

struct MlflowExperiment {
  std::string id;
  std::string name;
};

/// Where MLflow keeps runs. Deleted experiments and runs are passed over.
class MlflowStore {
 public:
  MlflowStore() = default;
  MlflowStore(const MlflowStore&) = delete;
  MlflowStore& operator=(const MlflowStore&) = delete;
  virtual ~MlflowStore() = default;

  virtual std::vector<MlflowExperiment> experiments() = 0;
  /// Their `logged` may be in any order.
  virtual std::vector<SourceRun> runs(const MlflowExperiment& experiment) = 0;
  virtual bool has_runs(const MlflowExperiment& experiment) = 0;
};

/// Whether it is `mlruns`, or one experiment's folder in it.
bool is_mlflow_folder(const std::filesystem::path& folder);

std::unique_ptr<MlflowStore> open_mlflow_folder(
    const std::filesystem::path& folder);
std::unique_ptr<MlflowStore> open_mlflow_database(
    const std::filesystem::path& file);
/// `shown` is the address for messages.
std::unique_ptr<MlflowStore> open_mlflow_server(const std::string& url,
                                                const std::string& shown);

/// The runs of the experiments that the options name, or of the only one.
std::vector<SourceRun> read_mlflow_runs(MlflowStore& store,
                                        const std::string& place,
                                        const ImportOptions& options);

/// Takes a run's name, parent and commit from MLflow's own tags, and keeps the
/// user's.
void add_mlflow_tag(SourceRun& run, const std::string& key,
                    const std::string& value);

/// From MLflow's words and milliseconds. An `end` of 0 is unknown.
void set_mlflow_state(SourceRun& run, std::string_view status, double start,
                      double end);

}  // namespace ablate::imports
