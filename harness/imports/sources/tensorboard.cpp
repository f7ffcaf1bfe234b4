// TensorBoard folders: each folder with event files is a run.

#include <fmt/format.h>

#include <algorithm>
#include <boost/regex.hpp>

#include "common/errors.h"
#include "common/files.h"
#include "common/lenient_json.h"
#include "common/text.h"
#include "harness/imports/sources/hparams_file.h"
#include "harness/imports/sources/sources.h"
#include "harness/imports/sources/values.h"
#include "harness/ingest/formats/split_rule.h"
#include "harness/ingest/formats/tensorboard_file.h"

namespace ablate::imports {
namespace {

namespace fs = std::filesystem;

struct EventFile {
  fs::path path;
  SourceRun content;
};

EventFile read_event_file(const fs::path& path) {
  EventFile read;
  read.path = path;
  SourceRun& run = read.content;
  TensorBoardFile file(path);
  file.read([&](const LoggedValue& logged) {
    run.logged[logged.name].push_back(
        {logged.step.value_or(0), logged.value, logged.time});
  });
  if (file.problem())
    run.warning = fmt::format("its event file {}: {}", *file.problem(),
                              path.filename().string());
  run.started = file.first_time();
  run.seconds = file.last_time() - file.first_time();
  // transformers logs its arguments as a text.
  if (const auto text = file.texts().find("args/text_summary");
      text != file.texts().end()) {
    auto json = trimmed(text->second);
    if (json.starts_with('{'))
      add_setting(run.settings, "", take_json_object(json));
  }
  add_setting(run.settings, "", file.hparams());
  return read;
}

/// The run of which a folder is a part. Keras writes to train/ and validation/,
/// add_hparams to a folder that is named by the time, and add_scalars to one
/// for each line of its chart, which tensorboardX puts further down.
fs::path run_folder_of(const fs::path& folder, const EventFile& file,
                       bool parent_has_files) {
  const auto name = folder.filename().string();
  if (const auto& logged = file.content.logged; logged.size() == 1) {
    auto line = logged.begin()->first;
    if (folder.native().ends_with('/' + line) &&
        line.find('/') != std::string::npos)
      return folder.native().substr(0,
                                    folder.native().size() - line.size() - 1);
    std::ranges::replace(line, '/', '_');
    if (parent_has_files && line == name) return folder.parent_path();
  }
  static const boost::regex time(R"(\d{10}\.\d+)");
  const bool joins = split_of_word(name) ||
                     (parent_has_files && boost::regex_match(name, time));
  return joins ? folder.parent_path() : folder;
}

/// Takes settings from a folder's path: by --pattern, or from each `key=value`.
class FolderNames {
 public:
  explicit FolderNames(std::string pattern) : pattern_(std::move(pattern)) {
    static const boost::regex part(R"(\{([^{}]+)\}|.)");
    std::string expression = "(?:.*/)??";
    for (boost::sregex_iterator next(pattern_.begin(), pattern_.end(), part),
         end;
         next != end; ++next) {
      const auto byte = static_cast<unsigned char>(*(*next)[0].first);
      if ((*next)[1].matched) {
        names_.push_back((*next)[1]);
        expression += names_.back() == "seed" ? "(\\d+)" : "([^/]+)";
      } else {
        expression += byte == '*' ? "[^/]*" : fmt::format("\\x{:02x}", byte);
      }
    }
    greedy_ = expression + "(?:/.*)?";
    lazy_ = boost::regex_replace(expression, boost::regex(R"(\+\))"), "+?\\)") +
            "(?:/.*)?";
  }

  void add_settings(const std::string& relative, SourceRun& run) const {
    if (pattern_.empty()) return add_pairs(relative, run);
    boost::smatch longest;
    boost::smatch shortest;
    if (!boost::regex_match(relative, longest, greedy_)) {
      throw InputError(
          fmt::format("{}: '{}' does not match the pattern '{}'; change "
                      "--pattern, or give only "
                      "the folders that do",
                      run.place, relative, pattern_));
    }
    boost::regex_match(relative, shortest, lazy_);
    for (int group = 1; const auto& name : names_) {
      if (longest[group] != shortest[group]) {
        throw InputError(
            fmt::format("{}: by the pattern '{}', {} may be '{}' or '{}'; put "
                        "more of the name "
                        "in the pattern",
                        run.place, pattern_, name, shortest[group].str(),
                        longest[group].str()));
      }
      add_setting(run.settings, name, longest[group++].str());
    }
  }

