#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

using Surroundings = ShellStudy;

TEST_F(Surroundings, ResultsDoNotDependOnLocalePathOrOtherServersVariables) {
  // Compiled here, since few machines have one with a decimal comma and a
  // dotless i.
  const auto locales = path() / ".locales";
  std::filesystem::create_directory(locales);
  if (!run_to_end({.arguments = {"localedef", "-i", "tr_TR", "-f", "UTF-8",
                                 locales / "tr_TR.UTF-8"}})
           .exit.succeeded()) {
    GTEST_SKIP() << "this needs the sources of locales";
  }
  const auto results = [&](const std::string& folder,
                           const Environment& variables) {
    Project other;
    for (const auto& [name, content] : variables)
      other.environment[name] = content;
    other.environment["ABLATE_HOME"] = other / folder / ".ablate";
    other.write(
        folder + "/train.sh",
        R"(echo "{\"split\": \"test\", \"scores\": {\"f1\": 0.$1$(($1 * $2 % 7))}}" >> "$ABLATE_EVENTS")");
    const auto file = other.write(folder + "/s.yaml", R"(
command: [sh, train.sh, "{score}", "{seed}"]
metric: f1
seeds: [1, 2, 4]
resources: {memory: 1.5GIB}
axes: {INIT: {Ib: {score: 3}, ıa: {score: 5}}, lr: [1234.5, 1.0e-4]})");
    other.must({"db", "start"});
    other.must({"run", file});
    return other.must({"report", "s", "--format", "latex"}) +
           other.must(
               {"sql",
                "SELECT *, date '2026-01-02' FROM study.s ORDER BY 2, 3, 4",
                "--format", "csv"}) +
           other.must(
               {"sql",
                "SELECT delta, low, high FROM ablate.contrasts ORDER BY axis"});
  };
  const auto plain = results("plain", {{"LC_ALL", "C"}});
  EXPECT_THAT(plain, HasSubstr("1234.5"));
  EXPECT_EQ(results("Müller's 数据 $x", {{"LC_ALL", "tr_TR.UTF-8"},
                                         {"LOCPATH", locales},
                                         {"TZ", "Asia/Kolkata"}}),
            plain);
  EXPECT_EQ(
      results("other", {{"LC_ALL", "not_INSTALLED"},
                        {"PGSERVICE", "gone"},
                        {"PGCHANNELBINDING", "require"},
                        {"PGOPTIONS", "-c default_transaction_read_only=on"},
                        {"PGDATESTYLE", "SQL, DMY"}}),
      plain);
}

TEST_F(Surroundings, ErrorsThatDifferOnlyInIdsAreOneCauseEverywhere) {
  trainer(R"(echo "no shard $level" >&2; exit 1)");
  study("[a1f, 2bc]");
  EXPECT_EQ(ablate({"run", "s.yaml"}).exit.status, 1);
  EXPECT_THAT(must({"report", "s", "--format", "markdown"}),
              HasSubstr("| failed | 2 |"));
}

}  // namespace
}  // namespace ablate::testing
