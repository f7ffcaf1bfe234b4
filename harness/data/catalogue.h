#pragma once

#include <string>
#include <vector>

namespace ablate {

struct PublicFile {
  std::string path;  // Within the folder of corpora.
  std::string sha256;
  std::string origin;  // "owner/repository/commit/path"
  std::string member;  // Its path in the origin, if that is an archive.
};

struct PublicCorpus {
  std::string name;
  std::string about;
  std::string credit;
  std::string terms;
  std::vector<PublicFile> files;
};

/// Those of corpora.yaml.
std::vector<PublicCorpus> public_corpora();

}  // namespace ablate
