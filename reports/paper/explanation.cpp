#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <set>

#include "common/wording.h"
#include "reports/paper/table.h"
#include "reports/sections/history.h"
#include "reports/sections/wording.h"

namespace ablate::reports {
namespace {

template <typename Holds>
bool any_entry(const PaperTable& table, const Holds& holds) {
  return std::ranges::any_of(table.rows, [&](const PaperRow& row) {
    return std::ranges::any_of(row.entries, holds);
  });
}

template <typename Holds>
std::vector<std::string> metrics_that(const Measures& measures,
                                      const Names& names, const Holds& holds) {
  std::vector<std::string> titles;
  for (const Measure& measure : measures.all) {
    std::string title = names.metric(measure.metric);
    if (holds(measure) && std::ranges::count(titles, title) == 0)
      titles.push_back(std::move(title));
  }
  return titles;
}

/// Counts the runs of the entries that lost none; the others have a note.
std::string mean_sentence(const Standings& standings, bool with_sd) {
  std::set<size_t> counts;
  bool averaged = false;
  bool matched = true;
  for (const auto& [measure, systems] : standings.rivals) {
    if (measure->is_rating()) continue;
    matched = measure->results().design.matched();
    for (const System& system : systems) {
      if (!system.standing.mean) continue;
      averaged = averaged || system.cells.size() > 1;
      for (const Cell* cell : system.cells) {
        if (!cell->runs.empty()) counts.insert(cell->runs.size());
      }
    }
  }
  if (counts.empty()) return "";
  const std::string runs =
      (counts.size() > 1 ? fmt::format("{} to ", *counts.begin()) : "") +
      count_of(*counts.rbegin(), matched ? "seed" : "run");
  std::string text = "Mean over " + runs + (averaged ? " a setting" : "");
  if (with_sd) {
    text += fmt::format(", {}{}", PaperTable::kSdPlace,
                        averaged ? " (pooled)" : "");
  }
  return text + ". ";
}

std::string comparison_sentences(const Arrangement& arrangement,
                                 const Standings& standings, const Names& names,
                                 const PaperTable& table) {
  // Other dimensions on the same side divide it into blocks.
  const auto& side =
      arrangement.compares_rows ? table.corner : table.columns.front();
  const size_t across =
      arrangement.compares_rows ? table.columns.size() : table.rows.size();
  const bool has_blocks = side.size() > arrangement.compared.size();
  const std::string among =
      across == 1 && !has_blocks
          ? ""
          : fmt::format(" in each {}{}",
                        arrangement.compares_rows ? "column" : "row",
                        has_blocks ? " of a block" : "");
  const std::string baseline = names.levels(standings.baseline);
  const bool shows_delta =
      any_entry(table, [](auto& entry) { return !entry.delta.empty(); });
  std::string text;
  if (shows_delta) {
    text += fmt::format("{}: the difference from {}, before rounding. ",
                        PaperTable::kDeltaPlace, baseline);
  }
  if (any_entry(table, [](auto& entry) {
        return entry.standing.contrast.p_adjusted.has_value();
      })) {
    text += fmt::format(
        "{} from {} at {}. ",
        any_entry(table, &PaperEntry::significant) ? "*\u00A0Differs"
                                                   : "None is shown to differ",
        shows_delta ? "it" : baseline,
        test_phrase(standings, family_phrase(standings) + among));
  }
  if (any_entry(table, &PaperEntry::best))
    text += fmt::format("Bold: the best mean{}. ", among);
  if (!standings.absent.empty()) {
    text += fmt::format("Left out, having no such axis: {}. ",
                        some_of(standings.absent));
  }
  if (any_entry(table, [](auto& entry) { return !entry.standing.ranks; })) {
    text +=
        "Scores of different tasks or tokenizers do not compare, and are not "
        "ranked. ";
  }
  return text;
}

std::string unit_sentences(const Measures& measures, const Names& names) {
  std::string text;
  const auto add = [&](const char* sentence, const auto& holds) {
    const auto titles = metrics_that(measures, names, holds);
    if (!titles.empty())
      text += fmt::format(fmt::runtime(sentence), listed(titles));
  };
  add("{}: in points out of 100. ",
      [](const Measure& measure) { return measure.factor == 100; });
  add("{}: lower is better. ",
      [](const Measure& measure) { return measure.goal == Goal::kMin; });
  add("{}: not ranked, as no direction is stated. ",
      [](const Measure& measure) { return !measure.goal; });
  add("{}: the mean of blind ratings from 1 to 5 of one run's outputs, whose "
      "differences are not tested. ",
      [](const Measure& measure) { return measure.is_rating(); });
  return text;
}

std::string note_letter(size_t place) {
  constexpr size_t kLetters = 26;
  return (place < kLetters ? "" : note_letter((place / kLetters) - 1)) +
         static_cast<char>('a' + (place % kLetters));
}

bool ends_in_digit(const std::string& title) {
  // Those characters close a formula, and raw LaTeX.
  const size_t last = title.find_last_not_of("$}\xFF");
  return last != std::string::npos &&
         std::isdigit(static_cast<unsigned char>(title[last])) != 0;
}

bool has_note(const PaperEntry& entry, const std::string& note) {
  return std::ranges::count(entry.standing.notes, note) > 0;
}

}  // namespace

std::string PaperTable::explained(std::string_view sd,
                                  std::string_view delta) const {
  std::string text = boost::trim_copy(explanation);
  boost::replace_all(text, kSdPlace, sd);
  boost::replace_all(text, kDeltaPlace, delta);
  return text;
}

std::string measures_title(const Measures& measures, const Names& names) {
  std::set<std::string> splits;
  std::set<std::string> tasks;
  size_t most_tasks = 0;
  for (const Measure& measure : measures.all) {
    if (measure.is_rating()) continue;
    splits.insert(measure.results().split);
    tasks.insert(measure.task);
    most_tasks = std::max(most_tasks, measure.analysis.tasks.size());
  }
  if (splits.empty()) return "Ratings";
  if (splits.size() > 1) return "Scores";
  std::string title =
      (splits.contains("test") ? "Test " : "Validation ") +
      (measures.metrics.size() == 1 ? names.metric(measures.metrics.front())
                                    : "scores");
  if (tasks.size() > 1) return title;
  if (!tasks.contains(kMeanTask))
    return title + " on " + names.task(*tasks.begin());
  return most_tasks > 1 ? title + " (mean over tasks)" : title;
}

std::string unseen_axes(const Results& results, const Arrangement& arrangement,
                        const Names& names) {
  std::vector<std::string> fixed_levels;
  std::vector<std::string> averaged;
  std::vector<std::string> tuned;
  for (size_t axis = 0; axis < results.axes.size(); ++axis) {
    if (arrangement.places({Dimension::Kind::kAxis, axis})) continue;
    if (results.axes[axis].role == Role::kTuned) {
      tuned.push_back(names.axis(axis));
    } else if (arrangement.where.contains(axis)) {
      fixed_levels.push_back(
          names.axis(axis) + " = " +
          names.level(axis, arrangement.where.at(axis).front()));
    } else if (std::ranges::count(arrangement.averaged, axis) > 0) {
      averaged.push_back(names.axis(axis));
    }
  }
  std::string text;
  if (!fixed_levels.empty()) text += "With " + listed(fixed_levels) + ". ";
  if (!averaged.empty()) {
    text += fmt::format("Averaged over {}, where all have a result. ",
                        listed(averaged));
  }
  if (!tuned.empty()) {
    text += fmt::format("Validation {} chose {}. ",
                        names.metric(results.metric), listed(tuned));
  }
  return text;
}

std::string family_phrase(const Standings& standings) {
  return standings.every_pair ? "all pairs of levels"
                              : "the comparisons with the baseline";
}

std::string test_phrase(const Standings& standings, std::string_view family) {
  size_t tested = 0;
  size_t with_examples = 0;
  const Design* design = nullptr;
  for (const auto& [measure, systems] : standings.rivals) {
    design = &measure->results().design;
    for (const System& system : systems) {
      const Contrast& contrast = system.standing.contrast;
      if (!contrast.p_adjusted) continue;
      ++tested;
      if (contrast.estimate.noise.example_variance) ++with_examples;
    }
  }
  if (tested == 0) return "no difference could be tested";
  const char* examples = with_examples == tested ? " and test examples"
                         : with_examples > 0
                             ? " and, where counted, test examples"
                             : "";
  return fmt::format(
      "p < 0.05 (two-sided {} t-test over seeds{}, Holm-corrected for {}{})",
      design->matched() ? "paired" : "unpaired", examples, family,
      design->look() > 1
          ? fmt::format(", and for {} looks at the results", design->look())
          : "");
}

void explain(const Results& results, const Measures& measures,
             const Arrangement& arrangement, const Standings& standings,
             const Names& names, PaperTable& table) {
  std::vector<std::string> compared;
  compared.reserve(arrangement.compared.size());
  for (const size_t axis : arrangement.compared)
    compared.push_back(names.axis(axis));
  table.caption = fmt::format("{}{}{}.", measures_title(measures, names),
                              compared.empty() ? "" : " by " + listed(compared),
                              results.version < results.versions
                                  ? " (" + version_phrase(results) + ")"
                                  : "");
  table.explanation =
      mean_sentence(standings, any_entry(table,
                                         [](const PaperEntry& entry) {
                                           return !entry.sd.empty();
                                         })) +
      comparison_sentences(arrangement, standings, names, table) +
      unseen_axes(results, arrangement, names) +
      unit_sentences(measures, names);
}

void add_notes(PaperTable& table) {
  std::map<std::string, std::string> letters;
  size_t lettered = 0;
  const auto letter_of = [&](const std::string& note) {
    const auto [found, is_new] = letters.try_emplace(note);
    if (!is_new) return found->second;
    const size_t entries = table.rows.size() * table.columns.size();
    // A note on differences never applies to the baseline.
    const bool spares_baseline = entries > 2 && note.starts_with("The ");
    const bool throughout =
        entries > 1 && !any_entry(table, [&](const PaperEntry& entry) {
          return !has_note(entry, note) &&
                 !(entry.standing.is_baseline && spares_baseline);
        });
    if (!throughout) found->second = note_letter(lettered++);
    table.notes.push_back({found->second, note});
    return found->second;
  };
  for (PaperRow& row : table.rows) {
    for (PaperEntry& entry : row.entries) {
      for (const std::string& note : entry.standing.notes) {
        const std::string letter = letter_of(note);
        // After a number, a letter would read as an exponent.
        const bool whole_row =
            !row.titles.empty() && !ends_in_digit(row.titles.back()) &&
            std::ranges::all_of(row.entries, [&](const PaperEntry& other) {
              return has_note(other, note);
            });
        if (letter.empty() || (whole_row && &entry != row.entries.data()))
          continue;
        std::string& marks = whole_row ? row.notes : entry.notes;
        marks += (marks.empty() ? "" : ",") + letter;
      }
    }
  }
  std::ranges::stable_partition(
      table.notes, [](const PaperNote& note) { return note.letter.empty(); });
}

}  // namespace ablate::reports
