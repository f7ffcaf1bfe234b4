#pragma once

#include "reports/sections/report.h"

namespace ablate::reports {

struct Format {
  std::string_view name;
  std::string_view extension;
  std::string_view media_type;
  bool needs_details;  // Beyond the ratings, which every format has.
  std::string (*render)(const Report&, const Details&);

  /// Renders only what is fit to send; see sendable().
  std::string write(const Report& report, Details details) const;
};

std::span<const Format> formats();

/// Throws InputError for an unknown name.
const Format& format_named(std::string_view name);

/// The answer and a brief grid, for a terminal.
std::string answer_text(const Report& report);

}  // namespace ablate::reports
