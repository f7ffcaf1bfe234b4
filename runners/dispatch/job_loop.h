#pragma once

namespace ablate {

/// Runs the job that the environment names, and then those that come through
/// the channel of schema/job_channel.h, if there is one.
void run_given_jobs();

}  // namespace ablate
