#include "schema/event_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>

#include "common/errors.h"
#include "common/lenient_json.h"

namespace ablate {
namespace {

constexpr size_t kMaxNameBytes = 500;  // Names are keys of database indexes.
constexpr size_t kMaxNamesInLine = 10'000;
constexpr std::string_view kResultWords[] = {
    "split", "score", "scores", "example", "examples", "counts", "diverged"};

std::string folded(std::string_view text) {
  std::string lower;
  for (const unsigned char byte : text) {
    // Without NUL, so that UTF-16 reads too.
    if (byte != 0) lower += static_cast<char>(std::tolower(byte));
  }
  return lower;
}

bool has_word(std::string_view text, std::string_view word) {
  const auto in_word = [&](size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) != 0 ||
            text[at] == '_');
  };
  for (auto at = text.find(word); at != std::string_view::npos;
       at = text.find(word, at + 1)) {
    if (!in_word(at - 1) && !in_word(at + word.size())) return true;
  }
  return false;
}

/// Null if the key is absent or null.
const Json* given(const Json& line, const char* key) {
  const auto found = line.find(key);
  return found == line.end() || found->is_null() ? nullptr : &*found;
}

std::string checked_name(std::string name) {
  if (name.size() > kMaxNameBytes) {
    throw InputError(
        fmt::format("a name is longer than {} bytes", kMaxNameBytes));
  }
  return name;
}

std::optional<double> number_from(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  if (!value.is_string()) return std::nullopt;
  return non_finite_number(value.get_ref<const std::string&>());
}

/// Leaves out what is not a number, and names the first such in `problem`.
std::map<std::string, double> numbers_from(const Json& object, const char* key,
                                           std::string& problem) {
  if (!object.is_object())
    throw InputError(fmt::format("'{}' must map names to numbers", key));
  if (object.size() > kMaxNamesInLine) {
    throw InputError(
        fmt::format("'{}' has more than {} names", key, kMaxNamesInLine));
  }
  std::map<std::string, double> numbers;
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    const auto number = number_from(value);
    if (number && name.size() <= kMaxNameBytes) {
      numbers.emplace_hint(numbers.end(), name, *number);
    } else if (problem.empty() && !value.is_null()) {
      problem =
          name.size() > kMaxNameBytes
              ? fmt::format("a name is longer than {} bytes", kMaxNameBytes)
              : fmt::format("'{}' is not a number", name);
    }
  }
  return numbers;
}

Scores result_numbers_from(const Json& line, const char* key) {
  const auto* object = given(line, key);
  if (object == nullptr) return {};
  std::string problem;
  auto numbers = numbers_from(*object, key, problem);
  if (!problem.empty()) throw InputError(problem);
  for (auto& [name, value] : numbers) value = bounded_score(value);
  return numbers;
}

std::optional<std::string> text_from(const Json& line, const char* key) {
  const auto* value = given(line, key);
  if (value == nullptr) return std::nullopt;
  return display(*value);
}

std::optional<std::int64_t> step_from(const Json& line) {
  const auto* value = given(line, "step");
  if (value == nullptr) return std::nullopt;
  const auto step = number_from(*value);
  if (!step || *step != std::floor(*step))
    throw InputError("'step' must be a whole number");
  // The next integer rounds to 2^53 as a double.
  const auto whole =
      std::abs(*step) <= 0x1p53 && value->is_number_integer()
          ? value->get<std::int64_t>()
          : static_cast<std::int64_t>(std::clamp(*step, -0x1p54, 0x1p54));
  if (std::abs(whole) > std::int64_t{1} << 53)
    throw InputError("'step' must lie between -2^53 and 2^53");
  return whole;
}

Scope scope_from(const Json& line) {
  const auto split = text_from(line, "split");
  if (!split) throw InputError(R"(it needs a "split", such as "test")");
  auto task = checked_name(text_from(line, "task").value_or("main"));
  const auto step = step_from(line);
  return Scope{checked_name(*split), std::move(task), step};
}

/// 1, 1.0 and "1" are one class, since arrays of labels differ in type.
std::string class_from(const Json& classes, const char* key) {
  const auto* value = classes.is_object() ? given(classes, key) : nullptr;
  if (value == nullptr || value->is_structured()) {
    throw InputError(
        R"("classes" needs a "gold" and a "predicted", each a name or a number)");
  }
  return checked_name(display(value->is_number_float()
                                  ? number_to_json(value->get<double>())
                                  : *value));
}

ExampleEvent example_from(const Json& line) {
  ExampleEvent event;
  event.scope = scope_from(line);
  event.example = checked_name(display(line.at("example")));
  event.counts = result_numbers_from(line, "counts");
  event.input = text_from(line, "input");
  event.output = text_from(line, "output");
  event.gold = text_from(line, "gold");
  for (const auto& [metric, value] : result_numbers_from(line, "scores"))
    add_mean(metric, value, event.counts);
  if (const auto* classes = given(line, "classes")) {
    const auto gold = class_from(*classes, "gold");
    const auto predicted = class_from(*classes, "predicted");
    event.counts.merge(class_counts(gold, predicted));
    if (!event.gold) event.gold = gold;
    if (!event.output) event.output = predicted;
  }
  return event;
}

