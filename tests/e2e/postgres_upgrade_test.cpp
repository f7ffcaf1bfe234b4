#include "common/user_folders.h"
#include "tests/e2e/not_root.h"
#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

/// A workspace whose database an older PostgreSQL is serving.
class OlderPostgres : public ShellStudy {
 protected:
  void SetUp() override {
    older = environment_value("ABLATE_OLDER_POSTGRES").value_or("");
    if (older.empty() || !run_to_end(not_as_root({"true"})).exit.succeeded())
      GTEST_SKIP() << "set ABLATE_OLDER_POSTGRES, as .ci/run does";
    environment["ABLATE_HOME"] = db.parent_path();
    must({"db", "stop"});
    ASSERT_TRUE(
        run_to_end(
            not_as_root({older + "/bin/initdb", "--no-sync", "--pgdata",
                         db / "data", "--username=ablate", "--encoding=UTF8",
                         "--locale=C", "--locale-provider=builtin",
                         "--builtin-locale=C.UTF-8"}))
            .exit.succeeded());
    server_.emplace(not_as_root({older + "/bin/postgres", "-D", db / "data",
                                 "-h", "", "-k", socket_.path()}));
    environment["ABLATE_DATABASE_URL"] =
        "postgresql://ablate@/postgres?host=" + socket_.path().string();
    ASSERT_TRUE(
        eventually([&] { return ablate({"status"}).exit.succeeded(); }));
  }

  void crash_older_server() {
    server_->signal(SIGQUIT);
    server_->wait();
    environment.erase("ABLATE_DATABASE_URL");
  }

  /// A digest of the rows of each table and view, but for two that a crash
  /// empties: the summaries of curves, which are made again from the points,
  /// and the time of the last recovery.
  Json contents() const {
    return column(R"sql(
        SELECT c.oid::regclass || md5(query_to_xml(format(
          'SELECT t::text FROM %s AS t ORDER BY 1', c.oid::regclass), true, false, '')::text)
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'v') AND nspname ~ '^(ablate|study|public)'
          AND relname NOT IN ('curve_summary', 'recovery')
        ORDER BY 1)sql");
  }

  std::string older;
  const std::filesystem::path db = path() / ".it's a $home/db";

 private:
  ScratchFolder socket_;
  std::optional<Process> server_;
};

TEST_F(OlderPostgres, AnUpgradeLosesNothingEvenAfterACrash) {
  trainer("train 5 0; score 0.$level");
  study("[1, 2]");
  must({"run", "s.yaml"});
  must({"sql", "--write",
        "CREATE VIEW mine AS TABLE ablate.scores; CREATE ROLE reader"});
  must({"sql", "--write", "CREATE DATABASE other"});
  must({"sql", "--write", "ALTER SYSTEM SET work_mem = '7MB'"});
  const auto before = contents();
  ASSERT_GT(before.size(), 30);
  crash_older_server();

  const auto refused = ablate({"status"});
  EXPECT_EQ(refused.exit.status, 2);
  EXPECT_THAT(refused.errors, AllOf(HasSubstr("was made by PostgreSQL 17"),
                                    HasSubstr("db upgrade")));
  EXPECT_THAT(ablate({"db", "upgrade"}).errors, HasSubstr("postgresql=17"));
  EXPECT_THAT(ablate({"db", "upgrade", "--from", "nowhere"}).errors,
              HasSubstr("nowhere does not have them"));
  must({"db", "upgrade", "--from", older});
  EXPECT_EQ(read_file(db / "data-17/PG_VERSION"), "17\n");

  // As if it had been cut off between its last two steps.
  std::filesystem::rename(db / "data", db / "data.upgraded");
  must({"db", "start"});
  EXPECT_EQ(contents(), before);
  EXPECT_EQ(
      value(R"sql(SELECT (current_setting('work_mem'), rolname, datname)::text
      FROM pg_roles, pg_database WHERE rolname = 'reader' AND datname = 'other')sql"),
      "(7MB,reader,other)");
  study("[1, 2, 3]");
  must({"run", "s.yaml"});
  EXPECT_THAT(marks(), ElementsAre("1 1", "2 1", "3 1"));
  EXPECT_THAT(ablate({"db", "upgrade"}).errors, HasSubstr("already"));
}

TEST_F(OlderPostgres, AnUpgradeThatFailsLeavesTheFolderAsItWas) {
  // pg_upgrade refuses columns of this type.
  must({"sql", "--write", "CREATE TABLE odd AS SELECT 'now'::regproc AS f"});
  crash_older_server();
  // What the server's last start would have noted.
  write_file_atomically(db / "programs", older + "/bin");
  EXPECT_THAT(ablate({"db", "upgrade"}).errors,
              AllOf(HasSubstr("the database is as it was"),
                    HasSubstr("reg* data types")));
  EXPECT_EQ(read_file(db / "data/PG_VERSION"), "17\n");

  std::ofstream(db / "data/PG_VERSION") << "99\n";
  EXPECT_THAT(ablate({"status"}).errors, HasSubstr("use the newer Ablate"));
  EXPECT_THAT(ablate({"db", "upgrade"}).errors,
              HasSubstr("use the newer Ablate"));
}

}  // namespace
}  // namespace ablate::testing
