// Axes whose setting a built-in runner does not use in some cells, or in any.

#include <gmock/gmock.h>

#include "common/files.h"
#include "tests/support/project/project.h"

namespace ablate::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class IdleAxes : public ::testing::Test, protected Project {
 protected:
  void SetUp() override {
    if (!exists(programs_folder() / "ablate-runner"))
      GTEST_SKIP() << "the runner is not built";
    std::filesystem::copy(source_folder() / "tests/parity/models/bert",
                          path() / "bert");
    write("a.csv", "text,label\nrash,bad\nrelieved,good\n");
  }

  /// All that `submit` says of a study with these lines.
  std::string submit(const std::string& lines, int status) {
    write("s.yaml",
          "runner: classification\nmetric: accuracy\nsettings: {model: bert, "
          "train: a.csv, test: a.csv, overlap: keep}\n" +
              lines + '\n');
    const auto finished = ablate({"submit", "s.yaml"});
    EXPECT_EQ(finished.exit.status, status) << lines << finished.errors;
    return finished.output + finished.errors;
  }
};

TEST_F(IdleAxes, InSomeCellsAreRefusedWithAWhenThatMendsThem) {
  const std::string axes =
      "axes: {adapter: [lora, lora_plus, ia3, full], rank: [2, 4], "
      "lr_ratio: [4, 16]}\n";
  const std::string when =
      "when: {rank: {adapter: [lora, lora_plus]}, "
      "lr_ratio: {adapter: [lora_plus]}}";
  const auto conditional = axes + when;
  for (const char* design : {"repeats: 2\n", "budget: 20\n"}) {
    EXPECT_THAT(submit(design + axes, 2), HasSubstr("add `" + when + "`"));
    submit(design + conditional, 0);
  }
  EXPECT_THAT(
      submit("repeats: 2\n" + axes + "when: {lr_ratio: {adapter: lora_plus}}",
             2),
      HasSubstr("change `when` to `" + when + "`"));
}

TEST_F(IdleAxes, AreAllowedWhereTheyDiluteNoEffect) {
  const std::string axes = "axes: {adapter: [lora, ia3], rank: [2, 4]}\n";
  for (const char* design : {"seeds: [1, 2]", "repeats: 2\ntune: [rank]"})
    EXPECT_THAT(submit(axes + design, 0), Not(HasSubstr("No cell uses")));
}

TEST_F(IdleAxes, InEveryCellAreNamed) {
  for (const std::string design : {"seeds: [1]", "repeats: 2"}) {
    EXPECT_THAT(submit(design + "\naxes: {adapter: [full], rank: [2, 4]}", 0),
                HasSubstr("No cell uses the axis 'rank'"));
  }
}

}  // namespace
}  // namespace ablate::testing
