#include "runners/planning/split_settings.h"

#include <fmt/format.h>

#include "runners/corpora/text.h"

namespace ablate {
namespace {

std::string share_or_count(const Json& value) {
  const bool share = value.is_number() && value > 0 && value < 1;
  if (share || whole_number(1, kMostDocuments)(value).empty()) return {};
  return fmt::format(
      "must be a share such as 0.1 or a count such as 50, not {}",
      whole_characters(to_text(value), 60));
}

}  // namespace

SettingTable split_settings() {
  return {
      {"train", nullptr, some_text(), "the training documents"},
      {"validation", nullptr, or_absent(some_text()),
       "the validation documents"},
      {"test", nullptr, or_absent(some_text()), "the test documents"},
      {"split", Json::object(), any_map(),
       "how much of train to hold out as validation and test"},
      {"limit", Json::object(), any_map(),
       "how many of each split's first documents to use"},
  };
}

Setting overlap_setting() {
  return {"overlap", "remove", one_of({"remove", "keep"}),
          "what happens to training texts that match held-out ones"};
}

void resolve_splits(Json& task, const SettingPath& path) {
  static const auto limit = or_absent(whole_number(1, kMostDocuments));
  static const SettingTable limits{{"train", nullptr, limit},
                                   {"validation", nullptr, limit},
                                   {"test", nullptr, limit}};
  static const SettingTable sizes{
      {"validation", nullptr, or_absent(share_or_count)},
      {"test", nullptr, or_absent(share_or_count)},
      {"seed", nullptr, or_absent(whole_number(0, kMostDocuments))}};
  task["limit"] = resolve_settings(task["limit"], limits, below(path, "limit"));
  task["split"] = resolve_settings(task["split"], sizes, below(path, "split"));
  for (const std::string split : {"validation", "test"}) {
    if (!task.contains(split) || !task["split"].contains(split)) continue;
    throw SettingError(
        below(below(path, "split"), split),
        fmt::format("{} has a file of its own, so it cannot also be taken from "
                    "train; remove one of the two",
                    split));
  }
  if (!task.contains("test") && !task["split"].contains("test")) {
    throw SettingError(below(path, "test"),
                       "the setting 'test' is missing: the test documents, "
                       "unless `split: {test: 0.2}` takes them from train");
  }
}

std::vector<std::string> scored_splits_in(const Json& settings) {
  if (settings.contains("validation") ||
      settings.at("split").contains("validation")) {
    return {"validation", "test"};
  }
  return {"test"};
}

std::string source_of_split(const Json& settings, const std::string& split) {
  return settings.at("split").contains(split) ? "train" : split;
}

bool is_carved(const Json& settings, const std::string& split) {
  const auto& sizes = settings.at("split");
  return sizes.contains(split) ||
         (split == "train" &&
          (sizes.contains("validation") || sizes.contains("test")));
}

SplitSizes split_sizes_in(const Json& settings) {
  const auto& sizes = settings.at("split");
  return {.validation = sizes.value("validation", 0.0),
          .test = sizes.value("test", 0.0),
          .seed = sizes.value("seed", 0)};
}

}  // namespace ablate
