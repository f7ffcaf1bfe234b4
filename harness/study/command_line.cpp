#include "harness/study/command_line.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "common/errors.h"
#include "harness/study/variables.h"

namespace ablate {
namespace {

constexpr std::string_view kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
constexpr std::string_view kEachItem = "...";

/// A pair of braces with no others inside.
struct Braces {
  size_t begin = 0;  // Of the brace, or of the $ before it.
  size_t end = 0;
  std::string name;
  bool variable = false;

  /// "layers" for {layers...}; otherwise the name.
  std::string list_name() const {
    return name.ends_with(kEachItem)
               ? name.substr(0, name.size() - kEachItem.size())
               : name;
  }
};

std::vector<Braces> braces_in(const std::string& text) {
  std::vector<Braces> found;
  for (size_t open = text.find('{'); open != std::string::npos;
       open = text.find('{', open + 1)) {
    const auto close = text.find_first_of("{}", open + 1);
    if (close == std::string::npos || text[close] != '}') continue;
    const bool variable = open > 0 && text[open - 1] == '$';
    found.push_back({open - (variable ? 1 : 0), close + 1,
                     text.substr(open + 1, close - open - 1), variable});
  }
  return found;
}

/// The `if` or `if_set` of an argument that is a map.
const Yaml* condition_of(const Yaml& argument) {
  const auto* condition = argument.find("if");
  return condition ? condition : argument.find("if_set");
}

/// The arguments under `then` or `else`.
std::span<const Yaml> branch_of(const Yaml& argument, std::string_view key) {
  const auto* branch = argument.find(key);
  if (branch == nullptr) return {};
  return branch->is_list() ? branch->children : std::span(branch, 1);
}

void check_argument(const Yaml& argument) {
  if (argument.is_scalar()) return;
  const auto* condition = condition_of(argument);
  if (condition == nullptr) {
    argument.place.fail(
        R"(an argument must be text; quote it, as in "{lr}", or write a flag as {if: augment, then: --augment})");
  }
  argument.allow_keys({condition->key, "then", "else"});
  if (!condition->is_scalar() || condition->word().starts_with('{')) {
    condition->place.fail(fmt::format(
        "'{}' takes the name of a setting, without braces", condition->key));
  }
  if (argument.children.size() == 1) {
    argument.place.fail(
        "say what to pass, as in {if: augment, then: --augment}");
  }
  for (const auto* key : {"then", "else"}) {
    for (const auto& inner : branch_of(argument, key)) {
      if (inner.is_null())
        inner.place.fail(fmt::format("'{}' is empty; remove it", key));
      check_argument(inner);
    }
  }
}

/// An argument, or a part of one.
struct Word {
  std::string text;
  std::string identity;

  Word(std::string typed, std::string meant)
      : text(std::move(typed)), identity(std::move(meant)) {}
  explicit Word(const std::string& same = {}) : Word(same, same) {}

  void append(const Word& more) {
    text += more.text;
    identity += more.identity;
  }
};

Word word_for(const Layers& setting) {
  const auto& value = setting.top();
  if (is_padded_number(value) || value.scalar.is_boolean())
    return Word(value.text);
  const auto json = setting.to_json();
  // The reader has made an integer of 1e5, which few programs take for one.
  const bool as_typed =
      json.is_number_float() ||
      (json.is_number() && value.text.find_first_of("eE") == std::string::npos);
  return {as_typed ? value.text : display(json), display(canonical(json))};
}

class ArgumentWriter {
 public:
  ArgumentWriter(const Study& study, const Cell& cell, std::int64_t seed)
      : study_(study),
        cell_(cell),
        settings_(settings_of(study, cell)),
        seed_(seed) {}

  void write(std::span<const Yaml> arguments, CommandLine& line) const {
    for (const auto& argument : arguments) {
      if (const auto* condition = condition_of(argument)) {
        write(branch_of(argument, holds(*condition) ? "then" : "else"), line);
        continue;
      }
      for (auto& word : expand(argument)) {
        line.arguments.push_back(std::move(word.text));
        line.identity.push_back(std::move(word.identity));
      }
    }
  }

 private:
  bool holds(const Yaml& condition) const {
    const auto setting = settings_.find(condition.text);
    if (!setting && !study_.axis_settings.contains(condition.text))
      refuse_unknown(condition, condition.text);
    if (!setting || setting->top().is_null()) return false;
    if (condition.key == "if_set") return true;
    const auto& value = setting->top();
    if (!value.scalar.is_boolean()) {
      value.place.fail(fmt::format(
          "'{}' must be true or false, since an 'if' in 'command' tests it; "
          "'if_set' tests for any value but null",
          condition.text));
    }
    return value.scalar.get<bool>();
  }