/// Trainers that keep a flag write it on every line, in any of its spellings.
std::optional<std::string> divergence_from(const Json& value) {
  if (value.empty() || number_from(value) == 0.0) return std::nullopt;
  constexpr size_t kLongestCause = 2000;
  auto cause = as_valid_text(display(value).substr(0, kLongestCause));
  for (const char* denial : {"", "0", "false", "no", "none", "null"}) {
    if (folded(cause) == denial) return std::nullopt;
  }
  return cause;
}

/// Reads the parts of a line one by one, so that a bad one spoils no other.
class LineReader {
 public:
  explicit LineReader(std::vector<Event>& events) : events_(events) {}

  void read(const Json& line) {
    parts_ = 0;
    part(line, "diverged", true, [&](const Json& value) {
      if (auto cause = divergence_from(value))
        events_.emplace_back(DivergedEvent{std::move(*cause)});
    });
    part(line, "example", true,
         [&](const Json&) { events_.emplace_back(example_from(line)); });
    part(line, "scores", true, [&](const Json&) { read_scores(line); });
    if (given(line, "counts") != nullptr && given(line, "example") == nullptr)
      note(R"("counts" needs an "example")", true);
    if (given(line, "classes") != nullptr &&
        line.at("classes").contains("gold") &&
        given(line, "example") == nullptr) {
      note(R"("classes" needs an "example")", true);
    }
    part(line, "metrics", line.contains("split") && parts_ == 0,
         [&](const Json& metrics) { read_points(line, metrics); });
    part(line, "facts", false, [&](const Json& facts) {
      if (!facts.is_object()) throw InputError("'facts' must be an object");
      events_.emplace_back(FactsEvent{facts});
    });
    if (parts_ == 0 && !line.contains("diverged")) note_unknown(line);
  }

  void note(std::string cause, bool result) {
    if (!problem_ || (result && !problem_->may_be_result))
      problem_ = LineProblem{std::move(cause), result};
  }

  const std::optional<LineProblem>& problem() const { return problem_; }

 private:
  void part(const Json& line, const char* key, bool result, auto read_part) {
    const auto* value = given(line, key);
    if (value == nullptr) return;
    ++parts_;
    try {
      read_part(*value);
    } catch (const InputError& error) {
      note(error.what(), result);
    }
  }

  void read_scores(const Json& line) {
    if (given(line, "example") != nullptr) return;  // They are the example's.
    ScoresEvent event;
    event.scope = scope_from(line);
    event.scores = result_numbers_from(line, "scores");
    events_.emplace_back(std::move(event));
  }

  void read_points(const Json& line, const Json& metrics) {
    const auto step = step_from(line);
    if (!step)
      throw InputError(
          R"("metrics" needs a "step"; a final result goes under "scores")");
    std::string problem;
    events_.emplace_back(
        PointsEvent{*step, numbers_from(metrics, "metrics", problem)});
    if (!problem.empty()) note(std::move(problem), false);
  }

  void note_unknown(const Json& line) {
    bool result = false;
    for (const auto& item : line.items()) {
      result =
          result || std::ranges::count(kResultWords, folded(item.key())) > 0;
    }
    note(
        R"(it has none of "metrics", "scores", "example", "diverged" and "facts")",
        result);
  }

  std::vector<Event>& events_;
  int parts_ = 0;
  std::optional<LineProblem> problem_;
};

}  // namespace

double bounded_score(double value) {
  return std::abs(value) > 1e100
             ? std::copysign(std::numeric_limits<double>::infinity(), value)
             : value;
}

bool may_be_result(std::string_view text) {
  // NUL fills the place of lines that were erased under a writer.
  if (text.find('\0') != std::string_view::npos) return true;
  const auto lower = folded(text);
  const auto has = [&](std::string_view word) { return has_word(lower, word); };
  if (std::ranges::any_of(kResultWords, has)) return true;
  return text.find_first_of("{}\"") != std::string_view::npos &&
         !has("metrics") && !has("facts");
}

std::optional<LineProblem> parse_line(std::string_view line,
                                      std::vector<Event>& events) {
  constexpr std::string_view kBlankOrByteOrderMark = " \t\r\n\xEF\xBB\xBF";
  LineReader reader(events);
  try {
    while (true) {
      const auto start = line.find_first_not_of(kBlankOrByteOrderMark);
      if (start == std::string_view::npos) break;
      line.remove_prefix(start);
      reader.read(take_json_object(line));
    }
  } catch (const InputError& error) {
    reader.note(error.what(), may_be_result(line));
  }
  return reader.problem();
}

Event parse_event(std::string_view line) {
  std::vector<Event> events;
  if (const auto problem = parse_line(line, events))
    throw InputError(problem->cause);
  if (events.size() != 1) throw InputError("it does not hold one event");
  return std::move(events.front());
}

}  // namespace ablate
