#include <fmt/format.h>

#include <algorithm>

#include "runners/corpora/text.h"
#include "runners/extraction/task.h"
#include "runners/metrics/tuples.h"

namespace ablate {
namespace {

constexpr std::int64_t kMostDocuments = 1'000'000'000;

SettingPath below(SettingPath path, const std::string& name) {
  path.push_back(name);
  return path;
}

std::string share_or_count(const Json& value) {
  const bool share = value.is_number() && value > 0 && value < 1;
  if (share || whole_number(1, kMostDocuments)(value).empty()) return {};
  return fmt::format(
      "must be a share such as 0.1 or a count such as 50, not {}",
      whole_characters(to_text(value), 60));
}

/// YAML makes numbers of labels such as 1 and 2.
std::string label_rule(const Json& value) {
  return value.is_number_integer() ? "" : some_text()(value);
}

std::string labels_rule(const Json& value) {
  return value.is_object() && !value.empty()
             ? map_of(or_absent(some_text()))(value)
             : list_of(label_rule)(value);
}

/// What describes a corpus, be it the task's own or an extra one.
SettingTable with_corpus_settings(const SettingTable& others) {
  SettingTable table{
      {"reader", "jsonl", one_of(reader_names()), "the format of the files"},
      {"table", nullptr, or_absent(some_text()),
       "the table of relations that goes with PubAnnotation files"},
      {"type_map", Json::object(), map_of(some_text()),
       "the task's name for each of the corpus's types of entity"},
  };
  table.insert(table.end(), others.begin(), others.end());
  return table;
}

void check_corpus(const Json& corpus, const Json& task,
                  const SettingPath& path) {
  const bool needs_table = corpus["reader"] == "pubannotation";
  if (needs_table != corpus.contains("table")) {
    throw SettingError(
        below(path, needs_table ? "reader" : "table"),
        needs_table ? "pubannotation needs the setting 'table': a workbook or "
                      "CSV file with a document's id and a relation in each row"
                    : "table is read only with `reader: pubannotation`");
  }
  std::vector<std::string> types;
  for (const auto& [type, question] : task["entity_types"].items()) {
    types.push_back(comparable(type));
  }
  for (const auto& [name, given] : corpus["type_map"].items()) {
    const auto type = comparable(display(given));
    if (types.empty() || std::ranges::count(types, type) > 0) continue;
    throw SettingError(below(below(path, "type_map"), name),
                       fmt::format("'{}' is not one of the entity_types; {}",
                                   display(given), suggest(type, types)));
  }
}

void resolve_extras(Json& task, const SettingPath& path) {
  static const auto table = with_corpus_settings(
      {{"path", nullptr, some_text(), "the extra corpus's file or folder"},
       {"limit", nullptr, or_absent(whole_number(1, kMostDocuments))}});
  for (size_t i = 0; i < task["extra"].size(); ++i) {
    const auto place = below(below(path, "extra"), std::to_string(i));
    auto& extra = task["extra"][i];
    extra = resolve_settings(extra, table, place);
    check_corpus(extra, task, place);
  }
}

void resolve_splits(Json& task, const SettingPath& path) {
  static const auto limit = or_absent(whole_number(1, kMostDocuments));
  static const SettingTable limits{{"train", nullptr, limit},
                                   {"validation", nullptr, limit},
                                   {"test", nullptr, limit}};
  static const SettingTable sizes{
      {"validation", nullptr, or_absent(share_or_count)},
      {"test", nullptr, or_absent(share_or_count)},
      {"seed", nullptr, or_absent(whole_number(0, kMostDocuments))}};
  task["limit"] = resolve_settings(task["limit"], limits, below(path, "limit"));
  task["split"] = resolve_settings(task["split"], sizes, below(path, "split"));
  for (const std::string split : {"validation", "test"}) {
    if (!task.contains(split) || !task["split"].contains(split)) continue;
    throw SettingError(
        below(below(path, "split"), split),
        fmt::format("{} has a file of its own, so it cannot also be taken from "
                    "train; remove one of the two",
                    split));
  }
  if (!task.contains("test") && !task["split"].contains("test")) {
    throw SettingError(below(path, "test"),
                       "the setting 'test' is missing: the test documents, "
                       "unless `split: {test: 0.2}` takes them from train");
  }
}

/// Each field's labels become a map from label to meaning, or to null.
void resolve_fields(Json& task, const SettingPath& path) {
  const std::vector<std::string> fields = task["fields"];
  for (const auto& field : fields) {
    if (std::ranges::count(fields, field) == 1) continue;
    throw SettingError(below(path, "fields"),
                       fmt::format("two fields are named '{}'; tell them "
                                   "apart, as in [drug, interaction, target]",
                                   field));
  }
  for (const auto& [field, labels] : task["labels"].items()) {
    if (std::ranges::count(fields, field) == 0) {
      throw SettingError(below(below(path, "labels"), field),
                         fmt::format("'{}' is not one of the fields; {}", field,
                                     suggest(field, fields)));
    }
    if (labels.is_object()) continue;
    auto meanings = Json::object();
    for (const auto& label : labels) meanings[display(label)] = nullptr;
    labels = std::move(meanings);
  }
}

}  // namespace

const SettingTable& task_settings() {
  static const auto table = with_corpus_settings({
      {"train", nullptr, some_text(), "the training documents"},
      {"validation", nullptr, or_absent(some_text()),
       "the validation documents"},
      {"test", nullptr, or_absent(some_text()), "the test documents"},
      {"split", Json::object(), any_map(),
       "how much of train to hold out as validation and test"},
      {"limit", Json::object(), any_map(),
       "how many of each split's first documents to use"},
      {"extra", Json::array(),
       [](const Json& value) {
         return value == Json::array() ? "" : list_of(any_map())(value);
       },
       "more corpora to train on"},
      {"fields", nullptr, list_of(some_text()),
       "the names of a relation's fields, such as [drug, effect]"},
      {"labels", Json::object(), map_of(labels_rule),
       "the values that a field may have"},
      {"question", nullptr, some_text(),
       "what the model is asked about each document"},
      {"stepwise_question", nullptr, or_absent(some_text()),
       "what `format: stepwise` asks instead"},
      {"entity_types", Json::object(), map_of(some_text()),
       "a question for each type of entity"},
      {"empty_answer", "None.", some_text(),
       "the answer when there is nothing to list"},
      {"cup_task", nullptr, or_absent(whole_number(0, 1000)),
       "the task's number in the Cup's submission file"},
  });
  return table;
}

Json resolve_task(const std::string& name, const Json& given) {
  const SettingPath path{"tasks", name};
  if (name == "mean" || name.empty()) {
    throw SettingError(path,
                       "a task needs a name other than 'mean', which is the "
                       "average over the tasks");
  }
  auto task = resolve_settings(given, task_settings(), path);
  resolve_splits(task, path);
  resolve_fields(task, path);
  resolve_extras(task, path);
  check_corpus(task, task, path);
  if (!parse_tuples(display(task["empty_answer"])).tuples.empty()) {
    throw SettingError(below(path, "empty_answer"),
                       "empty_answer would be read as a tuple; write it "
                       "without parentheses");
  }
  return task;
}

}  // namespace ablate
