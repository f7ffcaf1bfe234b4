// Importing again, and the other commands on imported runs.

#include "tests/dashboard/support/served.h"
#include "tests/imports/importing.h"

namespace ablate::testing {
namespace {

class ImportedStudy : public Importing {
 protected:
  static constexpr std::string_view kRuns =
      "method,seed,test_f1,test_accuracy\nfull,1,0.7,0.9\nfull,2,0.71,0."
      "91\nlora,3,0.8,0.5\nlora,4,0.81,0.52\n";

  void SetUp() override {
    write("runs.csv", kRuns);
    imported("runs.csv", "old");
  }

  std::string again(const std::string& table, const Words& options = {}) const {
    write("runs.csv", table);
    Words words{"import", "runs.csv", "--name", "old"};
    words.insert(words.end(), options.begin(), options.end());
    const auto finished = ablate(words);
    return finished.output + finished.errors;
  }

  Json version() const { return value("SELECT version FROM ablate.studies"); }
};

TEST_F(ImportedStudy, ImportingAgainAddsOnlyWhatIsNew) {
  must({"discard", "2", "--why", "a bad node"});
  must({"note", "3", "from March"});
  EXPECT_THAT(again(std::string(kRuns)),
              HasSubstr("Imported 0 new runs; 4 already there."));
  EXPECT_EQ(version(), 1);

  write("more.csv",
        "seed,method,test_accuracy,test_f1\n4,lora,0.52,0.81\n5,dora,0.6,0."
        "9\n5,dora,0.6,0.9\n");
  EXPECT_THAT(must({"import", "more.csv", "--name", "old"}),
              HasSubstr("Imported 1 new run; 1 already there; 1 given twice "
                        "and counted once."));
  EXPECT_EQ(column("SELECT concat_ws(' ', run_id, state, notes ->> 0) FROM "
                   "ablate.runs ORDER BY run_id"),
            Json({"1 succeeded", "2 discarded", "3 succeeded from March",
                  "4 succeeded", "5 succeeded"}));
  EXPECT_THAT(must({"history", "old"}), HasSubstr("1 run imported"));
  EXPECT_THAT(
      must({"report", "old", "--at", "1", "--format", "markdown"}),
      AllOf(HasSubstr("Ablate did not choose"), Not(HasSubstr("dora"))));

  EXPECT_THAT(again(std::string(kRuns), {"--metric", "accuracy"}),
              HasSubstr("0 new runs"));
  EXPECT_LT(value("SELECT delta FROM ablate.contrasts WHERE level = '\"lora\"'")
                .get<double>(),
            -0.3);
}

TEST_F(ImportedStudy, AChangedSourceNeedsAnAnswer) {
  // A corrected score, and a row that has gone.
  const std::string edited =
      "method,seed,test_f1,test_accuracy\nfull,1,0.75,0.9\nfull,2,0.71,0."
      "91\nlora,3,0.8,0.5\n";
  EXPECT_THAT(again(edited),
              AllOf(HasSubstr("changed since the last import: 1 run, first run "
                              "1 (now at runs.csv:2)"),
                    HasSubstr("no longer in the source: 1 run, first run 4"),
                    HasSubstr("--replace")));
  EXPECT_THAT(again(edited, {"--keep"}),
              HasSubstr("2 kept despite the source"));
  EXPECT_EQ(scores("old"), Json({"full 1 0.7000", "full 2 0.7100",
                                 "lora 3 0.8000", "lora 4 0.8100"}));
  EXPECT_THAT(again(edited, {"--replace"}),
              HasSubstr("1 replaced; 1 taken out"));
  EXPECT_EQ(scores("old"),
            Json({"full 1 0.7500", "full 2 0.7100", "lora 3 0.8000"}));
  EXPECT_THAT(must({"gc"}), HasSubstr("Freed 0 jobs"));
  EXPECT_EQ(value("SELECT value FROM ablate.superseded_scores WHERE seed = 1 "
                  "AND metric = 'f1'"),
            0.7);

  // A new column makes no new runs, even in another file.
  write("wider.csv",
        "method,lr,seed,test_f1,test_accuracy\nfull,1,2,0.71,0.91\n");
  EXPECT_THAT(must({"import", "wider.csv", "--name", "old", "--replace"}),
              HasSubstr("0 new runs; 1 replaced"));
  EXPECT_THAT(must({"gc", "--superseded", "--yes"}), HasSubstr("Freed 3 jobs"));
  must({"delete", "old", "--yes"});
  EXPECT_THAT(must({"gc"}), HasSubstr("Freed 3 jobs"));
}

TEST_F(ImportedStudy, OtherCommandsDoWhatTheyCan) {
  write("more.csv", "method,seed,status,test_f1\nlora,9,crashed,\n");
  must({"import", "more.csv", "--name", "old"});
  EXPECT_THAT(must({"status"}), AllOf(HasSubstr("old: 4 succeeded, 1 failed"),
                                      HasSubstr("show 5")));
  EXPECT_THAT(must({"show", "3"}),
              AllOf(HasSubstr("method=lora seed=3"), HasSubstr("test f1 0.8"),
                    HasSubstr("Found at: runs.csv:4")));
  EXPECT_THAT(ablate({"logs", "3"}).errors, HasSubstr("have no log here"));
  EXPECT_THAT(must({"cancel", "old"}), HasSubstr("Cancelled 0 runs"));
  for (const Words& words : {Words{"redo", "3"}, Words{"retry", "old"},
                             Words{"retry", "5", "--fresh"}})
    EXPECT_THAT(refusal(words),
                HasSubstr("were imported, so Ablate cannot train them"));
  EXPECT_THAT(refusal({"export", "old", "-o", "model"}),
              HasSubstr("does not have their models"));
  write("old.yaml", "command: [\"true\"]\nmetric: f1\n");
  EXPECT_THAT(refusal({"run", "old.yaml", "--replace"}),
              HasSubstr("belongs to a study of imported runs"));
  must({"worker", "--until-idle"});
  EXPECT_THAT(must({"report", "old", "--format", "markdown"}),
              AllOf(HasSubstr("1 run that failed"), Not(HasSubstr("retry"))));

  // A later run of that cell and seed takes the failed one's place.
  write("latest.csv", "method,seed,test_f1\nlora,9,0.82\n");
  EXPECT_THAT(must({"import", "latest.csv", "--name", "old"}),
              HasSubstr("old: 5 succeeded\n"));

  const Served served(*this);
  for (const char* tab : {"", "/grid", "/scores", "/curves", "/costs",
                          "/examples", "/runs", "/methods"})
    EXPECT_THAT(served.page(std::string("/studies/old") + tab),
                HasSubstr("imported"))
        << tab;
  EXPECT_THAT(served.page("/runs/3"), HasSubstr("runs.csv:4"));
}

TEST_F(ImportedStudy, ARunThatDiffersBetweenTwoSourcesIsNeverCountedTwice) {
  const std::string start =
      "Name,Runtime,method,seed,test/"
      "f1\nsunny-1,9,full,1,0.7\nsunny-2,9,lora,1,";
  write("a.csv", start + "0.8\n");
  write("b.csv", start + "0.6\n");
  write("c.csv", start + "0.8\nsunny-3,9,lora,2,0.9\n");
  EXPECT_THAT(refusal(import_words("a.csv", "both", {"b.csv"})),
              HasSubstr("b.csv:3: the run 'sunny-2' is also at a.csv:3, with "
                        "other values: it differs in its scores"));
  EXPECT_THAT(imported("a.csv", "both", {"c.csv"}),
              HasSubstr("3 new runs; 2 given twice"));
  EXPECT_THAT(
      refusal(import_words("b.csv", "both", {})),
      HasSubstr("'sunny-2' (now at b.csv:3), which differs in its scores"));

  write("wider.csv",
        "method,lr,seed,test_f1,test_accuracy\nfull,1,2,0.71,0.91\n");
  EXPECT_THAT(refusal(import_words("runs.csv", "wide", {"wider.csv"})),
              HasSubstr("differs in lr (absent, then 1)"));
}

TEST_F(ImportedStudy, AFailedRunIsFailedInEarlierVersionsToo) {
  again(std::string(kRuns) + "lora,5,,\n");
  again(std::string(kRuns) + "lora,5,,\nfull,6,0.7,0.8\n");
  EXPECT_THAT(
      must({"report", "old", "--at", "2", "--format", "markdown"}),
      AllOf(HasSubstr("1 run that failed"), Not(HasSubstr("cancelled"))));
}

}  // namespace
}  // namespace ablate::testing
