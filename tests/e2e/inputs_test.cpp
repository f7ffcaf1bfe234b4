// What decides a command's result.

#include "tests/e2e/inputs_study.h"

namespace ablate::testing {
namespace {

namespace fs = std::filesystem;

TEST_F(Inputs, AFileThatOnlyTheCodeNamesIsAnInput) {
  write("config.json", "0.5");
  trainer("score $(cat config.json)");
  study("[a]");
  run();
  write("config.json", "0.9");
  EXPECT_THAT(run(), HasSubstr("done again: config.json changed"));
  EXPECT_EQ(scores(), "[0.9]"_j);
  write("config.json", "0.5");
  EXPECT_THAT(run(), HasSubstr("will take a stored result"));
  EXPECT_EQ(scores(), "[0.5]"_j);
  EXPECT_EQ(marks().size(), 2);
}

TEST_F(Inputs, WhatNoJobLookedAtRedoesNothing) {
  trainer("score 0.5");
  write("notes.md", "a");
  study("[a]");
  run();
  write("plot.py", "pass");
  write("notes.md", "b");
  fs::permissions(path() / "train.sh", fs::perms::group_write,
                  fs::perm_options::add);
  fs::last_write_time(path() / "train.sh", fs::file_time_type::clock::now());
  EXPECT_THAT(run(), HasSubstr("1 already done, 0 to run"));
  EXPECT_EQ(marks().size(), 1);
}

TEST_F(Inputs, FilesBehindAListAPatternOrALinkAreInputs) {
  for (const char* name : {"a.csv", "b.csv", "more/c.csv", "v1/d", "v2/d"})
    write(name, "1\n");
  write("v2/d", "2\n");
  fs::create_directory_symlink("v1", path() / "latest");
  trainer(
      "score $(cat $(echo $level | tr , ' ') more/*.csv latest/d | "
      "awk '{s += $1} END {print s}')");
  study("['a.csv,b.csv']");
  run();
  write("b.csv", "2\n");
  EXPECT_THAT(run(), HasSubstr("b.csv changed"));
  write("more/e.csv", "10\n");
  EXPECT_THAT(run(),
              HasSubstr("more/e.csv is new in a folder that was listed"));
  EXPECT_EQ(scores(), "[15]"_j);
  fs::remove(path() / "latest");
  fs::create_directory_symlink("v2", path() / "latest");
  EXPECT_THAT(run(), HasSubstr("latest changed"));
  EXPECT_EQ(scores(), "[16]"_j);
}

TEST_F(Inputs, AFileThatWasLookedForAndMissingIsAnInput) {
  trainer("score $(cat conf/local 2>/dev/null || echo 0.5)");
  study("[a]");
  run();
  write("conf/other", "0.7");
  EXPECT_THAT(run(), HasSubstr("0 to run"));
  write("conf/local", "0.9");
  EXPECT_THAT(run(), HasSubstr("conf/local is new"));
  EXPECT_EQ(scores(), "[0.9]"_j);
}

TEST_F(Inputs, ANameThatIsNotUtf8IsAnInputLikeAnyOther) {
  write("data/caf\xE9", "0.5");
  trainer("score $(cat data/*)");
  study("[a]");
  run();
  EXPECT_THAT(run(), HasSubstr("0 to run"));
  write("data/caf\xE9", "0.9");
  run();
  EXPECT_EQ(scores(), "[0.9]"_j);
}

TEST_F(Inputs, FoldersWithOneScriptShareAJobOnlyIfAllThatItReadIsEqual) {
  for (const std::string name : {"a", "b", "c", "d"}) {
    write(name + "/study/t.sh",
          "echo started >> ../../.marks/started\n"
          R"(echo "{\"split\": \"test\", \"scores\": {\"f1\": )"
          R"sh($(cat config.json).$(cat ../beside)}}" >> $ABLATE_EVENTS)sh");
    write(name + "/study/config.json", name == "b" ? "2" : "1");
    write(name + "/beside", name == "c" ? "7" : "5");
    run(write(fmt::format("{0}/study/{0}.yaml", name),
              "{command: [sh, t.sh], metric: f1}"));
  }
  EXPECT_EQ(column("SELECT value FROM ablate.scores ORDER BY study"),
            "[1.5, 2.5, 1.7, 1.5]"_j);
  EXPECT_EQ(marks().size(), 3);
}

TEST_F(Inputs, TouchedDataIsHashedOnceMoreAndNotByEachJob) {
  if (!exists(fs::path("/proc/self/io"))) GTEST_SKIP() << "no I/O accounting";
  write_large("data/shard", "5");
  // The tracer is the trainer's parent, and does the hashing.
  trainer(
      "read -r value < data/shard\n"
      "score $(awk '/^rchar/ {print ($2 > 1e8)}' /proc/$PPID/io)");
  study("[data]", "seeds: [1, 2, 3, 4]");
  must({"submit", "s.yaml"});
  fs::permissions(path() / "data/shard", fs::perms::group_write,
                  fs::perm_options::add);
  must({"worker", "--until-idle"});
  EXPECT_EQ(value("SELECT sum(test_f1) FROM study.s"), 1);
}

TEST_F(Inputs, AnEditOfAFileWhoseTimeDecidesIsNoticed) {
  const auto raw = write("raw", "1");
  fs::last_write_time(write("made", "1"),
                      fs::last_write_time(raw) + std::chrono::milliseconds(1));
  trainer("[ raw -nt made ] && cp raw made; score $(cat made)");
  study("[a]");
  run();
  write("raw", "2");
  EXPECT_THAT(run(), HasSubstr("raw changed"));
  EXPECT_EQ(scores(), "[2]"_j);
}

TEST_F(Inputs, WhatAJobMakesIfItIsMissingIsStillAnInput) {
  write("v1/n", "1\n");
  write("v2/n", "2\n");
  fs::create_directory_symlink("v1", path() / "data");
  trainer(
      "mkdir -p data extra; touch local\n"
      "score $(cat data/n local $(find extra -type f) | awk '{s += $1} END "
      "{print s}')");
  study("[a]");
  const auto score = [&] {
    run();
    return scores()[0];
  };
  EXPECT_EQ(score(), 1);
  EXPECT_THAT(run(), HasSubstr("0 to run"));
  fs::remove(path() / "data");
  fs::create_directory_symlink("v2", path() / "data");
  EXPECT_EQ(score(), 2);
  write("extra/n", "10\n");
  EXPECT_EQ(score(), 12);
  write("local", "100\n");
  EXPECT_EQ(score(), 112);
}

TEST_F(Inputs, DataOutsideTheProjectStaysAnInputThoughJobsWriteBesideIt) {
  outside.write("a.csv", "1\n");
  trainer(
      fmt::format("cd '{}'; touch a.csv; echo $seed > index.$seed\n"
                  "score $(cat *.csv | awk '{{s += $1}} END {{print s}}')",
                  outside.path().string()));
  study("[a]", "seeds: [1, 2]");
  run();
  EXPECT_THAT(run(), HasSubstr("0 to run"));
  outside.write("b.csv", "10\n");
  run();
  outside.write("a.csv", "2\n");
  run();
  EXPECT_EQ(scores(), "[12, 12]"_j);
}

TEST_F(Inputs, ALargeFileThatGoesIsNotTakenForOneThatWasNeverThere) {
  write_large("weights", "");
  trainer("[ -e weights ] && score 1 || score 0");
  study("[a]");
  must({"submit", "s.yaml"});
  fs::remove(path() / "weights");
  ablate({"worker", "--until-idle"});
  EXPECT_THAT(first_error(), HasSubstr("weights changed after"));
}

TEST_F(Inputs, ACheckpointIsKeptUnlessWhatItWasMadeFromChanged) {
  write("early", "1");
  write("late", "10");
  trainer(
      "[ $(saved_step) = 0 ] && save $(cat early) && mark began\n"
      "[ -e .marks/go ] || exit 1; score $(($(saved_step) + $(cat late)))");
  study("[a]");
  ablate({"run", "s.yaml"});
  write("late", "20");
  ablate({"run", "s.yaml"});
  EXPECT_EQ(marks("began").size(), 1);
  write("early", "2");
  set_mark("go");
  run();
  EXPECT_EQ(scores(), "[22]"_j);
}

TEST_F(Inputs, ARetryGetsAMendedFileUnlessOtherRunsSawTheOldOne) {
  write("a", "1");
  trainer("score $(cat $level)");
  study("[a, b, c]");
  const auto retry = [&] {
    const auto said = ablate({"retry", "s"}).errors;
    ablate({"worker", "--until-idle"});
    return said;
  };
  ablate({"run", "s.yaml"});
  write("b", "2");
  retry();
  EXPECT_EQ(scores(), "[1, 2, null]"_j);
  trainer("score 9");
  EXPECT_THAT(
      retry(),
      HasSubstr("train.sh changed, but those jobs get the files as submitted"));
  EXPECT_EQ(scores(), "[1, 2, null]"_j);
}

TEST_F(Inputs, ARunThatFailedIsNotSaidToLeaveResults) {
  study("[a]");
  trainer("exit 1");
  ablate({"run", "s.yaml"});
  must({"retry", "s"});
  trainer("score 1");
  const auto run = ablate({"run", "s.yaml"});
  EXPECT_THAT(run.errors + run.output,
              AllOf(HasSubstr("With --keep they would go on"),
                    Not(HasSubstr("earlier results"))));
  EXPECT_EQ(scores(), "[1]"_j);
}

TEST_F(Inputs, ARetryAfterAnEditIsUndoneTakesTheStoredResult) {
  study("[a]");
  for (const char* body : {"score 1", "exit 1"}) {
    trainer(body);
    ablate({"run", "s.yaml"});
  }
  trainer("score 1");
  must({"retry", "s"});
  must({"worker", "--until-idle"});
  EXPECT_EQ(scores(), "[1]"_j);
  EXPECT_EQ(marks().size(), 2);
}

TEST_F(Inputs, ARunningJobStartsAgainIfItReadsWhatALaterSubmissionChanged) {
  write("late", "1");
  trainer("wait_for go; score $(cat late)");
  study("[a]");
  const auto running = start({"run", "s.yaml"});
  ASSERT_TRUE(wait_for_marks("started"));
  write("late", "2");
  must({"submit", "s.yaml"});
  set_mark("go");
  running->wait();
  EXPECT_EQ(scores(), "[2]"_j);
}

TEST_F(Inputs, ATrainerThatAServerStartsNeedsItsInputsListed) {
  // The test stands for the server, and writes the events.
  trainer("echo $ABLATE_EVENTS > .marks/events; mark asked; wait_for go");
  const auto serve = [&] {
    fs::remove(path() / ".marks/go");
    fs::remove(path() / ".marks/asked");
    const auto running = start({"run", "s.yaml"});
    wait_for_marks("asked");
    std::ofstream(lines(".marks/events").at(0))
        << R"({"split": "test", "scores": {"f1": 1}})";
    set_mark("go");
    return running->wait().exit.status;
  };
  study("[a]");
  EXPECT_EQ(serve(), 1);
  EXPECT_THAT(first_error(), HasSubstr("list what decides the result"));
  study("[a]", "inputs: [train.sh]");
  EXPECT_EQ(serve(), 0);
}

TEST_F(Inputs, InARepositoryTheWholeOfItIsTheProject) {
  if (!find_program("git")) GTEST_SKIP() << "git is not installed";
  run_to_end({.arguments = {"git", "init"}, .directory = path()});
  trainer("echo x > made; score 0.5");
  write("studies/s.yaml",
        "{command: [sh, -c, 'cd .. && sh train.sh a 1'], metric: f1}");
  must({"submit", "studies/s.yaml"});
  trainer("score 0.9");
  must({"worker", "--until-idle"});
  EXPECT_EQ(scores(), "[0.5]"_j);
  EXPECT_FALSE(exists(path() / "made"));
  EXPECT_THAT(run("studies/s.yaml"), HasSubstr("../train.sh changed"));
}

TEST_F(Inputs, AProjectMovesWithItsWorkspace) {
  environment["ABLATE_HOME"] = path() / "old/.ablate";
  write("old/t.sh",
        R"(echo '{"split": "test", "scores": {"f1": 1}}' >> $ABLATE_EVENTS)");
  run(write("old/s.yaml", "{command: [sh, t.sh], metric: f1}"));
  must({"db", "stop"});
  fs::rename(path() / "old", path() / "new");
  environment["ABLATE_HOME"] = path() / "new/.ablate";
  EXPECT_THAT(run("new/s.yaml"), HasSubstr("0 to run"));
  must({"db", "stop"});
  environment["ABLATE_HOME"] = path() / ".ablate";
}

TEST_F(Inputs, TheWorkspaceMayBeTheProjectItself) {
  environment["ABLATE_HOME"] = path();
  study("[a]");
  for (const std::string score : {"1", "2"}) {
    trainer("score " + score);
    run();
  }
  EXPECT_EQ(scores(), "[2]"_j);
  environment["ABLATE_HOME"] = path() / ".ablate";
}

TEST_F(Inputs, PythonDependsOnTheModulesThatItImportsOrTriesTo) {
  if (!find_program("python3")) GTEST_SKIP() << "python3 is not installed";
  environment["PYTHONPATH"] = outside.path();
  environment.erase("PYTHONDONTWRITEBYTECODE");
  outside.write("pkg/__init__.py", "");
  outside.write("pkg/model.py", "value = 1\n");
  write("helper.py", "value = 10\n");
  write("train.py", R"py(
import importlib.metadata, json, os
import helper, pkg.model
list(importlib.metadata.distributions())
try:
    from local import value
except ImportError:
    value = 0
scores = {"f1": pkg.model.value + helper.value + value}
with open(os.environ["ABLATE_EVENTS"], "a") as events:
    print(json.dumps({"split": "test", "scores": scores}), file=events)
)py");
  write("s.yaml", "{command: [python3, -m, train], metric: f1}");
  // Compiled code that Python would take for the source's, by size and time.
  run_to_end({.arguments = {"python3", "-c", "import helper, pkg.model"},
              .directory = path(),
              .environment = environment});
  run();
  write("plot.py", "pass\n");
  outside.write("pkg/unused.py", "pass\n");
  EXPECT_THAT(run(), HasSubstr("0 to run"));
  const auto compiled_at = fs::last_write_time(outside.path() / "pkg/model.py");
  fs::last_write_time(outside.write("pkg/model.py", "value = 2\n"),
                      compiled_at);
  write("helper.py", "value = 20\n");
  run();
  EXPECT_EQ(scores(), "[22]"_j);
  write("local.py", "value = 100\n");
  EXPECT_THAT(run(), HasSubstr("local.py is new"));
  EXPECT_EQ(scores(), "[122]"_j);
}

}  // namespace
}  // namespace ablate::testing
