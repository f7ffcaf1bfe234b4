#pragma once

// Which of a source's runs a study already has.

#include "harness/imports/candidate.h"

namespace ablate::imports {

/// One of the study's runs, as it will be after the import.
struct StudyRun {
  std::int64_t id = 0;  // 0 if it is new.
  ImportRecord record;
  const Candidate* content = nullptr;  // Null if it keeps what is stored.
};

struct Reconciled {
  std::vector<StudyRun>
      runs;  // In the order in which they were first imported.
  std::vector<std::int64_t> removed;
  size_t added = 0;
  size_t unchanged = 0;
  size_t replaced = 0;
  size_t kept = 0;     // Despite a difference.
  size_t repeats = 0;  // Given more than once in this import.
};

/// Throws InputError if stored runs differ from their source, and the request
/// does not say what to do about that.
Reconciled reconcile(std::vector<StudyRun> stored,
                     const std::vector<Candidate>& candidates,
                     OnDifference on_difference);

}  // namespace ablate::imports
