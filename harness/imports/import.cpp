#include "harness/imports/import.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "common/errors.h"
#include "common/wording.h"
#include "harness/imports/sources/sources.h"
#include "harness/imports/store_runs.h"
#include "harness/queue/store_plan.h"
#include "harness/queue/study_view.h"
#include "harness/study/grid.h"

namespace ablate::imports {
namespace {

struct StoredStudy {
  std::int64_t id = 0;  // 0 if there is none.
  Json options = Json::object();
  Json axes;
};

StoredStudy stored_study(pqxx::work& transaction, const std::string& name) {
  const auto found = transaction.exec(R"sql(
      SELECT id, file, imported -> 'options', axes FROM study LEFT JOIN design ON study_id = id
      WHERE name = $1)sql",
                                      pqxx::params{name});
  StoredStudy study;
  if (found.empty()) return study;
  if (found[0][2].is_null()) {
    throw InputError(fmt::format(
        "the name '{}' belongs to the study in {}; give another --name", name,
        found[0][1].view()));
  }
  study.id = found[0][0].as<std::int64_t>();
  study.options = Json::parse(found[0][2].view());
  study.axes = Json::parse(found[0][3].view());
  return study;
}

std::vector<StudyRun> stored_runs(pqxx::work& transaction, std::int64_t study) {
  std::vector<StudyRun> runs;
  for (const auto& [id, record] :
       transaction.stream<std::int64_t, std::string_view>(fmt::format(R"sql(
      SELECT r.id, launch -> 'payload' FROM run r JOIN run_job ON run_id = r.id
      JOIN job j ON j.id = job_id WHERE study_id = {} ORDER BY r.id)sql",
                                                                      study))) {
    StudyRun& run = runs.emplace_back();
    run.id = id;
    Json::parse(record).get_to(run.record);
  }
  return runs;
}

/// For `history`. Empty if the study stays as it is.
std::vector<std::string> changes_to(const StoredStudy& before,
                                    const ImportOptions& options,
                                    const Reconciled& reconciled,
                                    const Layout& layout) {
  std::vector<std::string> changes;
  for (const auto& [count, fate] :
       {std::pair(reconciled.added, "imported"),
        std::pair(reconciled.replaced, "replaced"),
        std::pair(reconciled.removed.size(), "taken out")}) {
    if (count > 0)
      changes.push_back(fmt::format("{} {}", count_of(count, "run"), fate));
  }
  const Json now = options;
  for (const auto& [name, value] : now.items()) {
    if (before.options.value(name, Json()) != value)
      changes.push_back(fmt::format("{} is now {}", name, display(value)));
  }
  if (before.axes != layout.axes)
    changes.emplace_back("the axes or their levels changed");
  return changes;
}

/// What reports show in place of a study file.
std::string options_text(const std::string& name,
                         const ImportOptions& options) {
  std::string text = "name: " + to_text(name) + '\n';
  const Json all = options;
  for (const auto& [key, value] : all.items()) {
    if (!value.empty() && !display(value).empty())
      text += key + ": " + to_text(value) + '\n';
  }
  return text;
}

std::int64_t store_study(pqxx::work& transaction, const std::string& name,
                         const std::string& source,
                         const ImportOptions& options, const Layout& layout) {
  // Under a new metric or goal, another step may be the best.
  transaction.exec(R"sql(
      UPDATE run_job SET settled = false WHERE run_id IN (
        SELECT r.id FROM run r JOIN study s ON s.id = r.study_id
        WHERE s.name = $1 AND (s.metric, s.goal) <> ($2, $3)))sql",
                   pqxx::params{name, options.metric, options.goal});
  const auto study = transaction.query_value<std::int64_t>(
      R"sql(
      INSERT INTO study (name, file, source, runner, metric, goal, margin, seeds, axes,
        tuned_axes, by_axes, excluded, notes, criteria)
      VALUES ($1, $2, $3, 'import', $4, $5, $6, $7, $8, $9, $10, '[]', $11, '[]')
      ON CONFLICT (name) DO UPDATE SET
        (file, source, metric, goal, margin, seeds, axes, tuned_axes, by_axes, notes, queued_at)
        = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, clock_timestamp())
      RETURNING id)sql",
      pqxx::params{kUtf8, name, source, options_text(name, options),
                   options.metric, options.goal,
                   options.margin.is_null()
                       ? std::nullopt
                       : std::optional(options.margin.get<double>()),
                   layout.seeds, to_text(layout.axes), options.tune, options.by,
                   layout.remarks});
  Json imported = layout.findings;
  imported["options"] = options;
  transaction.exec(R"sql(
      INSERT INTO design (study_id, text, runs, looks, cells, imported)
      VALUES ($1, 'imported', $2, '{}', $3, $4)
      ON CONFLICT (study_id) DO UPDATE SET (runs, cells, imported) = ($2, $3, $4))sql",
                   pqxx::params{study, layout.runs.size(),
                                to_text(layout.cells), to_text(imported)});
  return study;
}

