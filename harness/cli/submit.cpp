#include <fmt/format.h>

#include "harness/cli/commands.h"
#include "harness/cli/study_arguments.h"
#include "harness/system/console.h"
#include "harness/system/host.h"

namespace ablate {

Action define_submit(CLI::App& command) {
  return [arguments = add_study_arguments(command)] {
    PlannedStudy(*arguments).submit();
    say(fmt::format("Submitted. `{} worker` runs queued jobs.", invocation()));
    return 0;
  };
}

}  // namespace ablate
