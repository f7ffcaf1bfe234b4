#include <thread>

#include "harness/system/file_lock.h"
#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

using Recovery = ShellStudy;

TEST_F(Recovery, SixteenWorkersRunEachOfAHundredJobsOnce) {
  trainer("score 0.5");
  study(numbers_to(100));
  must({"submit", "s.yaml"});
  std::vector<std::unique_ptr<Background>> workers(16);
  for (auto& worker : workers)
    worker = start({"worker", "--slots", "1", "--until-idle"});
  for (auto& worker : workers)
    EXPECT_TRUE(worker->wait().exit.succeeded()) << worker->errors();
  const auto started = marks();
  EXPECT_EQ(started.size(), 100);
  EXPECT_EQ(std::ranges::adjacent_find(started), started.end());
  EXPECT_EQ(attempt_states(), Json(std::vector<std::string>(100, "succeeded")));
}

TEST_F(Recovery, AKilledWorkerTakesItsWholeRunnerAlongAndTheJobIsRetried) {
  trainer(
      "if [ $attempt = 1 ]; then setsid sleep 600 & mark waiting; sleep 600; "
      "fi; score 0.5");
  study("[a]");
  must({"submit", "s.yaml"});
  const auto worker = start({"worker", "--lease", "3600"});
  ASSERT_TRUE(wait_for_marks("waiting"));
  ASSERT_THAT(job_processes(), Not(IsEmpty()));
  worker->signal(SIGKILL);
  worker->wait();
  EXPECT_TRUE(eventually([&] { return job_processes().empty(); }));
  EXPECT_THAT(must({"status"}), AllOf(HasSubstr("s: 1 queued"),
                                      HasSubstr("no worker is running")));
  must({"worker", "--until-idle"});
  EXPECT_EQ(attempt_states(), R"(["lost", "succeeded"])"_j);
}

TEST_F(Recovery, AKilledRunGoesOnWithoutWaitingForItsLease) {
  trainer("[ $(wc -l < .marks/started) != 6 ] || sleep 600; score 0.5");
  study(numbers_to(10));
  const auto run = start({"run", "s.yaml", "--slots", "1", "--lease", "3600"});
  ASSERT_TRUE(wait_for_marks("started", 6));
  run->signal(SIGKILL);
  run->wait();
  EXPECT_THAT(ablate({"run", "s.yaml"}).errors,
              HasSubstr("5 already done, 5 to run"));
  EXPECT_EQ(marks().size(), 11);
  EXPECT_EQ(states(), Json(std::vector<std::string>(10, "succeeded")));
}

TEST_F(Recovery, AWorkerWokenAfterItsLeaseChangesNothing) {
  trainer(R"sh(
      if [ $attempt = 1 ]; then
        point 1; save 1; mark paused; wait_for taken
        point 2; point 3; save 99; score 0.1; mark stale; exit
      fi
      mark taken; wait_for go; point 2; saved_step > .marks/resumed_from; score 0.9)sh");
  study("[a]");
  must({"submit", "s.yaml"});
  const auto sleeper =
      start({"worker", "--lease", "2", "--slots", "1", "--until-idle"});
  ASSERT_TRUE(wait_for_marks("paused"));
  sleeper->signal(SIGSTOP);
  const auto successor = start({"worker", "--lease", "5", "--until-idle"});
  ASSERT_TRUE(wait_for_marks("stale"));
  sleeper->signal(SIGCONT);
  ASSERT_TRUE(wait_for_value("SELECT count(*) FROM ablate_private.worker", 2));
  set_mark("go");
  successor->wait();
  sleeper->wait();
  EXPECT_EQ(attempt_states(), R"(["lost", "succeeded"])"_j);
  EXPECT_EQ(column("SELECT value FROM ablate.scores"), "[0.9]"_j);
  EXPECT_EQ(column("SELECT value FROM ablate.curves ORDER BY step"),
            "[1, 2]"_j);
  EXPECT_THAT(marks("resumed_from"), ElementsAre("1"));
}

TEST_F(Recovery, AClaimThatWaitedForTheQueueSeesWhatWasStoredMeanwhile) {
  trainer(
      "[ $attempt = 2 ] || { train 5 0; mark saved; wait_for never; }; train "
      "10 0; score 0.5");
  study("[a]");
  must({"submit", "s.yaml"});
  const auto paused = start({"worker", "--slots", "1"});
  ASSERT_TRUE(wait_for_marks("saved"));
  ASSERT_TRUE(wait_for_value("SELECT count(*) FROM ablate.curves", 5));
  paused->signal(SIGSTOP);
  const auto successor = start({"worker", "--slots", "1", "--until-idle"});
  // Once the successor's claim is waiting, store the first point and lose the
  // attempt.
  must({"sql", "--write", R"sql(
      SET search_path = ablate_private;
      UPDATE attempt SET events_offset = 0; DELETE FROM point; COMMIT;
      SELECT lock_queue();
      DO $$ BEGIN
        WHILE NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted) LOOP
          PERFORM pg_sleep(0.05);
        END LOOP;
      END $$;
      SELECT ingest(1, 1, 1, length(' {"step": 1, "metrics": {"loss": 1}} '),
                    '{loss}', '{1}', '{1}', '[]', '[]', '{}');
      SELECT finish(1, 1, 'lost', 'test', false, NULL, '', NULL, '[]'))sql"});
  EXPECT_TRUE(successor->wait().exit.succeeded());
  EXPECT_EQ(runs_with_whole_curves(10), 1);
}

