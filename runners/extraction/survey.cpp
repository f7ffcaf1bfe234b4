#include "runners/extraction/survey.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runners/corpora/text.h"
#include "runners/metrics/relations.h"

namespace ablate {
namespace {

constexpr size_t kMostListedRelations = 5;
constexpr size_t kSampledBytes = 8192;

size_t bytes_in(const Exchange& exchange) {
  return exchange.question.size() + exchange.answer.size();
}

size_t answer_bytes_in(const Lesson& lesson) {
  size_t bytes = 0;
  for (const auto& exchange : lesson.exchanges) bytes += exchange.answer.size();
  return bytes;
}

size_t bytes_in(const Lesson& lesson) {
  size_t bytes = lesson.text.size();
  for (const auto& exchange : lesson.exchanges) bytes += bytes_in(exchange);
  return bytes;
}

void count_lesson(const Lesson& lesson, Survey& survey) {
  ++survey.documents;
  survey.bytes += bytes_in(lesson);
  survey.answer_bytes += answer_bytes_in(lesson);
  if (bytes_in(lesson) > bytes_in(survey.largest)) survey.largest = lesson;
  for (const auto& exchange : lesson.exchanges) {
    if (bytes_in(exchange) > bytes_in(survey.longest_exchange)) {
      survey.longest_exchange = exchange;
    }
  }
}

/// Hashed before it is read: an edit in between then stops the job.
void add_split_file(const Task& task, const std::string& split,
                    PlanBuilder& plan, Survey& survey) {
  for (const auto& file : task.files(split)) {
    survey.inputs.push_back(blaming(task.place_of(split),
                                    [&] { return plan.add_input_file(file); }));
  }
}

Json scored_content(const Document& document) {
  Json content{{"id", document.id}, {"text", document.text}};
  for (const auto& [name, type, id] : document.mentions) {
    if (!id.empty()) content["links"].push_back(Json::array({name, id}));
  }
  for (const auto& relation : document.relations) {
    for (const auto& [value, is_id] : relation) {
      content["relations"].push_back(Json::array({value, is_id}));
    }
  }
  return content;
}

}  // namespace

Survey survey_training(const Task& task, const std::string& format,
                       PlanBuilder& plan) {
  Survey survey;
  add_split_file(task, "train", plan, survey);
  const auto lessons = lessons_for(task, format);
  survey.digest = digest_of_lessons(lessons);
  for (const auto& lesson : lessons) count_lesson(lesson, survey);
  return survey;
}

Survey survey_evaluation(const Task& task, PlanBuilder& plan) {
  Survey survey;
  auto content = to_text(
      Json::array({task.question(), task.empty_answer(), task.field_count()}));
  for (const auto& split : task.scored_splits()) {
    add_split_file(task, split, plan, survey);
    content += split;
    std::vector<std::string> unnameable;
    for (const auto& document : task.read(split)) {
      content += sha256(to_text(scored_content(document)));
      const GoldRelations gold(document);
      count_lesson({document.text,
                    {{task.question(), answer_listing(gold.named(), task)}}},
                   survey);
      for (const auto& tuple : gold.unnameable()) {
        unnameable.push_back(write_tuples({tuple}) + " in " + document.id);
      }
    }
    if (const size_t count = unnameable.size(); count > 0) {
      unnameable.resize(std::min(count, kMostListedRelations));
      plan.add_note(fmt::format(
          "No name in its document expresses {} of the {} relations of {}; "
          "every run misses them: {}{}.",
          count, split, task.name(), fmt::join(unnameable, ", "),
          count > unnameable.size() ? " and more" : ""));
    }
  }
  survey.digest = sha256(content);
  return survey;
}

TokenCounts Extent::batch_of(size_t documents) const {
  const auto others = static_cast<double>(documents - 1);
  return {std::min(total.read, largest.read + (others * mean.read)),
          std::min(total.written, largest.written + (others * mean.written))};
}

Extent measure(const Survey& survey, const Chat& chat, size_t max_length) {
  const auto sample = whole_characters(survey.largest.text, kSampledBytes);
  const double tokens_per_byte =
      static_cast<double>(chat.tokenizer().encode_text(sample).size() + 1) /
      static_cast<double>(sample.size() + 1);
  const auto questions = static_cast<double>(survey.largest.exchanges.size());
  const auto framing = static_cast<double>(chat.prompt("").size());
  const auto per_document = [&](size_t bytes, size_t answer_bytes,
                                double documents) {
    const double scale = tokens_per_byte / documents;
    return TokenCounts{
        std::min((static_cast<double>(bytes) * scale) + (questions * framing),
                 questions * static_cast<double>(max_length)),
        (static_cast<double>(answer_bytes) * scale) + questions};
  };
  const auto documents = static_cast<double>(survey.documents);
  const auto mean = per_document(survey.bytes, survey.answer_bytes, documents);
  return {.total = {mean.read * documents, mean.written * documents},
          .mean = mean,
          .largest = per_document(bytes_in(survey.largest),
                                  answer_bytes_in(survey.largest), 1)};
}

}  // namespace ablate
