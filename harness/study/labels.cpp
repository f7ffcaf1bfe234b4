#include "harness/study/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "common/errors.h"
#include "common/text.h"
#include "harness/study/keys.h"

namespace ablate {
namespace {

constexpr size_t kLongestLabel = 200;

/// What each name reads as without a label.
using PlainTitles = std::map<std::string, std::string>;

std::string label_text(const Yaml& value) {
  std::string text = tidied(value.word());
  const auto is_control = [](unsigned char letter) {
    return std::iscntrl(letter) != 0 && letter != '\n';
  };
  if (text.empty() || text != as_valid_text(text) ||
      std::ranges::any_of(value.text, is_control)) {
    value.place.fail(
        "a label needs visible text and no control characters; in double "
        "quotes a backslash starts one, so put LaTeX in single quotes");
  }
  if (character_starts(text).size() > kLongestLabel + 1) {
    value.place.fail(fmt::format(
        "a label has at most {} characters; shorten it", kLongestLabel));
  }
  return text;
}

std::string label_latex(const Yaml& value) {
  std::string latex = label_text(value);
  if (const std::string fault = latex_fault(latex); !fault.empty())
    value.place.fail(fault);
  return latex;
}

Json read_label(const Yaml& entry, bool is_metric) {
  if (!entry.is_map()) return {{"text", label_text(entry)}};
  std::vector<std::string> keys{"text", "latex"};
  if (is_metric) keys.emplace_back("goal");
  entry.allow_keys(keys);
  Json label = Json::object();
  if (const auto* text = entry.find("text")) label["text"] = label_text(*text);
  if (const auto* latex = entry.find("latex"))
    label["latex"] = label_latex(*latex);
  if (const auto* goal = entry.find("goal")) {
    if (goal->word() != "min" && goal->word() != "max")
      goal->place.fail("'goal' must be min or max");
    label["goal"] = goal->word();
  }
  return label;
}

/// The labels of things of one kind, no two of which may read alike.
class LabelSet {
 public:
  LabelSet(PlainTitles titles, bool of_metrics)
      : titles_(std::move(titles)), of_metrics_(of_metrics) {}

  void add(const std::string& name, const Yaml& entry) {
    if (!entries_.emplace(name, &entry).second)
      entry.key_place.fail(fmt::format("'{}' has a label already", entry.key));
    titles_.try_emplace(name, entry.key);
    labels_[name] = read_label(entry, of_metrics_);
  }

  Json checked() const {
    for (const char* form : {"text", "latex"}) {
      std::map<std::string, std::string> readers;
      for (const auto& [name, plain] : titles_) {
        const Json label = labels_.value(name, Json::object());
        const std::string title = label.value(form, label.value("text", plain));
        const auto [other, is_new] = readers.emplace(tidied(title), name);
        if (!is_new) refuse_alike(name, other->second, title);
      }
    }
    return labels_;
  }

 private:
  void refuse_alike(const std::string& one, const std::string& other,
                    const std::string& title) const {
    for (const std::string& name : {one, other}) {
      if (!entries_.contains(name)) continue;
      entries_.at(name)->place.fail(fmt::format(
          "'{}' and '{}' would both read '{}'; give one another label",
          titles_.at(other), titles_.at(one), title));
    }
  }

