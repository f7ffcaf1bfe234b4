// MLflow's SQLite store, mlflow.db.

#include <fmt/format.h>
#include <sqlite3.h>

#include <cmath>
#include <functional>
#include <limits>
#include <unordered_map>

#include "common/tables/lines.h"
#include "harness/imports/sources/mlflow.h"
#include "harness/imports/sources/values.h"

namespace ablate::imports {
namespace {

struct SqliteRow {
  sqlite3_stmt* statement;

  std::string text(int column) const {
    const auto* bytes =
        reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
    return bytes == nullptr ? "" : bytes;
  }
  double number(int column) const {
    return sqlite3_column_double(statement, column);
  }
  std::int64_t whole(int column) const {
    return sqlite3_column_int64(statement, column);
  }
};

class MlflowDatabase final : public MlflowStore {
 public:
  explicit MlflowDatabase(const std::filesystem::path& file) : place_{file} {
    constexpr int kWaitMilliseconds = 30'000;
    sqlite3* opened = nullptr;
    // An absolute path cannot be taken for one of SQLite's URIs.
    const int code =
        sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &opened,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    if (code != SQLITE_OK) refuse();
    sqlite3_busy_timeout(opened, kWaitMilliseconds);
  }

  std::vector<MlflowExperiment> experiments() override {
    std::vector<MlflowExperiment> found;
    query(
        "SELECT experiment_id, name FROM experiments WHERE lifecycle_stage = "
        "'active'",
        {},
        [&](SqliteRow row) { found.push_back({row.text(0), row.text(1)}); });
    return found;
  }

  bool has_runs(const MlflowExperiment& experiment) override {
    bool any = false;
    query(fmt::format("SELECT 1 FROM runs WHERE {} LIMIT 1", kChosen),
          experiment.id, [&](SqliteRow) { any = true; });
    return any;
  }

  std::vector<SourceRun> runs(const MlflowExperiment& experiment) override {
    std::vector<SourceRun> found;
    std::unordered_map<std::string, size_t> places;
    query(
        fmt::format(
            "SELECT run_uuid, status, start_time, end_time FROM runs WHERE {}",
            kChosen),
        experiment.id, [&](SqliteRow row) {
          places[row.text(0)] = found.size();
          SourceRun& run = found.emplace_back();
          run.id = row.text(0);
          run.place = fmt::format("{}: run {}", place_.name, run.id);
          set_mlflow_state(run, row.text(1), row.number(2), row.number(3));
        });
    // No transaction spans these, since it would keep running jobs from
    // logging. A run that had ended has all of its rows by now.
    const auto read = [&](std::string_view columns, std::string_view table,
                          const auto& take) {
      query(fmt::format("SELECT run_uuid, key, {} FROM runs JOIN {} USING "
                        "(run_uuid) WHERE {}",
                        columns, table, kChosen),
            experiment.id, [&](SqliteRow row) {
              if (const auto place = places.find(row.text(0));
                  place != places.end())
                take(found[place->second], row);
            });
    };
    read("value", "params", [](SourceRun& run, SqliteRow row) {
      add_setting(run.settings, row.text(1), row.text(2));
    });
    read("value", "tags", [](SourceRun& run, SqliteRow row) {
      add_mlflow_tag(run, row.text(1), row.text(2));
    });
    read("value, step, timestamp, is_nan", "metrics",
         [](SourceRun& run, SqliteRow row) {
           const double value = row.whole(5) != 0
                                    ? std::numeric_limits<double>::quiet_NaN()
                                    : row.number(2);
           run.logged[row.text(1)].push_back(
               {row.whole(3), value, row.number(4)});
         });
    return found;
  }

 private:
  static constexpr std::string_view kChosen =
      "experiment_id = ?1 AND lifecycle_stage = 'active'";

  [[noreturn]] void refuse() const {
    place_.refuse(fmt::format("it cannot be read as MLflow's database: {}",
                              sqlite3_errmsg(database_.get())));
  }

  void query(const std::string& sql, const std::string& parameter,
             const std::function<void(SqliteRow)>& visit) const {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &prepared,
                           nullptr) != SQLITE_OK)
      refuse();
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement(
        prepared, sqlite3_finalize);
    if (!parameter.empty())
      sqlite3_bind_text(prepared, 1, parameter.c_str(), -1, nullptr);
    int code = 0;
    while ((code = sqlite3_step(prepared)) == SQLITE_ROW) visit({prepared});
    if (code != SQLITE_DONE) refuse();
  }

  FilePlace place_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr,
                                                               sqlite3_close};
};

}  // namespace

std::unique_ptr<MlflowStore> open_mlflow_database(
    const std::filesystem::path& file) {
  return std::make_unique<MlflowDatabase>(file);
}

}  // namespace ablate::imports
