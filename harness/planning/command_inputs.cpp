#include "harness/planning/command_inputs.h"

#include <algorithm>
#include <cctype>
#include <chrono>

#include "harness/planning/file_walk.h"
#include "harness/planning/git.h"
#include "schema/digest.h"
#include "schema/errors.h"
#include "schema/files.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

/// Editing a study, this one or its neighbour, must not redo finished work.
bool is_study_file(const fs::path& file) {
  if ((file.extension() != ".yaml" && file.extension() != ".yml") ||
      fs::file_size(file) > kMaxYamlBytes) {
    return false;
  }
  try {
    const auto document = parse_yaml(read_file(file), file.string());
    return document.find("metric") &&
           (document.find("command") || document.find("runner"));
  } catch (const InputError&) {
    return false;
  }
}

/// Every word on the lines of these files that load other code.
std::set<std::string> imported_words(const std::vector<fs::path>& files) {
  const std::set<std::string> verbs = {"import",  "from",    "source",
                                       "include", "require", "use"};
  std::set<std::string> imported;
  for (const auto& file : files) {
    if (!is_code(file)) continue;
    auto stream = open_for_reading(file);
    for (std::string line; std::getline(stream, line);) {
      bool importing = line.starts_with(". ");
      std::string word;
      for (const unsigned char letter : line + ' ') {
        if (std::isalnum(letter) != 0 || letter == '_' || letter == '-' ||
            letter > 127) {
          word += static_cast<char>(letter);
          continue;
        }
        if (importing) imported.insert(word);
        importing = importing || verbs.contains(word);
        word.clear();
      }
    }
  }
  return imported;
}

}  // namespace

CommandInputs::CommandInputs(const Study& study, CommandHistory history,
                             fs::path workspace)
    : study_(study),
      history_(std::move(history)),
      workspace_(std::move(workspace)) {}

std::optional<fs::path> CommandInputs::path_named(const std::string& word) {
  const auto [known, fresh] = words_.try_emplace(word);
  if (!fresh || word.empty()) return known->second;
  auto path = (study_.folder() / word).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  std::error_code not_a_path;
  const auto status = fs::status(path, not_a_path);
  // A folder that holds the study, such as ".", is a place and not data.
  if ((fs::is_regular_file(status) || fs::is_directory(status)) &&
      !is_within(study_.file, path) && !is_within(path, workspace_) &&
      !is_installed(path, study_.folder())) {
    named_.insert(path);
    known->second = path;
  }
  return known->second;
}

std::optional<CommandInputs::Group> CommandInputs::content_of(
    const fs::path& path) {
  if (contents_.contains(path)) return contents_[path];
  auto files = fs::is_directory(path)
                   ? files_below(path, {workspace_, study_.file})
                   : std::vector{path};
  // An empty file is often one that waits to be written.
  std::erase_if(files, [](const fs::path& file) { return fs::is_empty(file); });
  set_outputs_aside(files);
  return contents_[path] = hash(path, files);
}

std::optional<CommandInputs::Group> CommandInputs::sources_in(
    const fs::path& folder) {
  if (sources_.contains(folder)) return sources_[folder];
  auto skipped = git_ignored(folder);
  skipped.insert({workspace_, study_.file});
  auto files = files_below(folder, skipped);
  std::erase_if(files, [&](const fs::path& file) {
    return !is_code(file) && (!is_configuration(file) ||
                              named_.contains(file) || is_study_file(file));
  });
  set_outputs_aside(files);
  return sources_[folder] = hash(folder, files);
}

/// It was never an input, and was last written while the command ran.
bool CommandInputs::written_by_a_job(const fs::path& file) const {
  if (history_.former_inputs.contains(file.string())) return false;
  const auto written =
      std::chrono::duration<double>(
          std::chrono::file_clock::to_sys(fs::last_write_time(file))
              .time_since_epoch())
          .count();
  const auto span = std::ranges::lower_bound(
      history_.running_times, written, {}, &std::pair<double, double>::second);
  return span != history_.running_times.end() && span->first <= written;
}

void CommandInputs::set_outputs_aside(std::vector<fs::path>& files) {
  std::vector<fs::path> suspects;
  std::erase_if(files, [&](const fs::path& file) {
    if (!written_by_a_job(file)) return false;
    suspects.push_back(file);
    return true;
  });
  // People write new modules while a grid runs. One that an input imports is
  // theirs, unless it only copies a file that was there before.
  std::set<fs::path> names;
  for (const auto& file : files) names.insert(file.filename());
  auto importers = files;
  while (!importers.empty() && std::ranges::any_of(suspects, is_code)) {
    const auto imported = imported_words(importers);
    importers.clear();
    std::erase_if(suspects, [&](const fs::path& file) {
      const bool copy = names.contains(file.filename()) &&
                        !imported.contains(file.parent_path().filename());
      if (!is_code(file) || copy ||
          !imported.contains(file.stem() == "__init__"
                                 ? file.parent_path().filename()
                                 : file.stem())) {
        return false;
      }
      importers.push_back(file);
      return true;
    });
    files.insert(files.end(), importers.begin(), importers.end());
  }
  std::ranges::sort(files);
  outputs_.insert(suspects.begin(), suspects.end());
}

std::optional<CommandInputs::Group> CommandInputs::hash(
    const fs::path& root, const std::vector<fs::path>& files) {
  if (files.empty()) return std::nullopt;
  auto& set = sets_.emplace_back();
  std::string listing;
  for (const auto& file : files) {
    set.push_back(describe_input(file));
    listing +=
        set.back().sha256 + file.lexically_relative(root).string() + '\0';
  }
  return Group{sets_.size() - 1, sha256(listing)};
}

}  // namespace ablate
