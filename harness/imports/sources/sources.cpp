#include "harness/imports/sources/sources.h"

#include <algorithm>
#include <boost/regex.hpp>

#include "common/files.h"
#include "common/tables/lines.h"
#include "harness/imports/sources/mlflow.h"

namespace ablate::imports {
namespace {

namespace fs = std::filesystem;

bool is_sqlite(const fs::path& file) {
  constexpr std::string_view kMark = "SQLite format 3";
  std::string start(kMark.size(), ' ');
  open_for_reading(file).read(start.data(), std::ssize(start));
  return start == kMark;
}

std::vector<SourceRun> read_path(const fs::path& path,
                                 const ImportOptions& options) {
  if (!fs::is_directory(path)) {
    return is_sqlite(path)
               ? read_mlflow_runs(*open_mlflow_database(path), path, options)
               : read_table_runs(path, options);
  }
  if (is_mlflow_folder(path))
    return read_mlflow_runs(*open_mlflow_folder(path), path, options);
  if (auto runs = read_tensorboard_runs(path, options); !runs.empty())
    return runs;
  for (const auto& store :
       {path / "mlflow.db", path / "mlruns", path / ".." / "mlflow.db"}) {
    if (!fs::exists(store)) continue;
    FilePlace{path}.refuse(
        "the folder has no runs of its own; give MLflow's store, " +
        store.lexically_normal().string());
  }
  if (std::ranges::none_of(fs::directory_iterator(path), [](const auto& entry) {
        return entry.is_regular_file();
      })) {
    FilePlace{path}.refuse(
        "the folder has no MLflow experiments, TensorBoard event files or "
        "tables");
  }
  return read_table_runs(path, options);
}

}  // namespace

Source read_source(const std::string& address, const ImportOptions& options) {
  Source source;
  if (address.starts_with("http://") || address.starts_with("https://")) {
    static const boost::regex credentials("//[^/]*@");
    source.address = boost::regex_replace(address, credentials, "//");
    source.runs = read_mlflow_runs(*open_mlflow_server(address, source.address),
                                   source.address, options);
  } else {
    // The two forms of MLFLOW_TRACKING_URI that name a path.
    static const boost::regex scheme("^(sqlite:///|file://|file:)");
    const fs::path path = boost::regex_replace(address, scheme, "");
    if (const size_t end = path.native().find("://");
        end != std::string::npos) {
      FilePlace{path.native().substr(0, end)}.refuse(
          "such a store cannot be read directly; start `mlflow server "
          "--backend-store-uri` on it, and give the server's address");
    }
    source.runs = read_path(path, options);
    source.address = as_valid_text(fs::canonical(path));
  }
  if (std::ranges::all_of(source.runs,
                          [](const SourceRun& run) { return run.started > 0; }))
    std::ranges::stable_sort(source.runs, {}, &SourceRun::started);
  return source;
}

}  // namespace ablate::imports
