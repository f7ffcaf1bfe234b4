#include "harness/imports/reconcile.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <set>
#include <unordered_map>

#include <array>
#include "common/errors.h"
#include "common/wording.h"
#include "harness/imports/sources/values.h"

namespace ablate::imports {
namespace {

/// Pairs each candidate with at most one stored run, and the other way about.
class RunMatcher {
 public:
  RunMatcher(const std::vector<StudyRun>& stored,
             const std::vector<const Candidate*>& candidates)
      : partners(stored.size()), stored_(stored), open_(candidates) {}

  /// Of those that are still unpaired. An empty key matches nothing.
  template <typename Key, typename Fits>
  void match(const Key& key_of, const Fits& fits) {
    std::unordered_map<std::string, std::list<size_t>> waiting;
    for (size_t place = 0; place < stored_.size(); ++place) {
      if (partners[place] == nullptr)
        waiting[std::invoke(key_of, stored_[place].record)].push_back(place);
    }
    waiting.erase("");
    std::erase_if(open_, [&](const Candidate* candidate) {
      const auto alike = waiting.find(std::invoke(key_of, candidate->record));
      if (alike == waiting.end()) return false;
      const auto found = std::ranges::find_if(alike->second, [&](size_t place) {
        return fits(stored_[place].record, candidate->record);
      });
      if (found == alike->second.end()) return false;
      partners[*found] = candidate;
      alike->second.erase(found);
      return true;
    });
  }

  const std::vector<const Candidate*>& unpaired() const { return open_; }

  std::vector<const Candidate*> partners;

 private:
  const std::vector<StudyRun>& stored_;
  std::vector<const Candidate*> open_;
};

/// A tracker's ids are long. One such as "7" means something only in its table.
bool has_unique_id(const ImportRecord& record) { return record.id.size() >= 8; }

std::string qualified_id(const ImportRecord& record) {
  return has_unique_id(record) || record.id.empty()
             ? record.id
             : record.source + '#' + record.id;
}

bool lacks_an_id(const ImportRecord& one, const ImportRecord& other) {
  return !has_unique_id(one) || !has_unique_id(other);
}

bool settings_agree(const ImportRecord& one, const ImportRecord& other) {
  const auto& settings = one.settings.get_ref<const Json::object_t&>();
  return std::ranges::all_of(settings, [&](const auto& setting) {
    return other.settings.value(setting.first, setting.second) ==
           setting.second;
  });
}

bool has_seed(const ImportRecord& record) {
  return std::ranges::any_of(
      record.settings.get_ref<const Json::object_t&>(),
      [](const auto& setting) { return names_a_seed(setting.first); });
}

/// A way to know a run that lacks an id. An empty key matches nothing.
struct Likeness {
  std::string (*key)(const ImportRecord&);
  bool (*fits)(const ImportRecord& earlier, const ImportRecord& now);
};

/// A table's row may have gained a column, or a corrected score.
constexpr std::array<Likeness, 2> kLikenesses = {
    {{[](const ImportRecord& record) -> std::string {
        return record.metrics.empty() ? "" : record.scores_digest;
      },
      [](const ImportRecord& earlier, const ImportRecord& now) {
        return lacks_an_id(earlier, now) && settings_agree(earlier, now);
      }},
     {[](const ImportRecord& record) -> std::string {
        return has_seed(record) ? to_text(record.settings) : "";
      },
      [](const ImportRecord& earlier, const ImportRecord& now) {
        return lacks_an_id(earlier, now) &&
               (earlier.finished || earlier.source == now.source);
      }}}};

/// What follows "differs in".
std::string differences(const ImportRecord& earlier, const ImportRecord& now) {
  std::vector<std::string> parts;
  Json settings = earlier.settings;
  settings.update(now.settings);
  for (const auto& setting : settings.items()) {
    const auto value_in = [&](const ImportRecord& record) {
      return record.settings.contains(setting.key())
                 ? display(record.settings[setting.key()])
                 : "absent";
    };
    if (value_in(earlier) != value_in(now))
      parts.push_back(fmt::format("{} ({}, then {})", setting.key(),
                                  value_in(earlier), value_in(now)));
  }
  if (earlier.scores_digest != now.scores_digest)
    parts.emplace_back("its scores");
  if (earlier.finished != now.finished)
    parts.emplace_back("whether it finished");
  return parts.empty() ? "what it logged besides scores" : first_names(parts);
}

/// With a space before it; empty if its tracker gave it none.
std::string own_name(const ImportRecord& record) {
  const std::string& name = record.name.empty() ? record.id : record.name;
  return name.empty() ? "" : " '" + name + "'";
}

[[noreturn]] void refuse_two_forms(const ImportRecord& first,
                                   const ImportRecord& own) {
  throw InputError(fmt::format(
      "{}: the run{} is also at {}, with other values: it differs in {}. Give "
      "each run once, or import one source after the other with --replace or "
      "--keep",
      own.place, own_name(own), first.place, differences(first, own)));
}

/// Finds a run in the sources before its own, as a later import would.
class EarlierSources {
 public:
  /// Whether they have it as it is. Refuses one that they have in another form.
  bool have(const ImportRecord& own) {
    if (!latest_.empty() && latest_.back()->source != own.source)
      close_source();
    const ImportRecord* other_form = nullptr;
    for (const auto& [key, fits] : kLikenesses) {
      const auto [begin, end] = by_key_.equal_range(key(own));
      for (auto entry = begin; entry != end; ++entry) {
        if (!fits(*entry->second, own)) continue;
        if (entry->second->digest == own.digest) return true;
        other_form = entry->second;
      }
    }
    // A failure beside a finished run is hidden, whichever comes first.
    if (other_form != nullptr && own.finished)
      refuse_two_forms(*other_form, own);
    latest_.push_back(&own);
    return false;
  }

