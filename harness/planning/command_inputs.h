#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/planning/submission.h"

namespace ablate {

/// Finds and hashes the files behind a command's jobs, each file once.
class CommandInputs {
 public:
  /// Some files, and a digest of their content and their names below one root.
  struct Group {
    size_t set = 0;  // Position in sets().
    std::string digest;
  };

  CommandInputs(const Study& study, CommandHistory history,
                std::filesystem::path workspace);

  /// What a word of the command or the settings names, if it is an existing
  /// file or folder that the job may read.
  std::optional<std::filesystem::path> path_named(const std::string& word);

  /// A file, or everything in a folder. Nothing if that leaves no file.
  std::optional<Group> content_of(const std::filesystem::path& path);

  /// The code and configuration below a folder. Configuration files that
  /// path_named() has returned are left to the runs that name them.
  std::optional<Group> sources_in(const std::filesystem::path& folder);

  const std::vector<InputSet>& sets() const { return sets_; }

  /// Files that were left out because a job wrote them.
  const std::set<std::filesystem::path>& outputs() const { return outputs_; }

 private:
  bool written_by_a_job(const std::filesystem::path& file) const;
  void set_outputs_aside(std::vector<std::filesystem::path>& files);
  std::optional<Group> hash(const std::filesystem::path& root,
                            const std::vector<std::filesystem::path>& files);

  const Study& study_;
  CommandHistory history_;
  std::filesystem::path workspace_;
  std::map<std::string, std::optional<std::filesystem::path>> words_;
  std::set<std::filesystem::path> named_;
  std::map<std::filesystem::path, std::optional<Group>> contents_;
  std::map<std::filesystem::path, std::optional<Group>> sources_;
  std::vector<InputSet> sets_;
  std::set<std::filesystem::path> outputs_;
};

}  // namespace ablate
