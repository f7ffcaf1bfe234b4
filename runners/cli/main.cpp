// ablate-runner plans and runs the jobs of Ablate's own runners. `ablate`
// starts it; schema/plan.h and schema/use.h describe what they exchange.

#include <iostream>

#include "common/errors.h"
#include "runners/dispatch/devices.h"
#include "runners/dispatch/dispatch.h"
#include "runners/dispatch/job_loop.h"
#include "runners/kit/training/interrupts.h"
#include "runners/kit/training/memory.h"

namespace ablate {
namespace {

int run_verb(std::string_view verb) {
  if (verb == "plan") {
    std::ios::sync_with_stdio(false);
    const PlanRequest request = Json::parse(std::cin);
    std::cout << to_text(answer_plan_request(request)) << '\n';
    return std::cout.flush() ? 0 : 1;
  }
  if (verb == "devices" || verb == "settings") {
    std::cout << to_text(verb == "devices" ? Json(describe_devices())
                                           : describe_settings())
              << '\n';
    return 0;
  }
  if (verb == "predict" || verb == "export" || verb == "score") {
    reuse_freed_memory();
    std::cout << to_text(answer_use_request(verb, Json::parse(std::cin)));
    return std::cout.flush() ? 0 : 1;
  }
  if (verb == "run") {
    exit_when_interrupted();
    reuse_freed_memory();
    run_given_jobs();
    return 0;
  }
  std::cerr
      << "usage: ablate-runner plan|run|devices|settings|predict|export|score\n"
         "This program works for `ablate`; try `ablate run FILE`.\n";
  return 2;
}

}  // namespace
}  // namespace ablate

int main(int argc, char** argv) {
  try {
    return ablate::run_verb(argc == 2 ? argv[1] : "");
  } catch (const std::exception&) {
    std::cerr << "error: " << ablate::describe_current_error() << '\n';
    return 1;
  }
}
