#include <arpa/inet.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "tests/sharing/client.h"

namespace ablate::testing {
namespace {

using ::testing::HasSubstr;

TEST(Serve, ItsAddressOutlivesARestartUntilTheTokenIsReplaced) {
  const Project project;
  const Command serve = project.command({"serve", "--port", "0"});
  std::optional<Serving> server(serve);
  const std::string bookmark = server->url;
  const std::string link = share(project, {"read", "Ann"});
  for (const int signal : {SIGINT, SIGKILL}) {
    server->process.signal(signal);
    server->process.wait();
    server.emplace(serve);
    EXPECT_EQ(server->url, bookmark);
    EXPECT_EQ(fetch(bookmark).status, 200);
  }
  const auto folder = project / fmt::format(".ablate/serve-{}", ::geteuid());
  using std::filesystem::perms;
  EXPECT_EQ(status(folder).permissions() & perms::all, perms::owner_all);
  EXPECT_EQ(status(folder / "token").permissions(),
            perms::owner_read | perms::owner_write);

  const Serving second(
      project.command({"serve", "--port", "0", "--new-token"}));
  eventually([&] {
    return second.process.errors().find("at " + server->origin()) !=
           std::string::npos;
  });
  EXPECT_THAT(second.process.errors(), HasSubstr("is already running"));
  EXPECT_THAT(server->process.errors(),
              ::testing::Not(HasSubstr("is already running")));
  EXPECT_EQ(fetch(bookmark).status, 401);
  EXPECT_EQ(fetch(server->origin() + "/?token=" + second.token()).status, 200);
  EXPECT_EQ(fetch(link).status, 200);
}

TEST(Serve, TheTokenIsOfNoUseToAnotherUserOfTheMachine) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can act as another user";
  const Project project;
  const Serving server(project.command({"serve", "--port", "0"}));
  const Words other{"setpriv", "--reuid=65534", "--regid=65534",
                    "--clear-groups"};
  const Answer refused = fetch(server.url, {}, other);
  EXPECT_EQ(refused.status, 403);
  EXPECT_THAT(refused.body, HasSubstr("ablate share read"));
  EXPECT_EQ(fetch(server.url).status, 200);
  EXPECT_EQ(fetch(share(project, {"read", "Ann"}), {}, other).status, 200);
}

TEST(Serve, SilentAndSlowClientsKeepNobodyOut) {
  const Project project;
  const Serving server(project.command({"serve", "--port", "0"}));
  const std::string link = share(project, {"read", "Ann"});
  const std::string origin = server.origin();
  const sockaddr_in address{
      .sin_family = AF_INET,
      .sin_port = htons(std::stoi(origin.substr(origin.rfind(':') + 1))),
      .sin_addr = in_addr{htonl(INADDR_LOOPBACK)}};
  std::vector<Descriptor> clients;
  for (size_t i = 0; i < 400; ++i) {
    const int client =
        clients.emplace_back(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))
            .number();
    ASSERT_EQ(::connect(client, reinterpret_cast<const sockaddr*>(&address),
                        sizeof address),
              0);
    ::send(client, "GET / HT", i % 9, MSG_NOSIGNAL);
  }
  EXPECT_EQ(fetch(server.url).status, 200);
  EXPECT_EQ(fetch(link).status, 200);
  // The answers did not have to wait until those clients timed out.
  char byte = 0;
  EXPECT_EQ(::recv(clients.back().number(), &byte, 1, MSG_DONTWAIT), -1);
  EXPECT_EQ(errno, EAGAIN);
}

TEST(Serve, TakesACertificateOrKeepsItsOwn) {
  const Project project;
  const Command serve = project.command({"serve", "--listen", "127.0.0.1:0"});
  const auto fingerprint_of = [](const Serving& server) {
    eventually([&] {
      return server.process.errors().find("SHA-256") != std::string::npos;
    });
    return matches(server.process.errors(), R"(((?:\w\w:){31}\w\w))").at(0);
  };
  const Serving first(serve);
  const Serving second(serve);
  EXPECT_EQ(fingerprint_of(first), fingerprint_of(second));
  EXPECT_EQ(fetch(first.url).status, 0);  // Nobody vouches for it.

  const auto own =
      project / fmt::format(".ablate/serve-{}/127.0.0.1", ::geteuid());
  const std::string certificate = project / "own.pem";
  const std::string key = project / "own.key";
  std::filesystem::rename(own.string() + ".crt", certificate);
  std::filesystem::rename(own.string() + ".key", key);
  EXPECT_THAT(
      run_to_end({.arguments = {"openssl", "x509", "-noout", "-fingerprint",
                                "-sha256", "-in", certificate}})
          .output,
      HasSubstr(fingerprint_of(first)));
  const Serving given(
      project.command({"serve", "--listen", "127.0.0.1:0", "--certificate",
                       certificate, "--private-key", key}));
  EXPECT_EQ(fetch(given.url, {"--cacert", certificate}).status, 200);
  EXPECT_THAT(project
                  .ablate({"serve", "--port", "0", "--certificate", certificate,
                           "--private-key", certificate})
                  .errors,
              HasSubstr("is not the private key of"));
}

TEST(Serve, ExplainsWhatItRefuses) {
  const Project project;
  for (const auto& [arguments, message] :
       std::vector<std::pair<Words, std::string>>{
           {{"serve", "--listen", "8642"},
            "an address or name of this machine"},
           {{"serve", "--listen", "127.0.0.1:99999"}, "an address or name"},
           {{"serve", "--listen", "127.0.0.1:1", "--port", "2"},
            "different ports"},
           {{"serve", "--url", "lab.invalid"},
            "not an address for the dashboard"},
           {{"serve", "--url", "http://lab.invalid"}, "unencrypted"},
           {{"serve", "--certificate", "a.pem"}, "--private-key"},
           {{"share", "read", " "}, "needs its holder's name"},
           {{"share", "read", "Ann", "--study", "none"}, "none"},
           {{"share", "read", "Ann", "--study", ""}, "study"},
           {{"share", "rate", "Ann"}, "--study"},
           {{"share", "withdraw", "Ann"}, "holds no link"}}) {
    const Finished finished = project.ablate(arguments);
    EXPECT_EQ(finished.exit.status, 2) << arguments.back();
    EXPECT_THAT(finished.errors, HasSubstr(message));
  }
}

}  // namespace
}  // namespace ablate::testing
