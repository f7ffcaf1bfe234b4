#include "harness/imports/sources/table.h"

#include <fmt/format.h>

#include <boost/regex.hpp>
#include <cmath>
#include <ctime>

#include "common/errors.h"
#include "common/lenient_json.h"
#include "common/tables/python_literal.h"
#include "common/text.h"
#include "harness/imports/sources/values.h"
#include "harness/study/grid.h"

namespace ablate::imports {
namespace {

/// A script that uses W&B's API leaves these as Python prints a dictionary.
Json unpacked_cell(const Row& row, const std::string& name, const Json& cell) {
  if (!cell.is_string()) return cell;
  auto text = tidied(cell.get<std::string>());
  // MLflow keeps a spreadsheet from taking -1 for a formula in this way.
  if (text.starts_with("'-")) text.erase(0, 1);
  if (means_no_value(text) && text != "None") return nullptr;
  if ((name != "config" && name != "summary") || !text.starts_with('{'))
    return text;
  static const boost::regex bare(R"((?<=: )(-?)(?:(nan)|inf)(?=[,}]))");
  const auto json = python_literal_as_json(boost::regex_replace(
      text, bare, "(?2NaN:$1Infinity)", boost::regex_constants::format_all));
  try {
    std::string_view rest = json;
    return take_json_object(rest);
  } catch (const InputError&) {
    row.place.refuse(fmt::format("'{}' cannot be read as a dictionary", name));
  }
}

void add_flat_cells(const Row& row, const std::string& prefix,
                    const Json& object, Json& flat) {
  for (const auto& [key, written] : object.items()) {
    const auto name = prefix + key;
    const Json cell = unpacked_cell(row, name, written);
    if (cell.is_object()) {
      add_flat_cells(row, name + '.', cell, flat);
    } else if (!flat.emplace(name, cell).second) {
      row.place.refuse(fmt::format("it gives '{}' twice", name));
    }
  }
}

/// Python writes the score of a diverged run as a bare NaN, which is no JSON.
void read_lenient_lines(const std::filesystem::path& path,
                        const std::function<void(Row&)>& visit) {
  LineReader lines(path);
  while (auto line = lines.next()) {
    Row row;
    row.place = lines.place();
    auto rest = trimmed(*line);
    try {
      row.cells = take_json_object(rest);
      if (!rest.empty()) throw InputError("it goes on after its object");
    } catch (const InputError& error) {
      lines.refuse(fmt::format("{}; each line must be one whole JSON object",
                               error.what()));
    }
    visit(row);
  }
}

}  // namespace

std::vector<Row> read_flat_rows(const std::filesystem::path& path) {
  std::vector<Row> rows;
  const auto take = [&](Row& row) {
    if (!row.cells.is_object())
      row.place.refuse("expected an object, with a run's settings and scores");
    if (rows.size() == kMaxRuns)
      row.place.refuse(
          fmt::format("a study may have at most {} runs", kMaxRuns));
    auto flat = Json::object();
    add_flat_cells(row, "", row.cells, flat);
    row.cells = std::move(flat);
    rows.push_back(std::move(row));
  };
  if (!std::filesystem::is_directory(path) &&
      start_of_text(path).starts_with('{')) {
    read_lenient_lines(path, take);
  } else {
    read_rows(path, take);
  }
  return rows;
}

void TableNumbers::observe(const Json& cell) {
  // Not 1,234, which may be a thousand and more.
  static const boost::regex certain(
      R"((?![-+]?[1-9]\d{0,2},\d{3}\z)[^\d,.]*\d+,\d+([eE][-+]?\d+)? ?%?)");
  comma_ = comma_ ||
           (cell.is_string() && boost::regex_match(display(cell), certain));
}

std::optional<double> TableNumbers::number(const Json& cell) const {
  if (cell.is_number()) return cell.get<double>();
  if (!cell.is_string()) return std::nullopt;
  auto text = cell.get<std::string>();
  const bool percent = text.ends_with('%');
  if (percent) text = std::string(trimmed(text.substr(0, text.size() - 1)));
  if (comma_) {
    if (text.find('.') != std::string::npos) return std::nullopt;
    std::ranges::replace(text, ',', '.');
  }
  // Dividing would give 85.2% another last digit than 0.852 has.
  return number_in_text(percent ? text + "e-2" : text);
}

double time_in_cell(const Json& cell) {
  const auto text = display(cell);
  std::tm parts{};
  for (const char* format : {"%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"}) {
    if (const char* rest = ::strptime(text.c_str(), format, &parts))
      return static_cast<double>(::timegm(&parts)) +
             (*rest == '.' ? std::strtod(rest, nullptr) : 0);
  }
  return 0;
}

double duration_in_cell(const Json& cell) {
  static const std::map<std::string, double> units = {
      {"", 1}, {"ms", 0.001}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  const auto text = display(cell);
  const size_t digits =
      std::min(text.size(), text.find_first_not_of("0123456789."));
  const auto unit = units.find(text.substr(digits));
  return unit == units.end()
             ? 0
             : number_in_text(text.substr(0, digits)).value_or(0) *
                   unit->second;
}

}  // namespace ablate::imports
