#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/json.h"
#include "harness/ingest/formats/split_rule.h"

namespace ablate::imports {

/// What a study of imported runs has for a runner, and its jobs for a kind.
constexpr std::string_view kImportRunner = "import";

/// The options of `ablate import` that a study keeps for its next import.
struct ImportOptions {
  using Names = std::vector<std::string>;
  using Pairs = std::map<std::string, std::string>;

  std::string metric;
  std::string goal;
  Json margin;  // A number, or null.
  Names axes;   // Empty if they are to be found among the settings.
  Names by;
  Names tune;
  Names ignore;
  Pairs baselines;
  Pairs where;
  std::string seed;  // The setting that has it; empty if it has a usual name.
  Pairs splits;
  Names experiments;
  std::string pattern;

  SplitRule split_rule() const { return SplitRule(splits, metric); }

  /// Those of `axes`, `by` and `tune`, each once.
  Names named_axes() const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ImportOptions, metric, goal,
                                                margin, axes, by, tune, ignore,
                                                baselines, where, seed, splits,
                                                experiments, pattern)

/// What to do about runs that their source no longer has as they were imported.
enum class OnDifference { kRefuse, kKeep, kReplace };

struct ImportRequest {
  std::string name;
  std::vector<std::string> sources;
  Json given = Json::object();  // Those of ImportOptions that the user gave.
  OnDifference on_difference = OnDifference::kRefuse;
};

/// The earlier options, overridden by those given. Throws InputError.
ImportOptions resolve_options(Json earlier, const Json& given);

}  // namespace ablate::imports
