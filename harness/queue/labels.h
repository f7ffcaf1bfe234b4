#pragma once

#include "harness/database/database.h"

namespace ablate {

/// Takes over the labels of the study's file, if they changed since last read.
inline void store_file_labels(pqxx::work& transaction, std::int64_t study,
                              const Json& labels) {
  transaction.exec(R"sql(
      UPDATE study SET (labels, labels_in_file) = ($2, $2)
      WHERE id = $1 AND labels_in_file <> $2::jsonb)sql",
                   pqxx::params{study, to_text(labels)});
}

}  // namespace ablate
