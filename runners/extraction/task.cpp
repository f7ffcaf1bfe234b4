#include "runners/extraction/task.h"

#include "runners/corpora/readers.h"
#include "runners/metrics/tuples.h"

namespace ablate {

const SettingTable& task_settings() {
  static const SettingTable table{
      {"reader", "jsonl", one_of(reader_names()), "the format of the files"},
      {"train", nullptr, some_text(), "the file of training documents"},
      {"validation", nullptr, or_absent(some_text()),
       "the file of validation documents"},
      {"test", nullptr, some_text(), "the file of test documents"},
      {"limit", Json::object(), any_map(),
       "how many of each split's first documents to use"},
      {"fields", nullptr, list_of(some_text()),
       "the names of a relation's fields, such as [drug, effect]"},
      {"question", nullptr, some_text(),
       "what the model is asked about each document"},
      {"entity_types", Json::object(), map_of(some_text()),
       "a question for each type of entity"},
      {"empty_answer", "None.", some_text(),
       "the answer when there is nothing to list"},
  };
  return table;
}

Json resolve_task(const std::string& name, const Json& given) {
  static const auto limit = or_absent(whole_number(1, 1'000'000'000));
  static const SettingTable limits{{"train", nullptr, limit},
                                   {"validation", nullptr, limit},
                                   {"test", nullptr, limit}};
  if (name == "mean" || name.empty()) {
    throw SettingError({"tasks", name},
                       "a task needs a name other than 'mean', which is the "
                       "average over the tasks");
  }
  auto task = resolve_settings(given, task_settings(), {"tasks", name});
  task["limit"] =
      resolve_settings(task["limit"], limits, {"tasks", name, "limit"});
  if (!parse_tuples(display(task["empty_answer"])).tuples.empty()) {
    throw SettingError({"tasks", name, "empty_answer"},
                       "empty_answer would be read as a tuple; write it "
                       "without parentheses");
  }
  return task;
}

std::vector<std::string> Task::scored_splits() const {
  if (settings_.contains("validation")) return {"validation", "test"};
  return {"test"};
}

std::filesystem::path Task::file(const std::string& split) const {
  return study_folder_ / settings_.at(split).get<std::string>();
}

std::vector<Document> Task::read(const std::string& split) const {
  CorpusRequest request{.path = file(split), .fields = settings_.at("fields")};
  request.limit = settings_.at("limit").value(split, request.limit);
  return blaming(place_of(split),
                 [&] { return read_corpus(settings_.at("reader"), request); });
}

}  // namespace ablate
