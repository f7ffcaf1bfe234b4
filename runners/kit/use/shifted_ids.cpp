#include "runners/kit/use/shifted_ids.h"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "common/errors.h"

namespace ablate {
namespace {

using RowNumbers = std::set<std::int64_t>;

/// Empty unless every id is one. A dialogue's reply adds its turn, as in "7.2".
RowNumbers row_numbers_in(const std::vector<std::string>& ids) {
  RowNumbers numbers;
  for (const auto& id : ids) {
    const auto row = id.substr(0, id.find('.'));
    const char* end = row.data() + row.size();
    std::uint32_t number = 0;
    const auto [stop, error] = std::from_chars(row.data(), end, number);
    if (error != std::errc() || stop != end) return {};
    numbers.insert(number);
  }
  return numbers;
}

}  // namespace

void refuse_shifted_ids(const std::string& file,
                        const std::vector<std::string>& ids, const Task& task,
                        const std::string& split) {
  const auto given = row_numbers_in(ids);
  if (given.empty()) return;
  const auto refuse = [&](std::int64_t stray, std::int64_t lacking) {
    throw InputError(
        fmt::format("the ids in {} seem off by one: it has {} and lacks {}. "
                    "Renumber them, or give each prediction its input",
                    file, stray, lacking));
  };
  const auto lowest = *given.begin();
  const auto highest = *given.rbegin();
  for (const auto& gold : {task.load_corpus(split), task.load(split)}) {
    std::vector<std::string> gold_ids;
    gold_ids.reserve(gold.documents.size());
    for (const auto& example : gold.documents) gold_ids.push_back(example.id);
    const auto rows = row_numbers_in(gold_ids);
    if (rows.empty()) continue;
    const auto first = *rows.begin();
    const auto last = *rows.rbegin();
    if (last - first + 1 != std::ssize(rows)) continue;
    if (lowest == first - 1 && highest < last) refuse(lowest, last);
    if (highest == last + 1 && lowest > first) refuse(highest, first);
  }
}

}  // namespace ablate
