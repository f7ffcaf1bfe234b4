#include "runners/kit/use/answer_file.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "common/csv.h"
#include "common/table.h"
#include "common/tables/records.h"

namespace ablate {
namespace {

struct Answers {
  std::map<std::string, Json> by_id;
  std::vector<Json> others;
};

/// Undoes what csv_text() puts before a text such as "-1".
void remove_formula_guards(Json& cells) {
  for (auto& cell : cells) {
    const std::string text = display(cell);
    if (text.starts_with('\'') && !text.starts_with("''") &&
        csv_text(text.substr(1)).starts_with("\"'"))
      cell = text.substr(1);
  }
}

/// A row without an id must have every member of the input of `gold`.
Answers read_answers(const ScoreRequest& request, const std::string& answer,
                     const Json& gold) {
  Answers rows;
  read_rows(request.file, [&](Row& row) {
    if (row.from_sheet) remove_formula_guards(row.cells);
    // A class or a short answer may have been saved as a number.
    const Json given = row.value(answer);
    if (given.is_null() || given.is_structured())
      row.place.refuse(fmt::format(R"("{}" must be text)", answer));
    // `predict` writes the answers of all of a run's tasks to one file.
    const Json task = row.has("task") ? row.value("task") : Json();
    if (task.is_string() && !request.task.empty() &&
        !(request.task + "/").starts_with(display(task) + "/")) {
      return;
    }
    row.cells[answer] = given;
    const bool has_id = row.has("id") && !row.text("id").empty();
    for (const auto& [key, value] : gold.items()) {
      if (row.has(key)) {
        // A sheet may have the column's name in another case.
        row.cells[key] = Json(row.value(key));
      } else if (!has_id && key != "id") {
        row.place.refuse(fmt::format(
            R"(it has neither "id" nor "{}" to find its example by)", key));
      }
    }
    if (!has_id) {
      rows.others.push_back(std::move(row.cells));
      return;
    }
    const auto id = text_in(row.value("id"), R"("id")", row.place);
    row.cells["id"] = id;
    if (!rows.by_id.emplace(id, std::move(row.cells)).second) {
      row.place.refuse(
          fmt::format("an earlier {} has the id '{}'", answer, id));
    }
  });
  return rows;
}

/// Whether `row` has no member of the gold's input with another value.
bool inputs_agree(const Json& row, const Json& gold) {
  for (const auto& [key, value] : gold.items()) {
    if (row.contains(key) && display(row[key]) != display(value)) return false;
  }
  return true;
}

/// The members of `row` that hold an input like that of `gold`, as text.
Json input_in(const Json& row, const Json& gold) {
  auto input = Json::object();
  for (const auto& [key, value] : gold.items()) {
    if (key != "id" && row.contains(key)) input[key] = display(row[key]);
  }
  return input;
}

}  // namespace

MatchedAnswers match_answers(const ScoreRequest& request,
                             const std::string& answer,
                             const std::vector<Json>& gold) {
  auto [rows, others] = read_answers(
      request, answer, gold.empty() ? Json::object() : gold.front());
  MatchedAnswers matched;
  for (const auto& one : gold) {
    auto& own = matched.answers.emplace_back();
    const auto row = rows.find(one.at("id"));
    if (row == rows.end() || !inputs_agree(row->second, one)) continue;
    own = display(row->second[answer]);
    rows.erase(row);
  }
  for (auto& [id, row] : rows) others.push_back(std::move(row));
  matched.unknown = others.size();
  if (gold.empty()) return matched;

  std::map<Json, std::multiset<std::string>> by_input;
  for (const auto& row : others)
    by_input[input_in(row, gold.front())].insert(display(row[answer]));
  for (size_t i = 0; i < gold.size(); ++i) {
    auto& given = by_input[input_in(gold[i], gold[i])];
    if (matched.answers[i] || given.empty()) continue;
    if (*given.begin() != *given.rbegin()) {
      throw InputError(fmt::format(
          "{} has different answers to the input of example '{}', and none of "
          "them has that id; give each the id of its example",
          request.file, display(gold[i].at("id"))));
    }
    matched.answers[i] = given.extract(given.begin()).value();
    --matched.unknown;
  }
  return matched;
}

}  // namespace ablate
