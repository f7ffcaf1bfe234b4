#include "common/http/http.h"
#include "tests/dashboard/support/served.h"
#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

class Files : public ShellStudy {
 protected:
  void run_in_saved(const std::string& script) {
    trainer(
        "score 0.5; mkdir out; printf model > out/model; cd \"$ABLATE_DIR\"\n" +
        script);
    study("[a]");
    must({"run", "s.yaml"});
    served.emplace(*this);
  }

  static std::string address(const std::string& file) {
    return "/api/runs/1/file?job=1&path=" + url_escape(file);
  }

  std::optional<Served> served;
};

TEST_F(Files, AreListedEverywhereAndDownloadWhateverTheirNames) {
  run_in_saved(R"sh(
printf 1 > '<b>a&b "c"?#%41+.txt'; printf 2 > "$(printf 'line\nbreak')"
printf 3 > "$(printf 'caf\351')"; printf 4 > '猫\x41'; : > empty; mkfifo pipe)sh");
  const std::map<std::string, std::string> contents = {
      {R"(saved/<b>a&b "c"?#%41+.txt)", "1"},
      {R"(saved/line\x0abreak)", "2"},
      {R"(saved/caf\xe9)", "3"},
      {R"(saved/猫\x5cx41)", "4"},
      {"saved/empty", ""},
      {"work/out/model", "model"}};
  const auto shown = must({"show", "1"});
  std::map<std::string, std::string> downloaded;
  for (const auto& file : sql("SELECT * FROM ablate.files")) {
    const std::string name = file["path"];
    const auto reply = served->get(address(name));
    EXPECT_EQ(reply.status, 200) << name;
    EXPECT_EQ(file["bytes"], reply.body.size());
    EXPECT_EQ(file["complete"], true);
    EXPECT_THAT(shown, HasSubstr(name));
    downloaded[name] = reply.body;
  }
  EXPECT_EQ(downloaded, contents);
  EXPECT_EQ(served->json("/api/runs/1/files")["files"].size(), contents.size());
  EXPECT_THAT(served->page("/runs/1"),
              AllOf(HasSubstr("&lt;b&gt;a&amp;b"), Not(HasSubstr("<b>a"))));
  EXPECT_EQ(served->get(address("saved/pipe")).status, 404);
  EXPECT_EQ(served->json("/api/sql?q=SELECT+*+FROM+files").size(),
            contents.size());
}

TEST_F(Files, NothingOutsideTheRunsFolderIsServed) {
  environment["OUTSIDE"] =
      write(".marks/outside/secret", "secret").parent_path();
  run_in_saved(
      R"(ln -s "$OUTSIDE/secret" plot.png; ln -s "$OUTSIDE" folder; ln -s .. up)");
  EXPECT_EQ(
      column("SELECT path FROM ablate.files WHERE link IS NOT NULL ORDER BY 1"),
      R"(["saved/folder", "saved/plot.png", "saved/up"])"_j);
  EXPECT_EQ(value("SELECT count(*) FROM ablate.files"), 4);
  EXPECT_THAT(served->page("/runs/1"),
              AllOf(HasSubstr("A link to .."), Not(HasSubstr("<img"))));
  for (const std::string& name : std::vector<std::string>{
           "saved/plot.png", "saved/folder/secret", "saved/up/job.json",
           "saved/../job.json", R"(saved/\x2e\x2e/job.json)",
           R"(saved/..\x2fjob.json)", R"(work/out/model\x00)", "job.json",
           "saved", "", environment["OUTSIDE"] + "/secret"}) {
    const auto reply = served->get(address(name));
    EXPECT_EQ(reply.status, 404) << name;
    EXPECT_THAT(reply.body, HasSubstr("links are not followed"));
  }
  EXPECT_EQ(served->get("/api/runs/1/file?job=2&path=log").status, 404);
  EXPECT_EQ(served->request(address("work/out/model"), {}).status, 401);
}

TEST_F(Files, ImagesAreShownAndDocumentsOnlySaved) {
  run_in_saved(
      "for name in a.PNG b.svg c.html; do echo '<script>' > $name; done");
  const auto page = served->page("/runs/1");
  EXPECT_THAT(page, AllOf(HasSubstr(R"(alt="saved/a.PNG")"),
                          HasSubstr(R"(alt="saved/b.svg")"),
                          Not(HasSubstr(R"(alt="saved/c.html")"))));
  const auto headers = [&](const char* name) {
    auto found = served->get(address(name) + "&view=1").headers;
    EXPECT_THAT(found, AllOf(HasSubstr("Policy: sandbox; default-src 'none'"),
                             HasSubstr("nosniff")));
    return found;
  };
  EXPECT_THAT(headers("saved/a.PNG"),
              AllOf(HasSubstr("image/png"), Not(HasSubstr("attachment"))));
  EXPECT_THAT(headers("saved/b.svg"),
              AllOf(HasSubstr("image/svg+xml"), HasSubstr("attachment")));
  EXPECT_THAT(headers("saved/c.html"),
              AllOf(HasSubstr("octet-stream"), HasSubstr("attachment")));
}

TEST_F(Files, HugeFilesAreStreamedAndHugeFoldersCut) {
  run_in_saved(R"sh(
truncate -s 100G huge.png; printf end >> huge.png; truncate -s 3M whole
mkdir -p many a/b; echo > a/b/deep; cd many; seq 5100 | xargs touch)sh");
  const auto end = served->request(
      address("saved/huge.png"),
      {"Authorization: Bearer " + served->token(), "Range: bytes=-3"});
  EXPECT_EQ(end.status, 206);
  EXPECT_EQ(end.body, "end");
  EXPECT_EQ(served->get(address("saved/whole")).body.size(), 3 << 20);
  EXPECT_EQ(sql("SELECT count(*), bool_or(complete), bool_or(path LIKE "
                "'%deep') AS deep FROM ablate.files"),
            R"([{"count": 5004, "bool_or": false, "deep": true}])"_j);
  const auto page = served->page("/runs/1");
  EXPECT_THAT(page,
              AllOf(HasSubstr("There are more files"), Not(HasSubstr("<img"))));
  // Less the scripts and style sheets that every page has.
  EXPECT_LT(page.size() - served->page("/").size(), 100'000);
  EXPECT_THAT(must({"show", "1"}), HasSubstr("--all lists"));
  const auto all = must({"show", "1", "--all"});
  EXPECT_GT(std::ranges::count(all, '\n'), 5104);
}

}  // namespace
}  // namespace ablate::testing
