#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <set>

#include "tests/sharing/client.h"

namespace ablate::testing {
namespace {

using ::testing::HasSubstr;

/// A server and a visitor, each in a network namespace of its own, and a study
/// in which everything that a reader must not see has "private" in it.
class Roles : public Project, public ::testing::Test {
 protected:
  void SetUp() override {
    if (!find_program("ip") || !shell("ip netns add ${prefix}host"))
      GTEST_SKIP() << "network namespaces need root and iproute2";
    ASSERT_TRUE(shell(R"sh(
        ip netns add ${prefix}away
        ip -n ${prefix}host link add wire type veth peer name wire netns ${prefix}away
        ip -n ${prefix}host address add 192.0.2.1/24 dev wire
        ip -n ${prefix}away address add 192.0.2.2/24 dev wire
        for side in host away; do ip -n $prefix$side link set wire up; done)sh"));
    run_studies();
    Command serve = command({"serve", "--listen", "192.0.2.1"});
    serve.arguments.insert(serve.arguments.begin(),
                           {"ip", "netns", "exec", prefix_ + "host"});
    server.emplace(std::move(serve));
    ASSERT_EQ(server->origin(), "https://192.0.2.1:8642");
  }

  void TearDown() override {
    shell("for side in host away; do ip netns delete $prefix$side; done");
  }

  /// From the other namespace, trusting only the server's own certificate.
  Answer visit(const std::string& url, Words options = {}) const {
    options.insert(
        options.end(),
        {"--cacert",
         path() / fmt::format(".ablate/serve-{}/192.0.2.1.crt", ::geteuid())});
    return fetch(url, options, {"ip", "netns", "exec", prefix_ + "away"});
  }

  /// With parameters that make every route of the table answer.
  std::string address_of(const Json& route, const std::string& key) const {
    std::string address = route["path"];
    boost::replace_first(address, "studies/*", "studies/open");
    boost::replace_first(address, "runs/*", "runs/1");
    return fmt::format(
        "{0}{1}?token={2}&key={2}&run=1&run=3&run=4&format=latex",
        server->origin(), address, key);
  }

  Json routes() const {
    return Json::parse(visit(server->at("/api/routes")).body);
  }

  /// What in `text` a reader must not see.
  Words leaks_in(const std::string& text) const {
    // Scripts are the same for everyone.
    const std::string shown = boost::regex_replace(
        text, boost::regex("<script.*?</script>|<style.*?</style>"), "");
    return matches(
        shown,
        fmt::format(R"((.{{0,40}}(?:private|method="post"|{}|{}).{{0,40}}))",
                    server->token(), path().filename().string()));
  }

  std::optional<Serving> server;
  std::unique_ptr<Background> worker;

 private:
  bool shell(const std::string& script) const {
    return run_to_end({.arguments = {"sh", "-ec",
                                     "prefix=" + prefix_ + "\n" + script}})
        .exit.succeeded();
  }

  /// Of the runs of `open`, the fourth fails and the fifth goes on running.
  void run_studies() {
    environment["LAB_DATA"] = "private-variable";
    write("trainer.sh", R"sh(echo private-log; echo x > private-file.txt
emit() { echo "$1" >> "$ABLATE_EVENTS"; }
emit '{"facts": {"dataset": "private-fact"}}'
emit '{"step": 1, "metrics": {"loss": 2, "size of /data/private-metric/a": 1}}'
emit '{"step": 2, "metrics": {"loss": 1}}'
case "$1 $2" in
  *b.csv\ 2) echo "ValueError: private-cause" >&2; exit 3 ;;
  *c.csv\ 1) sleep 600 ;;
esac
emit '{"split": "test", "scores": {"gain on /data/private-score/a": 1}}'
case $1 in *a.csv) right=1 ;; *) right=0 ;; esac
emit '{"split": "test", "example": "e", "input": "Read /data/private-input/x.txt", '\
'"output": "password=private-output", "gold": "g", "counts": {"correct": '$right', "total": 1}}'
)sh");
    write("open.yaml", R"(name: open  # private-comment
command: [sh, trainer.sh, "{corpus}", "{seed}", "{prompt}", "${LAB_DATA}", private-word]
inputs: [trainer.sh]
metric: accuracy
seeds: [1, 2]
settings: {prompt: private-setting}
axes: {corpus: [/data/private-level/a.csv, /data/private-level/b.csv, /data/private-level/c.csv]}
)");
    write("other.yaml", R"(name: private-study
command: ["true", "{x}"]
inputs: []
metric: accuracy
seeds: [1]
axes: {x: [1, 2]}
)");
    must({"submit", "open.yaml"});
    must({"submit", "other.yaml"});
    must({"note", "1", "See /data/private-note/plot.png"});
    worker = start({"worker", "--slots", "2"});
    ASSERT_TRUE(eventually([&] {
      return value(
                 "SELECT count(*) FROM ablate.runs WHERE state IN "
                 "('queued', 'running')") == 1;
    })) << worker->errors();
  }

  std::string prefix_ = fmt::format("ablate-share-{}-", ::getpid());
};

