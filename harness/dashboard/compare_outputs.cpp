// Two runs' outputs, example by example.

#include <fmt/format.h>

#include "harness/dashboard/compare.h"

namespace ablate::dashboard {
namespace {

reports::Card output_card(const Comparison& comparison, const Json& example) {
  reports::Card card{
      example["example"],
      fmt::format("{} · {}{}", display(example["split"]),
                  display(example["task"]),
                  example["differs"] ? "" : " · the same in both")};
  const std::pair<const Json&, std::string> sides[] = {
      {example["left"], comparison.name(comparison.left)},
      {example["right"], comparison.name(comparison.right)}};
  // Runs of different studies may give one name to different examples.
  const auto add_shared = [&](const char* key, const std::string& label,
                              const char* style) {
    const bool alike = sides[0].first[key] == sides[1].first[key];
    for (const auto& [side, name] : sides) {
      if (side[key].is_null()) continue;
      card.panes.push_back({alike ? label : fmt::format("{}: {}", name, label),
                            side[key], style});
      if (alike) return;
    }
  };
  add_shared("input", "Input", "input");
  for (const auto& [side, name] : sides) {
    const std::string counts = counts_text(side["counts"]);
    if (side["output"].is_null()) {
      card.panes.push_back({name, counts});
    } else {
      card.panes.push_back(
          {counts.empty() ? name : fmt::format("{} · {}", name, counts),
           side["output"]});
    }
  }
  add_shared("gold", "Gold", "");
  return card;
}

reports::Form output_form(const Comparison& comparison) {
  const Address& here = comparison.visit.here;
  std::vector<reports::Field> fields =
      example_fields(here, comparison.runs[comparison.left]);
  fields.push_back({"select",
                    "only",
                    "Examples",
                    here["only"],
                    {{"", "all, those that differ first"},
                     {"differing", "only those that differ"}}});
  fields.push_back({.kind = "button", .label = "Apply"});
  return comparison.form("outputs", std::move(fields));
}

}  // namespace

reports::Section output_section(const Comparison& comparison) {
  const auto& [visit, runs, left, right] = comparison;
  const Address& here = visit.here;
  reports::Section section{"outputs", "Outputs"};
  std::vector<reports::Block>& blocks = section.blocks;
  for (const size_t side : {left, right}) {
    if (runs[side]["state"] == "succeeded") continue;
    blocks.emplace_back(reports::Paragraph{
        comparison.name(side) + " has not succeeded, so it has no outputs.",
        "empty"});
    return section;
  }
  const OutputQuery query{.left = runs[left]["run_id"],
                          .right = runs[right]["run_id"],
                          .split = here["split"],
                          .task = here["task"],
                          .only_differing = here["only"] == "differing",
                          .skip = here.page() * kPageExamples,
                          .count = kPageExamples};
  const Json found = pair_examples(visit.database, query);
  const size_t shared = found["shared"];
  if (shared > 0 || !query.split.empty() || !query.task.empty())
    blocks.emplace_back(output_form(comparison));
  std::string summary =
      shared == 0
          ? "These two runs have no example with the same split, task and name."
          : fmt::format(
                "Run {} and run {} differ on {} of the {} that both have.",
                run_number(runs[left]), run_number(runs[right]),
                display(found["differing"]), count_of(shared, "example"));
  for (const auto& [side, place] :
       {std::pair("left", left), std::pair("right", right)}) {
    if (const size_t alone = found[side].get<size_t>() - shared; alone > 0)
      summary += fmt::format(" {} has {} that the other lacks.",
                             comparison.name(place), alone);
  }
  blocks.emplace_back(reports::Paragraph{summary, shared == 0 ? "empty" : ""});
  for (const Json& example : visit.sendable(found["examples"]))
    blocks.emplace_back(output_card(comparison, example));
  const size_t total = found[query.only_differing ? "differing" : "shared"];
  if (total == 0) return section;
  blocks.emplace_back(reports::Paragraph{
      page_range(query.skip, found["examples"].size(), total), "quiet"});
  blocks.emplace_back(reports::Links{
      page_links(here, "page", total, kPageExamples, "outputs")});
  return section;
}

}  // namespace ablate::dashboard
