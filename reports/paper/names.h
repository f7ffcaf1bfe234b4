#pragma once

#include "reports/sections/redactor.h"
#include "reports/sections/sendable.h"

namespace ablate::reports {

/// How a table or a figure writes a study's names: by their labels, and as fit
/// to send as a report is.
class Names {
 public:
  Names(const Report& report, Markup markup);

  std::string axis(size_t axis) const;
  std::string level(size_t axis, int level) const;
  /// With its axis, if it would mean little alone.
  std::string level_alone(size_t axis, int level) const;
  /// Each level that is not left open, alone.
  std::string levels(const Levels& levels) const;
  std::string task(const std::string& task) const;
  std::string metric(const std::string& metric) const;

 private:
  Redactor redactor_;
  Results sent_;  // It has only axes and labels.
};

}  // namespace ablate::reports
