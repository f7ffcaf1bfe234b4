// {"id": "7", "text": "...", "relations": [["a", "b"]],
//  "entities": [{"text": "a", "type": "drug", "id": "D1"}]}

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "runners/corpora/lines.h"
#include "runners/corpora/readers.h"
#include "runners/corpora/text.h"
#include "schema/json.h"

namespace ablate {
namespace {

constexpr int kDeepestNesting = 32;

Json parse_record(std::string_view line, const LineReader& lines) {
  std::vector<std::set<std::string>> keys;
  const auto check = [&](int depth, Json::parse_event_t event, Json& parsed) {
    using enum Json::parse_event_t;
    if (depth > kDeepestNesting) lines.refuse("it is nested too deeply");
    if (event == object_start) keys.emplace_back();
    if (event == object_end) keys.pop_back();
    if (event == key && !keys.back().insert(parsed.get<std::string>()).second) {
      lines.refuse(fmt::format("the key {} is given twice", to_text(parsed)));
    }
    return true;
  };
  auto record = Json::parse(line, check, /*allow_exceptions=*/false);
  if (!record.is_object()) {
    lines.refuse(
        "it is not one whole JSON object; JSON Lines has a document on each "
        "line, and other formats need the task's reader to be set");
  }
  return record;
}

const Json& member(const Json& object, std::string_view key) {
  static const Json absent;
  return object.contains(key) ? object[key] : absent;
}

/// Whole numbers count, as ids and years are often written so.
std::string text_in(const Json& value, const std::string& what,
                    const LineReader& lines) {
  if (!value.is_string() && !value.is_number_integer()) {
    lines.refuse(fmt::format("{} {}", what,
                             value.is_null() ? "is missing" : "must be text"));
  }
  std::string text(trimmed(display(value)));
  if (text.empty()) lines.refuse(what + " is empty");
  return text;
}

Relation relation_in(const Json& given, const std::vector<std::string>& fields,
                     const LineReader& lines) {
  if (!given.is_object() &&
      (!given.is_array() || given.size() != fields.size())) {
    lines.refuse(fmt::format(
        "each relation must be a list or an object of the task's fields: {}",
        fmt::join(fields, ", ")));
  }
  Relation relation;
  for (size_t i = 0; i < fields.size(); ++i) {
    relation.push_back(
        {text_in(given.is_array() ? given[i] : member(given, fields[i]),
                 fmt::format("a relation's \"{}\"", fields[i]), lines)});
  }
  return relation;
}

Mention mention_in(const Json& given, const LineReader& lines) {
  const auto& id = member(given, "id");
  return {text_in(member(given, "text"), "an entity's \"text\"", lines),
          text_in(member(given, "type"), "an entity's \"type\"", lines),
          id.is_null() ? "" : text_in(id, "an entity's \"id\"", lines)};
}

}  // namespace

std::vector<Document> read_json_lines(const CorpusRequest& request) {
  LineReader lines(request.path);
  std::vector<Document> documents;
  std::set<std::string> seen;
  while (documents.size() < request.limit) {
    const auto line = lines.next();
    if (!line) break;
    const auto record = parse_record(*line, lines);
    const auto& id = member(record, "id");
    Document document{
        .id = id.is_null() ? std::to_string(documents.size() + 1)
                           : text_in(id, "\"id\"", lines),
        .text = text_in(member(record, "text"), "\"text\"", lines)};
    if (!seen.insert(document.id).second) {
      lines.refuse(
          fmt::format("an earlier document has the id '{}'", document.id));
    }
    const auto& relations = member(record, "relations");
    if (!relations.is_array()) {
      lines.refuse("\"relations\" must be a list; write [] if there are none");
    }
    for (const auto& given : relations) {
      document.relations.push_back(relation_in(given, request.fields, lines));
    }
    const auto& entities = member(record, "entities");
    if (!entities.is_null() && !entities.is_array()) {
      lines.refuse("\"entities\" must be a list");
    }
    for (const auto& given : entities) {
      document.mentions.push_back(mention_in(given, lines));
    }
    documents.push_back(std::move(document));
  }
  return documents;
}

}  // namespace ablate
