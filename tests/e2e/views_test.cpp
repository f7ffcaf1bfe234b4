#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

using Views = ShellStudy;

TEST_F(Views, AxesKeepTheirTypesAndEveryColumnHasAComment) {
  trainer("score 0.5");
  study("[8, 16, 128]", R"(  lr: [1, 0.5]
  flag: [true]
  mixed: [1, one]
  'it''s "odd"': {'<b>; DROP': {}})");
  must({"submit", "s.yaml"});
  EXPECT_EQ(
      column("SELECT DISTINCT level FROM study.s WHERE level > 8 ORDER BY 1"),
      "[16, 128]"_j);
  EXPECT_EQ(sql("SELECT * FROM study.s WHERE run_id = 1")[0],
            R"({"run_id": 1, "level": 8, "lr": 1, "flag": true,
      "mixed": "1", "it's \"odd\"": "<b>; DROP", "seed": 1, "state": "queued", "selected": true,
      "test_f1": null, "validation_f1": null})"_j);
  EXPECT_THAT(column(R"sql(
      SELECT table_name || '.' || column_name FROM information_schema.columns
      WHERE table_schema IN ('ablate', 'study')
        AND col_description(format('%I.%I', table_schema, table_name)::regclass, ordinal_position) IS NULL)sql"),
              IsEmpty());
}

TEST_F(Views, ScoresComeFromCountsAndSeveralTasksGetAMean) {
  trainer(R"sh(
      score 0.99 test '"task": "cdr"'
      emit '{"split": "test", "task": "cdr", "example": "1", "counts": {"tp": 1, "fp": 0, "fn": 0}}'
      emit '{"split": "test", "task": "cdr", "example": "2", "counts": {"tp": 1, "fp": 4, "fn": 4}, "output": "é\n\u0000"}'
      score 1 test '"task": "ddi"')sh");
  study("[a]");
  must({"run", "s.yaml"});
  EXPECT_EQ(column("SELECT task || ' ' || round(value::numeric, 3) FROM "
                   "ablate.scores WHERE metric = 'f1' ORDER BY 1"),
            R"(["cdr 0.333", "ddi 1.000", "mean 0.667"])"_j);
  EXPECT_EQ(column("SELECT task FROM ablate.scores WHERE metric = 'recall'"),
            R"(["cdr"])"_j);
  EXPECT_NEAR(value("SELECT test_f1 FROM study.s").get<double>(), 2.0 / 3,
              1e-12);
  EXPECT_EQ(
      sql("SELECT counts, output FROM ablate.examples WHERE example = '2'")[0],
      R"({"counts": {"tp": 1, "fp": 4, "fn": 4}, "output": "é\n\ufffd"})"_j);
}

TEST_F(Views, TheBestValidationStepDecidesForEachStudysOwnGoal) {
  trainer(R"sh(
      at() {
        score $2 validation "\"step\": $1"; score $3 test "\"step\": $1"
        emit "{\"split\": \"test\", \"step\": $1, \"example\": 1, \"output\": \"step $1\"}"
      }
      at 1 0.6 0.5; at 2 0.8 0.6; at 3 0.7 0.9; at 4 NaN NaN)sh");
  study("[a]");
  study("[a]", "goal: min", "low");
  must({"run", "s.yaml"});
  must({"run", "low.yaml"});
  EXPECT_EQ(value("SELECT test_f1 FROM study.s"), 0.6);
  EXPECT_EQ(value("SELECT test_f1 FROM study.low"), 0.5);
  EXPECT_EQ(column("SELECT output FROM ablate.examples ORDER BY run_id"),
            R"(["step 2", "step 1"])"_j);
  must({"run", "s.yaml", "--set", "goal=min"});
  EXPECT_EQ(value("SELECT test_f1 FROM study.s"), 0.5);
  EXPECT_EQ(marks().size(), 1);
}

