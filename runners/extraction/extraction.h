#pragma once

// Relation extraction by an instruction-tuned decoder: `runner: extraction`.

#include <variant>

#include "runners/extraction/task.h"
#include "runners/metrics/relations.h"
#include "runners/planning/plan_builder.h"
#include "runners/training/fine_tuning.h"

namespace ablate {

/// Part of every job's key. Raise one when a change alters what that kind of
/// job computes, as the tests that pin their results will show.
constexpr int kExtractionTrainingRecipe = 1;
constexpr int kExtractionEvaluationRecipe = 1;

const SettingTable& extraction_settings();

std::variant<Plan, PlanRefusal> plan_extraction(const PlanRequest& request);

void train_extraction(const Attempt& attempt);
void evaluate_extraction(const Attempt& attempt);

/// `tp`, `fp` and `fn`, and `unparseable` as 1 unless the output is wholly
/// tuples of the right size or the task's empty answer.
Counts score_output(const std::string& output, const GoldRelations& gold,
                    const Task& task);

}  // namespace ablate
