#include "harness/study/command_line.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "harness/study/variables.h"
#include "schema/errors.h"

namespace ablate {
namespace {

constexpr std::string_view kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";

const Json* setting_at(const Json& settings, const std::string& path) {
  if (!settings.is_object()) return nullptr;
  if (settings.contains(path)) return &settings[path];
  const auto dot = path.find('.');
  if (dot == std::string::npos || !settings.contains(path.substr(0, dot)))
    return nullptr;
  return setting_at(settings[path.substr(0, dot)], path.substr(dot + 1));
}

bool is_set_by_an_axis(const Study& study, const std::string& name) {
  return std::ranges::any_of(study.axes, [&](const Axis& axis) {
    return std::ranges::any_of(axis.levels, [&](const Level& level) {
      return level.settings.find(name) != nullptr;
    });
  });
}

class ArgumentWriter {
 public:
  ArgumentWriter(const Study& study, const Cell& cell, std::int64_t seed)
      : study_(study), cell_(cell), seed_(seed) {}

  /// Nothing if the argument does not apply to this cell.
  std::optional<std::string> write(const Yaml& argument) const {
    const auto& text = argument.text;
    std::string written;
    size_t done = 0;
    for (size_t open = 0; (open = text.find('{', done)) != std::string::npos;) {
      written += text.substr(done, open - done);
      done = std::min(text.find('}', open), text.find('{', open + 1));
      if (done == std::string::npos || text[done] != '}') {
        written += '{';
        done = open + 1;
        continue;
      }
      const auto name = text.substr(open + 1, done++ - open - 1);
      const bool variable = open > 0 && text[open - 1] == '$';
      if (const auto value = variable ? outer_variable(name) : setting(name)) {
        if (variable) written.pop_back();
        written += *value;
      } else if (!variable && is_set_by_an_axis(study_, name)) {
        check_can_be_left_out(argument, name);
        return std::nullopt;
      } else {
        if (!variable) check_is_not_a_slip(argument, name);
        written += '{' + name + '}';
      }
    }
    return written + text.substr(done);
  }

 private:
  static std::optional<std::string> outer_variable(const std::string& name) {
    const bool per_attempt =
        name == "ABLATE_DIR" || name == "ABLATE_JOB" || name == "ABLATE_EVENTS";
    return per_attempt ? std::nullopt : variable_value(name);
  }

  std::optional<std::string> setting(const std::string& name) const {
    if (name == "seed") return std::to_string(seed_);
    const auto* value = setting_at(cell_.settings, name);
    return value ? std::optional(display(*value)) : std::nullopt;
  }

  /// Leaving out a bare value would shift the arguments after it.
  void check_can_be_left_out(const Yaml& argument,
                             const std::string& name) const {
    if (argument.text.ends_with("={" + name + "}") &&
        argument.text.find(' ') == std::string::npos) {
      return;
    }
    argument.place.fail(
        fmt::format("{{{0}}} has no value in the cell {1}; give it a default "
                    "under 'settings', or write the "
                    "argument as --{0}={{{0}}}, which is left out there",
                    name, to_text(cell_.levels)));
  }

  /// Braces in an inline script, or around anything but a name, are just text.
  void check_is_not_a_slip(const Yaml& argument,
                           const std::string& name) const {
    if (name.empty() ||
        name.find_first_not_of(kNameLetters) != std::string::npos ||
        name.find_first_of("0123456789") == 0 ||
        argument.text.find_first_of(" \n") != std::string::npos) {
      return;
    }
    std::vector<std::string> known = {"seed"};
    for (const auto& entry : cell_.settings.items())
      known.push_back(entry.key());
    argument.place.fail(
        fmt::format("{{{}}} is not a setting; {}", name, suggest(name, known)));
  }

  const Study& study_;
  const Cell& cell_;
  std::int64_t seed_;
};

}  // namespace

std::vector<std::string> command_line(const Study& study, const Cell& cell,
                                      std::int64_t seed) {
  const ArgumentWriter writer(study, cell, seed);
  std::vector<std::string> arguments;
  for (const auto& argument : study.command) {
    if (auto written = writer.write(argument))
      arguments.push_back(std::move(*written));
  }
  if (arguments.empty())
    study.command.front().place.fail("this leaves no program to run");
  return arguments;
}

}  // namespace ablate
