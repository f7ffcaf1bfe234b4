#include "harness/dashboard/controls.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/errors.h"

namespace ablate::dashboard {
namespace {

using reports::Content;

/// Beyond this, a value is typed rather than picked.
constexpr size_t kMostOptions = 200;

/// Numbers come before text, and missing values last in either direction.
void sort_rows(reports::Table& table, size_t column, bool descending) {
  const bool numeric = table.columns[column].content == Content::kNumber;
  const auto rank = [&](const reports::Entry& entry) {
    if (entry.order && std::isfinite(*entry.order)) return 0;
    return numeric ? 2 : 1;
  };
  std::ranges::stable_sort(table.rows, [&](const auto& one, const auto& other) {
    const int kind = rank(one[column]);
    if (kind != rank(other[column]) || kind == 2)
      return kind < rank(other[column]);
    const reports::Entry& first = (descending ? other : one)[column];
    const reports::Entry& second = (descending ? one : other)[column];
    return kind == 0 ? first.order < second.order : first.text < second.text;
  });
}

void paginate_table(reports::Table& table, const Address& here) {
  const std::string paging = table.id + ".page";
  const std::string sorting = table.id + ".sort";
  const std::string anchor = table.id + "-table";
  const size_t total = table.rows.size();
  for (size_t i = 0; i < table.columns.size() && table.sortable && total > 1;
       ++i) {
    reports::Column& column = table.columns[i];
    if (column.content == Content::kDrawing) continue;
    link_sorting(column, here.with(paging, ""), sorting, column.title, anchor);
    if (!column.sorted.empty())
      sort_rows(table, i, column.sorted == "descending");
  }
  if (total <= kPageRows) return;
  const size_t skipped = std::min(here.page(paging) * kPageRows, total);
  table.rows.erase(table.rows.begin(),
                   table.rows.begin() + static_cast<std::ptrdiff_t>(skipped));
  table.rows.resize(std::min(table.rows.size(), kPageRows));
  table.footer =
      page_range(skipped, table.rows.size(), total) + " " + table.footer;
  table.pages = page_links(here, paging, total, kPageRows, anchor);
}

/// How an address names a level. A text is quoted if it is empty, which would
/// mean any level, or if it reads as another level does.
std::string level_name(const reports::Axis& axis, const Json& level) {
  const std::string text = display(level);
  const bool unclear =
      level.is_string() &&
      (text.empty() ||
       (Json::accept(text) &&
        std::ranges::count(axis.levels, Json::parse(text)) > 0));
  return unclear ? to_text(level) : text;
}

std::vector<std::string> level_names(const reports::Axis& axis) {
  std::vector<std::string> names;
  names.reserve(axis.levels.size());
  for (const Json& level : axis.levels)
    names.push_back(level_name(axis, level));
  return names;
}

}  // namespace

std::vector<reports::Link> page_links(const Address& here,
                                      const std::string& parameter,
                                      size_t total, size_t page_size,
                                      const std::string& anchor) {
  const size_t page = here.page(parameter);
  const auto link = [&](const char* text, size_t to) {
    return reports::Link{
        text,
        here.with(parameter, std::to_string(to + 1)).text() + "#" + anchor};
  };
  std::vector<reports::Link> links;
  if (page > 0)
    links.push_back(link("← Previous", std::min(page - 1, total / page_size)));
  if ((page + 1) * page_size < total) links.push_back(link("Next →", page + 1));
  return links;
}

std::string page_range(size_t skipped, size_t shown, size_t total) {
  if (shown == 0) return fmt::format("Past the last of {}.", total);
  return fmt::format("{}–{} of {}.", skipped + 1, skipped + shown, total);
}

void link_sorting(reports::Column& column, const Address& first_page,
                  const std::string& parameter, const std::string& key,
                  const std::string& anchor) {
  const std::string now = first_page[parameter];
  if (now == key) column.sorted = "ascending";
  if (now == "-" + key) column.sorted = "descending";
  const bool descend =
      column.sorted.empty() ? column.descends_first : now == key;
  column.href = first_page.with(parameter, descend ? "-" + key : key).text() +
                "#" + anchor;
}

void paginate(reports::Sections& sections, const Address& here) {
  for (reports::Section& section : sections) {
    for (reports::Block& block : section.blocks) {
      if (auto* table = std::get_if<reports::Table>(&block))
        paginate_table(*table, here);
    }
  }
}

reports::Levels level_filter(const Address& here,
                             const reports::Results& results) {
  constexpr std::string_view kPrefix = "level.";
  reports::Levels filter(results.axes.size(), reports::kNoLevel);
  for (const auto& [name, value] : here.parameters()) {
    if (!name.starts_with(kPrefix) || value.empty()) continue;
    const auto axis = std::ranges::find(
        results.axes, name.substr(kPrefix.size()), &reports::Axis::name);
    if (axis == results.axes.end()) {
      throw InputError(fmt::format("the study has no axis '{}'",
                                   name.substr(kPrefix.size())));
    }
    const std::vector<std::string> names = level_names(*axis);
    const auto level = std::ranges::find(names, value);
    if (level == names.end()) {
      throw InputError(fmt::format("{} has no level '{}'; {}", axis->name,
                                   value, suggest(value, names)));
    }
    filter[axis - results.axes.begin()] =
        static_cast<int>(level - names.begin());
  }
  return filter;
}

Address with_levels(Address address, const reports::Results& results,
                    const reports::Levels& levels) {
  for (size_t i = 0; i < levels.size(); ++i) {
    if (levels[i] == reports::kNoLevel) continue;
    const reports::Axis& axis = results.axes[i];
    address = address.with("level." + axis.name,
                           level_name(axis, axis.levels[levels[i]]));
  }
  return address;
}

reports::Field choice(const Address& here, const std::string& name,
                      const std::string& label,
                      const std::vector<std::string>& values,
                      const std::string& any) {
  if (values.size() > kMostOptions) return {"text", name, label, here[name]};
  reports::Field field{"select", name, label, here[name]};
  if (!any.empty()) field.options.push_back({"", any});
  for (const std::string& value : values)
    field.options.push_back({value, value});
  return field;
}

reports::Form filter_form(const Address& here, const reports::Results& results,
                          std::vector<reports::Field> more) {
  std::vector<reports::Field> fields;
  fields.reserve(results.axes.size() + more.size() + 1);
  for (const reports::Axis& axis : results.axes) {
    fields.push_back(
        choice(here, "level." + axis.name, axis.name, level_names(axis)));
  }
  std::ranges::move(more, std::back_inserter(fields));
  fields.push_back({.kind = "button", .label = "Apply"});
  return here.form("filter", std::move(fields));
}

}  // namespace ablate::dashboard
