#include "tests/paper/paper.h"

namespace ablate::testing {
namespace {

TEST_F(Paper, MarksAreTheReportsVerdictsAndEachMetricHasItsOwnBest) {
  run_parts();
  const Json whole = Json::parse(report("parts", {"--format", "json"}));
  auto cells = csv_cells(report("parts", {"--table", "--format", "csv"}));
  const Json labels{
      {"no_crf", "w/o CRF"},         {"no_lexicon", "w/o lexicon"},
      {"no_chars", "w/o char CNN"},  {"no_pretraining", "w/o pretraining"},
      {"no_dropout", "w/o dropout"}, {"no_aux", "w/o aux loss"}};
  std::set<std::string> verdicts;
  for (const Json& contrast : whole["contrasts"]) {
    auto& row = cells.at(labels[display(contrast["level"])]);
    EXPECT_DOUBLE_EQ(std::stod(row.at("Mean p_adjusted")),
                     contrast["p_adjusted"]);
    EXPECT_DOUBLE_EQ(std::stod(row.at("Mean delta")), contrast["delta"]);
    EXPECT_EQ(row.at("Mean significant") == "true",
              contrast["verdict"] != "inconclusive");
    EXPECT_DOUBLE_EQ(std::stod(row.at("WNUT low")),
                     contrast["tasks"]["wnut"]["low"]);
    verdicts.insert(contrast["verdict"]);
  }
  EXPECT_THAT(verdicts, ::testing::IsSupersetOf({"worse", "inconclusive"}));

  // A mark on another metric is the verdict that it would get as the primary.
  const Words others{"--metrics", "error,drift", "--tasks",
                     "mean",      "--format",    "csv"};
  cells = csv_cells(report("parts", others));
  must({"run", "study.yaml", "--set", "metric=error"});
  const Json by_error = Json::parse(report("parts", {"--format", "json"}));
  EXPECT_DOUBLE_EQ(std::stod(cells.at("w/o CRF").at("Err p_adjusted")),
                   by_error["contrasts"][0]["p_adjusted"]);
  double lowest = INFINITY;
  for (const auto& [system, row] : cells)
    lowest = std::min(lowest, std::stod(row.at("Err mean")));
  for (const auto& [system, row] : cells) {
    const double behind = std::stod(row.at("Err mean")) - lowest;
    EXPECT_TRUE(row.at("Err best") == "true" ? behind < 0.1 : behind > 0)
        << system;
    EXPECT_EQ(row.at("drift best"), "false");
  }
  write("goal.yaml", "metrics: {drift: {goal: max}}");
  cells = csv_cells(report("parts", joined(others, {"--labels", "goal.yaml"})));
  EXPECT_EQ(cells.at("no_pretraining").at("drift best"), "true");
}

/// `b` is a point behind `a`, and has no result with the weak model.
constexpr const char* kHoledRuns = R"(method,model,seed,test_f1
a,strong,1,0.80
a,strong,2,0.81
a,strong,3,0.82
a,weak,1,0.60
a,weak,2,0.61
a,weak,3,0.62
b,strong,1,0.791
b,strong,2,0.799
b,strong,3,0.810
b,weak,1,
b,weak,2,
b,weak,3,
)";

TEST_F(Paper, ASystemDoesNotWinByLosingItsWeakSettings) {
  import(kHoledRuns);
  EXPECT_THAT(
      markdown({"--rows", "method"}),
      AllOf(HasSubstr("| a | **81.0** ± 1.0 |"),
            HasSubstr("| b<sup>a,b</sup> | 80.0 ± 1.0 (−1.0)\\* |"),
            HasSubstr("Averaged over model"), HasSubstr("leave out weak"),
            HasSubstr("3 of 6 runs have a result")));
  EXPECT_THAT(markdown({"--rows", "method", "--columns", "model"}),
              AllOf(HasSubstr("| method | strong | weak |"),
                    HasSubstr("| a | **81.0** ± 1.0 | 61.0 ± 1.0 |"),
                    HasSubstr("(−1.0)\\* | –<sup>a</sup> |")));
  EXPECT_THAT(markdown({"--rows", "metric", "--columns", "method", "--where",
                        "model=strong", "--baseline", "method=b", "--show",
                        "mean,delta", "--decimals", "2"}),
              AllOf(HasSubstr("| F1 | **81.00** (+1.00)\\* | 80.00 |"),
                    HasSubstr("With model = strong"),
                    Not(HasSubstr("in each column"))));
}

TEST_F(Paper, TunedAxesAreChosenOnValidationAndByAxesAreKeptApart) {
  std::string runs = "method,lr,data,seed,validation_f1,test_f1\n";
  for (int i = 0; i < 24; ++i) {
    const int method = i % 2;
    const int rate = i / 2 % 2;
    const int data = i / 4 % 2;
    // The rate that validation prefers is the worse on the test split.
    runs += fmt::format("m{},{},d{},{},0.{},0.{}\n", method, rate + 1, data,
                        i / 8, 5 + rate,
                        700 - (100 * rate) + (10 * method) + (200 * data));
  }
  import(runs, {"--tune", "lr", "--by", "data"});
  EXPECT_THAT(
      markdown({"--show", "mean"}),
      AllOf(HasSubstr("| method | d0 | d1 |"),
            HasSubstr("| m0 | 60.0 | 80.0 |"),
            HasSubstr("| m1 | **61.0** | **81.0** |"),
            HasSubstr("Validation F1 chose lr"), HasSubstr("not tested")));
  EXPECT_THAT(refusal("s", {"--rows", "lr"}),
              HasSubstr("validation chooses 'lr'"));
}

TEST_F(Paper, ADifferenceThatIsNotThatOfTheMeansSaysSo) {
  import(R"(method,seed,test_f1
a,1,0.80
a,2,0.82
a,3,0.81
a,4,0.50
b,1,0.79
b,2,0.80
b,3,0.80
b,4,
)");
  const Json whole = Json::parse(report("s", {"--format", "json"}));
  const auto cells = csv_cells(report("s", {"--table", "--format", "csv"}));
  EXPECT_DOUBLE_EQ(std::stod(cells.at("b").at("F1 delta")),
                   whole["contrasts"][0]["delta"]);
  EXPECT_THAT(markdown(), AllOf(HasSubstr("3 of 4 runs have a result"),
                                HasSubstr("not that of the means")));
}

TEST_F(Paper, WhatCannotBeWrittenIsRefusedBeforeAnyWork) {
  for (const auto& [options, message] :
       std::vector<std::pair<Words, std::string>>{
           {{"-o", "fig.eps"}, "Ablate writes no .eps files"},
           {{"-o", "report.docx"}, "Ablate writes no .docx files"},
           {{"-o", "fig.pdf", "--format", "html"}, "fig.pdf would hold html"},
           {{"-o", "t.pdf", "--rows", "a"}, "--rows asks for a table"},
           {{"-o", "t.html", "--metrics", "a"}, "--metrics asks for a table"},
           {{"-o", "f.tex", "--figure", "trend"}, "--figure is for a figure"},
           {{"-o", "f.svg", "--figure", "curve"}, "did you mean 'curves'?"},
           {{"-o", "f.png", "--lines", "a"}, "--lines is for --figure trend"},
           {{"-o", "f.png", "--width", "8"}, "--width is column, page, or"}}) {
    EXPECT_THAT(refusal("s", options), HasSubstr(message));
    EXPECT_FALSE(exists(path() / options[1]));
  }
  EXPECT_EQ(postmaster(), 0);
  import(kHoledRuns);
  for (const auto& [options, message] :
       std::vector<std::pair<Words, std::string>>{
           {{"--rows", "metod"}, "did you mean 'method'?"},
           {{"--metrics", "f2"}, "--metrics: there is no metric"},
           {{"--where", "model=week"}, "did you mean 'weak'?"},
           {{"--rows", "model", "--columns", "model"}, "given twice"},
           {{"--rows", "model", "--baseline", "method=b"}, "is not one"},
           {{"--rows", "metric"}, "would compare nothing"},
           {{"-o", "f.pdf", "--figure", "trend"}, "the study has none"}}) {
    EXPECT_THAT(refusal("s", options), HasSubstr(message));
  }
}

TEST_F(Paper, TablesAndFiguresAreFitToSend) {
  import(boost::replace_all_copy(std::string(kHoledRuns), "weak",
                                 "/home/PRIVATE/weak"));
  for (const char* format : {"latex", "markdown", "csv", "svg"}) {
    EXPECT_THAT(report("s", {"--metrics", "f1", "--format", format}),
                AllOf(HasSubstr("weak"), Not(HasSubstr("PRIVATE"))));
  }
  const Served served(*this);
  EXPECT_THAT(served.page("/studies/s"), HasSubstr("effects.pdf"));
  EXPECT_THAT(served.page("/api/studies/s/paper?format=markdown"),
              AllOf(HasSubstr("**81.0**"), Not(HasSubstr("PRIVATE"))));
  EXPECT_TRUE(served.page("/api/studies/s/paper?format=pdf&figure=effects")
                  .starts_with("%PDF"));
}

}  // namespace
}  // namespace ablate::testing