TEST_F(Views, ValuesThatAreNotFiniteAreKeptAndAreNoResult) {
  trainer(
      "point 1 NaN; point 2 Infinity; point 3 -Infinity; point 4 1e-320; score "
      "$level");
  study("['NaN', 0.5]");
  must({"run", "s.yaml"});
  EXPECT_EQ(
      column("SELECT value FROM ablate.curves WHERE run_id = 2 ORDER BY step"),
      R"(["NaN", "Infinity", "-Infinity", 1e-320])"_j);
  EXPECT_EQ(sql("SELECT state, error FROM ablate.runs WHERE run_id = 1")[0],
            R"({"state": "diverged", "error": "its test f1 is NaN"})"_j);
  EXPECT_EQ(column("SELECT value FROM ablate.scores ORDER BY value DESC"),
            "[0.5]"_j);
}

TEST_F(Views, TunedValuesWinOnMeanValidationAndNotByLosingSeeds) {
  trainer(R"sh(
      case $level$seed in
        a1) score 0.9 validation; score 0.9 ;; a2) score 0.1 validation; score 0.9 ;;
        b?) score 0.6 validation; score 0.1 ;;
        c1) score 0.99 validation; score 0.9 ;; c2) score NaN ;;
      esac)sh");
  study("[a, b, c]", "seeds: [1, 2]\ntune: [level]");
  must({"run", "s.yaml"});
  EXPECT_EQ(column("SELECT level FROM study.s WHERE selected"),
            R"(["b", "b"])"_j);
}

TEST_F(Views, AUsersOwnViewNeitherBlocksARunNorIsDropped) {
  trainer("score 0.5");
  study("[1, 2]");
  must({"run", "s.yaml"});
  must({"sql", "--write",
        "CREATE VIEW mine AS SELECT level, test_f1 FROM study.s"});
  study("[1, two]", "  added: [x]");
  must({"run", "s.yaml"});
  EXPECT_EQ(column("SELECT level || added FROM study.s"),
            R"(["1x", "twox"])"_j);
  EXPECT_EQ(column("SELECT test_f1 FROM mine"), "[0.5, 0.5]"_j);
  must({"delete", "s", "--yes"});
  EXPECT_THAT(sql("TABLE mine"), IsEmpty());
}

TEST_F(Views, SqlIsReadOnlyUnlessAsked) {
  must({"sql", "--write", "CREATE TABLE kept AS SELECT 1 AS x"});
  for (const char* query :
       {"DELETE FROM kept", "COMMIT; DELETE FROM kept",
        "DO $$ BEGIN SET TRANSACTION READ WRITE; DELETE FROM kept; END $$"}) {
    EXPECT_EQ(ablate({"sql", query}).exit.status, 2) << query;
  }
  EXPECT_THAT(ablate({"sql", "DROP TABLE kept"}).errors,
              HasSubstr("Pass --write"));
  const auto psql =
      ablate({"sql"}, "DELETE FROM kept;\nSELECT x + 41 FROM kept;\n");
  EXPECT_THAT(psql.errors, HasSubstr("read-only"));
  EXPECT_THAT(psql.output, HasSubstr("42"));
}

TEST_F(Views, SqlPrintsTablesCsvAndJson) {
  const std::string query =
      R"(SELECT * FROM (VALUES ('=1+1', -1.5), ('甲,"x"', NULL)) AS t (text, n))";
  EXPECT_EQ(must({"sql", query}),
            "text       n\n------  ----\n=1+1    -1.5\n甲,\"x\"\n(2 rows)\n");
  EXPECT_EQ(must({"sql", query, "--format", "csv"}),
            "text,n\n\"'=1+1\",-1.5\n\"甲,\"\"x\"\"\",\n");
  EXPECT_EQ(sql("SELECT 1 AS a, 2 AS a, '{\"k\": [1]}'::jsonb AS j"),
            R"([{"a": 1, "a_2": 2, "j": {"k": [1]}}])"_j);
}

}  // namespace
}  // namespace ablate::testing
