#include <boost/algorithm/string.hpp>
#include <regex>
#include <set>

#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

struct FencedBlock {
  std::string page;
  std::string marks;  // What follows the opening fence.
  std::string text;
};

std::vector<std::filesystem::path> manual_pages() {
  std::set<std::filesystem::path> others;
  for (const auto& entry :
       std::filesystem::directory_iterator(source_folder() / "docs")) {
    if (entry.path().extension() == ".md") others.insert(entry);
  }
  // The other pages build on the README's quick start.
  std::vector pages{source_folder() / "README.md"};
  pages.insert(pages.end(), others.begin(), others.end());
  return pages;
}

std::vector<FencedBlock> manual_blocks() {
  std::vector<FencedBlock> blocks;
  for (const auto& page : manual_pages()) {
    bool inside = false;
    for (const auto& line : lines_of(page)) {
      if (line.starts_with("```")) {
        inside = !inside;
        if (inside) blocks.push_back({page.filename(), line.substr(3)});
      } else if (inside) {
        blocks.back().text += line + '\n';
      }
    }
  }
  return blocks;
}

std::vector<std::string> matches_of(const std::string& pattern,
                                    const std::string& text) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1),
          {}};
}

class Manual : public ShellStudy {
 protected:
  void SetUp() override {
    if (!exists(programs_folder() / "ablate-runner"))
      GTEST_SKIP() << "the runner is not built";
    ShellStudy::SetUp();
  }
};

TEST_F(Manual, ItsCommandsAndQueriesWork) {
  must({"init", "configs"});
  create_symlink(programs_folder() / "ablate", path() / "ablate");
  // A folder of that name takes the place of the model on the Hub.
  for (const char* folder : {"configs", "deals", "faq"}) {
    create_directories(path() / folder / "HuggingFaceTB");
    create_symlink(source_folder() / "tests/parity/models/llama",
                   path() / folder / "HuggingFaceTB/SmolLM2-135M-Instruct");
  }
  environment["HF_HUB_OFFLINE"] = "1";
  std::map<std::string, int> tried;
  for (const auto& [page, marks, text] : manual_blocks()) {
    SCOPED_TRACE(fmt::format("{}:\n{}", page, text));
    if (const auto files = matches_of("file=(.*)", marks); !files.empty())
      write(files[0], text);
    if (marks == "sql") {
      EXPECT_THAT(sql(text), Not(IsEmpty()));
    }
    if (marks == "sh") {
      auto shell = command({});
      shell.arguments = {
          "bash", "-eo", "pipefail", "-c",
          boost::replace_all_copy(text, "\ntests/run", "\n# tests/run")};
      const auto finished = run_to_end(std::move(shell));
      ASSERT_TRUE(finished.exit.succeeded()) << finished.errors;
    }
    ++tried[marks];
  }
  EXPECT_GT(std::min(tried["sh"], tried["sql"]), 3);
  EXPECT_THAT(read_file(path() / "deals/table.tex"), HasSubstr("cosine"));
}

TEST_F(Manual, EveryCommandHasAnExampleAndTheOptionsThatAreNamed) {
  const auto commands = matches_of(R"(\n  ([a-z]+)  +[A-Z])", must({"--help"}));
  ASSERT_THAT(commands, ::testing::IsSupersetOf({"init", "run", "completion"}));
  std::map<std::string, std::string> help;
  for (const auto& name : commands) {
    help[name] = must({name, "--help"});
    EXPECT_THAT(help[name], HasSubstr("Example: ablate " + name));
  }
  help["db"] += must({"db", "start", "--help"}) +
                must({"db", "stop", "--help"}) +
                must({"db", "upgrade", "--help"});
  help["share"] += must({"share", "read", "--help"});
  help["data"] += must({"data", "fetch", "--help"});
  for (const auto& page : manual_pages()) {
    for (const auto& line :
         matches_of(R"((?:`|\./)ablate ([a-z][^`\n]*))", read_file(page))) {
      const auto name = line.substr(0, line.find(' '));
      ASSERT_TRUE(help.contains(name)) << page << line;
      for (const auto& option : matches_of("(--[a-z-]+)", line))
        EXPECT_THAT(help[name], HasSubstr(option)) << page;
    }
  }
}

TEST_F(Manual, TheReferencePageIsWhatTheTablesGive) {
  EXPECT_EQ(read_file(source_folder() / "docs/settings.md"),
            must({"schema", "--format", "markdown"}));
}

TEST(Links, EachLeadsToAFileAndAHeading) {
  for (const auto& page : manual_pages()) {
    for (const auto& link : matches_of(R"(\]\(([^):]+)\))", read_file(page))) {
      const size_t mark = std::min(link.find('#'), link.size());
      const auto target =
          mark == 0 ? page : page.parent_path() / link.substr(0, mark);
      ASSERT_TRUE(exists(target)) << page << link;
      if (mark == link.size()) continue;
      auto anchors = matches_of("\n#+ (.*)", read_file(target));
      for (auto& anchor : anchors) {
        anchor = std::regex_replace(boost::to_lower_copy(anchor),
                                    std::regex("[^\\w -]"), "");
        std::ranges::replace(anchor, ' ', '-');
      }
      EXPECT_THAT(anchors, ::testing::Contains(link.substr(mark + 1))) << page;
    }
  }
}

TEST(Layout, IncludesPointOneWay) {
  const std::map<std::string, std::set<std::string>> allowed{
      {"common", {}},
      {"schema", {"common"}},
      {"reports", {"common", "schema"}},
      {"harness", {"common", "reports", "schema"}},
      {"model_zoo", {"common", "schema"}},
      {"runners", {"common", "model_zoo", "schema"}}};
  for (const auto& [folder, others] : allowed) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(
             source_folder() / folder)) {
      if (entry.path().extension() != ".h" &&
          entry.path().extension() != ".cpp")
        continue;
      for (const auto& included :
           matches_of("#include \"(\\w+)/", read_file(entry)))
        EXPECT_TRUE(included == folder || others.contains(included))
            << entry << " includes " << included;
    }
  }
}

}  // namespace
}  // namespace ablate::testing
