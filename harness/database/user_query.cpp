#include "harness/database/user_query.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <vector>

#include "common/csv.h"
#include "common/errors.h"
#include "common/terminal_table.h"
#include "common/wording.h"

namespace ablate {
namespace {

// The built-in types' ids, which never change.
constexpr pqxx::oid kBoolean = 16;
const std::set<pqxx::oid> kNumberTypes = {20, 21, 23, 26, 700, 701, 1700};
const std::set<pqxx::oid> kJsonTypes = {114, 3802};

std::string field_text(const pqxx::field_ref& field) {
  if (field.type() == kBoolean && !field.is_null())
    return field.as<bool>() ? "true" : "false";
  return std::string(field.view());
}

/// A level, which is JSON, is written as the text or number that it holds.
std::string csv_field(const pqxx::field_ref& field) {
  if (field.is_null() || kNumberTypes.contains(field.type()))
    return field_text(field);
  if (kJsonTypes.contains(field.type())) {
    const Json value = field_to_json(field);
    if (value.is_number()) return field_text(field);
    if (value.is_string()) return csv_text(value.get<std::string>());
  }
  return csv_text(field_text(field));
}

}  // namespace

std::vector<std::string> column_names(const pqxx::result& rows) {
  std::vector<std::string> names;
  names.reserve(rows.columns());
  for (int column = 0; column < rows.columns(); ++column)
    names.emplace_back(rows.column_name(column));
  return names;
}

pqxx::result run_user_query(pqxx::connection& connection,
                            const std::string& sql, bool write) {
  try {
    if (write) return pqxx::nontransaction(connection).exec(sql);
    pqxx::read_transaction transaction(connection);
    // After a first query, the transaction can no longer be made writable.
    transaction.exec("SELECT");
    // With parameters, even none, the server takes exactly one statement.
    return transaction.exec(sql, pqxx::params{});
  } catch (const pqxx::sql_error& error) {
    if (!connection.is_open()) throw;
    std::string message = error.what();
    message.erase(message.find_last_not_of('\n') + 1);
    if (error.sqlstate() == "25006")
      message += "\nPass --write to allow changes.";
    throw InputError(message);
  }
}

Json field_to_json(const pqxx::field_ref& field) {
  if (field.is_null()) return nullptr;
  const auto type = field.type();
  if (type == kBoolean) return field.as<bool>();
  if (kNumberTypes.contains(type) || kJsonTypes.contains(type)) {
    auto parsed = Json::parse(field.view(), nullptr, false);
    if (!parsed.is_discarded()) return parsed;
  }
  return field.view();
}

std::string rows_as_json(const pqxx::result& rows) {
  auto names = column_names(rows);
  // An object cannot have two keys alike, as `SELECT avg(a), avg(b)` would
  // give.
  std::set<std::string> taken;
  for (auto& name : names) {
    const auto given = name;
    for (int copy = 2; !taken.insert(name).second; ++copy)
      name = fmt::format("{}_{}", given, copy);
    name = to_text(name);
  }
  std::string text = "[";
  for (const auto row : rows) {
    text += text.size() == 1 ? "\n  {" : ",\n  {";
    for (int column = 0; column < rows.columns(); ++column) {
      text += fmt::format("{}{}: {}", column == 0 ? "" : ", ", names[column],
                          to_text(field_to_json(row[column])));
    }
    text += '}';
  }
  return text + (rows.empty() ? "]\n" : "\n]\n");
}

std::string rows_as_csv(const pqxx::result& rows) {
  auto cells = column_names(rows);
  for (auto& name : cells) name = csv_text(name);
  auto text = fmt::format("{}\n", fmt::join(cells, ","));
  for (const auto row : rows) {
    for (int column = 0; column < rows.columns(); ++column) {
      cells[column] = csv_field(row[column]);
    }
    text += fmt::format("{}\n", fmt::join(cells, ","));
  }
  return text;
}

std::string rows_as_table(const pqxx::result& rows) {
  TerminalTable table{.rows = {column_names(rows)}, .ruled = true};
  for (int column = 0; column < rows.columns(); ++column)
    table.right_aligned.push_back(
        kNumberTypes.contains(rows.column_type(column)));
  for (const auto row : rows) {
    auto& cells = table.rows.emplace_back();
    for (const auto field : row) cells.push_back(field_text(field));
  }
  return to_aligned_text(std::move(table)) +
         fmt::format("({})\n", count_of(rows.size(), "row"));
}

}  // namespace ablate
