#include "harness/queue/command_inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/digest.h"
#include "harness/inputs/trace.h"
#include "harness/queue/input_sets.h"

namespace ablate {
namespace {

std::string latest_snapshot(Database& database, const std::string& study,
                            const std::string& folder) {
  const auto found = database.exec(
      R"sql(
      SELECT snapshot FROM study WHERE snapshot IS NOT NULL
      ORDER BY name = $1 DESC, starts_with(file, $2) DESC, queued_at DESC LIMIT 1)sql",
      pqxx::params{study, folder});
  return found.empty() ? "" : found[0][0].as<std::string>();
}

/// A job in its own copy of the project could not make their folders for real.
ProjectLayout with_room_for_shared(const ProjectLayout& layout, bool preview) {
  for (const auto& path : layout.shared) {
    if (!preview && is_within(path, layout.root))
      std::filesystem::create_directories(parent_of(path));
  }
  return layout;
}

}  // namespace

std::filesystem::path snapshots_lock(const Workspace& workspace) {
  return workspace.folder("snapshots") / "lock";
}

CommandInputs::CommandInputs(Database& database, const Workspace& workspace,
                             const ProjectLayout& layout,
                             const std::string& study,
                             const std::string& study_file, bool preview)
    : database_(database),
      workspace_(workspace),
      in_use_(snapshots_lock(workspace), FileLock::Mode::kShared),
      snapshot_(with_room_for_shared(layout, preview), workspace.root(),
                latest_snapshot(database, study, layout.directory)) {
  study_files_.insert(study_file);
  for (const auto row : database.exec("SELECT file FROM study"))
    study_files_.emplace(row[0].view());
  if (layout.isolate && !preview) snapshot_.capture();
  if (layout.lists_inputs) {
    auto observations = observe_all(snapshot_, layout.inputs);
    listed_ = to_stored(observations);
    observations.merge(observe_all(snapshot_, layout.evaluation_inputs));
    listed_for_evaluation_ = to_stored(observations);
    for (const auto& file : listed_for_evaluation_.files)
      hashed_[file.path] = file.sha256;
  } else {
    hash_named_files();
  }
}

void CommandInputs::store_snapshot(pqxx::work& transaction,
                                   std::int64_t study) {
  snapshot_.save();
  transaction.exec(R"sql(
      WITH added AS (INSERT INTO snapshot VALUES ($2))
      UPDATE study SET snapshot = $2 WHERE id = $1)sql",
                   pqxx::params{study, snapshot_.name()});
}

/// Jobs are likely to read these, and would hold their GPUs while they waited.
void CommandInputs::hash_named_files() {
  constexpr size_t kMostHashedAhead = 5000;
  const auto& layout = snapshot_.layout();
  std::vector<std::string> paths = layout.named;
  for (size_t i = 0; i < paths.size() && i < kMostHashedAhead; ++i) {
    const auto path = paths[i];
    const auto entry = snapshot_.at(path);
    const auto zone = snapshot_.zones().of(path, entry.is_folder());
    if (entry.is_folder() && zone == Zone::kProject) {
      for (const auto& name : snapshot_.names(path))
        paths.push_back(child_path(path, name));
    } else if (zone != Zone::kIgnored && snapshot_.pin_file(path)) {
      hashed_[observed_name(layout, path)] = snapshot_.at(path).value;
    }
  }
}

std::optional<Observations> CommandInputs::logged_by(const KnownJob& job) {
  std::vector<std::filesystem::path> logs;
  const auto attempts = database_.exec(R"sql(
      SELECT number, worker_id FROM attempt_place JOIN job j ON j.id = job_id
      WHERE job_id = $1 AND number > discarded_attempts ORDER BY number)sql",
                                       pqxx::params{job.id});
  for (const auto& [number, worker] : attempts.iter<int, std::string>()) {
    auto log =
        TraceFiles{workspace_.attempt(job.key, number, worker).path}.log();
    if (exists(log)) logs.push_back(std::move(log));
  }
  return logs.empty() ? std::nullopt : std::optional(read_logs(logs));
}

