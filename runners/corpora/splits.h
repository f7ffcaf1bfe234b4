#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runners/corpora/document.h"

namespace ablate {

/// Below 1 a size is a share of the documents, and otherwise a count.
struct SplitSizes {
  double validation = 0;
  double test = 0;
  std::int64_t seed = 0;
};

/// One of "train", "validation" and "test". Documents are shuffled by a hash of
/// the seed and their text, so their order in the files does not matter. Test
/// is dealt first, so the size of validation does not change it. Throws
/// InputError if no document is left for training.
std::vector<Document> carve_split(std::vector<Document> documents,
                                  const SplitSizes& sizes,
                                  const std::string& split);

}  // namespace ablate
