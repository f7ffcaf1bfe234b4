#pragma once

#include <filesystem>
#include <memory>

#include "harness/ingest/collect/collected_events.h"
#include "harness/ingest/collect/collector.h"

namespace ablate::mlflow {

/// A tracking server on the loopback interface, which answers only with the
/// password that prepare() puts in the job's environment. A metric is in the
/// events file before its request is answered. The arguments are Store's.
std::unique_ptr<Collector> serve(CollectedEvents& events,
                                 const std::filesystem::path& saved,
                                 bool resumed);

}  // namespace ablate::mlflow
