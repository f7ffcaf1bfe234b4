#include "tests/paper/paper.h"

namespace ablate::testing {
namespace {

size_t occurrences(const std::string& text, const std::string& part) {
  Words found;
  return boost::find_all(found, text, part).size();
}

TEST_F(Paper, SevenSystemsOnThreeTestSetsByFourMetricsFitTwoColumns) {
  if (!can_typeset()) GTEST_SKIP() << "pdflatex or pdftotext is not installed";
  run_parts();
  report("parts",
         {"--metrics", "precision,recall,f1,error", "-o", "table.tex"});
  report("parts", {"--tasks", "conll,onto,wnut", "-o", "effects.pdf"});
  // It fits in type of 8 pt: without \scriptsize, and without graphicx to
  // scale.
  const std::string table = read_file(path() / "table.tex");
  const std::string smallest = "\\ablatetry\\scriptsize{2pt}";
  ASSERT_THAT(table, HasSubstr(smallest));
  write("legible.tex", boost::erase_all_copy(table, smallest));
  EXPECT_THAT(typeset(kTwoColumns, "\\input{legible}"),
              AllOf(HasSubstr("OntoNotes"), HasSubstr("w/o pretraining")));
  EXPECT_EQ(occurrences(table, "\\textsubscript"), 3 * 4 * 7);
  EXPECT_EQ(occurrences(table, "\\begin{table"), 1);
  const std::string both = typeset(
      std::string(kTwoColumns) + "\\usepackage{graphicx}",
      R"(\input{table}\begin{figure}\includegraphics{effects}\end{figure})");
  EXPECT_THAT(both, AllOf(HasSubstr("vs Full model"), HasSubstr("Holm")));

  // One column is narrower than that, so the test sets go one above another.
  for (const auto& [width, page] :
       {std::pair("column", kTwoColumns), std::pair("345pt", kOneColumn)}) {
    report("parts", {"--metrics", "precision,recall,f1,error", "--width", width,
                     "-o", "table.tex"});
    EXPECT_THAT(typeset(page, "\\input{table}"), HasSubstr("WNUT")) << width;
  }
}

TEST_F(Paper, LongNotesAndNamesWrapAndAContinuedTableKeepsItsNumber) {
  if (!can_typeset()) GTEST_SKIP() << "pdflatex or pdftotext is not installed";
  write("study.yaml", R"(
name: s
command: [sh, -c, 'echo "{\"diverged\": \"the gradient of layer eleven overflowed at step 1200, after the rate had risen\"}" >>$ABLATE_EVENTS', sh, "{model}", "{encoder}", "{size}"]
inputs: []
metric: f1
axes:
  model: [HuggingFaceTB/SmolLM2-135M-Instruct, microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract]
  encoder: [sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, "Dvořák’s λ ≤ 2 × 3…"]
  size: [1, 2, 3, 4, 5, 6, 7, 8]
)");
  ablate({"run", "study.yaml"});
  report("s", {"-o", "table.tex"});
  for (const char* page : {kOneColumn, kTwoColumns}) {
    EXPECT_THAT(typeset(page, "\\input{table}"),
                AllOf(HasSubstr("gradient"), HasSubstr("Table 1 (continued)"),
                      Not(HasSubstr("Table 2 (")), Not(HasSubstr("U+"))));
  }
}

TEST_F(Paper, ALongTableOfLongNamesCompiles) {
  if (!can_typeset()) GTEST_SKIP() << "pdflatex or pdftotext is not installed";
  std::string runs =
      "model,my_size,seed,test_f1,test_a_long_name_of_a_metric\n";
  for (int i = 0; i < 120; ++i) {
    runs += fmt::format("{}_&%#$/{},{},{},0.{},{}\n", std::string(60, 'm'),
                        i % 2, i / 2 % 30, i / 60, 500 + (i * 37 % 101), i);
  }
  import(runs);
  for (const Words& options :
       {Words{"--columns", "metric"}, Words{"--width", "column"},
        Words{"--rows", "model", "--columns", "my_size"}}) {
    report("s", joined({"--table", "-o", "table.tex"}, options));
    EXPECT_THAT(typeset(kTwoColumns, "\\input{table}"),
                Not(HasSubstr("Table 2")));
  }
}

}  // namespace
}  // namespace ablate::testing
