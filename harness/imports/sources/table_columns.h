#pragma once

#include <map>
#include <string>

#include "harness/imports/sources/request.h"
#include "harness/imports/sources/table.h"

namespace ablate::imports {

struct TableColumn {
  enum class Role {
    kSetting,
    kScore,
    kMeasure,   // An outcome that belongs to no split, such as the training
                // loss.
    kProgress,  // The epoch or step that a run reached.
    kTag,
    kId,
    kName,
    kStatus,
    kStart,
    kEnd,
    kDuration,
    kUnused,
  };
  Role role = Role::kSetting;
  std::string name;  // Without a prefix such as "params.".
  bool groups_thousands = false;
};

struct TableColumns {
  std::map<std::string, TableColumn> by_heading;
  TableNumbers numbers;
};

/// docs/importing.md states the rules.
TableColumns interpret_columns(const std::vector<Row>& rows,
                               const ImportOptions& options);

}  // namespace ablate::imports
