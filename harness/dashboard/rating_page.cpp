#include <fmt/format.h>

#include "harness/dashboard/link_address.h"
#include "harness/dashboard/pages.h"
#include "harness/results/rating_sheets.h"
#include "reports/render/numbers.h"

namespace ablate::dashboard {
namespace {

constexpr size_t kLongestSheetTitle = 70;

Address sheet_address(const Visit& visit, std::optional<std::int64_t> sheet) {
  return link_address(visit.site, visit.visitor)
      .with("sheet", sheet ? std::to_string(*sheet) : "");
}

/// A field is named by the places of a reply and a criterion on its sheet.
std::string score_field(size_t reply, size_t criterion) {
  return fmt::format("{}.{}", reply, criterion);
}

std::vector<GivenScore> scores_in(const Address& here,
                                  const RatingSheet& sheet) {
  std::vector<GivenScore> scores;
  for (size_t reply = 0; reply < sheet.outputs.size(); ++reply) {
    for (size_t criterion = 0; criterion < sheet.criteria.size(); ++criterion) {
      const std::string field = score_field(reply, criterion);
      if (here[field].empty()) continue;
      const auto score = whole_number(here[field], "a score");
      if (score < reports::kLowestRating || score > reports::kHighestRating)
        throw InputError("Each score must be from 1 to 5. Nothing was saved.");
      scores.push_back({reply, criterion, static_cast<int>(score)});
    }
  }
  const auto posted = std::ranges::count_if(here.parameters(), [](auto& field) {
    return field.first.find('.') != std::string::npos && !field.second.empty();
  });
  if (std::cmp_not_equal(posted, scores.size())) {
    throw InputError(
        "Some scores are for no reply on this page. Nothing was saved.");
  }
  return scores;
}

reports::RatingForm rating_form(const Visit& visit, const RatingSheet& sheet,
                                bool has_previous) {
  reports::RatingForm form{.action = sheet_address(visit, sheet.id).text(),
                           .has_previous = has_previous};
  for (size_t reply = 0; reply < sheet.outputs.size(); ++reply) {
    const std::string& output = sheet.outputs[reply];
    auto& rated =
        form.texts.emplace_back(fmt::format("Reply {}", reply + 1),
                                output.empty() ? "(It said nothing.)" : output);
    for (size_t place = 0; place < sheet.criteria.size(); ++place) {
      rated.scales.push_back({score_field(reply, place),
                              sheet.criteria[place]["name"],
                              sheet.scores[reply][place]});
    }
  }
  return form;
}

/// Nothing tells which reply had which prompt.
reports::Sections prompt_sections(const RatingSheet& sheet) {
  if (sheet.prompts.empty()) return {};
  reports::Sections sections{
      {"history",
       "",
       {reports::Card{
           "What the replies answer", "", {{"", sheet.prompts[0]}}}}}};
  if (sheet.prompts.size() == 1) return sections;
  reports::Section others{"wordings",
                          "Some replies answer a longer wording of it",
                          {},
                          reports::Rank::kFolded};
  for (size_t i = 1; i < sheet.prompts.size(); ++i) {
    others.blocks.emplace_back(reports::Card{
        fmt::format("Wording {}", i + 1), "", {{"", sheet.prompts[i]}}});
  }
  sections.push_back(std::move(others));
  return sections;
}

/// Without it, a count that has fallen would look like lost work.
reports::Sections change_notice(const RatingWork& work) {
  if (!work.replies_changed && !work.criteria_changed) return {};
  const char* changed = !work.criteria_changed  ? "replies"
                        : !work.replies_changed ? "criteria"
                                                : "replies and the criteria";
  return {{"changed",
           "",
           {reports::Paragraph{
               fmt::format("All the scores that you gave are kept. The {} have "
                           "changed since, so examples come back for the "
                           "scores that they now lack, and count as done once "
                           "they have them.",
                           changed),
               "note"}}}};
}

reports::Section instructions(const RatingSheet& sheet) {
  reports::Findings questions;
  for (const Json& criterion : sheet.criteria) {
    questions.findings.push_back(
        {criterion["name"], "", {{criterion["question"]}}});
  }
  return {"criteria",
          "",
          {reports::Paragraph{
               "Score each reply from 1, the worst, to 5. They are in random "
               "order, and were written by research models. You may stop and "
               "come back, and change any score later.",
               "quiet"},
           std::move(questions)}};
}

reports::Section saved_sheets_section(const Visit& visit,
                                      const std::vector<SavedSheet>& saved) {
  reports::Table table{
      .id = "saved", .columns = {{"Example"}}, .sortable = false};
  for (size_t i = saved.size(); i-- > 0;) {
    table.rows.push_back(
        {{.text = fmt::format(
              "{}. {}", i + 1,
              reports::shortened(saved[i].opening, kLongestSheetTitle)),
          .style = "prose",
          .href = sheet_address(visit, saved[i].id).text()}});
  }
  return {"saved",
          "Go back to a page that you have scored",
          {std::move(table)},
          reports::Rank::kFolded};
}

std::optional<std::int64_t> sheet_before(const std::vector<SavedSheet>& saved,
                                         std::int64_t sheet) {
  const auto found = std::ranges::find(saved, sheet, &SavedSheet::id);
  if (found == saved.begin()) return std::nullopt;
  return std::prev(found)->id;
}

}  // namespace

Page rating_page(const Visit& visit) {
  const RatingSheets sheets(visit.database, visit.visitor);
  const auto wanted = visit.here.number("sheet");
  const RatingWork work = sheets.work(/*make_next=*/!wanted);
  const std::vector<SavedSheet> saved = sheets.saved();
  Page page{.title = "Rate the replies",
            .subtitle = fmt::format("Rating as {} · {} of {} examples done",
                                    visit.visitor.name, work.finished,
                                    work.conversations)};
  if (const auto id = wanted ? wanted : work.next_sheet) {
    const RatingSheet sheet = sheets.load(*id);
    page.sections = change_notice(work);
    page.sections.push_back(instructions(sheet));
    append(page.sections, prompt_sections(sheet));
    page.sections.push_back(
        {"replies",
         "",
         {rating_form(visit, sheet, sheet_before(saved, *id).has_value())}});
  } else {
    const char* text =
        work.conversations == 0
            ? "There is nothing to rate just now. Any scores that you gave are "
              "kept. Try this link again later."
        : work.more_to_come
            ? "You have rated every reply so far. More are being made, so try "
              "this link again later."
            : "You have rated every reply. Thank you.";
    page.sections = {{"done", "", {reports::Paragraph{text, "empty"}}}};
  }
  if (!saved.empty())
    page.sections.push_back(saved_sheets_section(visit, saved));
  return page;
}

Response post_scores(const Visit& visit) {
  const auto id = visit.here.number("sheet");
  if (!id) {
    throw InputError(
        "This page is out of date, and nothing was saved. Open your link "
        "again.");
  }
  const RatingSheets sheets(visit.database, visit.visitor);
  const RatingSheet sheet = sheets.load(*id);
  sheets.store(sheet, scores_in(visit.here, sheet));
  const std::string go = visit.here["go"];
  if (go == "nowhere") return {.status = 204};
  std::optional<std::int64_t> next;
  if (go == "stay") next = id;
  if (go == "back") next = sheet_before(sheets.saved(), *id).value_or(*id);
  return {.status = 303, .location = sheet_address(visit, next).text()};
}

}  // namespace ablate::dashboard
