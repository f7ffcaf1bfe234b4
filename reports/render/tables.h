#pragma once

#include <string_view>

#include "reports/render/document.h"

namespace ablate::reports {

/// Users name their axes and tasks freely. Of the `count` columns from `first`
/// on, this renames those whose title another column has too, whatever its
/// case. `pattern` has a {} for the old title.
void name_apart(Table& table, size_t first, size_t count,
                std::string_view pattern = "{} (axis)");

/// Whether a text, such as a Hub id, may break anywhere to fit its column.
bool is_long(std::string_view text);

/// Whether a table would not fit across a printed page, though its texts wrap.
bool is_wider_than_paper(const Table& table);

}  // namespace ablate::reports