TEST_F(Recovery, AWorkerKeepsItsLeaseWhileALongSubmissionHoldsTheQueue) {
  trainer("wait_for go; score 0.5");
  study("[a]");
  must({"submit", "s.yaml"});
  const auto worker =
      start({"worker", "--lease", "3", "--slots", "2", "--until-idle"});
  ASSERT_TRUE(wait_for_marks("started"));
  EXPECT_EQ(must({"sql", "--write", "--format", "csv", R"sql(
      SELECT ablate_private.lock_queue();
      DO $$ BEGIN
        FOR tries IN 1..1200 LOOP
          EXIT WHEN (SELECT heartbeat_at > now() + lease FROM ablate_private.worker);
          PERFORM pg_sleep(0.05);
        END LOOP;
      END $$;
      SELECT heartbeat_at > now() + lease AS alive FROM ablate_private.worker)sql"}),
            "alive\ntrue\n");
  set_mark("go");
  EXPECT_TRUE(worker->wait().exit.succeeded());
}

TEST_F(Recovery, AfterACheckpointAtTenAndDeathAtFourteenEachStepIsThereOnce) {
  trainer(
      "if [ $attempt = 1 ]; then train 14 0; kill -9 $$; fi; train 20 0; score "
      "0.5");
  study("[a]");
  must({"run", "s.yaml"});
  EXPECT_EQ(runs_with_whole_curves(20), 1);
  EXPECT_EQ(value("SELECT min(step) FROM ablate.curves WHERE value = 2"), 11);
}

TEST_F(Recovery, StopSignalsCheckpointRequeueAndCostNoRetry) {
  trainer(R"sh(
      trap 'save $attempt; score 0.1; exit 0' TERM
      [ $attempt = 3 ] || { mark waiting; wait_for never; }
      score 0.$(saved_step))sh");
  study("[a]", "retries: 0");
  size_t waiting = 0;
  for (const int signal : {SIGINT, SIGTERM}) {
    const auto run = start({"run", "s.yaml"});
    ASSERT_TRUE(wait_for_marks("waiting", ++waiting));
    run->signal(signal);
    EXPECT_EQ(run->wait().exit.status, 1);
    EXPECT_EQ(states(), R"(["queued"])"_j);
  }
  must({"worker", "--until-idle"});
  EXPECT_EQ(attempt_states(),
            R"(["interrupted", "interrupted", "succeeded"])"_j);
  EXPECT_EQ(value("SELECT test_f1 FROM study.s"), 0.2);
}

TEST_F(Recovery, AWorkerReconnectsWithoutTheLockThatCommandsStartUnder) {
  trainer("wait_for go; score 0.5");
  study("[a]");
  must({"submit", "s.yaml"});
  const auto worker = start({"worker", "--until-idle"});
  ASSERT_TRUE(wait_for_marks("started"));
  const Json backends = column(
      "SELECT pid FROM pg_stat_activity "
      "WHERE application_name = 'ablate' AND pid <> pg_backend_pid()");
  ASSERT_THAT(backends, Not(IsEmpty()));
  {
    const FileLock starting(path() / ".ablate/db/start.lock",
                            FileLock::Mode::kExclusive);
    for (const int pid : backends) ::kill(pid, SIGTERM);
    set_mark("go");
    EXPECT_TRUE(worker->wait().exit.succeeded());
  }
  EXPECT_EQ(attempt_states(), R"(["succeeded"])"_j);
}

TEST_F(Recovery, ALeaseRunsFromTheEndOfTheDatabasesRecovery) {
  trainer("wait_for never");
  study("[a]");
  must({"submit", "s.yaml"});
  const auto worker = start({"worker", "--lease", "2", "--slots", "1"});
  ASSERT_TRUE(wait_for_marks("started"));
  // It stands for a worker that a long recovery has kept out.
  worker->signal(SIGSTOP);
  ASSERT_TRUE(
      wait_for_value("SELECT count(*) FROM ablate_private.live_worker", 0));
  const std::string writer =
      "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'";
  const Json crashed = value(writer);
  ::kill(crashed, SIGKILL);
  ASSERT_TRUE(eventually([&] {
    const auto now = ablate({"sql", writer, "--format", "csv"});
    return now.exit.succeeded() && last_line(now.output) != to_text(crashed);
  }));
  must({"status"});
  EXPECT_EQ(attempt_states(), R"(["running"])"_j);
  EXPECT_TRUE(eventually([&] {
    must({"status"});
    return attempt_states() == R"(["lost"])"_j;
  }));
}

TEST_F(Recovery, TrainingGoesOnWhileTheDatabaseIsDownForLongerThanALease) {
  // With a URL, workers cannot start the server themselves.
  Project owner;
  environment["ABLATE_DATABASE_URL"] = last_line(owner.must({"db", "url"}));
  trainer(
      "train 5 0; mark early; wait_for down; train 30 0.01; mark trained\n"
      "[ $level = quick ] || wait_for go; score 0.5");
  study("[quick, slow]");
  must({"submit", "s.yaml"});
  const auto first =
      start({"worker", "--lease", "3", "--slots", "1", "--until-idle"});
  const auto second =
      start({"worker", "--lease", "3", "--slots", "1", "--until-idle"});
  ASSERT_TRUE(wait_for_marks("early", 2));
  ::kill(owner.postmaster(), SIGQUIT);
  set_mark("down");
  ASSERT_TRUE(wait_for_marks("trained", 2));
  std::this_thread::sleep_for(std::chrono::seconds(4));
  owner.must({"db", "start"});
  must({"status"});
  ASSERT_TRUE(wait_for_value("SELECT count(*) FROM ablate.curves", 60));
  set_mark("go");
  EXPECT_THAT(first->wait().errors, HasSubstr("The database is back."));
  second->wait();
  EXPECT_EQ(attempt_states(), R"(["succeeded", "succeeded"])"_j);
  EXPECT_EQ(runs_with_whole_curves(30), 2);
}

}  // namespace
}  // namespace ablate::testing
