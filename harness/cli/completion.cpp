#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/cli/commands.h"

namespace ablate {
namespace {

/// A branch for the words that may follow `path`, after those of its commands.
std::string completion_cases(const CLI::App& command, const std::string& path) {
  std::string cases;
  std::vector<std::string> words;
  for (const auto* inner : command.get_subcommands({})) {
    if (inner->get_group().empty()) continue;  // It is hidden.
    words.push_back(inner->get_name());
    cases += completion_cases(*inner, path + inner->get_name() + " ");
  }
  for (const auto* option : command.get_options()) {
    if (option->get_group().empty()) continue;
    for (const auto& name : option->get_lnames()) words.push_back("--" + name);
  }
  return cases +
         fmt::format("    '{}'*) words='{}' ;;\n", path, fmt::join(words, " "));
}

}  // namespace

Action define_completion(CLI::App& command) {
  return [&command] {
    fmt::print(R"sh(_ablate() {{
  local words word=${{COMP_WORDS[COMP_CWORD]}}
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}} " in
{}  esac
  # Options wait for a dash, so that files are offered otherwise.
  [[ $word == -* ]] || words=${{words%%--*}}
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _ablate ablate
)sh",
               completion_cases(*command.get_parent(), ""));
    return 0;
  };
}

}  // namespace ablate