  PlainTitles titles_;
  bool of_metrics_;
  std::map<std::string, const Yaml*> entries_;
  Json labels_ = Json::object();
};

template <typename Map>
void require_known(const Yaml& entry, const Map& known, std::string_view kind) {
  if (known.contains(entry.key)) return;
  const auto names = std::views::keys(known);
  entry.key_place.fail(fmt::format(
      "there is no {} '{}' to label; {}", kind, entry.key,
      known.empty() ? "remove it"
                    : suggest(entry.key, {names.begin(), names.end()})));
}

/// A key is text, though the level may be a number or a list.
Json key_as_value(const std::string& key) {
  try {
    return parse_yaml(key, "").to_json();
  } catch (const InputError&) {
    return key;
  }
}

Json read_level_labels(const Yaml& axis, const std::vector<Json>& levels) {
  PlainTitles titles;
  std::map<Json, std::string> ids;
  for (const Json& level : levels) {
    if (ids.emplace(level, to_text(level)).second)
      titles[to_text(level)] = display(level);
  }
  LabelSet set(titles, false);
  for (const Yaml& entry : axis.entries("{lora: LoRA}")) {
    auto id = ids.find(Json(entry.key));
    if (id == ids.end()) id = ids.find(key_as_value(entry.key));
    if (id == ids.end()) {
      const auto names = std::views::values(titles);
      entry.key_place.fail(
          fmt::format("'{}' is not a level of '{}'; {}", entry.key, axis.key,
                      suggest(entry.key, {names.begin(), names.end()})));
    }
    set.add(id->second, entry);
  }
  return set.checked();
}

Json read_named_labels(const Yaml& part, const PlainTitles& titles) {
  LabelSet set(titles, part.key == "metrics");
  for (const Yaml& entry : part.entries("{name: Its label}"))
    set.add(entry.key, entry);
  Json labels = set.checked();
  if (part.key != "tasks") return labels;
  // JSON keeps no order of keys.
  for (int place = 0; const Yaml& entry : part.children)
    labels[entry.key]["place"] = place++;
  return labels;
}

}  // namespace

std::string latex_fault(std::string_view latex) {
  int depth = 0;
  bool in_formula = false;
  for (size_t i = 0; i < latex.size() && depth >= 0; ++i) {
    const char letter = latex[i];
    if (letter == '\\' && ++i == latex.size())
      return "this LaTeX ends in a backslash";
    if (letter == '{') ++depth;
    if (letter == '}') --depth;
    if (letter == '$') in_formula = !in_formula;
    if (letter == '%' || letter == '#' || (letter == '&' && depth == 0))
      return fmt::format("a bare {0} would break a table; write \\{0}", letter);
  }
  if (depth == 0 && !in_formula) return "";
  return fmt::format("this LaTeX has an unmatched {}",
                     depth != 0 ? "brace" : "$");
}

void add_written_axes(const Yaml& document, AxisLevels& axes) {
  const Yaml* written = document.find("axes");
  if (written == nullptr || !written->is_map()) return;
  for (const Yaml& axis : written->children) {
    std::vector<Json>& levels = axes[axis.key];
    for (const Yaml& level : axis.children)
      levels.push_back(axis.is_map() ? Json(level.key) : level.to_json());
  }
}

Json read_labels(const Yaml* labels, const AxisLevels& axes) {
  Json read = Json::object();
  if (labels == nullptr) return read;
  const auto keys = study_keys("labels");
  PlainTitles axis_names;
  for (const auto& [name, levels] : axes) axis_names[name] = name;
  for (const Yaml& part : labels->entries("{axes: {lr: Learning rate}}")) {
    if (std::ranges::count(keys, part.key) == 0) {
      part.key_place.fail(fmt::format(
          "unknown key '{}'; {} Labels are grouped by what they name, as in "
          "'axes: {{lr: Learning rate}}' and 'levels: {{adapter: {{lora: "
          "LoRA}}}}'",
          part.key,
          suggest(part.key, keys) +
              (suggest(part.key, keys).ends_with('?') ? "" : ".")));
    }
    const bool of_levels = part.key == "levels";
    if (!of_levels && part.key != "axes") {
      read[part.key] = read_named_labels(part, {});
      continue;
    }
    for (const Yaml& entry : part.entries("{adapter: ...}")) {
      require_known(entry, axes, "axis");
      if (of_levels)
        read["levels"][entry.key] =
            read_level_labels(entry, axes.at(entry.key));
    }
    if (!of_levels) read["axes"] = read_named_labels(part, axis_names);
  }
  return read;
}

void check_labelled_names(const Yaml& labels, const std::string& key,
                          const std::map<std::string, std::string>& titles) {
  const Yaml* part = labels.find(key);
  if (part == nullptr) return;
  for (const Yaml& entry : part->children)
    require_known(entry, titles, key.substr(0, key.size() - 1));
  read_named_labels(*part, titles);
}

}  // namespace ablate
