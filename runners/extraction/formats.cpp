#include "runners/extraction/formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model_zoo/table.h"
#include "runners/corpora/text.h"
#include "runners/metrics/relations.h"
#include "schema/digest.h"

namespace ablate {
namespace {

std::vector<Exchange> ask_relations(const Task& task,
                                    const Document& document) {
  return {
      {task.question(), answer_listing(GoldRelations(document).named(), task)}};
}

std::vector<Exchange> ask_relations_and_entities(const Task& task,
                                                 const Document& document) {
  auto exchanges = ask_relations(task, document);
  for (const auto& [type, question] : task.entity_questions()) {
    const auto wanted = comparable(type);
    std::vector<Tuple> names;
    std::set<std::string> seen;
    for (const auto& mention : document.mentions) {
      if (comparable(mention.type) == wanted &&
          seen.insert(comparable(mention.name)).second) {
        names.push_back({mention.name});
      }
    }
    exchanges.push_back({question, answer_listing(names, task)});
  }
  return exchanges;
}

struct Format {
  std::string_view name;
  std::vector<Exchange> (*exchanges)(const Task&, const Document&);
  bool uses_entities;
};

constexpr Format kFormats[] = {
    {"plain", ask_relations, false},
    {"mixed", ask_relations_and_entities, true},
};

/// A misspelt type would otherwise teach the model that there is never any.
void check_entity_types(const Task& task,
                        const std::vector<Document>& documents) {
  std::set<std::string> present;
  for (const auto& document : documents) {
    for (const auto& mention : document.mentions) {
      present.insert(comparable(mention.type));
    }
  }
  for (const auto& [type, question] : task.entity_questions()) {
    if (present.contains(comparable(type))) continue;
    auto place = task.place_of("entity_types");
    place.push_back(type);
    throw SettingError(
        place,
        fmt::format("no training document has an entity of type '{}'; {}", type,
                    suggest(type, {present.begin(), present.end()})));
  }
}

}  // namespace

std::vector<std::string> format_names() { return names_in(kFormats); }

std::vector<Lesson> lessons_for(const Task& task, const std::string& format) {
  const auto& chosen = entry_named(kFormats, format, "format");
  const auto documents = task.read("train");
  if (chosen.uses_entities) check_entity_types(task, documents);
  std::vector<Lesson> lessons;
  lessons.reserve(documents.size());
  for (const auto& document : documents) {
    lessons.push_back({document.text, chosen.exchanges(task, document)});
  }
  return lessons;
}

std::string digest_of_lessons(const std::vector<Lesson>& lessons) {
  std::string digests;
  for (const auto& lesson : lessons) digests += sha256(to_text(lesson));
  return sha256(digests);
}

std::string answer_listing(const std::vector<Tuple>& tuples, const Task& task) {
  return tuples.empty() ? task.empty_answer() : write_tuples(tuples);
}

}  // namespace ablate
