#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

class Upkeep : public ShellStudy {
 protected:
  std::ptrdiff_t job_folders() const {
    return std::distance(
        std::filesystem::directory_iterator(path() / ".ablate/jobs"), {});
  }
};

TEST_F(Upkeep, CancellingStopsOnlyTheJobsThatNoOtherStudyNeeds) {
  trainer("wait_for go; score 0.5");
  study("[shared, own, queued]");
  study("[shared]", "", "t");
  must({"submit", "s.yaml"});
  must({"submit", "t.yaml"});
  const auto worker = start({"worker", "--slots", "2", "--until-idle"});
  ASSERT_TRUE(wait_for_marks("started", 2));
  EXPECT_EQ(must({"cancel", "s"}), "Cancelled 3 runs of s.\n");
  ASSERT_TRUE(wait_for_value(
      "SELECT state FROM ablate.attempts WHERE run_id = 2", "cancelled"));
  set_mark("go");
  worker->wait();
  EXPECT_EQ(states("s"), R"(["cancelled", "cancelled", "cancelled"])"_j);
  EXPECT_EQ(states("t"), R"(["succeeded"])"_j);
  must({"run", "s.yaml"});
  EXPECT_THAT(marks(), ElementsAre("own 1", "own 1", "queued 1", "shared 1"));
}

TEST_F(Upkeep, OneRunCanBeCancelledAndRetried) {
  trainer("score 0.5");
  study("[a, b]");
  must({"submit", "s.yaml"});
  must({"cancel", "s", "2"});
  must({"worker", "--until-idle"});
  EXPECT_EQ(states(), R"(["succeeded", "cancelled"])"_j);
  must({"retry", "2"});
  EXPECT_EQ(states(), R"(["succeeded", "queued"])"_j);
  EXPECT_EQ(ablate({"cancel", "s", "3"}).exit.status, 2);
}

TEST_F(Upkeep, AFreshRetryGetsPastABadCheckpoint) {
  trainer(
      "[ $attempt != 1 ] || save broken; [ $(saved_step) = 0 ] || exit 1; "
      "score 0.5");
  study("[a]");
  ablate({"run", "s.yaml"});
  ablate({"run", "s.yaml"});
  must({"retry", "s", "--fresh"});
  must({"worker", "--until-idle"});
  EXPECT_EQ(attempt_states(), R"(["failed", "failed", "succeeded"])"_j);
}

TEST_F(Upkeep, DeleteAsksFirstAndGcFreesOnlyWhatNoStudyNeeds) {
  trainer("train 5 0; score 0.5");
  study("[shared, own]");
  study("[shared, hidden]", "", "t");
  must({"run", "s.yaml"});
  must({"run", "t.yaml"});
  must({"run", "t.yaml", "--set", "level=shared"});
  EXPECT_EQ(ablate({"delete", "s"}).exit.status, 2);
  EXPECT_EQ(ablate({"delete", "s"}, "n\n").exit.status, 1);
  EXPECT_THAT(must({"gc"}), HasSubstr("Freed 0 jobs"));
  EXPECT_TRUE(ablate({"delete", "s"}, "y\n").exit.succeeded());
  EXPECT_THAT(must({"gc"}), HasSubstr("Freed 1 job "));
  EXPECT_EQ(job_folders(), 2);
  EXPECT_THAT(must({"gc", "--hidden"}), HasSubstr("Freed 1 job "));
  EXPECT_EQ(job_folders(), 1);
  EXPECT_EQ(value("SELECT count(*) FROM ablate_private.point"), 5);
  EXPECT_EQ(value("SELECT test_f1 FROM study.t"), 0.5);
}

TEST_F(Upkeep, LogsFollowARunThroughItsAttempts) {
  trainer(
      "echo begun $attempt; wait_for go; [ $attempt = 2 ] || kill -9 $$; echo "
      "ended; score 0.5");
  study("[a]");
  must({"submit", "s.yaml"});
  const auto logs = start({"logs", "s", "--follow"});
  const auto worker = start({"worker", "--until-idle"});
  ASSERT_TRUE(
      eventually([&] { return logs->output().ends_with("begun 1\n"); }));
  set_mark("go");
  EXPECT_EQ(logs->wait().output,
            "==> level=a seed=1, attempt 1 <==\nbegun 1\n==> level=a seed=1, "
            "attempt 2 <==\nbegun 2\nended\n");
}

TEST_F(Upkeep, ADumpRestoresWholeAndNeverOverResults) {
  trainer("train 5 0; echo done; score 0.$level");
  study("[1, 2]");
  must({"run", "s.yaml"});
  must({"sql", "--write", "CREATE VIEW mine AS SELECT test_f1 FROM study.s"});
  must({"db", "dump", "all.dump"});
  EXPECT_THAT(ablate({"db", "restore", "all.dump"}).errors,
              HasSubstr("already holds results"));

  const Project other;
  other.must({"db", "start"});
  EXPECT_EQ(other.ablate({"db", "restore", path() / "s.yaml"}).exit.status, 2);
  other.must({"db", "restore", path() / "all.dump"});
  for (const char* view : {"ablate.runs", "ablate.scores", "ablate.curves",
                           "ablate.attempts", "study.s", "mine"}) {
    const auto query =
        fmt::format("SELECT * FROM {} AS v ORDER BY v::text", view);
    EXPECT_EQ(other.sql(query), sql(query)) << view;
  }
  EXPECT_THAT(other.must({"logs", "1"}), HasSubstr("done"));
  other.must({"run", path() / "s.yaml", "--set", "level=[1, 2, 3]"});
  EXPECT_EQ(marks().size(), 3);
}

}  // namespace
}  // namespace ablate::testing
