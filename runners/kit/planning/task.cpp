#include "runners/kit/planning/task.h"

#include <fmt/format.h>

#include "common/digest.h"
#include "runners/kit/datasets/source.h"
#include "runners/kit/datasets/splits.h"
#include "runners/kit/runner.h"

namespace ablate {
namespace {

constexpr std::string_view kNamedTest = "test:";

/// Empty unless the split is a named test set.
std::string test_set_of(const std::string& split) {
  return split.starts_with(kNamedTest) ? split.substr(kNamedTest.size()) : "";
}

std::string role_of(const std::string& split) {
  return split.starts_with(kNamedTest) ? "test" : split;
}

}  // namespace

std::string Task::title_of(const std::string& split) const {
  if (named_) return name_;
  const auto set = test_set_of(split);
  const auto& corpus = set.empty()
                           ? settings_.at(is_carved(split) ? "train" : split)
                           : settings_.at("test").at(set);
  return std::filesystem::path(
             display(corpus.is_object() ? corpus.at("path") : corpus))
      .lexically_normal()
      .string();
}

SettingPath Task::place_of(const std::string& setting) const {
  return named_ ? SettingPath{"tasks", name_, setting} : SettingPath{setting};
}

Json Task::pinned_settings() const {
  auto pinned = settings_;
  for (const auto& split : all_splits())
    pinned["listings"][split] = listing_of(split);
  return pinned;
}

bool Task::has_validation() const {
  return settings_.contains("validation") || is_carved("validation");
}

std::vector<std::string> Task::test_splits() const {
  const auto test = settings_.value("test", Json());
  std::vector<std::string> splits;
  if (test.is_string() || is_carved("test")) splits.emplace_back("test");
  if (!test.is_object()) return splits;
  for (const auto& set : test.items())
    splits.push_back(std::string(kNamedTest) + set.key());
  return splits;
}

std::vector<std::string> Task::scored_splits() const {
  auto splits = test_splits();
  if (has_validation()) splits.insert(splits.begin(), "validation");
  return splits;
}

std::vector<std::string> Task::all_splits() const {
  auto splits = scored_splits();
  splits.insert(splits.begin(), "train");
  return splits;
}

Scope Task::scope_of(const std::string& split) const {
  const auto set = test_set_of(split);
  if (set.empty()) return {split, name_};
  return {"test", named_ ? name_ + "/" + set : set};
}

bool Task::is_carved(const std::string& split) const {
  const auto& sizes = settings_.at("split");
  if (split != "train") return sizes.contains(split);
  return sizes.contains("validation") || sizes.contains("test");
}

std::vector<Source> Task::sources_of(const std::string& split) const {
  // `corpus` is a path, or a map with a `path` and settings of its own.
  const auto source_for = [&](const Json& corpus, SettingPath place) {
    const bool described = corpus.is_object();
    Source source;
    source.directory = directory_;
    source.settings = settings_;
    source.place = described ? below(place, "path") : std::move(place);
    source.path = at_setting(source.place, [&] {
      return locate_data(display(described ? corpus.at("path") : corpus),
                         directory_);
    });
    if (!described) return source;
    source.limit = corpus.value("limit", source.limit);
    for (const auto& setting : runner_->info().corpus_settings) {
      source.settings.erase(setting.name);
      source.settings.update(settings_named(corpus, {setting.name}));
    }
    return source;
  };
  if (const auto set = test_set_of(split); !set.empty()) {
    return {
        source_for(settings_.at("test").at(set), below(place_of("test"), set))};
  }
  const auto setting = is_carved(split) ? "train" : split;
  std::vector sources{source_for(settings_.at(setting), place_of(setting))};
  if (split != "train") return sources;
  for (const auto& extra : settings_.value("extra", Json::array())) {
    const auto number = std::to_string(sources.size() - 1);
    sources.push_back(source_for(extra, below(place_of("extra"), number)));
    sources.back().is_extra = true;
  }
  return sources;
}

std::vector<std::filesystem::path> Task::files(const std::string& split) const {
  std::vector<std::filesystem::path> all;
  for (const auto& source : sources_of(split)) {
    std::ranges::move(
        at_setting(source.place, [&] { return runner_->files(source); }),
        std::back_inserter(all));
  }
  return all;
}

std::string Task::listing_of(const std::string& split) const {
  std::string names;
  for (const auto& file : files(split)) names += file.string() + '\0';
  return sha256(names);
}

size_t Task::limit_of(const std::string& split) const {
  const size_t own = sources_of(split).front().limit;
  return std::min(own, settings_.at("limit").value(role_of(split), own));
}

Dataset Task::read_source(const Source& source, CorpusSize& read) const {
  auto dataset =
      at_setting(source.place, [&] { return runner_->read(source); });
  auto& examples = dataset.documents;
  if (examples.empty()) {
    throw SettingError(source.place,
                       fmt::format("{} has no {}s", source.path.string(),
                                   runner_->info().noun));
  }
  for (const auto& example : examples) read.bytes += example.text.size();
  read.examples += examples.size();
  examples.resize(std::min(examples.size(), source.limit));
  for (auto& example : examples) example.task = this;
  return dataset;
}

Dataset Task::load_corpus(const std::string& split) const {
  auto source = sources_of(split).front();
  source.limit = std::numeric_limits<size_t>::max();
  CorpusSize unused;
  return read_source(source, unused);
}

Dataset Task::load(const std::string& split, bool whole) const {
  CorpusSize unused;
  return load(split, whole, unused);
}

Dataset Task::load(const std::string& split, bool whole,
                   CorpusSize& read) const {
  auto sources = sources_of(split);
  if (settings_.contains("listings") &&
      settings_["listings"].at(split) != listing_of(split)) {
    throw SettingError(
        sources[0].place,
        fmt::format("the {} data of {} has gained or lost files since the "
                    "study was planned; run the study again",
                    split, title()));
  }
  constexpr size_t kAll = std::numeric_limits<size_t>::max();
  const size_t limit = whole ? kAll : limit_of(split);
  sources[0].limit = is_carved(split) ? kAll : limit;
  auto dataset = read_source(sources[0], read);
  auto& examples = dataset.documents;
  if (is_carved(split)) {
    const auto& given = settings_.at("split");
    const SplitSizes sizes{.validation = given.value("validation", 0.0),
                           .test = given.value("test", 0.0),
                           .seed = given.value("seed", 0)};
    examples = at_setting(place_of("split"), [&] {
      return carve_split(std::move(examples), sizes, split);
    });
    examples.resize(std::min(examples.size(), limit));
  }
  for (size_t i = 1; i < sources.size(); ++i) {
    auto extra = read_source(sources[i], read);
    for (auto& example : extra.documents) {
      example.id = fmt::format("extra{}:{}", i, example.id);
      examples.push_back(std::move(example));
    }
    std::ranges::move(extra.notes, std::back_inserter(dataset.notes));
  }
  return dataset;
}

std::vector<Task> tasks_in(const Runner& runner, const Json& settings,
                           const std::filesystem::path& directory) {
  std::vector<Task> tasks;
  if (!settings.contains("tasks")) {
    tasks.emplace_back(runner, kMainTask, false, settings, directory);
    return tasks;
  }
  for (const auto& [name, own] : settings["tasks"].items()) {
    auto task = settings_named(settings, runner.info().reading);
    task.update(own);
    tasks.emplace_back(runner, name, true, std::move(task), directory);
  }
  return tasks;
}

std::vector<Task> tasks_of_job(const Runner& runner, const Json& job) {
  auto settings = settings_named(job.at("settings"), runner.info().reading);
  settings.update(job.contains("tasks") ? settings_named(job, {"tasks"})
                                        : job.at("corpus"));
  return tasks_in(runner, settings, display(job.at("directory")));
}

}  // namespace ablate