std::string axis_line(const Json& axis, const ImportOptions& options) {
  constexpr size_t kMostShown = 8;
  const Json& levels = axis["levels"];
  std::vector<std::string> words;
  for (size_t level = 0; level < std::min(levels.size(), kMostShown); ++level)
    words.push_back(display(levels[level]));
  if (levels.size() > kMostShown)
    words.push_back(fmt::format("and {} more", levels.size() - kMostShown));
  const auto name = axis["name"].get<std::string>();
  return fmt::format("{} {}: {}",
                     std::ranges::count(options.by, name) > 0     ? "By"
                     : std::ranges::count(options.tune, name) > 0 ? "Tuning"
                                                                  : "Comparing",
                     name, fmt::join(words, ", "));
}

std::string counts_line(const Reconciled& reconciled) {
  std::string line = "Imported " + count_of(reconciled.added, "new run");
  for (const auto& [count, fate] :
       {std::pair(reconciled.unchanged, "already there"),
        std::pair(reconciled.replaced, "replaced"),
        std::pair(reconciled.removed.size(), "taken out"),
        std::pair(reconciled.kept, "kept despite the source"),
        std::pair(reconciled.repeats, "given twice and counted once")}) {
    if (count > 0) line += fmt::format("; {} {}", count, fate);
  }
  return line + '.';
}

}  // namespace

ImportOutcome import_runs(Database& database, const ImportRequest& request) {
  ImportOptions options;
  database.transact([&](pqxx::work& transaction) {
    options = resolve_options(stored_study(transaction, request.name).options,
                              request.given);
  });
  std::vector<Source> sources;
  sources.reserve(request.sources.size());
  for (const auto& address : request.sources)
    sources.push_back(read_source(address, options));
  const std::string first_source = sources.at(0).address;
  ImportOutcome outcome;
  const auto candidates =
      candidates_in(std::move(sources), options, outcome.lines);
  check_named_split(request.given.value("metric", ""), candidates, options);

  database.transact([&](pqxx::work& transaction) {
    transaction.exec("SELECT pg_advisory_xact_lock(hashtext('ablate import'))");
    const StoredStudy before = stored_study(transaction, request.name);
    const Reconciled reconciled = reconcile(stored_runs(transaction, before.id),
                                            candidates, request.on_difference);
    if (reconciled.runs.size() > kMaxRuns)
      throw InputError(
          fmt::format("a study may have at most {} runs", kMaxRuns));
    const Layout layout = lay_out(reconciled.runs, options);
    outcome.lines.insert(outcome.lines.begin(), counts_line(reconciled));
    std::ranges::copy(layout.remarks, std::back_inserter(outcome.lines));
    for (const Json& axis : layout.axes)
      outcome.lines.push_back(axis_line(axis, options));

    // Workers are held up only once the points are stored.
    std::int64_t first_job = 0;
    database.transact([&](pqxx::work& brief) {
      brief.exec("SELECT lock_queue()");
      first_job = reserve_numbers(brief, "job_id_seq",
                                  reconciled.added + reconciled.replaced);
    });
    store_imported_jobs(transaction, reconciled.runs, options, first_job);
    transaction.exec("SELECT lock_queue()");
    if (stored_study(transaction, request.name).id != before.id)
      throw std::runtime_error(
          "the study was deleted meanwhile, so nothing was imported");
    if (const auto changes = changes_to(before, options, reconciled, layout);
        before.id != 0 && !changes.empty()) {
      transaction.exec("SELECT begin_version($1, $2)",
                       pqxx::params{kUtf8, before.id, changes});
    }
    outcome.study =
        store_study(transaction, request.name, first_source, options, layout);
    store_imported_runs(transaction, outcome.study, reconciled, layout,
                        first_job);
  });
  refresh_study_view(database, outcome.study);
  return outcome;
}

}  // namespace ablate::imports
