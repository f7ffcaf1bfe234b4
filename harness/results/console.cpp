#include "harness/results/console.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "harness/database/database.h"
#include "harness/database/user_query.h"
#include "harness/system/host.h"

namespace ablate {
namespace {

constexpr std::string_view kNotPermitted = "42501";
constexpr std::string_view kSyntaxError = "42601";
constexpr std::string_view kCancelled = "57014";

/// Creates the role if need be, and lets it read views made since last time.
/// The functions behind the views read a few private tables with the caller's
/// rights, but without the use of their schema no query can name those.
void prepare_role(pqxx::connection& connection, const std::string& role,
                  const std::string& password) {
  const std::string secret =
      connection.encrypt_password(role, password, "scram-sha-256");
  pqxx::work transaction(connection);
  if (transaction
          .exec("SELECT FROM pg_roles WHERE rolname = $1", pqxx::params{role})
          .empty()) {
    transaction.exec("CREATE ROLE " + role + " LOGIN NOINHERIT");
  }
  transaction.exec(fmt::format(R"sql(
      ALTER ROLE {0} PASSWORD {1};
      GRANT USAGE ON SCHEMA ablate, study TO {0};
      GRANT SELECT ON ALL TABLES IN SCHEMA ablate, study TO {0};
      GRANT SELECT ON study, run, current_run, chosen_score, overall_score TO {0})sql",
                               role, transaction.quote(secret)));
  transaction.commit();
}

/// The password is new each time and kept nowhere, so dashboards that share the
/// database take turns to log in.
pqxx::connection log_in_as_console(Database& database) {
  const std::string url = database.url();
  std::optional<pqxx::connection> console;
  try {
    database.transact([&](pqxx::work& turn) {
      const auto names = turn.exec(R"sql(
          SELECT 'ablate_console_' || left(md5(current_database() || ' ' || current_user), 12),
            current_database(), pg_advisory_xact_lock(hashtext('ablate console')))sql");
      const auto role = names[0][0].as<std::string>();
      const std::string password = random_hex(24);
      database.use([&](pqxx::connection& other) {
        prepare_role(other, role, password);
      });
      console.emplace(
          connect(url, {{"user", role},
                        {"password", password},
                        {"dbname", names[0][1].as<std::string>()}}));
    });
  } catch (const DatabaseUnavailable& error) {
    if (!database.is_pooled()) throw;
    throw InputError(
        fmt::format("The console logs in as a role of its own, which the "
                    "pooler must look up with auth_query; "
                    "otherwise use “ablate sql”. Here, {}",
                    error.what()));
  } catch (const pqxx::sql_error& error) {
    if (error.sqlstate() != kNotPermitted) throw;
    throw InputError(
        "The console logs in as a role of its own, which this database user "
        "may not set up. "
        "Give the user CREATEROLE, or use “ablate sql”.");
  }
  return std::move(*console);
}

std::string explain_failure(const pqxx::sql_error& error) {
  if (error.sqlstate() == kCancelled) {
    return fmt::format(
        "The query was stopped after {} seconds. “ablate sql” has no limit.",
        kConsoleSeconds);
  }
  // The user's first line is the statement's second.
  std::string message = error.what();
  constexpr std::string_view kLine = "\nLINE ";
  if (const size_t start = message.rfind(kLine); start != std::string::npos) {
    const size_t digits = start + kLine.size();
    const size_t end = message.find_first_not_of("0123456789", digits);
    if (end > digits && end - digits < 9) {
      message.replace(
          digits, end - digits,
          fmt::format("{:{}}", std::stoi(message.substr(digits)) - 1,
                      end - digits));
    }
  }
  return message +
         "The console runs one SELECT on the schemas ablate and study.";
}

/// With parameters, even none, the server takes exactly one statement.
void declare_cursor(pqxx::transaction_base& transaction, const char* name,
                    const std::string& sql) {
  transaction.exec(
      fmt::format("DECLARE {} NO SCROLL CURSOR FOR\n{}", name, sql),
      pqxx::params{});
}

/// A valid statement without the semicolon that may end it. Only the server can
/// tell that from one in a string or a comment.
std::string as_subquery(pqxx::dbtransaction& transaction,
                        const std::string& sql) {
  for (size_t end = sql.size();; end = sql.rfind(';', end - 1)) {
    std::string enclosed = "(" + sql.substr(0, end) + "\n)";
    try {
      pqxx::subtransaction trial(transaction);
      declare_cursor(trial, "trial", "SELECT FROM " + enclosed + " AS q");
      return enclosed;
    } catch (const pqxx::sql_error& error) {
      if (error.sqlstate() != kSyntaxError || end == 0 ||
          sql.rfind(';', end - 1) == std::string::npos) {
        throw;
      }
    }
  }
}

/// The query, sorted, filtered and paged. `shape` has its columns, which are
/// numbered here because their names may repeat.
std::string arranged_query(pqxx::dbtransaction& transaction,
                           const ConsoleQuery& query, const pqxx::result& shape,
                           const std::vector<std::string>& types) {
  std::vector<std::string> numbered;
  std::vector<std::string> named;
  for (const std::string& name : column_names(shape)) {
    numbered.push_back(fmt::format("c{}", numbered.size() + 1));
    named.push_back(numbered.back() + " AS " + transaction.quote_name(name));
  }
  std::string sql = fmt::format(
      "SELECT {} FROM (SELECT *, row_number() OVER () AS place FROM {} AS q "
      "({})) AS q WHERE true",
      fmt::join(named, ", "), as_subquery(transaction, query.sql),
      fmt::join(numbered, ", "));
  std::istringstream words(query.filter);
  for (std::string word; words >> word;) {
    sql += fmt::format(
        " AND strpos(lower(array_to_string(ARRAY[{}::text], ' ')), lower({})) "
        "> 0",
        fmt::join(numbered, "::text, "), transaction.quote(word));
  }
  if (query.sort > types.size())
    throw InputError(fmt::format("The result has no column {}.", query.sort));
  if (query.sort > 0) {
    sql += fmt::format(" ORDER BY q.c{}{} {} NULLS LAST, q.place", query.sort,
                       types[query.sort - 1] == "json" ? "::jsonb" : "",
                       query.descending ? "DESC" : "ASC");
  }
  return sql + fmt::format(" OFFSET {}", query.skip);
}

std::vector<std::string> column_types(pqxx::transaction_base& transaction,
                                      const pqxx::result& shape) {
  std::vector<pqxx::oid> ids;
  ids.reserve(shape.columns());
  for (int column = 0; column < shape.columns(); ++column)
    ids.push_back(shape.column_type(column));
  std::vector<std::string> types;
  for (const auto& [type] : transaction.query<std::string>(
           "SELECT format_type(unnest($1::oid[]), NULL)",
           pqxx::params{kUtf8, ids})) {
    types.push_back(type);
  }
  return types;
}

/// The rows, and their columns' types.
std::pair<pqxx::result, std::vector<std::string>> fetch_as_console(
    Database& database, const ConsoleQuery& query, size_t rows) {
  pqxx::connection connection = log_in_as_console(database);
  try {
    pqxx::read_transaction transaction(connection);
    transaction.exec(fmt::format(
        "SET statement_timeout = '{}s'; SET jit = off; "
        "SET search_path = ablate, study; SET cursor_tuple_fraction = 1",
        kConsoleSeconds));
    declare_cursor(transaction, "answer", query.sql);
    const pqxx::result shape = transaction.exec("FETCH 0 FROM answer");
    auto types = column_types(transaction, shape);
    if (!types.empty() &&
        (query.sort > 0 || query.skip > 0 || !query.filter.empty())) {
      transaction.exec("CLOSE answer");
      declare_cursor(transaction, "answer",
                     arranged_query(transaction, query, shape, types));
    }
    // All of the query runs in this one statement, whose timer it cannot reset.
    return {transaction.exec(fmt::format("FETCH {} FROM answer", rows)),
            std::move(types)};
  } catch (const pqxx::sql_error& error) {
    if (connection.is_open()) throw InputError(explain_failure(error));
    throw DatabaseUnavailable("the database went away during the query");
  } catch (const pqxx::broken_connection&) {
    throw DatabaseUnavailable("the database went away during the query");
  }
}

}  // namespace

