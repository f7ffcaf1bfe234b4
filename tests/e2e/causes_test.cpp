#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

std::string python_traceback(const std::string& prefix,
                             const std::string& error) {
  return fmt::format(
      "{0}Traceback (most recent call last):\n"
      "{0}  File \"train.py\", line 9, in <module>\n"
      "{0}    raise_error(step=3)\n"
      "{0}{1}\n",
      prefix, error);
}

std::string torchrun_summary(int exit_code) {
  return fmt::format(
      "W0101 10:00:00.1 7 torch/distributed/elastic/multiprocessing/api.py:897]"
      " Sending process 9 closing signal SIGTERM\n"
      "E0101 10:00:00.2 7 torch/distributed/elastic/multiprocessing/api.py:869]"
      " failed (exitcode: {0}) local_rank: 0 (pid: 8) of binary: python\n"
      "{1}{2:=<60}\ntrain.py FAILED\n{2:-<60}\nFailures:\n[1]:\n"
      "  exitcode  : -15 (pid: 9)\n{2:-<60}\n"
      "Root Cause (first observed failure):\n[0]:\n"
      "  rank      : 0 (local_rank: 0)\n  exitcode  : {0} (pid: 8)\n"
      "  error_file: <N/A>\n  traceback : To enable traceback see: ...\n"
      "{2:=<60}\n",
      exit_code,
      python_traceback("",
                       "torch.distributed.elastic.multiprocessing.errors."
                       "ChildFailedError: "),
      "");
}

class Causes : public ShellStudy {
 protected:
  /// The state and cause of each attempt that prints a log and exits with 1.
  Json after_logs(const std::vector<std::string>& logs) const {
    for (size_t i = 0; i < logs.size(); ++i)
      write(fmt::format(".marks/log{}", i + 1), logs[i]);
    trainer("cat .marks/log$level; exit 1");
    study(numbers_to(static_cast<int>(logs.size())), "retries: 0");
    ablate({"run", "s.yaml"});
    return column(
        "SELECT state || ': ' || error FROM ablate.attempts ORDER BY run_id");
  }
};

TEST_F(Causes, TorchrunsSummaryHidesNeitherTheErrorNorHowTheRankEnded) {
  std::string other_ranks;
  for (int rank = 1; rank < 64; ++rank) {
    other_ranks += python_traceback(fmt::format("[rank{}]: ", rank),
                                    "RuntimeError: Connection closed by peer");
  }
  EXPECT_EQ(after_logs({python_traceback(
                            "[rank0]: ",
                            "torch.OutOfMemoryError: CUDA out of memory") +
                            other_ranks + torchrun_summary(1),
                        python_traceback("[rank0]: ", "KeyError: 'text'") +
                            "step 4 loss 2.1\n" + torchrun_summary(1),
                        "no data in corpus/\n" + torchrun_summary(2),
                        "step 4\n" + torchrun_summary(-9),
                        torchrun_summary(-11), torchrun_summary(75)}),
            R"x(["out_of_memory: torch.OutOfMemoryError: CUDA out of memory",
           "failed: exit status 1: KeyError: 'text'",
           "failed: exit status 2: no data in corpus/",
           "lost: something killed it: signal 9 (Killed)",
           "failed: signal 11 (Segmentation fault)",
           "interrupted: it was asked to stop before it had saved anything new"])x"_j);
}

TEST_F(Causes, OtherLaunchersAreSeenThrough) {
  const auto error = python_traceback("", "ValueError: bad rank");
  const auto accelerate = [](const std::string& how) {
    return python_traceback(
        "", "subprocess.CalledProcessError: Command '['python']' " + how);
  };
  EXPECT_EQ(
      after_logs(
          {error + accelerate("returned non-zero exit status 1."),
           accelerate("died with <Signals.SIGKILL: 9>."),
           python_traceback("[1,0]<stderr>:", "ValueError: bad rank") +
               "-----\nPrimary job  terminated normally, but 1 process "
               "returned\na non-zero exit code. Per user-direction, the job "
               "has "
               "been aborted.\n-----\nmpirun detected that one or more "
               "processes exited with non-zero status\n  Exit code:    "
               "1\n-----\n",
           ("mpirun noticed that process rank 1 with PID 0 on node a exited on "
            "signal 9 (Killed).\n-----\n"),
           error + "[2025-01-01] [ERROR] [launch.py:325:sigkill_handler] "
                   "['python'] exits with return code = 1\n",
           error + "srun: error: node1: task 0: Exited with exit code 1\n"}),
      R"x(["failed: exit status 1: ValueError: bad rank",
           "lost: something killed it: signal 9 (Killed)",
           "failed: exit status 1: ValueError: bad rank",
           "lost: something killed it: signal 9 (Killed)",
           "failed: exit status 1: ValueError: bad rank",
           "failed: exit status 1: ValueError: bad rank"])x"_j);
}

