#include <regex>
#include <set>

#include "tests/paper/paper.h"

namespace ablate::testing {
namespace {

std::set<std::string> distinct_matches(const std::string& text,
                                       const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression), {}};
}

TEST_F(Paper, FiguresHaveRealTextInAnEmbeddedFontAtAColumnsWidth) {
  if (!find_program("pdffonts")) GTEST_SKIP() << "poppler is not installed";
  run_parts();
  for (const auto& [options, title] :
       std::vector<std::pair<Words, std::string>>{
           {{}, "Δ F1 vs Full model"},
           {{"--figure", "curves"}, "Step"},
           {{"--figure", "cost", "--cost", "parameters"},
            "Trainable parameters"}}) {
    for (const char* file : {"f.pdf", "f.svg", "f.png"})
      report("parts", joined({"-o", file}, options));
    EXPECT_THAT(tool({"pdftotext", "f.pdf", "-"}),
                AllOf(HasSubstr(title), HasSubstr("w/o pretraining")));
    EXPECT_THAT(
        tool({"pdffonts", "f.pdf"}),
        AllOf(::testing::ContainsRegex("DejaVuSans +TrueType.* yes yes yes"),
              Not(HasSubstr("Type 3"))));
    EXPECT_THAT(tool({"pdfinfo", "f.pdf"}), HasSubstr(" 216 x "));
    EXPECT_THAT(
        read_file(path() / "f.svg"),
        AllOf(HasSubstr(">" + title + "</text>"), HasSubstr("@font-face")));
    // Its header says that it is 1,800 pixels wide.
    EXPECT_EQ(read_file(path() / "f.png").substr(12, 8),
              std::string("IHDR\0\0\x07\x08", 8));
  }
  const std::string curves =
      report("parts", {"--figure", "curves", "--format", "svg"});
  EXPECT_EQ(distinct_matches(curves, "dasharray=\"[^\"]*").size(), 6);

  write("labels.yaml", "levels: {system: {no_crf: 无}}");
  EXPECT_THAT(refusal("parts", {"--labels", "labels.yaml", "-o", "f.pdf"}),
              HasSubstr("has no '无'; give --font FILE"));
  EXPECT_THAT(refusal("parts", {"--font", "labels.yaml", "-o", "f.pdf"}),
              HasSubstr("is not a TrueType or OpenType font"));
}

TEST_F(Paper, ATrendHasALineForEachLevelAndEffectsAreFilledByTheirVerdicts) {
  std::string runs = "method,rank,seed,test_f1\n";
  for (int i = 0; i < 24; ++i) {
    const int step = i / 2 % 4;
    runs += fmt::format("m{},{},{},0.{}\n", i % 2, 1 << (2 * step), i / 8,
                        600 + (50 * std::min(step, 2)) + (i * 37 % 11));
  }
  import(runs);
  const Finished trend = ablate({"report", "s", "--figure", "trend", "--lines",
                                 "method", "--format", "svg"});
  EXPECT_THAT(trend.output,
              AllOf(HasSubstr(">m0<"), HasSubstr(">m1<"),
                    HasSubstr(">rank (log scale)<"), HasSubstr(">64<")));
  EXPECT_THAT(trend.errors, HasSubstr("For its caption: Test F1 against rank"));

  const std::string effects = report("s", {"--format", "svg"});
  EXPECT_EQ(distinct_matches(effects, R"(M [\d.,]+ (?=[^"]*" fill="#000000"))")
                .size(),
            3);
  EXPECT_EQ(distinct_matches(effects, R"(M [\d.,]+ (?=[^"]*" fill="#ffffff"))")
                .size(),
            1);
}

}  // namespace
}  // namespace ablate::testing
