#include "reports/render/tables.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <set>
#include <span>

namespace ablate::reports {

void name_apart(Table& table, size_t first, size_t count,
                std::string_view pattern) {
  std::set<std::string> others;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (i < first || i >= first + count)
      others.insert(boost::to_lower_copy(table.columns[i].title));
  }
  for (Column& column : std::span(table.columns).subspan(first, count)) {
    while (others.contains(boost::to_lower_copy(column.title)))
      column.title = fmt::format(fmt::runtime(pattern), column.title);
  }
}

}  // namespace ablate::reports
