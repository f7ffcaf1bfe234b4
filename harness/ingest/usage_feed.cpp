#include "harness/ingest/usage_feed.h"

#include <algorithm>

#include "common/digest.h"
#include "harness/inputs/run_files.h"
#include "harness/inputs/trace.h"

namespace ablate {
namespace {

/// A line may be cut short by a kill or a full disk, and is then left out.
bool read_json_lines(EventTail& tail,
                     const std::function<void(const Json&)>& take) {
  constexpr size_t kLongestLine = 10'000;
  return tail.read(false, [&](const EventLine& line) {
    if (line.text.size() < kLongestLine &&
        line.text.find("\\u0000") == std::string::npos)
      take(Json::parse(line.text, nullptr, false));
    return true;
  });
}

bool is_sample(const Json& line) {
  constexpr double kLargest = 1e18;
  return line.contains("seconds") &&
         std::ranges::all_of(line.items(), [](const auto& field) {
           const Json& value = field.value();
           return field.key() == "gpu"
                      ? value.is_string()
                      : value.is_number() && value >= 0 && value < kLargest;
         });
}

bool is_package(const Json& line) {
  return line.is_array() && line.size() == 5 &&
         std::all_of(line.begin(), line.end() - 1,
                     std::mem_fn(&Json::is_string)) &&
         (line.back().is_boolean() || line.back().is_null());
}

}  // namespace

UsageFeed::UsageFeed(Database& database, const StoredAttempt& attempt)
    : database_(database),
      attempt_(attempt.id),
      usage_(attempt.folder.usage(), 0),
      package_log_(TraceFiles{attempt.folder.path}.packages(), 0) {}

void UsageFeed::send() {
  send_samples();
  send_packages();
}

void UsageFeed::send_samples() {
  do {
    if (unsent_samples_.empty()) continue;
    database_.exec(
        R"sql(
        INSERT INTO usage_sample
        SELECT job_id, number, coalesce(s.gpu, ''), s.seconds, s.busy, s.memory
        FROM attempt, jsonb_to_recordset($3) AS s (gpu text, seconds float8, busy float8, memory numeric)
        WHERE (job_id, number) = ($1, $2) ON CONFLICT DO NOTHING)sql",
        pqxx::params{attempt_.job, attempt_.number, to_text(unsent_samples_)});
    unsent_samples_.clear();
  } while (read_json_lines(usage_, [&](const Json& line) {
    if (is_sample(line)) unsent_samples_.push_back(line);
  }));
}

void UsageFeed::send_packages() {
  while (read_json_lines(package_log_, [&](const Json& line) {
    if (!is_package(line)) return;
    auto& imported = packages_[line.get<std::array<std::string, 4>>()];
    if (imported != true) imported = line.back();
    packages_unsent_ = true;
  })) {
  }
  if (!packages_unsent_) return;
  auto rows = Json::array();
  for (const auto& [names, imported] : packages_) {
    rows.push_back({{"package", names[0]},
                    {"version", names[1]},
                    {"source", names[2]},
                    {"location", names[3]},
                    {"imported", imported}});
  }
  const auto text = to_text(rows);
  const auto digest = sha256(text);
  const auto updated =
      database_.exec(R"sql(
      UPDATE attempt SET package_set = $3 WHERE (job_id, number) = ($1, $2)
      RETURNING EXISTS (SELECT FROM package_set WHERE digest = $3),
        set_config('synchronous_commit', 'off', true))sql",
                     pqxx::params{attempt_.job, attempt_.number, digest});
  if (!updated.empty() && !updated[0][0].as<bool>()) {
    database_.exec(
        "INSERT INTO package_set VALUES ($1, $2) ON CONFLICT DO NOTHING",
        pqxx::params{digest, text});
  }
  packages_unsent_ = false;
}

void store_run_files(Database& database, const StoredAttempt& attempt) {
  const auto [files, complete] = list_run_files(attempt.folder);
  if (files.empty()) return;
  auto rows = Json::array();
  for (const auto& file : files) {
    rows.push_back({{"path", file.path}, {"modified", file.modified}});
    rows.back()[file.link ? "link" : "bytes"] =
        file.link ? Json(*file.link) : Json(file.bytes);
  }
  database.exec(R"sql(
      INSERT INTO job_files SELECT id, attempt, $3, $4, $5 FROM job WHERE (id, attempt) = ($1, $2)
      ON CONFLICT (job_id) DO UPDATE SET (attempt, folder, complete, files)
        = (excluded.attempt, excluded.folder, excluded.complete, excluded.files)
      -- The outcome that follows waits for the disk, and so for this too.
      RETURNING set_config('synchronous_commit', 'off', true))sql",
                pqxx::params{attempt.id.job, attempt.id.number,
                             as_valid_text(attempt.folder.path), complete,
                             to_text(rows)});
}

}  // namespace ablate
