#include "harness/study/on_end.h"

#include <set>

#include "common/errors.h"

namespace ablate {
namespace {

/// As in `sh -c` and `bash -lc`.
bool introduces_a_script(const std::string& option) {
  return option.starts_with('-') && option.ends_with('c') &&
         option.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 1) ==
             std::string::npos;
}

/// A script reads the variables for itself, so that their text is never run.
std::string hook_argument(const std::vector<std::string>& command, size_t place,
                          const VariableSource& value_of) {
  return place > 0 && introduces_a_script(command[place - 1])
             ? command[place]
             : with_variables(command[place], value_of);
}

/// Those that Ablate gives the hook have no value yet.
std::optional<std::string> value_before_the_end(const std::string& name) {
  static const std::set<std::string> given = {"ABLATE_ANSWER",
                                              "ABLATE_HOME",
                                              "ABLATE_OUTCOME",
                                              "ABLATE_REPORT",
                                              "ABLATE_STUDY",
                                              "ABLATE_SUMMARY",
                                              "PWD"};
  return given.contains(name) ? std::optional(name) : variable_value(name);
}

}  // namespace

std::vector<std::string> read_on_end(const Yaml& hook) {
  std::vector<std::string> arguments;
  if (hook.is_null()) return arguments;
  for (const auto& argument : hook.items("[sh, notify.sh]")) {
    if (!argument.is_scalar())
      argument.place.fail("an argument must be text; quote it");
    arguments.push_back(argument.text);
    try {
      hook_argument(arguments, arguments.size() - 1, value_before_the_end);
    } catch (const InputError& error) {
      argument.place.fail(error.what());
    }
  }
  if (arguments.empty()) hook.place.fail("'on_end' is empty; name a program");
  return arguments;
}

std::vector<std::string> hook_arguments(const std::vector<std::string>& command,
                                        const VariableSource& value_of) {
  std::vector<std::string> arguments;
  arguments.reserve(command.size());
  for (size_t place = 0; place < command.size(); ++place)
    arguments.push_back(hook_argument(command, place, value_of));
  return arguments;
}

}  // namespace ablate
