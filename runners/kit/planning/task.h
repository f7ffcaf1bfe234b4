#pragma once

// A task is a corpus with its splits. A study describes one at the top of its
// settings, or names several under `tasks`. Errors are SettingErrors.

#include <filesystem>
#include <limits>

#include "runners/kit/planning/example.h"
#include "runners/kit/planning/settings.h"
#include "schema/events.h"

namespace ablate {

class Runner;

/// The name of a task that is described at the top of the settings.
constexpr auto kMainTask = "main";

/// One corpus that a task's settings name: a split's file, or an extra one.
struct Source {
  std::filesystem::path path;
  std::filesystem::path directory;  // Where the study's relative paths start.
  /// The task's, with RunnerInfo::corpus_settings as this corpus has them.
  Json settings;
  SettingPath place;  // Of the setting that names it.
  bool is_extra = false;
  /// Only so many of its first examples are used, so a reader may stop there.
  size_t limit = std::numeric_limits<size_t>::max();
};

/// Of all that was read, before any split or limit was applied.
struct CorpusSize {
  size_t examples = 0;
  size_t bytes = 0;  // Of their texts.
};

class Task {
 public:
  /// `settings` are resolved. `named` says that they lie under `tasks`.
  Task(const Runner& runner, std::string name, bool named, Json settings,
       std::filesystem::path directory)
      : runner_(&runner),
        name_(std::move(name)),
        named_(named),
        settings_(std::move(settings)),
        directory_(std::move(directory)) {}

  const std::string& name() const { return name_; }
  bool is_named() const { return named_; }
  const Json& settings() const { return settings_; }

  /// For messages: its name, or that of its training file.
  std::string title() const { return title_of("train"); }

  /// Its name, or that of the file which the split comes from.
  std::string title_of(const std::string& split) const;

  /// Where one of its settings is in the study.
  SettingPath place_of(const std::string& setting) const;

  /// The settings for a job's payload. A task made from them refuses to read a
  /// folder that has gained or lost files since.
  Json pinned_settings() const;

  bool has_validation() const;

  // Splits are named as in Split::name.

  std::vector<std::string> test_splits() const;

  /// Validation, if the task has it, and then the test sets.
  std::vector<std::string> scored_splits() const;

  /// Training, and then those.
  std::vector<std::string> all_splits() const;

  /// Under which results are reported. A named test set is reported as a task.
  Scope scope_of(const std::string& split) const;

  /// The split's own corpus, and for `train` the extra ones after it.
  std::vector<Source> sources_of(const std::string& split) const;

  /// Every file that reading the split opens.
  std::vector<std::filesystem::path> files(const std::string& split) const;

  /// The most examples that are used of the split's own corpus.
  size_t limit_of(const std::string& split) const;

  /// The examples point to this task. With `whole`, the split's limit is
  /// ignored.
  Dataset load(const std::string& split, bool whole = false) const;
  Dataset load(const std::string& split, bool whole, CorpusSize& read) const;

  /// All of the split's own corpus, with no split or limit applied.
  Dataset load_corpus(const std::string& split) const;

 private:
  bool is_carved(const std::string& split) const;
  Dataset read_source(const Source& source, CorpusSize& read) const;
  std::string listing_of(const std::string& split) const;

  const Runner* runner_;
  std::string name_;
  bool named_;
  Json settings_;
  std::filesystem::path directory_;
};

/// The tasks of resolved settings, in the order of their names.
std::vector<Task> tasks_in(const Runner& runner, const Json& settings,
                           const std::filesystem::path& directory);

/// The tasks that a job's payload describes.
std::vector<Task> tasks_of_job(const Runner& runner, const Json& job);

}  // namespace ablate
