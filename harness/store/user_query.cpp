#include "harness/store/user_query.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <vector>

#include "harness/system/console.h"
#include "reports/render/terminal_width.h"
#include "schema/csv.h"
#include "schema/errors.h"

namespace ablate {
namespace {

// The built-in types' ids, which never change.
constexpr pqxx::oid kBoolean = 16;
const std::set<pqxx::oid> kNumberTypes = {20, 21, 23, 26, 700, 701, 1700};
const std::set<pqxx::oid> kJsonTypes = {114, 3802};

std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char letter : printable(text)) {
    line += letter == '\n'   ? "\\n"
            : letter == '\t' ? "\\t"
                             : std::string(1, letter);
  }
  return line;
}

std::string field_text(const pqxx::field_ref& field) {
  if (field.type() == kBoolean && !field.is_null())
    return field.as<bool>() ? "true" : "false";
  return std::string(field.view());
}

std::vector<std::string> column_names(const pqxx::result& rows) {
  std::vector<std::string> names;
  names.reserve(rows.columns());
  for (int column = 0; column < rows.columns(); ++column)
    names.emplace_back(rows.column_name(column));
  return names;
}

}  // namespace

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
      const auto field = row[column];
      const bool bare = field.is_null() || kNumberTypes.contains(field.type());
      cells[column] = bare ? field_text(field) : csv_text(field_text(field));
    }
    text += fmt::format("{}\n", fmt::join(cells, ","));
  }
  return text;
}

std::string rows_as_table(const pqxx::result& rows) {
  // One long text would otherwise pad every other row to its length.
  constexpr size_t kWidestPadded = 100;
  std::vector<std::vector<std::string>> lines = {column_names(rows)};
  for (const auto row : rows) {
    auto& cells = lines.emplace_back();
    for (const auto field : row) cells.push_back(field_text(field));
  }
  std::vector<size_t> widths(rows.columns());
  for (auto& cells : lines) {
    for (size_t column = 0; column < cells.size(); ++column) {
      cells[column] = on_one_line(cells[column]);
      widths[column] =
          std::max(widths[column],
                   std::min(terminal_width(cells[column]), kWidestPadded));
    }
  }
  auto& rule = *lines.emplace(lines.begin() + 1);
  for (const size_t width : widths) rule.emplace_back(width, '-');

  std::string text;
  for (const auto& cells : lines) {
    std::string line;
    for (int column = 0; column < rows.columns(); ++column) {
      const auto& cell = cells[column];
      const std::string padding(
          widths[column] - std::min(widths[column], terminal_width(cell)), ' ');
      line += kNumberTypes.contains(rows.column_type(column)) ? padding + cell
                                                              : cell + padding;
      line += "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text + fmt::format("({})\n", count_of(rows.size(), "row"));
}

}  // namespace ablate
