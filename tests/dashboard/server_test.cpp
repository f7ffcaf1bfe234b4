#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <set>

#include "common/files.h"
#include "common/http/http.h"
#include "tests/dashboard/support/served.h"

namespace ablate::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

void submit_small_study(const Project& project) {
  project.write("study.yaml", R"(
name: small
command: ["true"]
inputs: []
metric: f1
seeds: [1, 2]
axes: {method: [a, b], lr: [1, 2]}
tune: [lr]
)");
  project.must({"submit", "study.yaml"});
}

TEST(Server, AnswersOnlyItsOwnerOnLoopback) {
  const Project project;
  const Served served(project);
  const std::string with_token = "/?token=" + served.token();
  const Reply home = served.request(with_token, {});
  EXPECT_THAT(home.body, HasSubstr("No study has been run here"));
  EXPECT_THAT(home.headers,
              AllOf(HasSubstr("Content-Security-Policy: default-src 'none'"),
                    Not(HasSubstr("unsafe")), Not(HasSubstr("Set-Cookie"))));
  for (const char* path :
       {"/", "/?token=", "/?token=wrong", "/api/studies", "/sql", "/nowhere"}) {
    EXPECT_EQ(served.request(path, {}).status, 401) << path;
  }
  for (const char* header :
       {"Host: other.invalid", "Host: localhost.invalid", "Origin: null",
        "Origin: http://other.invalid", "Origin: http://127.0.0.1:1"}) {
    EXPECT_EQ(served.request(with_token, {header}).status, 403) << header;
  }
  EXPECT_EQ(served
                .request(with_token,
                         {"Host: localhost:9", "Origin: http://localhost:9"})
                .status,
            200);
  EXPECT_EQ(served.request(with_token, {}, "DELETE").status, 405);

  // The kernel lists the listening socket with its address in hexadecimal.
  EXPECT_THAT(read_file("/proc/net/tcp"),
              HasSubstr(fmt::format("0100007F:{:04X} 00000000:0000 0A",
                                    std::stoi(served.port()))));
  const Finished second = project.ablate({"serve", "--port", served.port()});
  EXPECT_EQ(second.exit.status, 2);
  EXPECT_THAT(second.errors, HasSubstr("is in use"));
}

TEST(Server, TakesAnotherPortIfTheDefaultIsInUse) {
  const Project project;
  std::set<std::string> origins;
  std::vector<std::unique_ptr<Background>> servers;
  for (int i = 0; i < 2; ++i) {
    Background& server = *servers.emplace_back(project.start({"serve"}));
    eventually([&] { return !server.output().empty() || server.has_ended(); });
    ASSERT_FALSE(server.has_ended()) << server.errors();
    origins.insert(server.output().substr(0, server.output().find('?')));
  }
  EXPECT_EQ(origins.size(), 2);
  servers[0]->signal(SIGINT);
  EXPECT_TRUE(servers[0]->wait().exit.succeeded());
}

TEST(Server, ShowsAStudyWithNoResultsAndExplainsBadAddresses) {
  const Project project;
  submit_small_study(project);
  const Served served(project);
  for (const auto& [path, text] : std::map<std::string, std::string>{
           {"/studies/small", "No worker is running"},
           {"/studies/small/grid", "2 queued"},
           {"/studies/small/curves", "Nothing has been logged"},
           {"/studies/small/costs", "once one of its runs has a score"},
           {"/studies/small/examples", "No matched runs"},
           {"/studies/small/runs?state=failed", "No run matches"},
           {"/studies/small/methods", "No job has finished"},
           {"/runs/1", "No worker has started this run"},
           {"/compare", "Choose at least two runs"}}) {
    EXPECT_THAT(served.page(path), HasSubstr(text)) << path;
  }
  EXPECT_THAT(served.get("/api/studies/smal").body,
              HasSubstr("did you mean 'small'?"));
  for (const char* path :
       {"/studies/smal", "/studies/small/x", "/runs/99", "/api/x", "/x",
        "/studies/small/examples?contrast=5", "/api/runs/99/examples"}) {
    EXPECT_EQ(served.get(path).status, 404) << path;
  }
  for (const char* path :
       {"/runs/one", "/studies/%FF", "/studies/small/runs?sort=1;SELECT",
        "/studies/small/runs?state=done", "/studies/small/grid?level.lr=3",
        "/studies/small/grid?level.x=1", "/studies/small/runs?page=x",
        "/api/sql?q=%00", "/api/studies/small/report?format=pdf"}) {
    EXPECT_EQ(served.get(path).status, 400) << path;
  }
}

TEST(Server, TheConsoleReadsThePublicViewsAndNothingElse) {
  const Project project;
  const Served served(project);
  const auto query = [&](const std::string& sql) {
    return served.get("/api/sql?q=" + url_escape(sql));
  };
  EXPECT_THAT(
      query("SELECT session_user, rolsuper FROM pg_roles WHERE rolname = "
            "session_user")
          .body,
      AllOf(HasSubstr("ablate_console_"), HasSubstr("\"rolsuper\": false")));

  submit_small_study(project);
  finish_jobs(project, "0.5");
  const Json views = project.column(
      "SELECT schemaname || '.' || viewname FROM pg_views WHERE schemaname IN "
      "('ablate', 'study')");
  EXPECT_EQ(views.size(), 15);
  for (const Json& view : views) {
    const Reply reply = query("SELECT * FROM " + display(view) + "; -- all");
    EXPECT_EQ(reply.status, 200) << reply.body;
  }
  for (const auto& [sql, refusal] : std::map<std::string, std::string>{
           {"SELECT * FROM ablate_private.run", "permission denied"},
           {"SELECT pg_read_file('PG_VERSION')", "permission denied"},
           {"DELETE FROM ablate.studies", "one SELECT"},
           {"SELECT 1; SELECT 2", "multiple commands"},
           {"SELECT nope", "LINE 1: SELECT nope"},
           {"SELECT generate_series(1, 10001)", "more than 10000 rows"},
           {"SELECT set_config('statement_timeout', '0', false), pg_sleep(60)",
            "stopped after 5"}}) {
    EXPECT_THAT(query(sql).body, HasSubstr(refusal)) << sql;
  }
  EXPECT_THAT(query("SELECT current_setting('transaction_read_only')").body,
              HasSubstr("\"on\""));
  EXPECT_THAT(served.page("/sql?q=" +
                          url_escape("SELECT generate_series(1, 1000000000)")),
              HasSubstr("The first 200 rows"));
  EXPECT_EQ(served.page("/sql?format=csv&q=" +
                        url_escape("SELECT '=1' AS a, -1 AS b")),
            "a,b\n\"'=1\",-1\n");
}

TEST(Server, SurvivesADatabaseRestartAndShowsNewResults) {
  const Project project;
  submit_small_study(project);
  const Served served(project);
  EXPECT_THAT(served.page("/studies/small"),
              HasSubstr("No run has a score yet"));
  const int postmaster = project.postmaster();
  ASSERT_GT(postmaster, 0);
  ::kill(postmaster, SIGQUIT);
  EXPECT_TRUE(eventually([&] {
    const long status = served.get("/studies/small").status;
    EXPECT_THAT(status, ::testing::AnyOf(200, 503));
    return status == 200 && project.postmaster() != postmaster &&
           project.postmaster() != 0;
  }));
  finish_jobs(project, "0.5");
  EXPECT_THAT(served.page("/studies/small"),
              HasSubstr("Validation recommends"));
}

}  // namespace
}  // namespace ablate::testing
