#include <unistd.h>

#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

/// Three hosts, each with its own name and network namespace, on one bridge.
/// They share the project's folder, as a cluster shares a home.
class Network : public ShellStudy {
 protected:
  void SetUp() override {
    if (!find_program("ip") || !shell("ip netns add ${prefix}hub")) {
      GTEST_SKIP() << "network namespaces need root and iproute2";
    }
    ASSERT_TRUE(shell(R"sh(
        hub="ip -n ${prefix}hub"
        $hub link add switch type bridge
        $hub address add 192.0.2.1/24 dev switch
        $hub link set switch up
        for n in 2 3; do
          ip netns add ${prefix}node$n
          $hub link add port$n type veth peer name wire netns ${prefix}node$n
          $hub link set port$n master switch up
          ip -n ${prefix}node$n address add 192.0.2.$n/24 dev wire
          ip -n ${prefix}node$n link set wire up
        done)sh"));
  }

  void TearDown() override {
    shell("for host in hub node2 node3; do ip netns delete $prefix$host; done");
  }

  bool shell(const std::string& script) const {
    return run_to_end({.arguments = {"sh", "-ec",
                                     "prefix=" + prefix_ + "\n" + script}})
        .exit.succeeded();
  }

  Command on(const std::string& host,
             std::vector<std::string> arguments) const {
    auto remote = command(std::move(arguments));
    remote.arguments.insert(remote.arguments.begin(),
                            {"ip", "netns", "exec", prefix_ + host});
    if (host == "hub") return remote;
    remote.arguments.insert(remote.arguments.begin(),
                            {"unshare", "--uts", "sh", "-c",
                             R"(hostname "$0" && exec "$@")", host});
    return remote;
  }

 private:
  std::string prefix_ = fmt::format("ablate-test-{}-", ::getpid());
};

TEST_F(Network, AGridFinishesThoughOneOfTwoWorkersIsCutOff) {
  ASSERT_TRUE(run_to_end(on("hub", {"db", "start", "--listen", "192.0.2.1"}))
                  .exit.succeeded());
  trainer(
      "train 5 0; mark midway; wait_for cut; train 20 0.01; score 0.$attempt");
  study(numbers_to(6));
  must({"submit", "s.yaml"});
  Background connected(
      on("node2", {"worker", "--slots", "1", "--lease", "4", "--until-idle"}));
  Background cut_off(
      on("node3", {"worker", "--slots", "1", "--lease", "4", "--until-idle"}));
  ASSERT_TRUE(wait_for_marks("midway", 2)) << connected.errors();
  ASSERT_TRUE(shell("ip -n ${prefix}hub link set port3 down"));
  set_mark("cut");
  EXPECT_TRUE(connected.wait().exit.succeeded()) << connected.errors();
  ASSERT_TRUE(shell("ip -n ${prefix}hub link set port3 up"));
  EXPECT_TRUE(cut_off.wait().exit.succeeded()) << cut_off.errors();

  EXPECT_EQ(sql("SELECT host, state, count(*) FROM ablate.attempts GROUP BY 1, "
                "2 ORDER BY 1"),
            R"([{"host": "node2", "state": "succeeded", "count": 6},
                {"host": "node3", "state": "lost", "count": 1}])"_j);
  EXPECT_EQ(column("SELECT value FROM ablate.scores ORDER BY 1"),
            "[0.1, 0.1, 0.1, 0.1, 0.1, 0.2]"_j);
  EXPECT_EQ(runs_with_whole_curves(20), 6);
}

}  // namespace
}  // namespace ablate::testing
