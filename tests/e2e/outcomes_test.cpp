#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

using Outcomes = ShellStudy;

TEST_F(Outcomes, EachWayToEndHasItsStateAndCause) {
  trainer(R"sh(
      case $level in
        fine) score 0.5 ;;
        crash) score 0.5; printf 'bad \377 byte\n' >&2; exit 9 ;;
        silent) emit '{"split": "test", "scores": {"acc": 1}}' ;;
        overflow) emit '{"diverged": "overflow at step 12"}'; exit 1 ;;
        killed) kill -9 $$ ;;
      esac)sh");
  study("[fine, crash, silent, overflow, killed]", "retries: 2");
  const auto run = ablate({"run", "s.yaml"});
  EXPECT_EQ(run.exit.status, 1);
  EXPECT_EQ(column("SELECT concat_ws(': ', state, error) FROM ablate.runs "
                   "ORDER BY run_id"),
            R"x([
      "succeeded",
      "failed: exit status 9: bad \ufffd byte",
      "failed: it ended without a validation or test score for f1; it reported test acc",
      "diverged: overflow at step 12",
      "failed: gave up after 3 attempts; the last was lost: something killed it: signal 9 (Killed)"])x"_j);
  EXPECT_EQ(column("SELECT run_id FROM ablate.scores"), "[1]"_j);
  EXPECT_THAT(job_processes(), IsEmpty());
}

TEST_F(Outcomes, AJobPastItsTimeoutIsStoppedAndKeepsItsLog) {
  trainer(R"sh(echo "log of $level"; sleep 600)sh");
  study("[slow]", "timeout: 3s\nretries: 2");
  EXPECT_EQ(ablate({"run", "s.yaml"}).exit.status, 1);
  EXPECT_EQ(value("SELECT concat_ws(': ', state, error) FROM ablate.runs"),
            "timed_out: it ran past its timeout of 3s");
  EXPECT_EQ(value("SELECT log_tail FROM ablate.attempts"), "log of slow\n");
  EXPECT_THAT(must({"status"}),
              HasSubstr("1 run timed_out: it ran past its timeout of 3s (see "
                        "`ablate logs 1`)"));
  EXPECT_EQ(must({"logs", "1"}),
            "==> level=slow seed=1, attempt 1 <==\nlog of slow\n");
  EXPECT_THAT(job_processes(), IsEmpty());
}

TEST_F(Outcomes, DivergingIsAResultAndIsNotRepeated) {
  trainer(R"(emit '{"diverged": "overflow"}')");
  study("[a]");
  must({"run", "s.yaml"});
  must({"run", "s.yaml"});
  EXPECT_EQ(marks().size(), 1);
}

TEST_F(Outcomes, RetryStartsExactlyTheFailedOnes) {
  trainer("[ $level -gt 2 ] || [ -e .marks/mended ] || exit 1; score 0.5");
  study(numbers_to(10));
  EXPECT_EQ(ablate({"run", "s.yaml"}).exit.status, 1);
  set_mark("mended");
  EXPECT_EQ(must({"retry", "s"}), "Queued 2 jobs of s again.\n");
  must({"worker", "--until-idle"});
  EXPECT_EQ(marks().size(), 12);
  EXPECT_EQ(value("SELECT count(*) FROM ablate.runs WHERE state = 'succeeded'"),
            10);
}

TEST_F(Outcomes, AStudyWhoseJobsAllFailAlikeStopsEarlyWithOneCause) {
  trainer("echo \"no module named x (level $level)\"; exit 1");
  study(numbers_to(50));
  const auto run = ablate({"run", "s.yaml", "--slots", "1"});
  EXPECT_EQ(run.exit.status, 1);
  EXPECT_EQ(marks().size(), 8);
  EXPECT_THAT(
      run.output,
      AllOf(HasSubstr("8 runs failed: exit status 1: no module named x"),
            HasSubstr("42 runs cancelled: the study stopped early")));
}

TEST_F(Outcomes, OneBadLevelDoesNotStopTheOthers) {
  trainer("[ $level = good ] || exit 1; score 0.5");
  study("[bad, good]", "  other: " + numbers_to(10));
  ablate({"run", "s.yaml"});
  EXPECT_EQ(value("SELECT count(*) FROM study.s WHERE state = 'succeeded'"),
            10);
}

TEST_F(Outcomes, AJobOverItsMemoryIsStoppedAndTheNextSucceeds) {
  // tail holds a line until it ends, and this one never does.
  trainer(
      "[ $level = small ] || (head -c 300M /dev/zero; sleep 600) | tail -n 1; "
      "score 0.5");
  study("[big, small]", "resources: {memory: 50MiB}");
  ablate({"run", "s.yaml", "--slots", "1"});
  EXPECT_EQ(states(), R"(["out_of_memory", "succeeded"])"_j);
  EXPECT_GT(value("SELECT peak_memory FROM ablate.attempts WHERE run_id = 1"),
            50 << 20);
}

TEST_F(Outcomes, ThePeakOfAJobThatWasStoppedIsAboveItsLimit) {
  // No one process comes near the limit, and so many are slow to count.
  trainer(R"sh(
      for i in $(seq 100); do sleep 600 & done
      for i in $(seq 20); do (head -c 5M /dev/zero; sleep 600) | tail -n 1 & sleep 0.05; done
      wait)sh");
  study("[1, 2, 3]", "resources: {memory: 50MiB}");
  ablate({"run", "s.yaml"});
  EXPECT_THAT(states(), ::testing::Each("out_of_memory"));
  EXPECT_GT(value("SELECT min(peak_memory) FROM ablate.attempts"), 50 << 20);
}

TEST_F(Outcomes, ARunnerGetsItsJobButNoWayToTheDatabase) {
  const auto url = last_line(must({"db", "url"}));
  environment["ABLATE_DATABASE_URL"] = url;
  environment["PGPASSWORD"] = "secret";
  trainer("env > .marks/environment; cp \"$ABLATE_JOB\" .marks/job; score 0.5");
  study("[a]", "seeds: [7]\nsettings: {rank: 8}");
  must({"run", "s.yaml"});
  EXPECT_THAT(read_file(path() / ".marks/environment"),
              AllOf(Not(HasSubstr(url)), Not(HasSubstr("secret"))));
  const auto job = Json::parse(read_file(path() / ".marks/job"));
  EXPECT_EQ(job["settings"], R"({"level": "a", "rank": 8})"_j);
  EXPECT_EQ(job["seed"], 7);
}

TEST_F(Outcomes, ProgressIsPlainLinesWithTheTimeLeft) {
  trainer(R"sh(
      if [ $level = 1 ]; then wait_for first; else
        echo '{"facts": {"total_steps": 9000}}' >> "$ABLATE_EVENTS"
        echo '{"split": "validation", "step": 1, "scores": {"f1": 0.25}}' >> "$ABLATE_EVENTS"
        wait_for go
      fi
      score 0.5)sh");
  study("[1, 2]");
  const auto run = start({"run", "s.yaml", "--slots", "2"});
  EXPECT_TRUE(eventually([&] {
    return ablate({"status"})
               .output.find("step 1 of 9000  validation f1 0.25") !=
           std::string::npos;
  }));
  set_mark("first");
  EXPECT_TRUE(eventually([&] {
    return run->errors().find("1 of 2 jobs done, 1 running, about ") !=
           std::string::npos;
  }));
  set_mark("go");
  EXPECT_THAT(run->wait().errors, AllOf(HasSubstr("succeeded level=2 seed=1 ("),
                                        Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace ablate::testing
