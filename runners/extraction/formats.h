#pragma once

#include <string>
#include <vector>

#include "runners/extraction/task.h"
#include "runners/metrics/tuples.h"

namespace ablate {

struct Exchange {
  std::string question;
  std::string answer;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Exchange, question, answer)

/// A training document and all that is asked about it.
struct Lesson {
  std::string text;
  std::vector<Exchange> exchanges;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lesson, text, exchanges)

std::vector<std::string> format_names();

/// The task's training split, as the format teaches it. Throws SettingError.
std::vector<Lesson> lessons_for(const Task& task, const std::string& format);

/// Stands for all that training sees of them.
std::string digest_of_lessons(const std::vector<Lesson>& lessons);

std::string answer_listing(const std::vector<Tuple>& tuples, const Task& task);

}  // namespace ablate
