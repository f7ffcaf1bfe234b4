#pragma once

// What planning keeps of a task's data, so that each file is read once.

#include <string>
#include <vector>

#include "model_zoo/tokenizer/chat.h"
#include "runners/extraction/formats.h"
#include "runners/planning/costs.h"
#include "runners/planning/plan_builder.h"

namespace ablate {

struct Survey {
  std::string digest;  // Of all that a job's result takes from the data.
  std::vector<size_t> inputs;  // Places in Plan::input_sets.
  size_t documents = 0;
  size_t bytes = 0;  // Of texts, questions and answers.
  size_t answer_bytes = 0;
  Lesson largest;
  Exchange longest_exchange;
};

Survey survey_training(const Task& task, const std::string& format,
                       PlanBuilder& plan);

/// Also notes gold that no answer can match.
Survey survey_evaluation(const Task& task, PlanBuilder& plan);

/// A survey's sizes in one model's tokens, estimated from its largest lesson.
struct Extent {
  TokenCounts total;
  TokenCounts mean;
  TokenCounts largest;

  /// For the heaviest batch that is likely: the largest, and average others.
  TokenCounts batch_of(size_t documents) const;
};

Extent measure(const Survey& survey, const Chat& chat, size_t max_length);

}  // namespace ablate
