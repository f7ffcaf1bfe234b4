#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/render/numbers.h"
#include "reports/sections/conditions.h"
#include "reports/sections/gaps.h"
#include "reports/sections/imported.h"
#include "reports/sections/interactions.h"
#include "reports/sections/sections.h"
#include "reports/sections/trends.h"

namespace ablate::reports {
namespace {

/// Beyond these numbers, an axis's comparisons are counted, not spelled out.
constexpr size_t kMostSentences = 3;
constexpr size_t kMostDecidedSentences = 6;

/// Such as "3 seeds, 3 of 4 pairs of cells" or, where runs are not matched,
/// "24 runs". Too few seeds are left to the words on being provisional.
std::string basis_phrase(const Contrast& contrast) {
  const Estimate& estimate = contrast.estimate;
  if (!estimate.pairs) return count_of(estimate.runs, "run");
  std::string pairs =
      Wording::pairs(estimate, contrast.omissions.missing.size());
  if (contrast.has_few_seeds()) return pairs;
  return count_of(estimate.noise.seeds, "seed") + (pairs.empty() ? "" : ", ") +
         pairs;
}

std::string evidence(const Wording& words, const Contrast& contrast,
                     double sign) {
  const Estimate& estimate = contrast.estimate;
  std::string text;
  if (estimate.low) {
    text = "95% interval " + words.interval(estimate, sign);
    if (!contrast.decided() && *estimate.p < kSignificance)
      text += ", but p = " + p_text(contrast.p_adjusted) + " after correction";
    text += "; ";
  } else if (!contrast.identical) {
    text = !estimate.noise.seed_variance
               ? "no interval from one seed; "
               : "no interval, as the difference has no spread; ";
  }
  if (const std::string basis = basis_phrase(contrast); !basis.empty())
    text += basis + "; ";
  std::vector<std::string> lacks;
  if (contrast.has_few_seeds()) {
    lacks.push_back(count_of(estimate.noise.seeds, "seed") +
                    (estimate.pairs ? "" : " on one side"));
  }
  if (const size_t awaited = contrast.omissions.awaited; awaited > 0)
    lacks.push_back(count_of(awaited, "run") + awaited_words(words.results()));
  if (!lacks.empty()) text += "provisional, with " + listed(lacks) + "; ";
  return " (" + text.substr(0, text.size() - 2) + ").";
}

/// Whether some cells were run with several seeds, and none was moved by that.
bool ignores_seeds(const Analysis& analysis) {
  constexpr double kRounding = 1e-12;
  bool repeated = false;
  for (const Cell& cell : analysis.cells) {
    if (cell.deterministic || !cell.score.sd) continue;
    if (*cell.score.sd > kRounding * std::abs(*cell.score.mean)) return false;
    repeated = true;
  }
  return repeated;
}

/// What was seen, where there is no noise to test it by.
std::string observation(const Wording& words, const Contrast& contrast) {
  const Estimate& estimate = contrast.estimate;
  const std::string level = words.level(contrast.axis, contrast.level);
  const std::string baseline = words.level(contrast.axis, contrast.baseline);
  if (contrast.identical) {
    return fmt::format("{} and {} gave identical results on every seed{}{}",
                       level, baseline,
                       estimate.noise.example_variance ? " and example" : "",
                       evidence(words, contrast, 1));
  }
  const std::string gap = *estimate.delta == 0
                              ? "the same as"
                              : words.with_unit(words.difference(
                                    std::abs(*estimate.delta), estimate)) +
                                    (*estimate.delta > 0 ? " above" : " below");
  if (!estimate.pairs && ignores_seeds(words.analysis())) {
    return fmt::format(
        "{} scored {} {}, but in each cell every seed gave the identical "
        "score{} The program may never have seen its seed, and then this may "
        "be the luck of one: check that it uses {{seed}}.",
        level, gap, baseline, evidence(words, contrast, 1));
  }
  return fmt::format("{} scored {} {} {}{}", level, gap, baseline,
                     estimate.pairs ? fmt::format("on each of the {} seeds",
                                                  estimate.noise.seeds)
                                    : "whatever the seed",
                     evidence(words, contrast, 1));
}

std::string contrast_sentence(const Wording& words, const Contrast& contrast) {
  const Estimate& estimate = contrast.estimate;
  std::string level = words.level(contrast.axis, contrast.level);
  std::string baseline = words.level(contrast.axis, contrast.baseline);
  if (const auto untried = contrast.omissions.untried;
      untried && estimate.inseparable) {
    return fmt::format("{} and {} cannot be compared yet: {} has no result.",
                       level, baseline,
                       words.level(untried->axis, untried->level));
  }
  if (estimate.inseparable) {
    return fmt::format(
        "{} and {} cannot be compared yet: the runs do not separate their "
        "difference from the other axes' effects.",
        level, baseline);
  }
  if (!estimate.delta) {
    const char* cause = contrast.omissions.missing.empty()
                            ? "they are the very same jobs"
                            : "no pair has a result on both sides";
    if (contrast.omissions.other_tasks > 0)
      cause = "they were scored on different tasks";
    if (contrast.omissions.incomparable > 0) cause = "their tokenizers differ";
    return fmt::format("{} and {} cannot be compared: {}.", level, baseline,
                       cause);
  }
  if (contrast.identical || contrast.is_constant())
    return observation(words, contrast);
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
  if (!estimate.noise.seed_variance)
    text.insert(0, "Among these trained models, ");
  if (contrast.undoing_seed_sd) {
    text += fmt::format(" A seed SD of {} would undo this difference.",
                        words.difference(*contrast.undoing_seed_sd, estimate));
  }
  return text;
}

std::string tally_sentence(const std::vector<const Contrast*>& rest) {
  std::map<std::string, size_t> verdicts;
  for (const Contrast* contrast : rest) {
    ++verdicts[contrast->estimate.inseparable
                   ? "not separable"
                   : verdict_name(contrast->verdict)];
  }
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

void add_interaction_sentences(const Wording& words, const Contrast& first,
                               Finding& finding) {
  std::vector<std::string> others;
  for (const Interaction& interaction : words.analysis().interactions) {
    if (!interaction.holds() || interaction.group != first.group) continue;
    const size_t one = interaction.effect.axis;
    const size_t other = interaction.condition.axis;
    if (one != first.axis && other != first.axis) continue;
    const std::string name =
        axis_title(words.results().axes[one + other - first.axis]);
    if (std::ranges::count(others, name) == 0) others.push_back(name);
  }
  if (others.empty()) return;
  finding.sentences.push_back({"The effect depends on " + listed(others) +
                               ", so this is only its average."});
}

Finding axis_finding(const Wording& words, const Gaps& gaps,
                     std::span<const Contrast> axis) {
  const Contrast& first = axis.front();
  Finding finding{
      words.within(axis_title(words.results().axes[first.axis]), first.group)};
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
  for (auto& text : confounding_sentences(words, axis))
    finding.sentences.push_back({std::move(text), "warning"});
  for (const Trend& trend : words.analysis().trends) {
    if (trend.group != first.group || trend.axis != first.axis) continue;
    if (std::string text = trend_sentence(words, trend); !text.empty())
      finding.sentences.push_back({std::move(text)});
  }
  add_interaction_sentences(words, first, finding);
  size_t reversed = 0;
  for (const Contrast& contrast : axis) {
    if (!contrast.reversal || !contrast.reversal->is_clear() ||
        ++reversed > kMostSentences)
      continue;
    finding.sentences.push_back(
        {fmt::format("It goes both ways: {} is {}.", words.comparison(contrast),
                     reversal_phrase(words, *contrast.reversal)),
         "decided"});
  }
  std::ranges::move(gaps.of_axis(axis), std::back_inserter(finding.sentences));
  for (Paragraph& sentence : conditions_of_axis(words, first.group, first.axis))
    finding.sentences.push_back(std::move(sentence));
  return finding;
}

}  // namespace

Findings findings(const Analysis& analysis) {
  const Wording words(analysis);
  const Gaps gaps(words);
  Findings block;
  auto next = analysis.contrasts.begin();
  for (size_t group = 0; group < analysis.groups.size(); ++group) {
    while (next != analysis.contrasts.end() && next->group == group) {
      const auto end =
          std::find_if(next, analysis.contrasts.end(), [&](auto& other) {
            return other.group != group || other.axis != next->axis;
          });
      block.findings.push_back(axis_finding(words, gaps, {next, end}));
      next = end;
    }
    block.findings.push_back(recommendation(words, group));
  }
  return block;
}

}  // namespace ablate::reports
