#include "harness/dashboard/pages.h"
#include "harness/results/usage.h"
#include "reports/render/charts.h"

namespace ablate::dashboard {
namespace {

reports::Section usage_section(const Visit& visit) {
  reports::Charts drawn;
  for (const auto& chart : load_usage(visit.database, visit.run()))
    drawn.charts.push_back(reports::usage_chart(chart));
  if (!drawn.charts.empty()) return {"usage", "Usage", {std::move(drawn)}};
  return {"usage",
          "Usage",
          {reports::Paragraph{
              "Use of CPU, memory and GPUs is sampled once a job has run for a "
              "second.",
              "empty"}}};
}

reports::Table package_table(const Json& packages, bool imported) {
  reports::Table table{
      .id = imported ? "loaded" : "installed",
      .columns = {{"Package"}, {"Version"}, {"Job"}, {"Installed in"}}};
  for (const Json& package : packages) {
    if (package["imported"] != imported) continue;
    auto& row = table.rows.emplace_back();
    for (const char* field : {"package", "version", "jobs", "location"})
      row.push_back({package[field]});
    row.back().style = "path";
  }
  return table;
}

}  // namespace

reports::Sections run_usage_sections(const Visit& visit) {
  reports::Sections sections{usage_section(visit)};
  const Json packages = load_packages(visit.database, visit.run());
  for (const bool imported : {true, false}) {
    auto table = package_table(packages, imported);
    if (table.rows.empty()) continue;
    // A fold would close on a reader who turns its page.
    const bool paging = !visit.here[table.id + ".page"].empty() ||
                        !visit.here[table.id + ".sort"].empty();
    sections.push_back(
        {table.id + "-packages",
         imported ? "Packages that it loaded"
                  : "Other packages installed there",
         {std::move(table)},
         paging ? reports::Rank::kSubpart : reports::Rank::kFolded});
  }
  return sections;
}

}  // namespace ablate::dashboard
