#include "harness/system/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/start_dir.hpp>
#include <csignal>
#include <cstring>
#include <mutex>
#include <ranges>

#include "common/errors.h"
#include "common/files.h"
#include "common/user_folders.h"

namespace ablate {
namespace {

namespace bp = boost::process::v2;

/// What Boost.Process does for us between fork and exec.
struct ChildSetup {
  const Command& command;
  const char* const* environment;
  int null_device;

  bp::error_code on_setup(bp::posix::default_launcher& launcher,
                          const bp::filesystem::path& /*program*/,
                          const char* const* /*arguments*/) const {
    launcher.env = environment;
    return {};
  }

  bp::error_code on_exec_setup(bp::posix::default_launcher& /*launcher*/,
                               const bp::filesystem::path& /*program*/,
                               const char* const* /*arguments*/) const {
    int stream = 0;
    for (const int source : {command.input, command.output, command.errors}) {
      ::dup2(source < 0 ? null_device : source, stream++);
    }
    // An HTTP server in this process has it ignored, which a child would
    // inherit.
    std::signal(SIGPIPE, SIG_DFL);
    if (command.own_session) ::setsid();
    ::prctl(PR_SET_PDEATHSIG, command.signal_when_orphaned);
    return {};
  }
};

int start(const Command& command) {
  const auto program = find_program(command.arguments.at(0), command.directory);
  if (!program) {
    throw InputError(
        fmt::format("cannot find the program '{}'", command.arguments[0]));
  }
  std::vector<std::string> variables;
  variables.reserve(command.environment.size());
  for (const auto& [name, value] : command.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  std::vector<const char*> pointers(variables.size() + 1);
  std::ranges::transform(variables, pointers.begin(), &std::string::c_str);
  const Descriptor null_device("/dev/null", O_RDWR);

  // Each launch has a pipe that another thread's child must not inherit.
  static std::mutex launching;
  const std::scoped_lock lock(launching);
  boost::asio::io_context context;
  bp::error_code error;
  auto process = bp::posix::default_launcher()(
      context, error, bp::filesystem::path(program->string()),
      std::vector(command.arguments.begin() + 1, command.arguments.end()),
      bp::process_start_dir(command.directory.string()),
      ChildSetup{command, pointers.data(), null_device.number()});
  if (error) {
    throw std::runtime_error(
        fmt::format("cannot start {}: {}", program->string(), error.message()));
  }
  return process.detach().id();
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

Environment environment_without_database() {
  auto environment = current_environment();
  for (const auto* name :
       {"ABLATE_DATABASE_URL", "PGDATA", "PGDATABASE", "PGHOST", "PGHOSTADDR",
        "PGPASSFILE", "PGPASSWORD", "PGPORT", "PGSERVICE", "PGSERVICEFILE",
        "PGSSLKEY", "PGUSER"}) {
    environment.erase(name);
  }
  return environment;
}

Exit Exit::from_wait_status(int wait_status) {
  if (WIFSIGNALED(wait_status)) return {.signal = WTERMSIG(wait_status)};
  return {.status = WEXITSTATUS(wait_status)};
}

std::string Exit::describe() const {
  if (signal == 0) return fmt::format("exit status {}", status);
  return fmt::format("signal {} ({})", signal, ::strsignal(signal));
}

std::optional<std::filesystem::path> find_program(
    const std::string& name, const std::filesystem::path& directory) {
  const std::string folders =
      name.find('/') == std::string::npos
          ? environment_value("PATH").value_or("/usr/bin:/bin")
          : ".";
  for (const auto folder : std::views::split(folders, ':')) {
    auto path = std::filesystem::absolute(directory) /
                std::string_view(folder.begin(), folder.end()) / name;
    if (::access(path.c_str(), X_OK) == 0 &&
        !std::filesystem::is_directory(path)) {
      return path;
    }
  }
  return std::nullopt;
}

/// The system call's number. Headers for glibc 2.28, as on many clusters, lack
/// it.
constexpr long kPidfdOpen = 434;

Process::Process(const Command& command)
    : pid_(start(command)),
      own_session_(command.own_session),
      handle_(static_cast<int>(::syscall(kPidfdOpen, pid_, 0))) {}

Process::~Process() {
  if (detached_) return;
  signal(SIGKILL);
  wait();
}

void Process::signal(int number) const {
  if (!exit_) ::kill(pid_, number);
}

std::optional<Exit> Process::wait_for(std::chrono::milliseconds time) {
  if (exit_) return exit_;
  // A kernel without pidfd makes this a plain sleep.
  pollfd ended{.fd = handle_.number(), .events = POLLIN};
  ::poll(&ended, 1, static_cast<int>(time.count()));
  siginfo_t info{};
  if (::waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
      info.si_pid == 0) {
    return std::nullopt;
  }
  // Until it is reaped, its number cannot come to mean another group.
  if (own_session_) ::kill(-pid_, SIGKILL);
  int wait_status = 0;
  ::waitpid(pid_, &wait_status, 0);
  exit_ = Exit::from_wait_status(wait_status);
  return exit_;
}

Exit Process::wait() {
  while (!wait_for(std::chrono::milliseconds(50))) {
  }
  return *exit_;
}

Finished run_to_end(Command command, std::string_view input) {
  const auto given = Descriptor::in_memory();
  const auto output = Descriptor::in_memory();
  const auto errors = Descriptor::in_memory();
  write_all(given.number(), input, "a program's input");
  ::lseek(given.number(), 0, SEEK_SET);
  command.input = given.number();
  command.output = output.number();
  if (command.errors < 0) command.errors = errors.number();
  const auto exit = Process(command).wait();
  return {exit, output.content(), errors.content()};
}

}  // namespace ablate
