#include "harness/imports/sources/hparams_file.h"

#include <yaml-cpp/yaml.h>

#include "common/files.h"
#include "common/tables/lines.h"

namespace ablate::imports {
namespace {

/// Aliases can make a small file stand for a huge or an endless value.
constexpr size_t kMostHparams = 100'000;
constexpr int kDeepestHparam = 16;

/// A study file's reader would refuse Python's tags.
Json plain_hparams(const YAML::Node& node, int depth, size_t& seen) {
  if (++seen > kMostHparams || depth > kDeepestHparam)
    throw YAML::Exception(node.Mark(), "it is too large, or nested too deeply");
  if (node.IsScalar()) return as_valid_text(node.Scalar());
  if (node.IsNull() || node.Tag().find("python/object") != std::string::npos)
    return nullptr;
  Json found = node.IsMap() ? Json::object() : Json::array();
  for (const auto& entry : node) {
    if (node.IsMap()) {
      found[entry.first.Scalar()] =
          plain_hparams(entry.second, depth + 1, seen);
    } else {
      found.push_back(plain_hparams(entry, depth + 1, seen));
    }
  }
  return found;
}

}  // namespace

Json read_hparams_file(const std::filesystem::path& file) {
  try {
    size_t seen = 0;
    auto settings = plain_hparams(YAML::Load(read_file(file)), 0, seen);
    return settings.is_object() ? settings : Json::object();
  } catch (const YAML::Exception& error) {
    FilePlace{file}.refuse(error.what());
  }
}

}  // namespace ablate::imports
