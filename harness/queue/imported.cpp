#include "harness/queue/imported.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "harness/system/host.h"

namespace ablate {

bool is_imported(Database& database, const std::string& study) {
  return !database
              .exec("SELECT FROM study WHERE name = $1 AND runner = 'import'",
                    pqxx::params{study})
              .empty();
}

void check_can_train(Database& database, const StudyName& study) {
  if (!is_imported(database, study.name)) return;
  throw InputError(fmt::format(
      "the runs of {0} were imported, so Ablate cannot train them. Make them "
      "again as you did before, and give `{1} import SOURCE --name {2}`; or "
      "leave some out with `{1} discard`",
      study.name, invocation(), shell_word(study.name)));
}

}  // namespace ablate
