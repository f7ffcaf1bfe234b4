#include "runners/kit/use/answer_file.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "common/csv.h"
#include "common/table.h"
#include "common/tables/records.h"
#include "common/text.h"

namespace ablate {
namespace {

/// A text for each column. Spreadsheets and editors change their spacing.
using Input = std::map<std::string, std::string>;

struct AnswerRow {
  std::string id;  // Empty if it has none.
  size_t number = 0;
  Input input;  // Those columns that it has.
  std::string answer;
};

/// The row of each gold example, or null.
using Pairing = std::vector<const AnswerRow*>;

/// Undoes what csv_text() puts before a text such as "-1".
void remove_formula_guards(Json& cells) {
  for (auto& cell : cells) {
    const std::string text = display(cell);
    if (text.starts_with('\'') && !text.starts_with("''") &&
        csv_text(text.substr(1)).starts_with("\"'"))
      cell = text.substr(1);
  }
}

Input input_of(const GoldExample& gold) {
  Input input;
  for (const auto& [column, text] : gold.input.items())
    input[column] = tidied(display(text));
  return input;
}

std::vector<AnswerRow> read_answers(const ScoreRequest& request,
                                    const std::string& answer,
                                    const Json& like) {
  std::vector<AnswerRow> rows;
  std::set<std::string> ids;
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
    AnswerRow own{.number = row.number, .answer = display(given)};
    if (row.has("id") && !row.text("id").empty()) {
      own.id = text_in(row.value("id"), R"("id")", row.place);
      if (!ids.insert(own.id).second) {
        row.place.refuse(
            fmt::format("an earlier {} has the id '{}'", answer, own.id));
      }
    }
    for (const auto& [column, text] : like.items()) {
      if (row.has(column)) {
        own.input[column] = tidied(display(row.value(column)));
      } else if (own.id.empty()) {
        row.place.refuse(fmt::format(
            R"(there is neither "id" nor "{}" to find its example by)",
            column));
      }
    }
    rows.push_back(std::move(own));
  });
  return rows;
}

class AnswerMatcher {
 public:
  AnswerMatcher(const std::string& file, const std::vector<AnswerRow>& rows,
                const std::vector<GoldExample>& gold)
      : file_(file), rows_(rows), gold_(gold) {
    for (const auto& one : gold) inputs_.push_back(input_of(one));
  }

  Pairing run() const {
    auto pairing = by_id();
    // One id that proves wrong may be wrong where an input is repeated, too.
    const auto open = open_by_input(pairing);
    for (const auto& [input, group] : open) {
      if (std::ranges::any_of(group.rows,
                              [](auto* row) { return !row->id.empty(); }))
        pairing.assign(gold_.size(), nullptr);
    }
    for (const auto& [input, group] : open_by_input(pairing)) {
      check_unambiguous(group);
      for (size_t i = 0; i < std::min(group.rows.size(), group.gold.size());
           ++i)
        pairing[group.gold[i]] = group.rows[i];
    }
    return pairing;
  }

 private:
  struct Group {
    std::vector<size_t> gold;
    std::vector<const AnswerRow*> rows;
  };

  Pairing by_id() const {
    std::map<std::string_view, const AnswerRow*> rows;
    for (const auto& row : rows_) rows[row.id] = &row;
    Pairing pairing(gold_.size());
    for (size_t i = 0; i < gold_.size(); ++i) {
      const auto row = rows.find(gold_[i].id);
      if (row != rows.end() &&
          std::ranges::includes(inputs_[i], row->second->input))
        pairing[i] = row->second;
    }
    return pairing;
  }

  /// The examples that have no row yet, with the free rows of their input.
  std::map<Input, Group> open_by_input(const Pairing& pairing) const {
    std::map<Input, Group> groups;
    for (size_t i = 0; i < gold_.size(); ++i) {
      if (pairing[i] == nullptr) groups[inputs_[i]].gold.push_back(i);
    }
    const std::set taken(pairing.begin(), pairing.end());
    for (const auto& row : rows_) {
      const auto group = groups.find(row.input);
      if (group != groups.end() && !taken.contains(&row))
        group->second.rows.push_back(&row);
    }
    return groups;
  }

  void check_unambiguous(const Group& group) const {
    const auto& first = gold_[group.gold.front()];
    const bool differ = std::ranges::any_of(group.rows, [&](auto* row) {
      return row->answer != group.rows.front()->answer;
    });
    const bool few =
        !group.rows.empty() && group.rows.size() < group.gold.size() &&
        std::ranges::any_of(
            group.gold,
            [&](size_t i) { return gold_[i].truth != first.truth; });
    if (!differ && !few) return;
    throw InputError(fmt::format(
        "{} has {} answers to the input of example '{}', which is repeated; "
        "give every row the id of its example",
        file_, differ ? "different" : "too few", first.id));
  }

  const std::string& file_;
  const std::vector<AnswerRow>& rows_;
  const std::vector<GoldExample>& gold_;
  std::vector<Input> inputs_;
};

}  // namespace

MatchedAnswers match_answers(const ScoreRequest& request,
                             const std::string& answer,
                             const std::vector<GoldExample>& gold) {
  const auto rows = read_answers(
      request, answer, gold.empty() ? Json::object() : gold.front().input);
  const auto pairing = AnswerMatcher(request.file, rows, gold).run();
  MatchedAnswers matched;
  std::set<std::string_view> unanswered;
  for (size_t i = 0; const auto* row : pairing) {
    matched.answers.push_back(row ? std::optional(row->answer) : std::nullopt);
    if (row == nullptr) unanswered.insert(gold[i].id);
    ++i;
  }
  const std::set taken(pairing.begin(), pairing.end());
  const bool bare = std::ranges::all_of(
      rows, [](const auto& row) { return row.input.empty(); });
  for (const auto& row : rows) {
    if (bare) matched.bare_ids.push_back(row.id);
    if (taken.contains(&row)) continue;
    matched.unknown.push_back(row.id.empty() ? fmt::format("row {}", row.number)
                                             : row.id);
    if (unanswered.contains(row.id)) matched.altered.push_back(row.id);
  }
  return matched;
}

}  // namespace ablate
