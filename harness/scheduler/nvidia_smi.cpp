#include "harness/scheduler/nvidia_smi.h"

#include <boost/algorithm/string.hpp>
#include <csignal>

#include "harness/scheduler/gpus.h"

namespace ablate {

Finished run_nvidia_smi(std::vector<std::string> arguments,
                        const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kGlance(50);
  const auto until = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  const auto output = Descriptor::in_memory();
  const auto errors = Descriptor::in_memory();
  arguments.insert(arguments.begin(), "nvidia-smi");
  Process process({.arguments = std::move(arguments),
                   .output = output.number(),
                   .errors = errors.number()});
  while (!stop.stop_requested() && std::chrono::steady_clock::now() < until) {
    if (const auto exit = process.wait_for(kGlance))
      return {*exit, output.content(), errors.content()};
  }
  process.signal(SIGKILL);
  // A process that hangs in the driver may never end.
  if (!process.wait_for(4 * kGlance)) process.detach();
  throw GpuListingError("nvidia-smi does not answer");
}

std::vector<std::string> nvidia_smi_fields(const std::string& line) {
  std::vector<std::string> fields;
  boost::split(fields, line, boost::is_any_of(","));
  for (auto& field : fields) boost::trim(field);
  return fields;
}

}  // namespace ablate
