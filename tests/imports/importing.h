#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/project/project.h"

namespace ablate::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Importing : public ::testing::Test, public Project {
 protected:
  using Words = std::vector<std::string>;

  static Words import_words(const std::string& source, const std::string& name,
                            const Words& options) {
    Words words{"import", source, "--name", name};
    if (std::ranges::count(options, "--metric") == 0)
      words.insert(words.end(), {"--metric", "f1"});
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }

  /// The metric is f1, unless the options name one.
  std::string imported(const std::string& source, const std::string& name,
                       const Words& options = {}) const {
    return must(import_words(source, name, options));
  }

  /// The message of a command that must be refused.
  std::string refusal(Words words) const {
    const auto finished = ablate(std::move(words));
    EXPECT_EQ(finished.exit.status, 2) << finished.output << finished.errors;
    return finished.errors;
  }

  Json report(const std::string& name) const {
    return Json::parse(must({"report", name, "--format", "json"}));
  }

  /// "method seed test_f1" for each run, by seed.
  Json scores(const std::string& name) const {
    return column(fmt::format(
        "SELECT concat_ws(' ', method, seed, round(test_f1::numeric, 4)) FROM "
        "study.{} ORDER BY seed, method",
        name));
  }
};

}  // namespace ablate::testing
