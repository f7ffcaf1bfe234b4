#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/render/numbers.h"
#include "reports/sections/conditions.h"
#include "reports/sections/sections.h"

namespace ablate::reports {
namespace {

/// Beyond these numbers, an axis's comparisons are counted, not spelled out.
constexpr size_t kMostSentences = 3;
constexpr size_t kMostDecidedSentences = 6;

constexpr double kNotableFailureGap = 0.1;

std::string pairs_phrase(const Contrast& contrast) {
  const size_t pairs = contrast.estimate.pairs;
  const size_t missing = contrast.omissions.missing.size();
  return missing == 0 ? count_of(pairs, "pair")
                      : fmt::format("{} of {} pairs", pairs, pairs + missing);
}

std::string evidence(const Wording& words, const Contrast& contrast,
                     double sign) {
  const Estimate& estimate = contrast.estimate;
  std::string text = "95% interval " + words.interval(estimate, sign);
  if (!estimate.low) {
    text = estimate.noise.seeds == 1 ? "no interval from one seed"
                                     : "no interval, since nothing varies";
  } else if (!contrast.decided() && *estimate.p < kSignificance) {
    text += ", but p = " + p_text(contrast.p_adjusted) + " after correction";
  }
  text += "; " + pairs_phrase(contrast);
  if (contrast.provisional) {
    text += "; provisional, with " + count_of(estimate.noise.seeds, "seed");
  }
  return " (" + text + ").";
}

std::string contrast_sentence(const Wording& words, const Contrast& contrast) {
  const Estimate& estimate = contrast.estimate;
  std::string level = words.level(contrast.axis, contrast.level);
  std::string baseline = words.level(contrast.axis, contrast.baseline);
  if (!estimate.delta) {
    const char* cause = contrast.omissions.missing.empty()
                            ? "they are the very same jobs"
                            : "no pair has a result on both sides";
    if (contrast.omissions.incomparable > 0) cause = "their tokenizers differ";
    return fmt::format("{} and {} cannot be compared: {}.", level, baseline,
                       cause);
  }
  std::string text;
  if (contrast.decided()) {
    const double sign = *estimate.delta > 0 ? 1 : -1;
    if (contrast.verdict == Verdict::kWorse) std::swap(level, baseline);
    text = fmt::format(
        "{} beats {} by {}{}", level, baseline,
        words.with_unit(words.difference(sign * *estimate.delta, estimate)),
        evidence(words, contrast, sign));
  } else {
    text =
        contrast.verdict == Verdict::kEquivalent
            ? fmt::format("{} is equivalent to {}, within ±{}", level, baseline,
                          significant(words.scaled(*words.results().margin)))
            : fmt::format("{} against {} is inconclusive", level, baseline);
    text += ": " + words.with_unit(words.delta(estimate)) +
            evidence(words, contrast, 1);
  }
  // One seed tells of the models that it trained, not of the method.
  if (estimate.noise.seeds == 1) text.insert(0, "Among these trained models, ");
  if (contrast.undoing_seed_sd) {
    text += fmt::format(" A seed SD of {} would undo this difference.",
                        words.difference(*contrast.undoing_seed_sd, estimate));
  }
  return text;
}

std::string tally_sentence(const std::vector<const Contrast*>& rest) {
  std::map<std::string, size_t> verdicts;
  for (const Contrast* contrast : rest)
    ++verdicts[verdict_name(contrast->verdict)];
  const std::string subject =
      rest.size() == 1
          ? "The other comparison is"
          : fmt::format("The other {} comparisons are", rest.size());
  std::vector<std::string> parts;
  parts.reserve(verdicts.size());
  for (const auto& [verdict, count] : verdicts) {
    parts.push_back(verdicts.size() == 1
                        ? verdict
                        : fmt::format("{} ({})", verdict, count));
  }
  return subject + " " + listed(parts) + ".";
}

bool fail_unevenly(const Failures& one, const Failures& other) {
  if (one.failed == 0 || other.failed == 0) return one.failed != other.failed;
  const auto rate = [](const Failures& failures) {
    return static_cast<double>(failures.failed) /
           static_cast<double>(failures.ended);
  };
  return std::abs(rate(one) - rate(other)) > kNotableFailureGap;
}

/// Says which levels fail more often than others, and what their missing pairs
/// have in common. Empty if all levels fail alike.
std::string failure_sentence(const Wording& words,
                             std::span<const Contrast> axis) {
  std::map<int, Failures> by_level;
  std::optional<Levels> common;
  bool uneven = false;
  for (const Contrast& contrast : axis) {
    const Failures& level = by_level[contrast.level] = contrast.level_failures;
    const Failures& base = by_level[contrast.baseline] =
        contrast.baseline_failures;
    uneven = uneven || fail_unevenly(level, base);
    for (const LeftOut& pair : contrast.omissions.missing) {
      if (!common) common = pair.levels;
      keep_common(*common, pair.levels);
    }
  }
  if (!uneven) return "";
  std::vector<std::string> parts;
  for (const auto& [level, failures] : by_level) {
    if (failures.failed == 0) continue;
    parts.push_back(fmt::format("{} of {} with {}", failures.failed,
                                failures.ended,
                                words.level(axis[0].axis, level)));
  }
  if (parts.size() > kMostDecidedSentences) {
    parts.resize(kMostDecidedSentences);
    parts.emplace_back("others");
  }
  const std::string shared = common ? describe(words.results(), *common) : "";
  return "Runs that diverged or failed: " + listed(parts) + "." +
         (shared.empty() ? "" : " Every missing pair has " + shared + ".");
}

void add_interaction_sentences(const Wording& words, const Contrast& first,
                               Finding& finding) {
  std::vector<std::string> others;
  for (const Interaction& interaction : words.analysis().interactions) {
    if (!interaction.holds() || interaction.group != first.group) continue;
    const size_t one = interaction.effect.axis;
    const size_t other = interaction.condition.axis;
    if (one != first.axis && other != first.axis) continue;
    const std::string& name =
        words.results().axes[one + other - first.axis].name;
    if (std::ranges::count(others, name) == 0) others.push_back(name);
  }
  if (others.empty()) return;
  finding.sentences.push_back({"The effect depends on " + listed(others) +
                               ", so this is only its average."});
}

Finding axis_finding(const Wording& words, std::span<const Contrast> axis) {
  const Contrast& first = axis.front();
  Finding finding{
      words.within(words.results().axes[first.axis].name, first.group)};
  std::vector<const Contrast*> ordered;
  for (const Contrast& contrast : axis) ordered.push_back(&contrast);
  std::ranges::stable_sort(ordered, {}, [](const Contrast* contrast) {
    return std::pair(!contrast->decided(),
                     -std::abs(contrast->estimate.delta.value_or(0)));
  });
  std::vector<const Contrast*> rest;
  for (const Contrast* contrast : ordered) {
    if (finding.sentences.size() <
        (contrast->decided() ? kMostDecidedSentences : kMostSentences)) {
      finding.sentences.push_back({contrast_sentence(words, *contrast),
                                   contrast->decided() ? "decided" : ""});
    } else {
      rest.push_back(contrast);
    }
  }
  if (!rest.empty()) {
    finding.sentences.push_back({tally_sentence(rest)});
  }
  add_interaction_sentences(words, first, finding);
  if (std::string failures = failure_sentence(words, axis); !failures.empty()) {
    finding.sentences.push_back({std::move(failures), "quiet"});
  }
  for (Paragraph& sentence : conditions_of_axis(words, first.group, first.axis))
    finding.sentences.push_back(std::move(sentence));
  return finding;
}

std::string cell_score_phrase(const Wording& words, const Cell& cell) {
  if (!cell.score.mean) return "no " + words.results().split + " score";
  std::string spread = cell.deterministic ? "deterministic" : "one seed";
  if (cell.score.sd) {
    spread =
        fmt::format("SD {}, n = {}", words.score(cell.score.sd), cell.score.n);
  }
  return fmt::format("{} {} {} ({})", words.results().split, words.metric(),
                     words.score(cell.score.mean), spread);
}

Finding recommendation(const Wording& words, size_t place) {
  const Group& group = words.analysis().groups[place];
  const Results& results = words.results();
  Finding finding{words.within("Recommended", place), "recommended"};
  const Cell* cell = group.recommended;
  std::string text =
      group.tokenizers_differ
          ? "Nothing, since the cells' tokenizers differ."
          : "Nothing, since no run has a validation score to choose by.";
  if (group.cells.size() == 1 && (cell == nullptr || results.axes.empty())) {
    finding.label = words.within("Result", place);
    text =
        "The only cell has " + cell_score_phrase(words, *group.cells[0]) + ".";
  } else if (cell != nullptr) {
    text = fmt::format("Validation recommends {}, with {}.",
                       describe(results, cell->levels),
                       cell_score_phrase(words, *cell));
    if (results.split == "test") {
      text += " On validation it scored " + words.score(cell->validation.mean) +
              ".";
    }
  }
  finding.sentences.push_back({std::move(text)});
  return finding;
}

}  // namespace

Findings findings(const Analysis& analysis) {
  const Wording words(analysis);
  Findings block;
  auto next = analysis.contrasts.begin();
  for (size_t group = 0; group < analysis.groups.size(); ++group) {
    while (next != analysis.contrasts.end() && next->group == group) {
      const auto end =
          std::find_if(next, analysis.contrasts.end(), [&](auto& other) {
            return other.group != group || other.axis != next->axis;
          });
      block.findings.push_back(axis_finding(words, {next, end}));
      next = end;
    }
    block.findings.push_back(recommendation(words, group));
  }
  return block;
}

}  // namespace ablate::reports
