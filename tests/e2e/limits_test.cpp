#include <sched.h>
#include <sys/mount.h>

#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

class Limits : public ShellStudy {
 protected:
  /// Mounts a small disk that only this process and its children see.
  bool mount_small_disk(const std::filesystem::path& folder,
                        const std::string& size) {
    std::filesystem::create_directories(folder);
    mounted_ = folder;
    return ::unshare(CLONE_NEWNS) == 0 &&
           ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
           ::mount("tmpfs", folder.c_str(), "tmpfs", 0,
                   ("size=" + size).c_str()) == 0;
  }

  void TearDown() override {
    ablate({"db", "stop"});
    ::umount2(mounted_.c_str(), MNT_DETACH);
  }

 private:
  std::filesystem::path mounted_;
};

TEST_F(Limits, BadLinesAreNamedAndFailTheJobOnlyIfTheyHeldAResult) {
  trainer(R"sh(
      point 1; emit 'loss = 3'; point 2; score 0.5
      [ $level = harmless ] || printf '{"split": "test", "example": "7", "cou' >> "$ABLATE_EVENTS")sh");
  study("[harmless, cut]");
  const auto run = ablate({"run", "s.yaml"});
  EXPECT_THAT(
      run.errors,
      HasSubstr(
          "line 2 of its events file was skipped: it is not a JSON object"));
  EXPECT_EQ(states(), R"(["succeeded", "failed"])"_j);
  EXPECT_THAT(
      run.output,
      HasSubstr(
          "a result is missing, since line 5 of its events file was skipped"));
  EXPECT_EQ(runs_with_whole_curves(2), 2);
}

TEST_F(Limits, AFloodOfPointsIsStoredOnceThoughTheDatabaseCrashes) {
  constexpr int kSteps = 100'000;
  trainer(fmt::format(
      R"sh(seq -f '{{"step": %.0f, "metrics": {{"loss": 1}}}}' {} >> "$ABLATE_EVENTS"
      score 0.5)sh",
      kSteps));
  study("[a]");
  const auto run = start({"run", "s.yaml"});
  ASSERT_TRUE(wait_for_value("SELECT EXISTS (TABLE ablate.curves)", true));
  crash_database();
  EXPECT_TRUE(run->wait().exit.succeeded()) << run->errors();
  EXPECT_EQ(runs_with_whole_curves(kSteps), 1);
}

TEST_F(Limits, AHugeLineAndAFloodedLogTakeLittleMemoryAndDisk) {
  trainer(R"sh(
      point 1; head -c 100M /dev/zero | tr '\0' x >> "$ABLATE_EVENTS"; emit ''; point 2
      yes 'the same complaint' | head -c 200M; echo; echo 'last words'; score 0.5)sh");
  study("[a]");
  must({"submit", "s.yaml"});
  const auto worker = start({"worker"});
  ASSERT_TRUE(wait_for_value("SELECT state FROM ablate.runs", "succeeded"));
  EXPECT_LT(peak_memory_of(worker->pid()), 60 << 20);
  const auto attempt = sql("SELECT warning, log_tail FROM ablate.attempts")[0];
  EXPECT_THAT(display(attempt["warning"]),
              AllOf(HasSubstr("line 2 of its events file was skipped: it is "
                              "longer than the limit of 4 MiB"),
                    HasSubstr("its log passed 32 MiB")));
  EXPECT_THAT(display(attempt["log_tail"]),
              ::testing::EndsWith("last words\n"));
  EXPECT_EQ(runs_with_whole_curves(2), 1);
  std::uintmax_t log_bytes = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(path() / ".ablate/jobs")) {
    if (entry.path().stem() == "log") log_bytes += entry.file_size();
  }
  EXPECT_LE(log_bytes, 65 << 20);
}

TEST_F(Limits, AFullDiskStopsTheWorkerAndLosesNothing) {
  must({"db", "stop"});
  const auto disk = path() / ".disk";
  if (!mount_small_disk(disk, "100m"))
    GTEST_SKIP() << "mounting a small disk needs root";
  environment["ABLATE_HOME"] = disk / "workspace";
  trainer(
      "train 5 0\n"
      "if [ $level$attempt = b1 ]; then cat /dev/zero > .disk/filler; fi\n"
      "train 10 0; score 0.5");
  study("[a, b, c]");
  const auto run = ablate({"run", "s.yaml", "--slots", "1"});
  EXPECT_EQ(run.exit.status, 1);
  EXPECT_THAT(run.errors,
              HasSubstr("is full. Nothing stored is lost: make room"));
  const auto while_full = ablate({"run", "s.yaml"});
  EXPECT_EQ(while_full.exit.status, 1);
  EXPECT_THAT(while_full.errors,
              ::testing::AnyOf(HasSubstr("is full"),
                               HasSubstr("No space left on device")));

  std::filesystem::remove(disk / "filler");
  must({"run", "s.yaml"});
  EXPECT_THAT(marks(), ElementsAre("a 1", "b 1", "b 1", "c 1"));
  EXPECT_EQ(runs_with_whole_curves(10), 3);
}

TEST_F(Limits, ADatabaseNewerThanTheProgramIsLeftAlone) {
  trainer("score 0.5");
  study("[a]");
  must({"sql", "--write",
        "INSERT INTO ablate_private.migration VALUES (999, 'later')"});
  const auto refused = ablate({"run", "s.yaml"});
  EXPECT_EQ(refused.exit.status, 2);
  EXPECT_THAT(refused.errors,
              HasSubstr("the database is newer than this program: its schema "
                        "is at version 999"));
  EXPECT_THAT(marks(), IsEmpty());
}

}  // namespace
}  // namespace ablate::testing
