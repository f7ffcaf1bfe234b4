#pragma once

// Gives transformers and PEFT the work of one of Ablate's runs; see
// peft_peer.py.

#include "runners/kit/training/answer_loss.h"
#include "runners/tasks/extraction/relation_task.h"
#include "tests/benchmarks/runner/jobs.h"

namespace ablate::testing {

/// Of the job's first task, to which they do not point.
std::vector<Example> examples_of(const Job& job, const std::string& split);
RelationTask relation_task_of(const Job& job);

/// A training's prompts, as documents within steps, in the trainer's order.
using Steps = std::vector<std::vector<AnswerLoss::Item>>;
Steps steps_of(const Job& training);

class Peer {
 public:
  /// The same steps from the same starting weights. peft_peer.py describes the
  /// set-ups.
  Json training(const Job& job, const std::string& setup);

  /// The same questions about the same documents.
  static Json generation(const Job& job);

  struct Outcome {
    Json cells;
    Usage usage;
  };

  /// A cell is what the two above give, or both merged. Each of the `processes`
  /// has one thread, which is where PyTorch gets the most from a core.
  Outcome run(const Json& cells, int processes = 1);

 private:
  ScratchFolder scratch_;
  int files_ = 0;
};

}  // namespace ablate::testing
