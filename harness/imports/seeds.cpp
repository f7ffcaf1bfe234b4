#include "harness/imports/seeds.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "common/errors.h"
#include "harness/imports/sources/values.h"

namespace ablate::imports {

std::string seed_setting(const std::vector<Json>& settings,
                         const ImportOptions& options) {
  if (!options.seed.empty()) return options.seed;
  std::map<std::string, std::set<Json>> found;
  for (const Json& own : settings) {
    for (const auto& [name, value] : own.items()) {
      if (names_a_seed(name) && !value.is_boolean()) found[name].insert(value);
    }
  }
  if (found.empty()) return "";
  // transformers records its default `seed` even where a script uses its own.
  std::vector<std::string> varying;
  for (const auto& [name, values] : found) {
    if (values.size() > 1) varying.push_back(name);
  }
  if (varying.empty())
    return found.contains("seed") ? "seed" : found.begin()->first;
  if (std::ranges::count(varying, "seed") > 0) return "seed";
  const bool agree = std::ranges::all_of(settings, [&](const Json& own) {
    return std::ranges::all_of(varying, [&](const std::string& name) {
      return own.value(name, Json()) == own.value(varying[0], Json());
    });
  });
  if (agree) return varying[0];
  throw InputError(fmt::format("the seed may be any of {}; choose with --seed",
                               fmt::join(varying, ", ")));
}

std::optional<std::int64_t> seed_in(const Json& settings,
                                    const std::string& name,
                                    const ImportRecord& record) {
  const auto seed = settings.find(name);
  if (seed == settings.end()) return std::nullopt;
  if (seed->is_number_integer()) return seed->get<std::int64_t>();
  // "007" is kept as text, and so is a seed that takes all of 64 bits.
  const auto text = display(*seed);
  std::uint64_t number = 0;
  const char* end = text.data() + text.size();
  if (const auto [last, error] = std::from_chars(text.data(), end, number);
      error == std::errc() && last == end) {
    return static_cast<std::int64_t>(number);
  }
  throw InputError(
      fmt::format("{}: '{}' in '{}' is not a whole number, as a seed must be",
                  record.place, text, name));
}

}  // namespace ablate::imports
