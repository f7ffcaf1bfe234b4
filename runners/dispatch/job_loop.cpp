#include "runners/dispatch/job_loop.h"

#include <cstdio>

#include "common/files.h"
#include "common/user_folders.h"
#include "model_zoo/tokenizer/tokenizer.h"
#include "model_zoo/weights/resident.h"
#include "runners/dispatch/dispatch.h"
#include "runners/kit/training/memory.h"
#include "schema/job_channel.h"

namespace ablate {
namespace {

std::string required_variable(const std::string& name) {
  const auto value = environment_value(name);
  if (!value) throw InputError(name + " is not set; start jobs with `ablate`");
  return *value;
}

/// The next job's memory is measured from here, so all that the last one left
/// goes back first.
std::vector<std::string> next_job() {
  if (!environment_value(kJobChannelVariable)) return {};
  drop_replaced_copies();
  return_freed_memory();
  std::fflush(nullptr);
  if (!send_words(kJobChannel, std::vector<std::string>(1))) return {};
  return receive_words(kJobChannel);
}

}  // namespace

void run_given_jobs() {
  keep_weights_resident();
  keep_tokenizers_resident();
  for (std::vector paths{required_variable("ABLATE_JOB"),
                         required_variable("ABLATE_DIR"),
                         required_variable("ABLATE_EVENTS")};
       !paths.empty(); paths = next_job()) {
    run_job(Json::parse(read_file(paths[0])), paths.at(1), paths.at(2));
  }
}

}  // namespace ablate
