#include "harness/data/catalogue.h"

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <map>
#include <string_view>

namespace ablate {

const std::map<std::string_view, std::string_view>& catalogue_files();

namespace {

void add_source(const YAML::Node& source, PublicCorpus& corpus) {
  const auto part = [&](const char* key) {
    return std::filesystem::path(source[key].as<std::string>(""));
  };
  const auto commit = part("repository") / part("commit");
  for (const auto& entry : source["files"]) {
    const auto name = entry.first.as<std::string>();
    const auto place = part("folder") / name;
    const bool packed = !part("archive").empty();
    corpus.files.push_back(
        {.path = corpus.name / part("into") / name,
         .sha256 = entry.second.as<std::string>(),
         .origin = commit / (packed ? part("archive") : place),
         .member = packed ? place.string() : ""});
  }
}

}  // namespace

std::vector<PublicCorpus> public_corpora() {
  std::vector<PublicCorpus> corpora;
  for (const auto& entry :
       YAML::Load(std::string(catalogue_files().at("corpora.yaml")))) {
    const auto text = [&](const char* key) {
      return entry.second[key].as<std::string>();
    };
    corpora.push_back({entry.first.as<std::string>(), text("about"),
                       text("credit"), text("terms")});
    for (const auto& source : entry.second["sources"])
      add_source(source, corpora.back());
  }
  return corpora;
}

}  // namespace ablate