  /// One word; one for each item of a {list...}; or none, if the argument does
  /// not apply to this cell.
  std::vector<Word> expand(const Yaml& argument) const {
    std::vector<Word> words(1);
    const auto append = [&](const Word& part) {
      for (auto& word : words) word.append(part);
    };
    size_t done = 0;
    bool repeated = false;
    for (const auto& braces : braces_in(argument.text)) {
      const auto part = value_of(braces);
      const auto name = braces.list_name();
      const auto list =
          part || braces.variable ? std::nullopt : settings_.find(name);
      if (!part && !list) {
        if (braces.variable) continue;
        if (is_left_out(argument, braces)) return {};
        check_is_not_a_slip(argument, name);
        continue;
      }
      append(Word(argument.text.substr(done, braces.begin - done)));
      done = braces.end;
      if (part) {
        append(*part);
        continue;
      }
      if (std::exchange(repeated, true) || has_spaces(argument)) {
        argument.place.fail(fmt::format(
            "{{{}}} repeats its argument for each item, so give it an "
            "argument with no spaces and no other list",
            braces.name));
      }
      words = one_for_each_item(words.front(), list->top(), name);
    }
    append(Word(argument.text.substr(done)));
    return words;
  }

  static std::vector<Word> one_for_each_item(const Word& start,
                                             const Yaml& list,
                                             const std::string& name) {
    if (list.is_map()) {
      list.place.fail(fmt::format(
          "'{0}' must be a list, since 'command' has {{{0}...}}", name));
    }
    std::vector<Word> words;
    if (list.is_null()) return words;
    for (const auto& item : list.one_or_many())
      words.emplace_back(start).append(word_for(Layers(item)));
    return words;
  }

  std::optional<Word> value_of(const Braces& braces) const {
    const auto& name = braces.name;
    if (braces.variable) {
      const bool per_attempt = name == "ABLATE_DIR" || name == "ABLATE_JOB" ||
                               name == "ABLATE_EVENTS";
      const auto value = per_attempt ? std::nullopt : variable_value(name);
      return value ? std::optional(Word(*value)) : std::nullopt;
    }
    if (name == "seed") return Word(std::to_string(seed_));
    const auto setting = settings_.find(name);
    return setting ? std::optional(word_for(*setting)) : std::nullopt;
  }

  static bool has_spaces(const Yaml& argument) {
    return argument.text.find_first_of(" \n") != std::string::npos;
  }

  /// For a name that this cell lacks. Leaving out a bare value would shift the
  /// arguments after it, so that is refused.
  bool is_left_out(const Yaml& argument, const Braces& braces) const {
    const auto name = braces.list_name();
    if (!study_.axis_settings.contains(name)) return false;
    if (argument.text.ends_with("={" + braces.name + "}") &&
        argument.text.find(' ') == std::string::npos) {
      return true;
    }
    argument.place.fail(
        fmt::format("{{{0}}} has no value in the cell {1}; give it a default "
                    "under 'settings', or write the "
                    "argument as --{0}={{{2}}}, which is left out there. "
                    "{{if_set: {0}, then: [...]}} leaves out several",
                    name, to_text(levels_of(study_, cell_)), braces.name));
  }

  /// Braces in an inline script, or around anything but a name, are just text.
  void check_is_not_a_slip(const Yaml& argument,
                           const std::string& name) const {
    if (!name.empty() &&
        name.find_first_not_of(kNameLetters) == std::string::npos &&
        name.find_first_of("0123456789") != 0 && !has_spaces(argument)) {
      refuse_unknown(argument, name);
    }
  }

  [[noreturn]] void refuse_unknown(const Yaml& where,
                                   const std::string& name) const {
    std::vector<std::string> known = {"seed"};
    for (const auto& entry : settings_.entries())
      known.emplace_back(entry.first);
    where.place.fail(
        fmt::format("{{{}}} is not a setting; {}", name, suggest(name, known)));
  }