 private:
  void close_source() {
    for (const ImportRecord* record : latest_) {
      for (const Likeness& likeness : kLikenesses) {
        if (auto key = likeness.key(*record); !key.empty())
          by_key_.emplace(std::move(key), record);
      }
    }
    latest_.clear();
  }

  std::vector<const ImportRecord*> latest_;
  std::unordered_multimap<std::string, const ImportRecord*> by_key_;
};

/// Rows without an id or a seed may be alike by chance, unless they are of
/// different tables.
std::vector<const Candidate*> without_repeats(
    const std::vector<Candidate>& candidates) {
  std::vector<const Candidate*> kept;
  std::unordered_map<std::string, const ImportRecord*> firsts;
  EarlierSources earlier;
  for (const Candidate& candidate : candidates) {
    const ImportRecord& own = candidate.record;
    const auto [entry, is_new] = firsts.try_emplace(
        own.id.empty() ? own.digest : qualified_id(own), &own);
    const ImportRecord& first = *entry->second;
    if (first.digest != own.digest) refuse_two_forms(first, own);
    const bool by_chance =
        own.id.empty() && !has_seed(own) && own.source == first.source;
    if ((is_new || by_chance) && !earlier.have(own)) kept.push_back(&candidate);
  }
  return kept;
}

[[noreturn]] void refuse_differences(const std::vector<std::string>& changed,
                                     const std::vector<std::string>& gone) {
  std::string text;
  if (!changed.empty()) {
    text = fmt::format("changed since the last import: {}, first {}",
                       count_of(changed.size(), "run"), changed[0]);
  }
  if (!gone.empty()) {
    text += fmt::format(
        "{}imported before, but no longer in the source: {}, first {}",
        text.empty() ? "" : "; ", count_of(gone.size(), "run"), gone[0]);
  }
  throw InputError(text +
                   ". Add --replace to follow the source, or --keep to leave "
                   "such runs as they "
                   "are. Either way, `history` keeps the study as it was");
}

}  // namespace

Reconciled reconcile(std::vector<StudyRun> stored,
                     const std::vector<Candidate>& candidates,
                     OnDifference on_difference) {
  const auto distinct = without_repeats(candidates);
  RunMatcher matcher(stored, distinct);
  const auto always = [](const ImportRecord&, const ImportRecord&) {
    return true;
  };
  matcher.match(qualified_id, always);
  matcher.match(&ImportRecord::digest, always);
  for (const auto& [key, fits] : kLikenesses) matcher.match(key, fits);

  // Another experiment on the same server is not this one with its runs gone.
  const auto origin = [](const ImportRecord& record) {
    return std::pair(record.source, record.tags.value("experiment", ""));
  };
  std::set<std::pair<std::string, std::string>> read;
  for (const Candidate& candidate : candidates)
    read.insert(origin(candidate.record));
  const bool replace = on_difference == OnDifference::kReplace;
  Reconciled result;
  result.repeats = candidates.size() - distinct.size();
  std::vector<std::string> changed;
  std::vector<std::string> gone;
  for (size_t place = 0; place < stored.size(); ++place) {
    StudyRun& run = stored[place];
    const Candidate* partner = matcher.partners[place];
    if (partner == nullptr && read.contains(origin(run.record))) {
      gone.push_back(fmt::format("run {}{} (from {})", run.id,
                                 own_name(run.record), run.record.place));
      if (replace) {
        result.removed.push_back(run.id);
        continue;
      }
    } else if (partner != nullptr &&
               partner->record.digest == run.record.digest) {
      ++result.unchanged;
    } else if (partner != nullptr) {
      changed.push_back(fmt::format("run {}{} (now at {}), which differs in {}",
                                    run.id, own_name(run.record),
                                    partner->record.place,
                                    differences(run.record, partner->record)));
      if (replace) {
        run.record = partner->record;
        run.content = partner;
      }
    }
    result.runs.push_back(std::move(run));
  }
  if (on_difference == OnDifference::kRefuse &&
      changed.size() + gone.size() > 0)
    refuse_differences(changed, gone);
  result.replaced = replace ? changed.size() : 0;
  result.kept = replace ? 0 : changed.size() + gone.size();
  result.added = matcher.unpaired().size();
  for (const Candidate* candidate : matcher.unpaired()) {
    StudyRun& run = result.runs.emplace_back();
    run.record = candidate->record;
    run.content = candidate;
  }
  return result;
}

}  // namespace ablate::imports
