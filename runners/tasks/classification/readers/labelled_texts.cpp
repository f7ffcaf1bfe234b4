#include "runners/tasks/classification/readers/labelled_texts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <unordered_map>

#include "common/errors.h"
#include "common/tables/rows.h"
#include "runners/kit/datasets/tally.h"
#include "runners/kit/datasets/texts.h"

namespace ablate {
namespace {

/// A label is part of its scores' names, which have a limit of their own.
constexpr size_t kLongestLabel = 200;
constexpr auto kUsualPairColumn = "text_pair";

std::optional<double> label_number(std::string_view text) {
  double number = 0;
  const auto* end = std::to_address(text.end());
  const auto read = std::from_chars(text.begin(), end, number);
  if (read.ec != std::errc() || read.ptr != end || !std::isfinite(number))
    return std::nullopt;
  return number;
}

/// pandas writes 1 as 1.0 once its column has a gap, and true as True.
std::string label_name(const std::string& value) {
  if (value == "True" || value == "TRUE") return "true";
  if (value == "False" || value == "FALSE") return "false";
  const bool is_whole = value.ends_with(".0") && label_number(value);
  return is_whole ? value.substr(0, value.size() - 2) : value;
}

LabelledText texts_in(const Row& row, const LabelColumns& columns,
                      Tally& tally) {
  LabelledText one{.id = row.id(),
                   .first = row.text(columns.text, "text_column"),
                   .label = Label{}};
  one.text = one.first;
  if (columns.pair || row.has(kUsualPairColumn)) {
    one.second =
        row.text(columns.pair.value_or(kUsualPairColumn), "pair_column");
    one.text += '\n' + *one.second;
  }
  if (one.first.empty() || one.second == "")
    tally.add("empty texts are classified like any other", one.id);
  return one;
}

CorpusOf<LabelledText> counted_corpus(std::vector<LabelledText> texts,
                                      Tally& tally,
                                      const std::filesystem::path& path) {
  make_ids_unique(texts, tally);
  CorpusOf<LabelledText> corpus{.documents = std::move(texts)};
  corpus.notes = tally.notes(path);
  return corpus;
}

}  // namespace

std::optional<Label> label_from(const std::string& value,
                                const std::vector<Json>& classes) {
  if (value.empty()) return std::nullopt;
  if (value.size() > kLongestLabel) {
    throw InputError(
        fmt::format("the label is longer than {} bytes; check label_column",
                    kLongestLabel));
  }
  const auto name = label_name(value);
  const auto number = label_number(name);
  if (classes.empty()) return Label{name, number};
  std::vector<std::string> names;
  names.reserve(classes.size());
  for (const auto& one : classes) names.push_back(label_name(display(one)));
  auto place = std::ranges::find(names, name) - names.begin();
  const bool numbered = number && *number == std::floor(*number) &&
                        std::ranges::none_of(names, [](const auto& one) {
                          return label_number(one).has_value();
                        });
  // Hugging Face's datasets give -1 to an example whose label is withheld.
  if (numbered && *number == -1) return std::nullopt;
  if (numbered && *number >= 0 && *number < static_cast<double>(names.size()))
    place = std::lround(*number);
  if (place == std::ssize(names)) {
    throw InputError(fmt::format("the label '{}' is none of the classes: {}",
                                 value, first_few(names)));
  }
  return Label{names[place], static_cast<double>(place), true};
}

std::vector<Json> classes_of(const std::filesystem::path& path,
                             const LabelColumns& columns) {
  if (!columns.classes.empty()) return columns.classes;
  const auto names = class_names(path, columns.label);
  return {names.begin(), names.end()};
}

CorpusOf<LabelledText> read_labelled_texts(const std::filesystem::path& path,
                                           const LabelColumns& columns) {
  const auto classes = classes_of(path, columns);
  std::unordered_map<std::string, std::optional<Label>> labels;
  std::vector<LabelledText> texts;
  Tally tally;
  read_rows(path, [&](Row& row) {
    const auto value = row.text(columns.label, "label_column");
    const auto [known, is_new] = labels.try_emplace(value);
    try {
      if (is_new) known->second = label_from(value, classes);
    } catch (const InputError& error) {
      row.place.refuse(error.what());
    }
    if (!known->second) {
      tally.add("rows with no label are left out", row.id());
      return;
    }
    texts.emplace_back(texts_in(row, columns, tally)).label = *known->second;
    if (texts.back().second.has_value() != texts.front().second.has_value())
      row.place.refuse("some rows have a text_pair and others have none");
  });
  if (texts.empty()) {
    throw InputError(fmt::format("no row of {} has a label in the column '{}'",
                                 path.string(), columns.label));
  }
  return counted_corpus(std::move(texts), tally, path);
}

std::string describe_columns(const std::filesystem::path& path,
                             const LabelColumns& columns) {
  const std::vector<std::string> wanted{"id", columns.text,
                                        columns.pair.value_or(kUsualPairColumn),
                                        columns.label};
  std::vector<std::string> used;
  std::vector<std::string> unused;
  const auto sort_columns = [&](Row& row) {
    const auto cells = std::exchange(row.cells, Json());
    for (const auto& cell : cells.items()) {
      // The row knows which spellings of a name count.
      row.cells = Json::object({{cell.key(), nullptr}});
      const bool is_used = std::ranges::any_of(
          wanted, [&](const std::string& name) { return row.has(name); });
      (is_used ? used : unused).push_back(cell.key());
    }
  };
  read_rows(path, sort_columns, 1);
  return fmt::format(
      "Columns read: {}.{}", fmt::join(used, ", "),
      unused.empty() ? "" : " Not read: " + first_few(unused) + ".");
}

CorpusOf<LabelledText> read_unlabelled_texts(const std::filesystem::path& path,
                                             const LabelColumns& columns) {
  std::vector<LabelledText> texts;
  Tally tally;
  if (is_table(path)) {
    read_rows(path, [&](Row& row) {
      texts.push_back(texts_in(row, columns, tally));
    });
  } else {
    for (const auto& line : read_texts(path))
      texts.push_back({.id = line.id,
                       .text = line.text,
                       .first = line.text,
                       .label = Label{}});
  }
  return counted_corpus(std::move(texts), tally, path);
}

}  // namespace ablate
