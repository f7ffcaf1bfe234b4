#include "runners/corpora/splits.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "runners/corpora/text.h"
#include "schema/digest.h"
#include "schema/errors.h"

namespace ablate {

std::vector<Document> carve_split(std::vector<Document> documents,
                                  const SplitSizes& sizes,
                                  const std::string& split) {
  const auto count = [&](double size) -> size_t {
    if (size == 0 || size >= 1) return std::llround(size);
    return std::max(1LL,
                    std::llround(size * static_cast<double>(documents.size())));
  };
  const size_t test = count(sizes.test);
  const size_t held_out = test + count(sizes.validation);
  if (held_out >= documents.size()) {
    throw InputError(fmt::format(
        "split holds out {} documents of {}, which leaves none for training",
        held_out, documents.size()));
  }
  std::multimap<std::string, Document*> shuffled;
  for (auto& document : documents) {
    shuffled.emplace(
        sha256(fmt::format("{} {}", sizes.seed, comparable(document.text))) +
            document.id,
        &document);
  }
  std::vector<Document> chosen;
  size_t place = 0;
  for (const auto& [order, document] : shuffled) {
    const char* rest = place < held_out ? "validation" : "train";
    if (split == (place < test ? "test" : rest)) {
      chosen.push_back(std::move(*document));
    }
    ++place;
  }
  return chosen;
}

}  // namespace ablate
