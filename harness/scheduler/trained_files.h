#pragma once

#include "harness/queue/queue.h"

namespace ablate {

/// The folders of a training's attempt, and of the evaluation's.
struct Lending {
  std::string from;
  std::string to;
};

/// While it exists, the attempt of a study's `evaluate` has its training's
/// files in its own $ABLATE_DIR and project. Afterwards it has only those that
/// it wrote. It does nothing for any other attempt.
class TrainedFiles {
 public:
  explicit TrainedFiles(const Assignment& assignment);
  TrainedFiles(const TrainedFiles&) = delete;
  TrainedFiles& operator=(const TrainedFiles&) = delete;
  ~TrainedFiles();

 private:
  Lending lending_;
  /// Folders of the training, each with the attempt's own.
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> folders_;
};

}  // namespace ablate
