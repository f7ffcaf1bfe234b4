#include "harness/system/host.h"
#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

/// Starts with no server.
class Server : public ShellStudy {
 protected:
  void SetUp() override {}
};

TEST_F(Server, StartsOnceOnDemandAndStopsWithItsLastUser) {
  environment["ABLATE_HOME"] =
      path() / ("a long päth " + std::string(120, 'x'));
  std::vector<std::unique_ptr<Background>> users(4);
  for (auto& user : users)
    user = start({"sql", "SELECT count(*) FROM ablate.runs"});
  for (auto& user : users)
    EXPECT_THAT(user->wait().output, HasSubstr("(1 row)")) << user->errors();
  EXPECT_TRUE(eventually([&] { return postmaster() == 0; }));

  const auto worker = start({"worker"});
  ASSERT_TRUE(wait_for_value("SELECT count(*) FROM ablate_private.worker", 1));
  EXPECT_NE(postmaster(), 0);
  worker->signal(SIGKILL);
  EXPECT_TRUE(eventually([&] { return postmaster() == 0; }));
}

TEST_F(Server, UrlKeepsItUpUntilStopAndItsAddressStays) {
  const auto url = must({"db", "url"});
  must({"sql", "--write", "CREATE TABLE kept AS SELECT 1"});
  EXPECT_NE(postmaster(), 0);
  EXPECT_EQ(value("SELECT current_setting('listen_addresses')"), "");
  crash_database();
  EXPECT_EQ(value("TABLE kept"), 1);
  EXPECT_EQ(must({"db", "url"}), url);
  must({"db", "stop"});
  EXPECT_EQ(postmaster(), 0);
}

TEST_F(Server, TheNearestWorkspaceAboveIsUsed) {
  environment.erase("ABLATE_HOME");
  must({"sql", "--write", "CREATE TABLE kept AS SELECT 42"});
  auto below = command({"sql", "TABLE kept"});
  below.directory = write("a/b/file", "").parent_path();
  EXPECT_THAT(run_to_end(below).output, HasSubstr("42"));
}

TEST_F(Server, RunsWhereRootIsTheOnlyUser) {
  auto confined = command({"sql", "SELECT 42"});
  confined.arguments.insert(confined.arguments.begin(),
                            {"unshare", "--map-root-user"});
  if (::geteuid() != 0 ||
      !run_to_end({.arguments = {"unshare", "--map-root-user", "true"}})
           .exit.succeeded()) {
    GTEST_SKIP() << "this needs root, and user namespaces";
  }
  const auto finished = run_to_end(confined);
  EXPECT_THAT(finished.output, HasSubstr("42")) << finished.errors;
}

TEST_F(Server, AnotherHostsServerIsNeverStartedTwice) {
  must({"sql", "SELECT 1"});
  write(".ablate/db/server.json",
        R"({"host": "node7", "keep": true, "listen": "", "port": 5432})");
  const auto refused = ablate({"status"});
  EXPECT_EQ(refused.exit.status, 2);
  EXPECT_THAT(refused.errors, HasSubstr("is up on node7"));
  EXPECT_EQ(postmaster(), 0);
  must({"db", "stop", "--force"});
  must({"status"});
}

TEST_F(Server, ListensOnlyWithAPasswordThatStaysOutOfSight) {
  const auto started = ablate({"db", "start", "--listen", "127.0.0.1"});
  const auto url = last_line(must({"db", "url"}));
  const size_t from = std::string_view("postgresql://ablate:").size();
  const auto password = url.substr(from, url.find('@') - from);
  ASSERT_GE(password.size(), 32);
  EXPECT_THAT(started.errors, AllOf(HasSubstr("listens on 127.0.0.1"),
                                    Not(HasSubstr(password))));

  Project client;
  for (const std::string user : {"ablate", "ablate:wrong"}) {
    client.environment["ABLATE_DATABASE_URL"] =
        "postgresql://" + user + url.substr(url.find('@'));
    EXPECT_THAT(client.ablate({"status"}).errors,
                AllOf(HasSubstr("password"), Not(HasSubstr("wrong"))));
  }
  client.environment["ABLATE_DATABASE_URL"] = url;
  const auto psql = client.ablate(
      {"sql"}, "SELECT inet_client_addr();\n\\! cat /proc/$PPID/cmdline\n");
  EXPECT_THAT(psql.output, AllOf(HasSubstr("(1 row)"), HasSubstr("--dbname="),
                                 Not(HasSubstr(password))));
  EXPECT_THAT(read_file(path() / ".ablate/db/server.log"),
              Not(HasSubstr(password)));

  const Project rival;
  const auto port =
      url.substr(url.rfind(':') + 1, url.rfind('/') - url.rfind(':') - 1);
  EXPECT_THAT(
      rival.ablate({"db", "start", "--listen", "127.0.0.1", "--port", port})
          .errors,
      HasSubstr("Address already in use"));
  rival.must({"status"});
}

TEST_F(Server, AnUnreachableDatabaseGetsOneLineWithoutThePassword) {
  trainer("score 0.5");
  study("[a]");
  for (const char* password :
       {"hunter2", "a@hunter2", "a/hunter2", "%hunter2"}) {
    environment["ABLATE_DATABASE_URL"] =
        fmt::format("postgresql://me:{}@127.0.0.1:{}/x", password, free_port());
    const auto refused = ablate({"run", "s.yaml"});
    EXPECT_FALSE(refused.exit.succeeded());
    EXPECT_THAT(refused.errors,
                AllOf(HasSubstr("database"), Not(HasSubstr("hunter2"))));
    EXPECT_EQ(std::ranges::count(refused.errors, '\n'), 1) << refused.errors;
  }
  EXPECT_THAT(marks(), IsEmpty());
}

}  // namespace
}  // namespace ablate::testing
