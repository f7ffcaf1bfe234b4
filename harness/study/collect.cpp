#include "harness/study/collect.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/errors.h"
#include "harness/ingest/formats/split_rule.h"

namespace ablate {
namespace {

SplitRule::Overrides read_splits(const Yaml* splits) {
  SplitRule::Overrides overrides;
  if (splits == nullptr) return overrides;
  for (const auto& entry : splits->entries("{holdout_*: test}")) {
    const auto split = entry.word();
    try {
      SplitRule::check_override(entry.key, split);
    } catch (const InputError& error) {
      entry.key_place.fail(error.what());
    }
    overrides[entry.key] = split;
  }
  return overrides;
}

}  // namespace

void read_collect(Study& study) {
  const auto* collect = study.document.find("collect");
  const auto* splits = study.document.find("splits");
  if (collect == nullptr) {
    if (splits == nullptr) return;
    splits->key_place.fail(
        "'splits' is for the names that 'collect' gathers; add that, or remove "
        "'splits'");
  }
  if (study.command.empty()) {
    collect->key_place.fail(
        "a built-in runner reports its own scores; remove 'collect'");
  }
  const std::vector<std::string> known = {"mlflow", "tensorboard", "trainer"};
  if (std::ranges::count(known, collect->word()) == 0) {
    collect->place.fail(fmt::format("cannot collect from '{}'; {}",
                                    collect->word(),
                                    suggest(collect->word(), known)));
  }
  const auto overrides = read_splits(splits);
  if (const auto score =
          SplitRule(overrides, study.metric).score_of(study.metric);
      score && score->metric != study.metric) {
    study.document.find("metric")->place.fail(fmt::format(
        "'{}' is collected as the {} score '{}'; write 'metric: {}'",
        study.metric, score->split, score->metric, score->metric));
  }
  study.collect = {{"from", collect->word()}, {"splits", overrides}};
}

}  // namespace ablate
