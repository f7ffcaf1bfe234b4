#pragma once

// Every call may throw DatabaseUnavailable, and is safe to repeat.

#include <map>
#include <optional>
#include <string>

#include "harness/ingest/event_batch.h"
#include "harness/queue/queue.h"

namespace ablate {

/// Stores events of the attempt `source`. Returns nothing, having stored
/// nothing, if `owner` no longer runs the job.
std::optional<IngestReply> store_events(Database& database, AttemptId owner,
                                        int source, const EventBatch& batch);

/// The same, for a running attempt that only this transaction can see.
void store_events(pqxx::work& transaction, AttemptId attempt,
                  const EventBatch& batch);

/// How far each of an attempt's events files is stored, by rank.
std::map<std::string, size_t> stored_offsets(Database& database,
                                             AttemptId attempt);

/// The scores that follow from the counts of a job's examples.
Json scores_from_examples(Database& database, std::int64_t job);

}  // namespace ablate
