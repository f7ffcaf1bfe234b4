#pragma once

#include <filesystem>
#include <optional>

#include "harness/data/catalogue.h"

namespace ablate {

/// How a folder's copy of a corpus stands against the checksums.
struct CorpusState {
  std::vector<PublicFile> missing;
  std::vector<PublicFile> changed;
};

CorpusState state_of(const PublicCorpus& corpus,
                     const std::filesystem::path& folder);

struct FetchOptions {
  /// An address with the same paths as raw.githubusercontent.com.
  std::optional<std::string> mirror;
  bool replace = false;  // Otherwise a changed file is an InputError.
};

/// Downloads what the folder lacks, and returns the number of files. A file
/// appears only once it is whole and matches its checksum.
size_t fetch_corpus(const PublicCorpus& corpus,
                    const std::filesystem::path& folder,
                    const FetchOptions& options);

/// Adds how to fetch a corpus, if the message names a path in one that is not
/// all there.
std::string with_fetch_advice(const std::string& message);

}  // namespace ablate