 private:
  /// Only a number shows where it ends, if '_' or '-' leads on to the next key.
  static void add_pairs(const std::string& relative, SourceRun& run) {
    static const boost::regex pair(
        R"((?:\A|[/,; _-])([A-Za-z][\w.]*)=)"
        R"(([-+]?[\d.]+(?:[eE][-+]?\d+)?(?=[_-][A-Za-z][\w.]*=)|[^/,; ]+))");
    for (boost::sregex_iterator next(relative.begin(), relative.end(), pair),
         end;
         next != end; ++next) {
      const auto value = (*next)[2].str();
      if (value.find('=') != std::string::npos) {
        throw InputError(
            fmt::format("{}: it is unclear where the value of {} ends; say so "
                        "with --pattern",
                        run.place, (*next)[1].str()));
      }
      add_setting(run.settings, (*next)[1], value);
    }
  }

  std::string pattern_;
  std::vector<std::string> names_;
  boost::regex greedy_;
  boost::regex lazy_;
};

SourceRun join_event_files(const fs::path& folder,
                           std::vector<EventFile> files) {
  std::ranges::sort(files, {}, [](const EventFile& file) {
    return std::tie(file.content.started, file.path);
  });
  SourceRun run;
  run.id = as_valid_text(fs::canonical(folder));
  run.place = folder;
  for (const auto& [path, part] : files) {
    if (run.started == 0) run.started = part.started;
    if (part.started > 0)
      run.seconds =
          std::max(run.seconds, part.started + part.seconds - run.started);
    run.settings.update(part.settings);
    if (run.warning.empty()) run.warning = part.warning;
    for (const auto& [name, points] : part.logged)
      run.logged[name].insert(run.logged[name].end(), points.begin(),
                              points.end());
  }
  // What was lost may be the best step, or the test score.
  if (!run.warning.empty()) run.status = SourceStatus::kFailed;
  if (const auto file = folder / "hparams.yaml"; fs::exists(file))
    add_setting(run.settings, "", read_hparams_file(file));
  return run;
}

}  // namespace

std::vector<SourceRun> read_tensorboard_runs(const fs::path& folder,
                                             const ImportOptions& options) {
  const auto root = (folder / "").parent_path();
  std::map<fs::path, std::vector<EventFile>> by_folder;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (entry.is_regular_file() && is_tensorboard_file(entry))
      by_folder[entry.path().parent_path()].push_back(read_event_file(entry));
  }
  std::map<fs::path, std::vector<EventFile>> by_run;
  for (auto& [own, files] : by_folder) {
    const auto run =
        run_folder_of(own, files[0], by_folder.contains(own.parent_path()));
    const bool is_outside = run.native().size() < root.native().size();
    std::ranges::move(files,
                      std::back_inserter(by_run[is_outside ? own : run]));
  }
  const FolderNames names(options.pattern);
  std::vector<SourceRun> runs;
  for (auto& [own, files] : by_run) {
    SourceRun& run = runs.emplace_back(join_event_files(own, std::move(files)));
    run.name = own == root ? root : own.lexically_relative(root);
    names.add_settings(run.name, run);
  }
  const auto is_bare = [](const SourceRun& run) {
    return run.settings.empty();
  };
  if (runs.size() > 1 && std::ranges::all_of(runs, is_bare)) {
    throw InputError(
        fmt::format("{}: its runs record no settings. Say how folders such as "
                    "'{}' are named, as in "
                    "--pattern '{{method}}_seed{{seed}}'",
                    folder.string(), runs[0].name));
  }
  return runs;
}

}  // namespace ablate::imports
