#pragma once

// Tables and figures for a paper.

#include "harness/results/outline.h"
#include "reports/paper/request.h"
#include "reports/sections/formats.h"

namespace ablate {

struct PaperFormat {
  std::string_view name;
  std::string_view extension;
  std::string_view media_type;
  bool is_figure;
};

std::span<const PaperFormat> paper_formats();

struct PaperFile {
  std::string content;
  std::string caption;  // Of a figure; a table has its own.
};

/// `report` must not have been made fit to send: that is done here.
PaperFile write_paper(Database& database, const Outline& outline,
                      const reports::Report& report,
                      const reports::PaperRequest& request,
                      const PaperFormat& format);

}  // namespace ablate