  const Study& study_;
  const Cell& cell_;
  Layers settings_;
  std::int64_t seed_;
};

/// The settings that arguments use, and ABLATE_JOB if they pass that on.
void add_names_used(std::span<const Yaml> arguments,
                    std::set<std::string>& names) {
  for (const auto& argument : arguments) {
    if (const auto* condition = condition_of(argument)) {
      names.insert(condition->text);
      add_names_used(branch_of(argument, "then"), names);
      add_names_used(branch_of(argument, "else"), names);
    }
    if (argument.text.find("ABLATE_JOB") != std::string::npos)
      names.insert("ABLATE_JOB");
    for (const auto& braces : braces_in(argument.text)) {
      if (!braces.variable) names.insert(braces.list_name());
    }
  }
}

CommandLine write_line(const std::vector<Yaml>& command, const Study& study,
                       const Cell& cell, std::int64_t seed) {
  CommandLine line;
  ArgumentWriter(study, cell, seed).write(command, line);
  if (line.arguments.empty())
    command.front().place.fail("this leaves no program to run");
  return line;
}

}  // namespace

std::vector<Yaml> read_command(const Yaml& command) {
  const auto& arguments = command.items(R"([python3, train.py, "--lr={lr}"])");
  if (arguments.empty())
    command.place.fail(
        fmt::format("'{}' is empty; name a program", command.key));
  std::ranges::for_each(arguments, check_argument);
  return arguments;
}

CommandLine command_line(const Study& study, const Cell& cell,
                         std::int64_t seed) {
  return write_line(study.command, study, cell, seed);
}

CommandLine evaluation_line(const Study& study, const Cell& cell,
                            std::int64_t seed) {
  return write_line(study.evaluation->command, study, cell, seed);
}

std::set<std::string> names_used(const std::vector<Yaml>& arguments) {
  std::set<std::string> names;
  add_names_used(arguments, names);
  return names;
}

std::optional<std::string> note_on_unused_axes(const Study& study) {
  auto used = names_used(study.command);
  if (study.evaluation) add_names_used(study.evaluation->command, used);
  if (study.command.empty() || used.contains("ABLATE_JOB")) return std::nullopt;
  std::vector<std::string> unused;
  Place place;
  std::string example;
  for (const auto& axis : study.axes) {
    std::set<std::string> paths;
    for (const auto& level : axis.levels) add_paths(level.settings, paths);
    const auto is_used = [&](const auto& path) { return used.contains(path); };
    if (axis.levels.size() < 2 || std::ranges::any_of(paths, is_used)) continue;
    unused.push_back(axis.name);
    if (unused.size() > 1) continue;
    place = axis.place;
    example = paths.empty() ? axis.name : *paths.begin();
  }
  if (unused.empty()) return std::nullopt;
  return place.describe(fmt::format(
      "no argument uses the {0} '{1}', whose levels run alike unless the "
      "program reads $ABLATE_JOB; if it does not, add an argument such as "
      "\"--{2}={{{2}}}\"",
      unused.size() == 1 ? "axis" : "axes", fmt::join(unused, "', '"),
      example));
}

std::optional<std::string> note_on_unused_seed(const Study& study) {
  if (study.command.empty() ||
      (!study.replication.has_own_seeds() && study.seeds.size() < 2))
    return std::nullopt;
  const auto used = names_used(study.command);
  if (used.contains("seed") || used.contains("ABLATE_JOB")) return std::nullopt;
  return study.command.front().place.describe(
      "no argument uses {seed}, so all seeds run alike unless the program "
      "reads $ABLATE_JOB; if it does not, add an argument such "
      "as \"--seed={seed}\"");
}

std::optional<std::string> note_on_dangling_option(const Study& study) {
  std::set<std::string> conditional;
  for (const auto& axis : study.axes) {
    if (axis.when.empty()) continue;
    for (const auto& level : axis.levels)
      add_paths(level.settings, conditional);
  }
  std::set<std::string> defaults;
  add_paths(study.settings, defaults);
  for (size_t i = 1; i < study.command.size(); ++i) {
    const std::string& option = study.command[i - 1].text;
    const std::string& value = study.command[i].text;
    if (!option.starts_with('-') || option.find('=') != std::string::npos ||
        value.starts_with('-') || value.find(' ') != std::string::npos)
      continue;
    for (const auto& name : conditional) {
      if (defaults.contains(name) || !value.ends_with("={" + name + "}"))
        continue;
      return study.command[i].place.describe(fmt::format(
          "where 'when' rules out {2}, \"{1}\" is left out but {0} stays; if "
          "they belong together, write {{if_set: {2}, then: [{0}, \"{1}\"]}}",
          option, value, name));
    }
  }
  return std::nullopt;
}

}  // namespace ablate
