#include <cmath>

#include "tests/imports/importing.h"

namespace ablate::testing {
namespace {

using ImportedTable = Importing;

TEST_F(ImportedTable, SixtyRunsWithSeedsOfTheirOwnGiveAVerdict) {
  std::string table = "method,seed,validation_f1,test_f1\n";
  double lead = 0;
  for (int run = 0; run < 60; ++run) {
    const int method = run / 20;
    const double score =
        (method == 1 ? 0.83 : 0.8) + (0.01 * std::sin(run * run));
    lead += (method == 1 ? score : method == 0 ? -score : 0) / 20;
    table +=
        fmt::format("{},{},{},{}\n", std::array{"full", "lora", "dora"}[method],
                    100 + run, score + 0.01, score);
  }
  write("runs.csv", table);
  EXPECT_THAT(imported("runs.csv", "old"),
              AllOf(HasSubstr("Imported 60 new runs."),
                    HasSubstr("Comparing method: full, lora, dora"),
                    HasSubstr("lora beats full"),
                    HasSubstr("Ablate did not choose these runs")));
  const Json contrast =
      sql("SELECT * FROM ablate.contrasts WHERE level = '\"lora\"'").at(0);
  EXPECT_NEAR(contrast["delta"].get<double>(), lead, 1e-9);
  EXPECT_EQ(contrast["verdict"], "better");
  EXPECT_EQ(contrast["pairs"], nullptr);
  EXPECT_EQ(
      value("SELECT verdict FROM ablate.contrasts WHERE level = '\"dora\"' "
            "AND baseline = '\"full\"'"),
      "inconclusive");
  EXPECT_EQ(value("SELECT design || ' ' || runner FROM ablate.studies"),
            "imported import");
  const auto page = must({"report", "old", "--format", "markdown"});
  EXPECT_THAT(
      page,
      AllOf(HasSubstr("We analysed 3 configurations in 60 runs"),
            HasSubstr("Ablate did not choose their configurations or seeds"),
            Not(HasSubstr("repeats:")), Not(HasSubstr("job time")),
            Not(HasSubstr(path().string()))));
}

TEST_F(ImportedTable, EveryFormGivesTheSameRuns) {
  const std::map<std::string, std::string> files = {
      {"plain.csv", "method,seed,test_f1\nfull,1,0.705\nlora,2,0.81\n"},
      {"german.csv", "method;Seed;Test F1\r\nfull;1;0,705\r\nlora;2;0,81\r\n"},
      {"percent.tsv",
       "method\tseed\ttest/f1\nfull\t1.0\t70.5%\nlora \t2.0\t81%\n"},
      {"lines.jsonl",
       R"({"method": "full", "seed": 1, "test": {"f1": 0.705}, "loss": NaN}
{"method": "lora", "seed": 2, "test": {"f1": 0.81}})"},
      {"mlflow_page.csv",
       "Start Time,Duration,Run ID,Name,Source Type,Source "
       "Name,User,Status,method,seed,test_f1\n"
       "2026-01-02 "
       "10:00:00,1.5min,b2,bold-ox,LOCAL,train.py,b,FINISHED,lora,2,0.81\n"
       "2026-01-01 "
       "10:00:00,30.0s,a1,calm-cat,LOCAL,train.py,a,FINISHED,full,1,0.705\n"},
      {"wandb_page.csv",
       R"("Name","State","Notes","User","Tags","Created","Runtime","Sweep","method","seed","epoch","test/f1","train/loss"
"b-3","running","-","","","2026-01-03T10:00:00.000Z","5","","lora","3","1","","0.9"
"b-2","finished","-","","x","2026-01-02T10:00:00.000Z","90","","lora","2","4","0.81","0.2"
"a-1","finished","-","","","2026-01-01T10:00:00.000Z","30","","full","1","3","0.705","0.3"
)"},
      {"wandb_api.csv", R"(,summary,config,name
0,"{'test/f1': 0.705, 'loss': nan, '_step': 3}","{'method': 'full', 'seed': 1}",a-1
1,"{'test/f1': 0.81, 'loss': 0.2, '_step': 4}","{'method': 'lora', 'seed': 2}",b-2
)"}};
  for (const auto& [file, text] : files) {
    SCOPED_TRACE(file);
    const auto name = file.substr(0, file.find('.'));
    write(file, text);
    imported(file, name);
    EXPECT_EQ(scores(name), Json({"full 1 0.7050", "lora 2 0.8100"}));
    EXPECT_EQ(
        value("SELECT axes FROM ablate.studies WHERE study = '" + name + "'"),
        Json::parse(
            R"([{"name": "method", "levels": ["full", "lora"], "when": {}}])"));
    EXPECT_EQ(report(name)["design"]["imported"]["confounded"], Json::object());
  }
  EXPECT_EQ(column("SELECT date_part('epoch', finished_at - started_at) FROM "
                   "ablate.attempts "
                   "WHERE study LIKE '%_page' ORDER BY 1"),
            Json({30, 30, 90, 90}));
}

TEST_F(ImportedTable, ALevelIsKnownByItsValue) {
  write("runs.csv",
        "steps,layers,lr,model,flag,seed,test_f1\n"
        "\"2,000\",\"128,256\",1e-4,caf\u00e9,True,1,0.5\n"
        "2000,\"128,256\",\uff10.0001,cafe\u0301,TRUE,2,0.6\n");
  imported("runs.csv", "old");
  EXPECT_EQ(column("SELECT DISTINCT settings FROM ablate.runs"),
            Json::parse(R"([{"steps": 2000, "layers": "128,256", "lr": 0.0001,
                             "model": "caf\u00e9", "flag": true}])"));
}

TEST_F(ImportedTable, WhatIsAmbiguousIsRefusedAndStoresNothing) {
  const std::pair<const char*, const char*> cases[] = {
      {"method,seed,f1\na,1,0.5\n",
       "add --split 'f1=test' or --split 'f1=validation'"},
      {"method,seed,test_acc\na,1,0.5\nb,1,0.6\n",
       "for --metric, expected one of acc"},
      {"method,seed,test_f1\na,1,0.5 ± 0.1\n",
       "t.csv:2: '0.5 ± 0.1' in the column 'test_f1' is not a plain number"},
      {"method,seed,test_f1\na,1,\"1,234\"\n",
       "t.csv:2: '1,234' in the column"},
      {"method,seed,test_f1\na,1,0.5\nTotal,1,0.5\n",
       "t.csv:3: the last row has 'Total'"},
      {"lr,seed,test_f1\n#REF!,1,0.5\n",
       "t.csv:2: the column 'lr' has a spreadsheet's error"},
      {"method,seed,test_f1\na,1,0.5\na,,0.5\n",
       "t.csv:3: it has no seed, though other rows do"},
      {"method,seed,test_f1\na,one,0.5\n",
       "t.csv:2: 'one' in 'seed' is not a whole number"},
      {"method,seed,test_f1\nLoRA,1,0.5\nlora,2,0.5\n",
       "method is 'lora' here, but 'LoRA' at t.csv:2"},
      {"method,seed,epoch,test_f1\na,1,1,0.5\na,1,2,0.6\n",
       "seems to have a row for each epoch"},
      {"method,val_f1,eval_f1\na,0.5,0.6\n",
       "'eval_f1' and 'val_f1' both give validation_f1"},
      {"data_seed,init_seed,test_f1\n1,2,0.5\n2,1,0.5\n", "choose with --seed"},
      {"run_id,test_f1\nx,0.5\nx,0.6\n",
       "t.csv:3: the run 'x' is also at t.csv:2"},
      {"method,test_f1\n", "it has no runs"}};
  for (const auto& [text, message] : cases) {
    write("t.csv", text);
    EXPECT_THAT(refusal(import_words("t.csv", "t", {})), HasSubstr(message));
  }
  write("t.jsonl",
        "{\"method\": \"a\", \"test_f1\": 0.5}\n{\"method\": \"b\", \"test_");
  EXPECT_THAT(refusal(import_words("t.jsonl", "t", {})),
              HasSubstr("t.jsonl:2: it is not a JSON object"));
  write("t.csv", "method,seed,f1\na,1,0.5\nb,1,0.6\n");
  const auto refused = [&](const Words& options) {
    return refusal(import_words("t.csv", "t", options));
  };
  EXPECT_THAT(refused({"--split", "f1=test", "--axes", "metod"}),
              HasSubstr("did you mean 'method'?"));
  EXPECT_THAT(refused({"--metric", "score"}), HasSubstr("add --goal max"));
  EXPECT_THAT(refusal(import_words("t.csv", "../t", {})),
              HasSubstr("give another --name"));
  EXPECT_EQ(value("SELECT count(*) FROM ablate.studies"), 0);

  imported("t.csv", "t", {"--split", "f1=test", "--baseline", "method=b"});
  EXPECT_EQ(
      value("SELECT concat(level ->> 0, baseline ->> 0) FROM ablate.contrasts"),
      "ab");
}

TEST_F(ImportedTable, SettingsThatMoveTogetherAreNamedAsConfounded) {
  std::string table = "method,lr,test_size,dropout,output_dir,seed,test_f1\n";
  for (int run = 0; run < 24; ++run) {
    const bool lora = run >= 12;
    table +=
        fmt::format("{},{},{},{},out/{},{},{}\n", lora ? "lora" : "full",
                    lora ? "1e-4" : "0.00001", run % 2 == 0 ? 0.1 : 0.2,
                    0.01 * run, run, run, (lora ? 0.8 : 0.7) + (0.001 * run));
  }
  write("runs.csv", table);
  EXPECT_THAT(
      imported("runs.csv", "found"),
      AllOf(HasSubstr("lora beats full"),
            HasSubstr("method is confounded with lr"),
            HasSubstr("Comparing test_size: 0.1, 0.2"),
            HasSubstr("also differ in dropout"), Not(HasSubstr("output_dir"))));
  EXPECT_THAT(must({"report", "found", "--format", "markdown"}),
              HasSubstr("The effect of method is confounded with lr."));

  EXPECT_THAT(
      imported("runs.csv", "both",
               {"--axes", "method,lr", "--ignore", "dropout"}),
      AllOf(Not(HasSubstr("beats")), HasSubstr("lr is confounded with method"),
            HasSubstr("also differ in test_size,")));
}

TEST_F(ImportedTable, SharedSeedsGiveWhatTheSameStudyGivesWhenAblateRunsIt) {
  write("train.awk", R"(BEGIN {
    f1 = 0.5 + 0.1 * (method == "lora") + rank / 1000 + sin(seed * (1 + rank)) / 100
    printf "{\"split\": \"test\", \"scores\": {\"f1\": %.6f}}\n", f1 >> ENVIRON["ABLATE_EVENTS"] })");
  write(
      "own.yaml",
      R"(command: [awk, -v, "method={method}", -v, "rank={rank}", -v, "seed={seed}", -f, train.awk]
metric: f1
seeds: [1, 2, 3]
settings: {rank: 0}
axes: {method: [full, lora], rank: [4, 16]}
when: {rank: {method: lora}}
)");
  must({"run", "own.yaml"});
  write("runs.csv",
        must({"sql", "SELECT method, rank, seed, test_f1 FROM study.own",
              "--format", "csv"}));
  imported("runs.csv", "copy");
  const auto contrasts = [&](const std::string& name) {
    return sql(
        "SELECT axis, level, delta, low, high, verdict, pairs FROM "
        "ablate.contrasts WHERE study = '" +
        name + "' ORDER BY axis");
  };
  ASSERT_EQ(contrasts("own").size(), 2);
  EXPECT_EQ(contrasts("copy"), contrasts("own"));
  EXPECT_THAT(refusal(import_words("runs.csv", "own", {})),
              HasSubstr("the name 'own' belongs to the study in"));
}

TEST_F(ImportedTable, HolesAreLeftOutUnlessTheGridIsSparse) {
  // One change at a time, from a baseline.
  std::string table = "a,b,seed,test_f1\n";
  for (int run = 0; run < 12; ++run) {
    const int cell = run / 4;
    table += fmt::format("{},{},{},{}\n", cell == 1, cell == 2, run,
                         0.5 + (0.1 * cell) + (0.001 * (run % 4)));
  }
  write("ablation.csv", table);
  imported("ablation.csv", "ablation");
  const auto deltas = [&](const std::string& name) {
    return column(
        "SELECT concat_ws(' ', axis, round(delta::numeric, 2), verdict) FROM "
        "ablate.contrasts "
        "WHERE study = '" +
        name + "' ORDER BY axis");
  };
  EXPECT_EQ(deltas("ablation"), Json({"a 0.10 better", "b 0.20 better"}));

  // In this half of a grid, no two cells differ in one setting alone.
  table = "a,b,c,d,e,test_f1\n";
  for (unsigned cell = 0; cell < 32; ++cell) {
    if (std::popcount(cell) % 2 == 1) continue;
    table += fmt::format(
        "{},{},{},{},{},{}\n", cell & 1, cell & 2, cell & 4, cell & 8,
        cell & 16, 0.5 + (0.1 * (cell & 1)) + (0.002 * std::sin(cell * cell)));
  }
  write("half.csv", table);
  EXPECT_THAT(imported("half.csv", "half"),
              HasSubstr("No seed was recorded for 16 runs"));
  EXPECT_EQ(deltas("half")[0], "a 0.10 better");
  EXPECT_THAT(must({"report", "half", "--format", "markdown"}),
              AllOf(HasSubstr("We analysed 16 of 32 configurations"),
                    Not(HasSubstr("budget"))));
}

TEST_F(ImportedTable, TakesByTuneAndWhere) {
  std::string table = "data,model,method,lr,seed,val_f1,test_f1\n";
  for (int run = 0; run < 48; ++run) {
    const bool lora = run % 2 == 1;
    const bool high = (run / 2) % 2 == 1;
    const int seed = run / 16;
    // The test score prefers the rate that validation does not.
    table += fmt::format(
        "{},{},{},{},{},{},{}\n", (run / 4) % 2 == 0 ? "x" : "y",
        (run / 8) % 2 == 0 ? "s" : "l", lora ? "lora" : "full",
        (lora ? 10 : 1) * (high ? 3 : 1), seed, high ? 0.9 : 0.8,
        (lora ? 0.7 : 0.6) + (high ? 0 : 0.2 * lora) + (0.001 * seed * lora));
  }
  write("runs.csv", table);
  EXPECT_THAT(imported("runs.csv", "tuned",
                       {"--by", "data", "--tune", "lr", "--where", "model=s"}),
              AllOf(HasSubstr("Hidden, by --where: 24 runs."),
                    Not(HasSubstr("confounded"))));
  EXPECT_EQ(
      column("SELECT round(delta::numeric, 3)::text FROM ablate.contrasts"),
      Json({"0.101", "0.101"}));
  imported("runs.csv", "tuned", {"--where", ""});
  EXPECT_EQ(value("SELECT count(*) FROM study.tuned WHERE selected AND model "
                  "IS NOT NULL"),
            24);
}

TEST_F(ImportedTable, TheSplitInTheMetricsNameIsNeverDropped) {
  write("t.csv",
        "method,seed,eval/"
        "f1,test_f1\na,1,0.5,0.1\na,2,0.6,0.2\nb,1,0.7,0.1\nb,2,0.9,0.1\n");
  EXPECT_THAT(refusal(import_words("t.csv", "t", {"--metric", "eval/f1"})),
              HasSubstr("the runs also have a test f1"));
  write("v.csv", "method,seed,eval/f1\na,1,0.5\nb,1,0.7\n");
  EXPECT_THAT(refusal(import_words("v.csv", "t", {"--metric", "test/f1"})),
              HasSubstr("the test f1, which no run has"));
  imported("t.csv", "t", {"--metric", "eval/f1", "--split", "test_f1=none"});
  EXPECT_NEAR(value("SELECT delta FROM ablate.contrasts").get<double>(), 0.25,
              1e-9);
}

TEST_F(ImportedTable, SplitsThatMissTheirMarkAreNamedAndANameCanBeMapped) {
  write("t.csv", "method,seed,valScore,test_f1\na,1,0.5,0.1\nb,1,0.7,0.2\n");
  EXPECT_THAT(
      imported("t.csv", "missed",
               {"--split", "valScore=validation", "--split", "holdout=test"}),
      AllOf(HasSubstr("--split has holdout, which matches nothing that the "
                      "runs have: test_f1, valScore"),
            HasSubstr("add --split 'valScore=validation f1'")));
  EXPECT_THAT(
      imported("t.csv", "mapped", {"--split", "valScore=validation f1"}),
      Not(HasSubstr("--split")));
  EXPECT_EQ(value("SELECT max(validation_f1) FROM study.mapped"), 0.7);
}

TEST_F(ImportedTable, OnlyTheComparisonsThatAreConfoundedAreCalledSo) {
  write("t.csv",
        "method,lr,seed,test_f1\nfull,1,1,0.5\nfull,1,2,0.52\nlora,3,1,0."
        "6\nlora,3,2,0.63\ndora,3,1,0.7\ndora,3,2,0.71\n");
  EXPECT_THAT(imported("t.csv", "t"),
              HasSubstr("method is confounded with lr for lora against full "
                        "and dora against full:"));
}

}  // namespace
}  // namespace ablate::testing
