// Making, listing and withdrawing links, on a page of their own and on a
// study's Ratings tab.

#include <fmt/format.h>

#include "harness/dashboard/link_address.h"
#include "harness/dashboard/pages.h"
#include "harness/results/ratings.h"
#include "harness/system/host.h"

namespace ablate::dashboard {
namespace {

std::string link_purpose(const SharedLink& link) {
  return (link.holder.role == Role::kRater ? "Rate " : "Read ") +
         (link.holder.study.empty() ? "every study" : link.holder.study);
}

/// What names a link in a form.
std::string link_choice(const SharedLink& link) {
  return fmt::format("{}-{}", role_name(link.holder.role), link.holder.id);
}

reports::Entry link_entry(const Visit& visit, const SharedLink& link) {
  if (link.withdrawn) return {.text = "Withdrawn", .style = "quiet"};
  return {.text = whole_address(visit.site, link.holder),
          .style = "address",
          .href = link_address(visit.site, link.holder).text()};
}

/// The table, and a form to withdraw one of its links.
void add_link_list(reports::Section& section, const Visit& visit,
                   const std::vector<SharedLink>& links) {
  if (links.empty()) return;
  const bool of_raters = !visit.subject.empty();
  reports::Table table{.id = of_raters ? "raters" : "links", .sortable = false};
  if (of_raters) {
    table.columns = {
        {"Rater"}, {"Replies rated", reports::Content::kNumber}, {"Link"}};
  } else {
    table.columns = {{"Holder"}, {"May"}, {"Link"}};
  }
  reports::Field open{"select", "link", "A link to withdraw"};
  open.options.push_back({"", "choose one"});
  for (const SharedLink& link : links) {
    table.rows.push_back({{link.holder.name},
                          of_raters ? value_entry(link.replies_rated)
                                    : reports::Entry{link_purpose(link)},
                          link_entry(visit, link)});
    if (link.withdrawn) continue;
    open.options.push_back(
        {link_choice(link), link.holder.name + ": " + link_purpose(link)});
  }
  if (is_loopback(visit.site.host)) {
    table.footer = fmt::format(
        "These addresses work only on this machine. For others, {} serve needs "
        "an address that they can reach, as in --listen 0.0.0.0, or a proxy's "
        "--url.",
        invocation());
  }
  section.blocks.emplace_back(std::move(table));
  if (open.options.size() == 1) return;
  section.blocks.emplace_back(
      visit.here.at("/links/withdraw")
          .with("study", visit.subject)
          .post_form("withdraw", {std::move(open),
                                  {.kind = "button", .label = "Withdraw"}}));
}

Response back_to_links(const Visit& visit, const std::string& ratings_of) {
  const Address page = ratings_of.empty()
                           ? visit.here.at("/links")
                           : visit.here.study(ratings_of, "ratings");
  return {.status = 303, .location = page.text()};
}

}  // namespace

Page links_page(const Visit& visit) {
  reports::Section list{"shared", "Links"};
  add_link_list(list, visit, list_links(visit.database));
  if (list.blocks.empty()) {
    list.blocks.emplace_back(
        reports::Paragraph{"Nobody has been given a link.", "empty"});
  }
  reports::Field study{"select", "study", "Study"};
  study.options.push_back({"", "every study, for reading"});
  for (const Json& known : visit.list_studies())
    study.options.push_back({known["study"], known["study"]});
  reports::Field role{"select", "role", "May"};
  role.options = {{"reader", "read"}, {"rater", "rate"}};
  reports::Section form{"new-link", "A new link"};
  form.blocks.emplace_back(reports::Paragraph{
      "A reader sees results, curves and examples, but no logs, commands, "
      "paths, files or SQL, and can change nothing. A rater sees only unnamed "
      "replies. Whoever has a link can use it, so give each person their own.",
      "quiet"});
  form.blocks.emplace_back(visit.here.at("/links").post_form(
      "add-link", {{"text", "name", "Its holder’s name"},
                   std::move(role),
                   std::move(study),
                   {.kind = "button", .label = "Make the link"}}));
  return {
      .title = "Sharing",
      .subtitle = "Send people one of these, and never this page’s address.",
      .sections = {std::move(form), std::move(list)}};
}

reports::Sections ratings_tab(const Visit& visit,
                              const reports::Report& report) {
  auto sections = rating_sections(
      report.analysis, load_ratings(visit.database, report.results()));
  if (!visit.is_owner()) {
    if (!sections.empty()) return sections;
    return {{"ratings",
             "",
             {reports::Paragraph{"Nobody has rated the outputs.", "empty"}}}};
  }
  reports::Section raters{
      "raters",
      "Raters",
      {reports::Paragraph{
          "Each rater gets a link of their own, which opens nothing but "
          "rating. It shows a test example with the outputs of one run of each "
          "cell, shuffled and unnamed. Withdrawing a link keeps its ratings.",
          "quiet"}}};
  raters.blocks.emplace_back(
      visit.here.at("/raters")
          .with("study", visit.subject)
          .post_form("add-rater", {{"text", "name", "A new rater’s name"},
                                   {.kind = "button", .label = "Add"}}));
  auto links = list_links(visit.database);
  std::erase_if(links, [&](const SharedLink& link) {
    return link.holder.role != Role::kRater ||
           link.holder.study != visit.subject;
  });
  add_link_list(raters, visit, links);
  sections.push_back(std::move(raters));
  return sections;
}

Response post_link(const Visit& visit) {
  const std::string role = visit.here["role"];
  if (role != "reader" && role != "rater")
    throw InputError("a link's role is reader or rater");
  add_link(visit.database, role == "rater" ? Role::kRater : Role::kReader,
           visit.here["name"], visit.here["study"]);
  return back_to_links(visit, "");
}

Response post_rater(const Visit& visit) {
  add_link(visit.database, Role::kRater, visit.here["name"],
           visit.here["study"]);
  return back_to_links(visit, visit.here["study"]);
}

Response post_withdrawal(const Visit& visit) {
  for (const SharedLink& link : list_links(visit.database)) {
    if (link_choice(link) != visit.here["link"]) continue;
    withdraw_link(visit.database, link.holder);
    return back_to_links(visit, visit.here["study"]);
  }
  throw InputError("Nothing was withdrawn. Go back, and choose a link.");
}

}  // namespace ablate::dashboard
