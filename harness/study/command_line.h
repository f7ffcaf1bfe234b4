#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/study/grid.h"
#include "harness/study/study.h"

namespace ablate {

struct CommandLine {
  std::vector<std::string> arguments;  // What is run.

  /// The same arguments for a job's key, with one spelling for numbers that
  /// mean the same, such as 1e-4 and 0.0001.
  std::vector<std::string> identity;
};

/// Refuses a `command` that has the wrong shape, and returns its items.
std::vector<Yaml> read_command(const Yaml& command);

/// A study's `command` for one run, with each {setting}, {seed} and ${VARIABLE}
/// replaced. An argument such as --ratio={ratio} is left out of the cells in
/// which `when` rules its axis out. A ${VARIABLE} that is not set stays, for a
/// shell or the worker to replace.
CommandLine command_line(const Study& study, const Cell& cell,
                         std::int64_t seed);

/// The same for the command under `evaluate`.
CommandLine evaluation_line(const Study& study, const Cell& cell,
                            std::int64_t seed);

/// The names in braces and conditions, and ABLATE_JOB if that is passed on.
std::set<std::string> names_used(const std::vector<Yaml>& arguments);

/// Names the axes whose levels set nothing that an argument uses, if any.
std::optional<std::string> note_on_unused_axes(const Study& study);

/// A note if the study has several seeds, and no argument passes them on.
std::optional<std::string> note_on_unused_seed(const Study& study);

/// A note if some cells leave out the value in `-v, "a={a}"`, and keep the -v.
std::optional<std::string> note_on_dangling_option(const Study& study);

}  // namespace ablate
