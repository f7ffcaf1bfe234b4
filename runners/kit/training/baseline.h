#pragma once

#include "runners/kit/runner.h"

namespace ablate {

/// What a cell with Cell::baseline loads: a rule, which has no weights.
class Baseline : public TaskModel {
 public:
  Model& model() final { return nothing_; }

  TrainingSetup training(Examples /*examples*/) final {
    throw std::logic_error("a baseline has no training");
  }

 private:
  Model nothing_{Weights(Placement())};
};

}  // namespace ablate
