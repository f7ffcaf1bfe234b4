#include "tests/e2e/slurm_cluster.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <iterator>
#include <sstream>

#include "harness/system/host.h"
#include "schema/files.h"
#include "tests/support/project/project.h"

namespace ablate::testing {

bool SlurmCluster::prepare() {
  constexpr std::string_view kHost = "localhost";
  return find_program("slurmctld") && find_program("slurmd") &&
         find_program("munged") && ::unshare(CLONE_NEWUTS) == 0 &&
         ::sethostname(kHost.data(), kHost.size()) == 0;
}

SlurmCluster::SlurmCluster(bool with_gpu) {
  const auto root = folder_.path().string();
  write_file_atomically(folder_ / "munge.key", random_hex(32), true);
  folder_.write("slurm.conf", fmt::format(R"(ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={1}
SlurmdPort={2}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={0}/munge.socket
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=64000 {3}
PartitionName=main Nodes=localhost Default=YES
)",
                                          root, free_port(), free_port(),
                                          with_gpu ? "Gres=gpu:1" : ""));
  if (with_gpu) folder_.write("gres.conf", "Name=gpu File=/dev/null\n");
  daemons_.emplace_back(command(
      {"munged", "--foreground", "--force", "--socket", root + "/munge.socket",
       "--key-file", root + "/munge.key", "--pid-file", root + "/munge.pid",
       "--seed-file", root + "/munge.seed"}));
  eventually([&] { return std::filesystem::exists(folder_ / "munge.socket"); });
  daemons_.emplace_back(command({"slurmctld", "-D"}));
  daemons_.emplace_back(command({"slurmd", "-D"}));
  if (!eventually([&] {
        return ask({"sinfo", "-h", "-p", "main", "-o", "%t"}) == "idle\n";
      })) {
    throw std::runtime_error("Slurm did not start:\n" +
                             tail_of_file(folder_ / "slurmctld.log") +
                             tail_of_file(folder_ / "slurmd.log"));
  }
}

SlurmCluster::~SlurmCluster() {
  try {
    ask({"scancel", "--user=root"});
    eventually([&] { return ask({"squeue", "-h"}).empty(); });
  } catch (const std::exception&) {
    // The daemons end with this object in any case.
    return;
  }
}

Command SlurmCluster::command(std::vector<std::string> arguments) const {
  Command made{.arguments = std::move(arguments),
               .own_session = true,
               .signal_when_orphaned = SIGTERM};
  made.environment["SLURM_CONF"] = configuration();
  return made;
}

std::string SlurmCluster::ask(std::vector<std::string> arguments) const {
  return run_to_end(command(std::move(arguments))).output;
}

std::vector<std::string> SlurmCluster::jobs(const std::string& state) const {
  std::istringstream ids(ask({"squeue", "-h", "-t", state, "-o", "%i"}));
  return {std::istream_iterator<std::string>(ids), {}};
}

}  // namespace ablate::testing