/// 0.1.0 kept no listings, and left out empty and hidden files.
void CommandInputs::add_unlisted_files(const KnownJob& job,
                                       const Observations& observations,
                                       std::vector<Difference>& found) const {
  std::set<std::string> digests;
  for (const auto& [name, digest] : observations) digests.insert(digest);
  for (const auto& file : listed_.files) {
    const auto path = std::filesystem::path(job.directory) / file.path;
    if (digests.contains(file.sha256) || file.sha256 == sha256("") ||
        name_of(file.path).starts_with('.') ||
        observations.contains({path.lexically_normal(), Aspect::kContent})) {
      continue;
    }
    found.push_back({file.path + " is new", file.sha256});
  }
}

std::vector<Difference> CommandInputs::compare(
    const KnownJob& job, const Observations& observations) {
  auto found = differences(snapshot_, observations, job.directory);
  const bool lists_inputs = snapshot_.layout().lists_inputs;
  if (job.snapshot.empty()) {
    add_unlisted_files(job, observations, found);
  } else if (found.empty() && (lists_inputs || job.lists_inputs)) {
    // Paths outside the project are stored whole, and may have moved with it.
    const auto contents = [](const InputSet& files) {
      std::multiset<std::string> digests;
      for (const auto& file : files) digests.insert(file.sha256);
      return digests;
    };
    const auto& files = listed(job.is_evaluation()).files;
    if (lists_inputs != job.lists_inputs ||
        contents(files) != contents(to_stored(observations).files)) {
      found.push_back({"'inputs' changed", digest_of(files)});
    }
  }
  for (const auto& [key, digest] : observations) {
    if (found.empty() && key.second == Aspect::kContent &&
        !job.snapshot.empty())
      hashed_[key.first] = digest;
  }
  return found;
}

const std::vector<Difference>& CommandInputs::changes_since(
    const KnownJob& job) {
  // Until it has a result, what a job has read is in its attempts' folders.
  if (!job.has_result() && !job.lists_inputs && !job.snapshot.empty()) {
    auto& found = compared_[job.key] = {};
    if (const auto logged = logged_by(job)) {
      found = compare(job, *logged);
    } else if (!job.lookups.empty()) {
      found = compare(job, load_observations(database_, job.id));
    }
    return found;
  }
  // Most jobs saw the same, so each comparison is made once.
  const auto [compared, fresh] = compared_.try_emplace(fmt::format(
      "{} {} {} {} {} {}", job.input_sets, job.lookups, job.is_evaluation(),
      job.snapshot.empty(), job.lists_inputs, job.directory));
  if (fresh)
    compared->second = compare(job, load_observations(database_, job.id));
  return compared->second;
}

bool CommandInputs::can_stay_on_its_snapshot(const KnownJob& job) {
  const auto [alike, fresh] = alike_.try_emplace(job.snapshot);
  if (fresh) {
    auto earlier = Snapshot::open(workspace_.root(), job.snapshot);
    alike->second = earlier && snapshot_.is_like(*earlier, study_files_);
  }
  return alike->second;
}

InputSet CommandInputs::older_files(const KnownJob& job) {
  const auto began =
      database_
          .exec(
              "SELECT coalesce(floor(extract(epoch FROM min(started_at))), 0) "
              "FROM attempt WHERE job_id = $1",
              pqxx::params{job.id})[0][0]
          .as<std::int64_t>();
  Observations older;
  for (const auto& [path, entry] : snapshot_.index().entries()) {
    if (entry.is_file() && !entry.value.empty() && entry.written_at() < began &&
        !study_files_.contains(path)) {
      older[{observed_name(snapshot_.layout(), path), Aspect::kContent}] =
          entry.value;
    }
  }
  return as_lookups(older);
}

}  // namespace ablate
