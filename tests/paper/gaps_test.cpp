#include "tests/paper/paper.h"

namespace ablate::testing {
namespace {

/// `full` has no rank. lora fails at rank 4, and dora diverges at rank 16 with
/// the rate that is never chosen.
class PaperWithGaps : public Paper {
 protected:
  void SetUp() override {
    write("t.awk", R"(BEGIN {
  f = ENVIRON["ABLATE_EVENTS"]; rank += 0; lr += 0
  printf "{\"facts\":{\"trainable_parameters\":%d}}\n", 100 * id + 4 * rank + 9 >> f
  if (lr == 2 && id == 2 && rank == 16) { print "{\"diverged\":\"nan\"}" >> f; exit }
  if (lr == 1 && id == 1 && rank == 4) exit 3
  v = 0.7 + id / 50 + rank / 500 - lr / 10 + (seed % 97) * (1 + id) / 10000
  for (k = 0; k < 2; k++)
    printf "{\"split\":\"%s\",\"scores\":{\"f1\":%f}}\n", k ? "test" : "validation", v >> f
})");
    write("study.yaml", R"(
name: s
command: [awk, -v, "seed={seed}", -v, "id={id}", -v, "lr={lr}", {if_set: rank, then: [-v, "rank={rank}"]}, -f, t.awk]
metric: f1
budget: 36
axes:
  method: {full: {id: 0}, lora: {id: 1}, dora: {id: 2}}
  rank: [2, 4, 8, 16]
  lr: [1, 2]
when: {rank: {method: [lora, dora]}}
tune: [lr]
)");
    ablate({"run", "study.yaml"});
  }

  auto cells(const Words& options) const {
    return csv_cells(report("s", joined({"--format", "csv"}, options)));
  }
};

TEST_F(PaperWithGaps, MeanSpreadAndCountRestOnTheSameRuns) {
  const auto ranks = cells({"--rows", "rank"}).at("8");
  const auto dora = cells({"--rows", "rank", "--where", "method=dora"}).at("8");
  for (const char* field : {"F1 mean", "F1 sd", "F1 n"})
    EXPECT_NEAR(std::stod(ranks.at(field)), std::stod(dora.at(field)), 1e-12);
  EXPECT_EQ(cells({"--rows", "method"}).at("dora").at("F1 n"), "6");
  EXPECT_THAT(markdown({"--rows", "rank"}),
              AllOf(HasSubstr("All means leave out lora"),
                    HasSubstr("having no such axis: full"),
                    Not(HasSubstr("| 4<sup>"))));
  EXPECT_THAT(markdown({"--rows", "method"}),
              HasSubstr("All means leave out rank = 4"));

  const Words wide{"--rows", "method", "--columns", "rank"};
  EXPECT_THAT(markdown(wide),
              AllOf(HasSubstr("| method | rank = 2 |"),
                    HasSubstr("It has no rank"), HasSubstr("from full")));
  EXPECT_THAT(refusal("s", {"--rows", "lr"}), Not(HasSubstr("--figure")));
}

TEST_F(PaperWithGaps, FiguresSayWhichCellsTheyLack) {
  const Words trend{"report",  "s",      "--figure", "trend",
                    "--lines", "method", "--format", "svg"};
  EXPECT_THAT(ablate(trend).errors,
              AllOf(HasSubstr("† lora: At rank = 4, 0 of 2 runs"),
                    HasSubstr("full has no line"), Not(HasSubstr("dora"))));
  const Finished cost = ablate({"report", "s", "--figure", "cost", "--cost",
                                "parameters", "--format", "svg"});
  EXPECT_THAT(cost.errors, HasSubstr("† lora, rank = 4: 0 of 2 runs"));
  EXPECT_THAT(cost.output, HasSubstr(">16</text>"));
  // 23,622 pixels to the metre are 600 to the inch.
  report("s", {"-o", "f.png"});
  EXPECT_EQ(read_file(path() / "f.png").substr(37, 8),
            std::string("pHYs\0\0\x5C\x46", 8));
}

TEST_F(Paper, NoSpreadReadsAsZeroAndNoBestIsAFalseTie) {
  import(R"(model,seed,test_f1,test_ppl
a,1,0.80,140.1
a,2,0.82,140.3
b,1,0.70,140.2
b,2,0.72,140.4
)");
  EXPECT_THAT(
      markdown({"--metrics", "ppl"}),
      AllOf(HasSubstr("| **140.2** ± 0.1 |"), HasSubstr("| 140.3 ± 0.1")));
  EXPECT_THAT(refusal("s", {"--metrics", "ppl", "--percent", "ppl"}),
              HasSubstr("--percent is for scores out of 1"));
  EXPECT_THAT(report("s", {"--caption-latex", "$F_1$ \\cite{x}"}),
              HasSubstr("\\caption{{$F_1$ \\cite{x}}}"));
  EXPECT_THAT(refusal("s", {"--caption-latex", "$F_1"}),
              HasSubstr("unmatched $"));
  EXPECT_THAT(report("s", {"--caption", "a \"big\" one"}),
              HasSubstr("a {``}big{''} one"));
}

TEST_F(Paper, TasksAreInTheOrderOfTheirLabels) {
  run_parts();
  write("labels.yaml", "tasks: {wnut: W, conll: C}");
  EXPECT_THAT(report("parts", {"--labels", "labels.yaml", "--table", "--format",
                               "markdown"}),
              HasSubstr("| W | C | onto | Mean |"));
}

}  // namespace
}  // namespace ablate::testing