ConsoleRows console_rows(Database& database, const ConsoleQuery& query,
                         size_t limit) {
  const auto [result, types] = fetch_as_console(database, query, limit + 1);
  ConsoleRows found{.columns = column_names(result), .types = types};
  for (const auto row : result) {
    found.more = found.rows.size() == limit;
    if (found.more) break;
    std::vector<Json>& values = found.rows.emplace_back();
    for (const auto field : row) values.push_back(field_to_json(field));
  }
  return found;
}

std::string console_export(Database& database, const ConsoleQuery& query,
                           bool csv) {
  const pqxx::result result =
      fetch_as_console(database, query, kConsoleExportRows + 1).first;
  if (std::cmp_greater(result.size(), kConsoleExportRows)) {
    throw InputError(fmt::format(
        "The result has more than {} rows. “ablate sql” has no limit.",
        kConsoleExportRows));
  }
  return csv ? rows_as_csv(result) : rows_as_json(result);
}

Json list_views(Database& database) {
  return database.rows(R"sql(
      SELECT format('%I.%I', nspname, relname) AS view,
        format('SELECT * FROM %I.%I', nspname, relname) AS query,
        coalesce(obj_description(c.oid, 'pg_class'), 'One row per run') AS comment,
        (SELECT string_agg(attname, ', ' ORDER BY attnum) FROM pg_attribute
         WHERE attrelid = c.oid AND attnum > 0) AS columns
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE nspname IN ('ablate', 'study') AND relkind = 'v' ORDER BY 1 LIMIT 200)sql");
}

std::vector<std::pair<std::string, std::string>> sample_queries() {
  return {
      {"Verdicts",
       "SELECT study, axis, level, baseline, delta, low, high, verdict\nFROM "
       "ablate.contrasts"},
      {"Each cell’s mean", R"sql(SELECT study, levels, split, metric,
  avg(value) AS mean, stddev(value) AS sd, count(*) AS n
FROM (
  SELECT DISTINCT ON (run_id, split) study, levels, split, metric, value
  FROM ablate.runs JOIN ablate.studies USING (study)
  JOIN ablate.scores USING (study, run_id, metric)
  WHERE state = 'succeeded' ORDER BY run_id, split, task = 'mean' DESC) AS runs
GROUP BY study, levels, split, metric ORDER BY study, split, levels)sql"},
      {"Runs without a score",
       "SELECT study, run_id, levels, state, error\nFROM ablate.runs WHERE "
       "state <> 'succeeded'"},
      {"Longest attempts",
       "SELECT study, run_id, kind, host, finished_at - started_at AS took\n"
       "FROM ablate.attempts ORDER BY took DESC NULLS LAST LIMIT 20"},
  };
}

}  // namespace ablate
