#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>

#include "harness/inputs/trace.h"

namespace ablate {

/// An evaluation gets its training's files as hard links, since they may be
/// large. Each must become a copy before the evaluation changes it.
class BorrowedFiles {
 public:
  explicit BorrowedFiles(const TraceFiles& files);

  /// `path` is real, and has no link in it.
  void make_own(const std::string& path, bool with_content) const;

 private:
  std::string attempt_;
  boost::unordered_flat_set<std::uint64_t> inodes_;
};

}  // namespace ablate
