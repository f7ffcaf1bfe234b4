#include "harness/study/variables.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "common/user_folders.h"

namespace ablate {
namespace {

void expand_within(Yaml& value) {
  if (value.scalar.is_string())
    value.scalar = expand_variables(value.text, value.place);
  for (auto& child : value.children) expand_within(child);
}

}  // namespace

std::optional<std::string> variable_value(const std::string& name) {
  if (name == "ABLATE_DATA") return corpora_folder().string();
  return environment_value(name);
}

std::string with_variables(const std::string& text,
                           const VariableSource& value_of) {
  std::string expanded;
  size_t done = 0;
  for (size_t open = 0; (open = text.find("${", done)) != std::string::npos;) {
    if (open > done && text[open - 1] == '$') {
      expanded += text.substr(done, open - done) + '{';
      done = open + 2;
      continue;
    }
    const auto close = text.find('}', open);
    if (close == std::string::npos)
      throw InputError("a ${ is not closed; write $${ for the text itself");
    const auto name = text.substr(open + 2, close - open - 2);
    const auto value = value_of(name);
    if (!value) {
      throw InputError(
          fmt::format("the variable {0} is not set; export it, or write "
                      "$${{{0}}} for the text itself",
                      name));
    }
    expanded += text.substr(done, open - done) + *value;
    done = close + 1;
  }
  return expanded + text.substr(done);
}

std::string expand_variables(const std::string& text, const Place& place) {
  try {
    return with_variables(text, variable_value);
  } catch (const InputError& error) {
    place.fail(error.what());
  }
}

Yaml read_settings(const Yaml* map) {
  Yaml settings{.kind = Yaml::Kind::kMap};
  if (map == nullptr) return settings;
  settings.place = map->place;
  settings.children = map->entries("{rank: 8}");
  if (const auto* seed = settings.find("seed")) {
    seed->key_place.fail(
        "the seed is not a setting; list it under 'seeds' at the top of the "
        "file");
  }
  expand_within(settings);
  return settings;
}

}  // namespace ablate