TEST_F(Causes, AFarewellIsNotTheCauseNorIsAnErrorThatWasHandled) {
  const auto error = python_traceback("", "ValueError: bad rank");
  const auto memory = python_traceback("", "MemoryError");
  EXPECT_EQ(
      after_logs(
          {error + "\x1b[34mwandb\x1b[0m: Find logs at: wandb/run-1/logs\n",
           error + "Exception ignored in: <function Pool.__del__>\n" +
               python_traceback("", "OSError: handle is closed") +
               "Closing the tracker. Goodbye!\n",
           "no data in corpus/\n  0%|   | 0/9 [00:00<?, ?it/s]\n",
           memory + "step 1 with half the batch\nthe corpus is empty\n",
           memory +
               "\nThe above exception was the direct cause of the "
               "following exception:\n\n" +
               error,
           memory + "Trying a smaller batch\n" + error}),
      R"x(["failed: exit status 1: ValueError: bad rank",
           "failed: exit status 1: ValueError: bad rank",
           "failed: exit status 1: no data in corpus/",
           "failed: exit status 1: the corpus is empty",
           "out_of_memory: MemoryError",
           "failed: exit status 1: ValueError: bad rank"])x"_j);
}

TEST_F(Causes, AFarewellOfAnUnknownLibraryIsNotTheCauseEither) {
  const std::string bar = " 10%|#   | 1/10 [00:01<00:09, 1.0it/s]";
  EXPECT_EQ(
      after_logs(
          {python_traceback("", "mylib.BadConfig: no such head") + "See you\n",
           "no data in corpus/\ntracker: closing the run. Goodbye!\n",
           python_traceback("", "KeyError: 'text'") +
               "tracker: synced 3 files up to step 40\n",
           "no data in corpus/\n2025-01-01 10:00:00 INFO tracker stopped\n",
           "\r" + bar + "the corpus is empty\n",
           "\r" + bar + python_traceback("", "StopIteration") + "See you\n",
           "loading\nno data in corpus/, exiting\n"}),
      R"x(["failed: exit status 1: mylib.BadConfig: no such head",
           "failed: exit status 1: no data in corpus/",
           "failed: exit status 1: KeyError: 'text'",
           "failed: exit status 1: no data in corpus/",
           "failed: exit status 1: the corpus is empty",
           "failed: exit status 1: StopIteration",
           "failed: exit status 1: no data in corpus/, exiting"])x"_j);
}

class ClosedPipes : public ShellStudy {
 protected:
  /// Starts a command whose output, or errors, nobody reads any more.
  Command into_closed_pipe(std::vector<std::string> arguments) const {
    auto piped = command(std::move(arguments));
    piped.output = closed_.number();
    piped.errors = errors_.number();
    return piped;
  }

  Descriptor closed_ = Descriptor::pipe().second;
  Descriptor errors_ = Descriptor::in_memory();
};

TEST_F(ClosedPipes, RunnersSaveThoughCtrlCHasEndedTheReaderOfProgress) {
  trainer(R"sh(
      trap 'sleep 1; save 7; exit' TERM
      (yes; echo $? > .marks/status_of_yes) | head -n 1
      [ $attempt = 2 ] || { mark waiting; wait_for never; }
      score 0.$(saved_step))sh");
  study("[a]");
  must({"submit", "s.yaml"});
  auto piped = into_closed_pipe({"worker"});
  piped.errors = piped.output;
  Process worker(piped);
  ASSERT_TRUE(wait_for_marks("waiting"));
  worker.signal(SIGINT);
  EXPECT_EQ(worker.wait().signal, 0);
  must({"run", "s.yaml"});
  EXPECT_EQ(value("SELECT test_f1 FROM study.s"), 0.7);
  EXPECT_THAT(marks("status_of_yes"), ElementsAre("141"));
}

TEST_F(ClosedPipes, OutputThatNobodyReadsEndsACommandQuietly) {
  Process query(into_closed_pipe({"sql", "SELECT generate_series(1, 50000)"}));
  EXPECT_EQ(query.wait().signal, SIGPIPE);
  EXPECT_EQ(errors_.content(), "");
  trainer("score 0.5");
  study("[a]");
  Process(into_closed_pipe({"run", "s.yaml"})).wait();
  EXPECT_THAT(errors_.content(), Not(HasSubstr("Broken pipe")));
  EXPECT_EQ(states(), R"(["succeeded"])"_j);
}

}  // namespace
}  // namespace ablate::testing
