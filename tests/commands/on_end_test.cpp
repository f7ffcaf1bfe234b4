#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

constexpr auto kNotes =
    R"(on_end: [sh, -c, 'echo "$ABLATE_OUTCOME, ${ABLATE_SUMMARY}" >> .marks/ended'])";

class OnEnd : public ShellStudy {
 protected:
  std::vector<std::string> endings() const { return lines(".marks/ended"); }
};

TEST_F(OnEnd, RunsOnceAmongManyWorkersAndAgainOnlyAfterMoreWork) {
  trainer("wait_for go; score 0.5");
  study("[a, b, c]", kNotes);
  must({"submit", "s.yaml"});
  std::vector<std::unique_ptr<Background>> workers;
  workers.push_back(start({"worker", "--until-idle", "--slots", "1"}));
  workers.push_back(start({"worker", "--until-idle", "--slots", "1"}));
  workers.push_back(start({"run", "s.yaml", "--slots", "1"}));
  ASSERT_TRUE(wait_for_marks("started", 3));
  must({"status"});
  EXPECT_THAT(endings(), IsEmpty());
  set_mark("go");
  for (const auto& worker : workers) worker->wait();
  must({"run", "s.yaml"});
  must({"status"});
  EXPECT_THAT(endings(), ElementsAre("finished, s: 3 succeeded"));

  const auto waiting = start({"worker"});
  must({"redo", "1"});
  EXPECT_TRUE(wait_for_marks("ended", 2));
}

TEST_F(OnEnd, SaysHowTheStudyEnded) {
  trainer("exit 1");
  study("[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]", kNotes, "hopeless");
  ablate({"run", "hopeless.yaml", "--slots", "1"});
  // The evaluation of a failed training stays queued, and holds nothing up.
  study("[a]", std::string(kNotes) + "\nevaluate: [sh]", "broken");
  ablate({"run", "broken.yaml"});
  study("[b]", kNotes, "unwanted");
  must({"submit", "unwanted.yaml"});
  must({"cancel", "unwanted"});
  EXPECT_THAT(endings(), ElementsAre("stopped, hopeless: 8 failed, 2 cancelled",
                                     "failed, broken: 1 failed",
                                     "cancelled, unwanted: 1 cancelled"));
}

TEST_F(OnEnd, WaitsOutAnInterruptionAndIsRunByWhoeverFindsTheLastJobLost) {
  trainer("save $attempt; mark saved; sleep 60");
  study("[a]", std::string(kNotes) + "\nretries: 0");
  for (size_t started = 0; const int signal : {SIGINT, SIGKILL}) {
    const auto run = start({"run", "s.yaml"});
    ASSERT_TRUE(wait_for_marks("saved", ++started));
    run->signal(signal);
    run->wait();
    EXPECT_THAT(endings(), IsEmpty());
  }
  must({"status"});
  EXPECT_THAT(endings(), ElementsAre("failed, s: 1 failed"));
}

TEST_F(OnEnd, GetsTheReportAsTextAndItsFailureChangesNoResult) {
  trainer("score 0.$level");
  environment["WEBHOOK"] = "secret ${HOME}";
  write("hook.sh",
        R"(printf '%s\n' "$@" > .marks/ended; cp "$ABLATE_REPORT" report.html
echo "$ABLATE_ANSWER" > answer; echo no route; exit 4)");
  study("[1, 2]",
        "name: $(touch ran)\n"
        "on_end: [sh, hook.sh, 'done: ${ABLATE_STUDY}', '${WEBHOOK}']");
  const auto run = ablate({"run", "s.yaml"});
  EXPECT_TRUE(run.exit.succeeded());
  EXPECT_THAT(endings(), ElementsAre("done: $(touch ran)", "secret ${HOME}"));
  EXPECT_THAT(read_file(path() / "report.html"),
              AllOf(HasSubstr("<html"), Not(HasSubstr("hook.sh"))));
  EXPECT_THAT(lines("answer"), Not(ElementsAre("")));
  EXPECT_THAT(run.output, HasSubstr(lines("answer").at(0)));
  EXPECT_THAT(run.errors, HasSubstr("exit status 4: no route"));
  EXPECT_THAT(must({"status"}), HasSubstr("'on_end' failed on"));

  // A mended command is tried at once.
  study("[1, 2]", "name: $(touch ran)\n" + std::string(kNotes));
  must({"run", "s.yaml"});
  EXPECT_EQ(endings().back(), "finished, $(touch ran): 2 succeeded");
  EXPECT_FALSE(exists(path() / "ran"));
  EXPECT_THAT(must({"status"}), Not(HasSubstr("on_end")));
}

TEST_F(OnEnd, AVariableThatIsNotSetIsNeverPassedOnAsText) {
  trainer("score 0.5");
  write("hook.sh", R"(printf '%s\n' "$@" > .marks/ended)");
  study("[a]", "on_end: [sh, hook.sh, '${WEBHOOK}', '$${WEBHOOK}']");
  EXPECT_THAT(ablate({"run", "s.yaml"}).errors,
              HasSubstr("the variable WEBHOOK is not set; export it"));
  EXPECT_THAT(marks(), IsEmpty());

  environment["WEBHOOK"] = "there";
  must({"submit", "s.yaml"});
  environment.erase("WEBHOOK");
  must({"worker", "--until-idle"});
  EXPECT_THAT(must({"status"}), HasSubstr("the variable WEBHOOK is not set"));
  EXPECT_THAT(endings(), IsEmpty());

  environment["WEBHOOK"] = "there";
  must({"redo", "1"});
  must({"run", "s.yaml"});
  EXPECT_THAT(endings(), ElementsAre("there", "${WEBHOOK}"));
}

}  // namespace
}  // namespace ablate::testing
