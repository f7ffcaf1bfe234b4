#include "schema/events.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <system_error>
#include <utility>

#include "schema/errors.h"
#include "schema/files.h"

namespace ablate {
namespace {

constexpr int kMaxEventDepth = 64;
constexpr size_t kMaxNameBytes = 500;  // Names are keys of database indexes.
constexpr std::pair<std::string_view, double> kNonFinite[] = {
    {"NaN", std::numeric_limits<double>::quiet_NaN()},
    {"Infinity", std::numeric_limits<double>::infinity()},
    {"-Infinity", -std::numeric_limits<double>::infinity()},
};

/// Quotes Python's bare NaN and Infinity, which makes the line JSON. PostgreSQL
/// text cannot hold NUL, so that becomes U+FFFD.
std::string as_strict_json(std::string_view line) {
  std::string strict;
  strict.reserve(line.size());
  bool in_string = false;
  int depth = 0;
  while (!line.empty()) {
    const char next = line.front();
    size_t taken = 1;
    if (in_string && next == '\\') {
      const bool nul = line.starts_with("\\u0000");
      taken = nul ? 6 : std::min<size_t>(2, line.size());
      strict += nul ? "\\ufffd" : line.substr(0, taken);
    } else if (const auto* word = std::ranges::find_if(
                   kNonFinite,
                   [&](const auto& entry) {
                     return !in_string && next == entry.first.front() &&
                            line.starts_with(entry.first);
                   });
               word != std::end(kNonFinite)) {
      taken = word->first.size();
      strict += fmt::format("\"{}\"", word->first);
    } else {
      if (next == '"') in_string = !in_string;
      if (!in_string && (next == '[' || next == '{')) ++depth;
      if (!in_string && (next == ']' || next == '}')) --depth;
      if (depth > kMaxEventDepth) {
        throw InputError(
            fmt::format("it nests deeper than {} levels", kMaxEventDepth));
      }
      strict += next;
    }
    line.remove_prefix(taken);
  }
  return strict;
}

std::string checked_name(std::string name) {
  if (name.size() > kMaxNameBytes) {
    throw InputError(
        fmt::format("a name is longer than {} bytes", kMaxNameBytes));
  }
  return name;
}

double number_from(const std::string& name, const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  for (const auto& [word, number] : kNonFinite) {
    if (value.is_string() && value.get_ref<const std::string&>() == word)
      return number;
  }
  throw InputError(fmt::format("'{}' is not a number", name));
}

std::map<std::string, double> numbers_from(const Json& line, const char* key) {
  const auto& object = line.at(key);
  if (!object.is_object()) {
    throw InputError(fmt::format("'{}' must map names to numbers", key));
  }
  std::map<std::string, double> numbers;
  for (const auto& [name, value] : object.items()) {
    if (!value.is_null())
      numbers[checked_name(name)] = number_from(name, value);
  }
  return numbers;
}

std::optional<std::string> text_from(const Json& line, const char* key) {
  const auto found = line.find(key);
  if (found == line.end() || found->is_null()) return std::nullopt;
  return display(*found);
}

std::optional<std::int64_t> step_from(const Json& line) {
  const auto found = line.find("step");
  if (found == line.end() || found->is_null()) return std::nullopt;
  const double step = number_from("step", *found);
  if (step != std::floor(step) || std::abs(step) > 0x1p53) {
    throw InputError("'step' must be a whole number");
  }
  return static_cast<std::int64_t>(step);
}

Scope scope_from(const Json& line) {
  const auto split = text_from(line, "split");
  if (!split) throw InputError(R"(it needs a "split", such as "test")");
  return {.split = checked_name(*split),
          .task = checked_name(text_from(line, "task").value_or("main")),
          .step = step_from(line)};
}

ExampleEvent example_from(const Json& line) {
  return {.scope = scope_from(line),
          .example = checked_name(display(line.at("example"))),
          .counts =
              line.contains("counts") ? numbers_from(line, "counts") : Counts{},
          .input = text_from(line, "input"),
          .output = text_from(line, "output"),
          .gold = text_from(line, "gold")};
}

Json line_for(const Scope& scope) {
  Json line = {{"split", scope.split}, {"task", scope.task}};
  if (scope.step) line["step"] = *scope.step;
  return line;
}

Json line_for(const PointsEvent& event) {
  return {{"step", event.step}, {"metrics", numbers_to_json(event.metrics)}};
}

Json line_for(const ScoresEvent& event) {
  auto line = line_for(event.scope);
  line["scores"] = numbers_to_json(event.scores);
  return line;
}

Json line_for(const ExampleEvent& event) {
  auto line = line_for(event.scope);
  line["example"] = event.example;
  line["counts"] = numbers_to_json(event.counts);
  if (event.input) line["input"] = *event.input;
  if (event.output) line["output"] = *event.output;
  if (event.gold) line["gold"] = *event.gold;
  return line;
}

Json line_for(const DivergedEvent& event) {
  return {{"diverged", event.cause}};
}
Json line_for(const FactsEvent& event) { return {{"facts", event.facts}}; }

}  // namespace

Json number_to_json(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  if (value == std::floor(value) && std::abs(value) < 0x1p53) {
    return static_cast<std::int64_t>(value);
  }
  return value;
}

Json numbers_to_json(const std::map<std::string, double>& numbers) {
  auto object = Json::object();
  for (const auto& [name, value] : numbers)
    object[name] = number_to_json(value);
  return object;
}

Event parse_event(std::string_view line) {
  const auto json = Json::parse(as_strict_json(line), nullptr, false);
  if (!json.is_object()) throw InputError("it is not a JSON object");
  if (const auto cause = text_from(json, "diverged");
      cause && *cause != "false") {
    return DivergedEvent{*cause};
  }
  if (json.contains("example")) return example_from(json);
  if (json.contains("scores")) {
    if (json.contains("metrics")) {
      throw InputError(R"("scores" and "metrics" need a line each)");
    }
    return ScoresEvent{scope_from(json), numbers_from(json, "scores")};
  }
  if (json.contains("metrics")) {
    const auto step = step_from(json);
    if (!step) throw InputError(R"("metrics" needs a "step")");
    return PointsEvent{*step, numbers_from(json, "metrics")};
  }
  if (json.contains("facts") && json["facts"].is_object()) {
    return FactsEvent{json["facts"]};
  }
  throw InputError(
      R"(it has none of "metrics", "scores", "example", "diverged" and "facts")");
}

std::string format_event(const Event& event) {
  return to_text(
      std::visit([](const auto& one) { return line_for(one); }, event));
}

EventWriter::EventWriter(std::filesystem::path path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(),
                         O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot write " + path_.string());
  }
}

EventWriter::~EventWriter() { ::close(descriptor_); }

void EventWriter::write(const Event& event) const {
  write_all(descriptor_, format_event(event) + '\n', path_);
}

}  // namespace ablate
