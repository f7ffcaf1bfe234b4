#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/inputs/trace.h"

namespace ablate {

/// Logs the packages of each Python environment that a job looks into, and
/// which of them it loads. It goes by the names that installers give their
/// records, so it starts no program.
class PackageLog {
 public:
  explicit PackageLog(const TraceFiles& files) : log_(files.packages()) {}

  /// These take the resolved path of something that exists.
  void opened(const std::string& path, bool is_file);
  void started(const std::string& program);

  /// Adds what was installed while the job ran.
  void finish();

 private:
  struct Distribution {
    std::string name;
    std::string version;
    std::string record;  // Its .dist-info or .egg-info.
  };

  /// A site-packages or dist-packages.
  struct Folder {
    std::vector<std::string> names;
    std::vector<Distribution> distributions;
    std::set<std::string, std::less<>> loaded;  // Top-level modules.
    /// Places in `distributions`, by top-level module; read when first needed.
    std::optional<std::multimap<std::string, size_t>> owners;
  };

  void read(const std::string& path, Folder& folder);
  void read_conda_prefix(const std::string& prefix);
  void note_module(const std::string& path, Folder& folder,
                   const std::string& module);
  void add(std::string_view name, std::string_view version, const char* source,
           const std::string& location, std::optional<bool> imported);
  void flush();

  std::filesystem::path log_;
  std::string unwritten_;
  std::map<std::string, Folder, std::less<>> folders_;
  std::set<std::string> interpreters_;
};

}  // namespace ablate
