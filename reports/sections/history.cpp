#include "reports/sections/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reports/render/numbers.h"
#include "reports/sections/wording.h"

namespace ablate::reports {
namespace {

constexpr size_t kMostRemarks = 5;

using RunsByText = std::map<std::string, std::vector<const Run*>>;

RunsByText discarded_by_reason(const Results& results) {
  RunsByText found;
  for (const Run& run : results.runs) {
    if (run.state == "discarded") found[run.error].push_back(&run);
  }
  return found;
}

std::string remarks_phrase(const std::vector<Remark>& remarks) {
  std::string text;
  for (size_t i = 0; i < std::min(remarks.size(), kMostRemarks); ++i) {
    text += fmt::format("{}{} ({})", i > 0 ? "; " : "",
                        shortened(remarks[i].text, 300),
                        count_of(remarks[i].runs, "run"));
  }
  if (remarks.size() > kMostRemarks)
    text += "; and " + count_of(remarks.size() - kMostRemarks, "other");
  return text;
}

Section runs_section(const Results& results, const std::string& id,
                     const std::string& heading, const std::string& column,
                     const RunsByText& by_text) {
  Table table{.id = id, .columns = {{"Run ids"}, {"All have"}, {column}}};
  for (const auto& [text, runs] : by_text) {
    table.rows.push_back(
        {{.text = run_ids(runs, ", "), .style = "prose"},
         {.text = describe(results, common_levels(runs)), .style = "prose"},
         {.text = text, .style = "prose"}});
  }
  return {id, heading, {std::move(table)}, Rank::kSubpart};
}

}  // namespace

std::string version_phrase(const Results& results) {
  if (results.versions < 2) return "";
  return fmt::format("version {} of {}", results.version, results.versions);
}

std::string earlier_version_sentence(const Results& results) {
  if (results.version >= results.versions) return "";
  return fmt::format(
      "This is {}, not the study's latest. “ablate history {}” says what has "
      "changed since.",
      version_phrase(results), results.study);
}

std::vector<Paragraph> history_caveats(const Results& results) {
  std::vector<Paragraph> found;
  if (!results.accepted.empty()) {
    found.push_back(
        {"Some results date from before a change of their inputs, "
         "which was accepted with --keep: " +
             remarks_phrase(results.accepted) + ".",
         "warning"});
  }
  if (!results.warnings.empty()) {
    found.push_back({"Some runs finished with a warning: " +
                         remarks_phrase(results.warnings) + ".",
                     "warning"});
  }
  std::vector<Remark> reasons;
  for (const auto& [reason, runs] : discarded_by_reason(results))
    reasons.push_back({reason, runs.size()});
  if (!reasons.empty()) {
    found.push_back({"Discarded runs count in no score or choice: " +
                         remarks_phrase(reasons) + ".",
                     "note"});
  }
  return found;
}

bool change_was_accepted(const Results& results, std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(results.accepted, [&](const Remark& change) {
    const std::string text = " " + change.text + " ";
    for (size_t at = 0; (at = text.find(name, at + 1)) != std::string::npos;) {
      if ((text[at - 1] == ' ' || text[at - 1] == '/') &&
          (text[at + name.size()] == ' ' || text[at + name.size()] == ',')) {
        return true;
      }
    }
    return false;
  });
}

Sections history_sections(const Results& results) {
  Sections sections;
  if (const auto discarded = discarded_by_reason(results); !discarded.empty()) {
    sections.push_back(
        runs_section(results, "discarded", "Discarded runs", "Why", discarded));
  }
  RunsByText noted;
  for (const Run& run : results.runs) {
    for (const std::string& note : run.notes) noted[note].push_back(&run);
  }
  if (!noted.empty()) {
    sections.push_back(
        runs_section(results, "run-notes", "Notes on runs", "Note", noted));
  }
  return sections;
}

}  // namespace ablate::reports
