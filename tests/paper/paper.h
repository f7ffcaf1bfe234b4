#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <boost/algorithm/string.hpp>

#include "common/files.h"
#include "tests/dashboard/support/served.h"

namespace ablate::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

using Words = std::vector<std::string>;

class Paper : public ::testing::Test, public Project {
 protected:
  /// Seven systems, each scored on three test sets by five metrics.
  void run_parts() const {
    std::filesystem::copy(source_folder() / "tests/paper/study", path());
    must({"run", "study.yaml"});
  }

  /// Imports a table of runs as the study `s`.
  void import(const std::string& table, const Words& options = {}) const {
    write("runs.csv", table);
    must(joined({"import", "runs.csv", "--name", "s", "--metric", "f1"},
                options));
  }

  std::string report(const std::string& study, const Words& options) const {
    return must(joined({"report", study}, options));
  }

  std::string markdown(const Words& options = {}) const {
    return report("s", joined({"--table", "--format", "markdown"}, options));
  }

  /// The message of a report that must be refused.
  std::string refusal(const std::string& study, const Words& options) const {
    const Finished finished = ablate(joined({"report", study}, options));
    EXPECT_EQ(finished.exit.status, 2) << finished.output;
    return finished.errors;
  }

  /// The output of another program, which must succeed.
  std::string tool(Words arguments) const {
    const Finished finished = run_to_end({std::move(arguments), path()});
    EXPECT_TRUE(finished.exit.succeeded())
        << finished.output << finished.errors;
    return finished.output;
  }

  /// The text of paper.pdf, in which nothing may stick out.
  std::string typeset(const std::string& preamble,
                      const std::string& body) const {
    write("paper.tex",
          fmt::format("{}\\usepackage{{booktabs}}\\begin{{document}}"
                      "{}\\end{{document}}",
                      preamble, body));
    EXPECT_THAT(tool({"pdflatex", "-halt-on-error", "-interaction=nonstopmode",
                      "paper"}),
                AllOf(Not(HasSubstr("Overfull")), Not(HasSubstr("too large"))));
    return tool({"pdftotext", "-layout", "paper.pdf", "-"});
  }

  static bool can_typeset() {
    return find_program("pdflatex") && find_program("pdftotext");
  }

  static Words joined(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }
};

/// The cells of a CSV file without quoted commas, by first cell and heading.
inline std::map<std::string, std::map<std::string, std::string>> csv_cells(
    const std::string& csv) {
  Words lines;
  Words headings;
  boost::split(lines, boost::trim_copy(csv), boost::is_any_of("\n"));
  boost::split(headings, lines.at(0), boost::is_any_of(","));
  std::map<std::string, std::map<std::string, std::string>> cells;
  for (const std::string& line : std::span(lines).subspan(1)) {
    Words row;
    boost::split(row, line, boost::is_any_of(","));
    for (size_t i = 0; i < headings.size(); ++i)
      cells[row.at(0)][headings[i]] = row.at(i);
  }
  return cells;
}

/// Two columns of 219 pt, as ACL's template has.
constexpr const char* kTwoColumns =
    R"(\documentclass[twocolumn,a4paper]{article}\setlength{\textwidth}{16cm})"
    R"(\setlength{\columnsep}{0.6cm}\setlength{\oddsidemargin}{0cm})";
constexpr const char* kOneColumn = R"(\documentclass{article})";

}  // namespace ablate::testing