TEST_F(Roles, EachKeyOpensItsOwnRoutesAndNoOthers) {
  std::map<std::string, std::string> keys{
      {"owner", server->token()},
      {"reader", key_in(share(*this, {"read", "Ann"}))},
      {"rater", key_in(share(*this, {"rate", "Bo", "--study", "open"}))},
      {"withdrawn reader", key_in(share(*this, {"read", "Cy"}))},
      {"withdrawn rater",
       key_in(share(*this, {"rate", "Cy", "--study", "open"}))},
      {"nobody", ""}};
  EXPECT_EQ(
      visit(server->origin() + "/?token=" + keys["withdrawn reader"]).status,
      200);
  EXPECT_EQ(must({"share", "withdraw", "Cy"}), "Withdrew 2 links of Cy.\n");

  // Stated here too, so that a slip in the table does not pass as its own rule.
  const boost::regex owners_only("sql|file|log|link|raters|action");
  for (const Json& route : routes()) {
    const std::string path = route["path"];
    const bool posts = route["method"] == "POST";
    if (path != "/rate" && (posts || boost::regex_search(path, owners_only))) {
      EXPECT_EQ(route["role"], "owner") << path;
    }
    const Words options = posts ? Words{"--data", "name=x"} : Words{};
    for (const auto& [role, key] : keys) {
      SCOPED_TRACE(fmt::format("{} at {}", role, to_text(route)));
      const Answer answer = visit(address_of(route, key), options);
      if (route["role"] == role ||
          (role == "owner" && route["role"] == "reader")) {
        EXPECT_THAT(answer.status, ::testing::AnyOf(200, 303, 400, 404));
        if (!posts && route["role"] != "owner") {
          EXPECT_EQ(answer.status, 200) << answer.body.substr(0, 300);
        }
        continue;
      }
      EXPECT_EQ(answer.status, path == "/rate"    ? 404
                               : role == "reader" ? 403
                                                  : 401);
      EXPECT_THAT(leaks_in(answer.body), ::testing::IsEmpty());
    }
    if (!posts) continue;
    for (const char* header :
         {"Origin: https://other.invalid", "Sec-Fetch-Site: cross-site"}) {
      EXPECT_EQ(visit(address_of(route, keys[route["role"]]),
                      {"--data", "name=x", "--header", header})
                    .status,
                403);
    }
  }
  const Answer plain = visit("http://192.0.2.1:8642/?token=" + server->token());
  EXPECT_EQ(plain.status, 400);
  EXPECT_EQ(plain.body, "This address must begin with https://\n");
}

TEST_F(Roles, NothingThatAReaderCanReachIsPrivate) {
  const std::string rater =
      share(*this, {"rate", "private-rater", "--study", "open"});
  const std::string link = share(*this, {"read", "Ann", "--study", "open"});
  const std::string key = key_in(link);
  EXPECT_THAT(visit(link).body, HasSubstr("Read-only, for Ann"));
  EXPECT_THAT(leaks_in(visit(server->at("/runs/4")).body),
              ::testing::Contains(HasSubstr("private-cause")));

  Words waiting;
  for (const Json& route : routes()) {
    if (route["role"] != "reader") continue;
    const std::string address = address_of(route, key);
    for (const char* run : {"runs/1", "runs/4", "runs/5"})
      waiting.push_back(boost::replace_first_copy(address, "runs/1", run));
    // The same route, asked for the other study and one of its runs.
    std::string other =
        boost::replace_first_copy(address, "open", "private-study");
    boost::replace_first(other, "runs/1", "runs/7");
    EXPECT_EQ(visit(other == address ? address + "&run=7" : other).status, 403)
        << other;
  }
  for (const char* figure : {"effects", "curves"}) {
    waiting.push_back(
        fmt::format("{}/api/studies/open/paper?token={}&format=svg&figure={}",
                    server->origin(), key, figure));
  }
  std::set<std::string> seen;
  while (!waiting.empty()) {
    const std::string address = waiting.back();
    waiting.pop_back();
    // The text of a figure is read in its SVG.
    if (boost::regex_search(address, boost::regex("format=p(df|ng)"))) continue;
    // One order of each table is enough.
    if (!seen.insert(boost::regex_replace(
                         address, boost::regex(R"([&\w.]*sort=[^&]*|#.*)"), ""))
             .second) {
      continue;
    }
    const Answer answer = visit(address);
    EXPECT_EQ(answer.status, 200) << address;
    EXPECT_THAT(leaks_in(answer.body), ::testing::IsEmpty()) << address;
    EXPECT_EQ(answer.body.find(key_in(rater)), std::string::npos) << address;
    for (const auto& target :
         matches(answer.body, R"re(\s(?:href|src|data-[\w-]+)="(/[^"]*)")re"))
      waiting.push_back(server->origin() + unescaped(target));
  }
  EXPECT_GT(seen.size(), 30);
  const Json filtered = Json::parse(
      visit(
          fmt::format(
              "{}/api/studies/open/runs?token={}&level.corpus=%E2%80%A6/b.csv",
              server->origin(), key))
          .body);
  EXPECT_EQ(filtered["total"], 2) << filtered;
}

}  // namespace
}  // namespace ablate::testing
