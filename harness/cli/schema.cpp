#include "harness/cli/schema.h"

#include <fmt/format.h>

#include "harness/cli/commands.h"
#include "harness/study/keys.h"
#include "harness/study/reference.h"
#include "harness/system/console.h"
#include "harness/system/host.h"
#include "harness/system/process.h"
#include "harness/system/runner_program.h"

namespace ablate {

Json installed_study_schema() {
  const auto runner = sibling_program("ablate-runner");
  if (runner_awaits_building()) {
    say("note: this schema lacks the built-in runners' settings. It has them "
        "once a study of one has been planned");
  }
  if (!exists(runner)) return study_schema(Json::object());
  const auto finished = run_to_end({.arguments = {runner, "settings"}});
  if (!finished.exit.succeeded()) {
    throw std::runtime_error("the runner could not list its settings: " +
                             last_line(finished.errors));
  }
  return study_schema(Json::parse(finished.output));
}

Action define_schema(CLI::App& command) {
  const auto* format =
      command.add_option("--format", "JSON Schema, or the manual's page")
          ->check(CLI::IsMember({"json", "markdown"}))
          ->default_str("json");
  return [=] {
    const auto schema = installed_study_schema();
    fmt::print("{}", format->as<std::string>() == "json"
                         ? schema.dump(2) + '\n'
                         : reference_page(schema));
    return 0;
  };
}

}  // namespace ablate
