// ablate-guard LOG USAGE MEMORY_LIMIT COMMAND...
//
// Runs one job's command for a worker, and outlives the worker just long enough
// to end it. When standard input closes or the command exits, every process
// below is killed, even one that left the session. SIGTERM is passed on. The
// command's output goes to LOG, of which two parts at most are kept, and
// samples of the CPU and memory that it uses go to USAGE.
//
// A built-in runner may outlast its job; see schema/job_channel.h. The next
// job's LOG, USAGE and MEMORY_LIMIT then come on standard input, followed by
// the words for the runner.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "harness/guard/descendants.h"
#include "harness/guard/report.h"
#include "harness/guard/usage_log.h"
#include "schema/job_channel.h"

namespace ablate {
namespace {

class Guard {
 public:
  Guard(std::string log_path, std::string usage_path, std::int64_t memory_limit)
      : log_path_(std::move(log_path)),
        usage_(std::move(usage_path)),
        memory_limit_(memory_limit) {}

  GuardReport run(char** command) {
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t watched;
    sigemptyset(&watched);
    for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE}) {
      sigaddset(&watched, signal);
    }
    ::sigprocmask(SIG_BLOCK, &watched, nullptr);
    signals_ = ::signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    open_log();
    start(command);
    while (watch() && begin_next_job()) {
    }
    while (reap()) {
      for (const int pid : descendants()) ::kill(pid, SIGKILL);
      ::usleep(1000);
    }
    while (copy_output()) {
    }
    return report_;
  }

 private:
  void start(char** command) {
    int output[2];
    int failure[2];
    int channel[2] = {-1, -1};
    if (std::getenv(kJobChannelVariable) != nullptr)
      ::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel);
    if (::pipe2(output, O_CLOEXEC) == 0 && ::pipe2(failure, O_CLOEXEC) == 0)
      command_pid_ = ::fork();
    if (command_pid_ < 0) {
      report_.start_errno = errno;
      return;
    }
    if (command_pid_ == 0) {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      sigset_t none;
      sigemptyset(&none);
      ::sigprocmask(SIG_SETMASK, &none, nullptr);
      ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      ::dup2(output[1], STDOUT_FILENO);
      ::dup2(output[1], STDERR_FILENO);
      // That number was the signals', which the command has no use for.
      if (channel[1] >= 0) ::dup2(channel[1], kJobChannel);
      ::execvp(command[0], command);
      ::_exit(::write(failure[1], &errno, sizeof(int)) < 0 ? 126 : 127);
    }
    ::close(output[1]);
    ::close(failure[1]);
    ::close(channel[1]);
    channel_ = channel[0];
    output_ = output[0];
    ::fcntl(output_, F_SETFL, O_NONBLOCK);
    if (::read(failure[0], &report_.start_errno, sizeof(int)) < 0) {
      report_.start_errno = errno;
    }
  }

  /// Returns whether the runner has finished its job and awaits another.
  bool watch() {
    const std::chrono::milliseconds interval(memory_limit_ > 0 ? 50 : 500);
    auto measure_at = std::chrono::steady_clock::now() + interval;
    // While stopping, a wrapper script may die before its trainer has saved.
    while (reap() && (!command_ended_ || stopping_) && !report_.over_memory) {
      std::array<pollfd, 4> sources{{{STDIN_FILENO, POLLIN, 0},
                                     {signals_, POLLIN, 0},
                                     {output_, POLLIN, 0},
                                     {channel_, POLLIN, 0}}};
      ::poll(sources.data(), sources.size(),
             static_cast<int>(interval.count()));
      if (sources[0].revents != 0) return false;
      if (sources[1].revents != 0) pass_on_signals();
      if (sources[2].revents != 0) copy_output();
      if (sources[3].revents != 0 && runner_can_stay()) return true;
      if (const auto now = std::chrono::steady_clock::now();
          now >= measure_at) {
        measure_memory();
        usage_.sample();
        measure_at = now + interval;
      }
    }
    return false;
  }

  /// Otherwise it is left to exit, and is measured as any command is.
  bool runner_can_stay() {
    const bool finished = !receive_words(channel_).empty();
    const auto peak =
        finished && !stopping_ ? take_peak_bytes(command_pid_) : std::nullopt;
    if (peak) report_.peak_memory = std::max(report_.peak_memory, *peak);
    if (!peak) ::close(std::exchange(channel_, -1));
    return peak.has_value();
  }

  /// Reports the last job. Returns whether the worker gave another.
  bool begin_next_job() {
    while (copy_output()) {
    }
    report_.awaits_job = true;
    if (::write(STDOUT_FILENO, &report_, sizeof report_) < 0) return false;
    report_ = {};
    const auto words = receive_words(STDIN_FILENO);
    if (words.empty()) return false;
    log_path_ = words.at(0);
    usage_ = UsageLog(words.at(1));
    memory_limit_ = std::stoll(words.at(2));
    ::close(log_);
    open_log();
    send_words(channel_, std::span(words).subspan(3));
    return true;
  }

  void pass_on_signals() {
    for (signalfd_siginfo info{}; ::read(signals_, &info, sizeof info) > 0;) {
      if (info.ssi_signo == SIGTERM && !std::exchange(stopping_, true)) {
        ::kill(0, SIGTERM);
      }
    }
  }

  /// Returns whether any child is left.
  bool reap() {
    while (true) {
      int status = 0;
      rusage usage{};
      const int pid = ::wait4(-1, &status, WNOHANG, &usage);
      if (pid <= 0) return pid == 0;
      report_.peak_memory =
          std::max(report_.peak_memory, usage.ru_maxrss * 1024);
      if (pid == command_pid_) {
        report_.wait_status = status;
        command_ended_ = true;
      }
    }
  }

  void measure_memory() {
    const auto processes = descendants();
    const auto resident = resident_bytes(processes);
    // The quick count bounds the exact one, which is slow for a large process.
    const auto now = std::chrono::steady_clock::now();
    const bool may_be_over = memory_limit_ > 0 && resident > memory_limit_;
    if (!may_be_over &&
        (resident <= report_.peak_memory || now < count_exactly_at_)) {
      return;
    }
    const auto exact = may_be_over || processes.size() > 1
                           ? proportional_bytes(processes)
                           : ProportionalBytes{.all = resident};
    count_exactly_at_ = now + 50 * (std::chrono::steady_clock::now() - now);
    report_.peak_memory = std::max(report_.peak_memory, exact.all);
    report_.over_memory = may_be_over && exact.unreclaimable > memory_limit_;
  }

  /// Returns whether there was any.
  bool copy_output() {
    const auto got = ::read(output_, block_.data(), block_.size());
    if (got == 0) ::close(std::exchange(output_, -1));
    if (got <= 0) return false;
    if (log_size_ + got > kLogPartBytes) {
      ::close(log_);
      std::rename(log_path_.c_str(), (log_path_ + ".1").c_str());
      open_log();
      append(
          "[ablate: the log was too long; the part before this is log.1, "
          "and anything earlier was dropped]\n");
      report_.log_rotated = true;
    }
    append({block_.data(), static_cast<size_t>(got)});
    return true;
  }

  void open_log() {
    log_ = ::open(log_path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC,
                  0666);
    if (log_ < 0) report_.log_errno = errno;
    log_size_ = 0;
  }

  void append(std::string_view bytes) {
    log_size_ += std::ssize(bytes);
    while (log_ >= 0 && !bytes.empty()) {
      const auto written = ::write(log_, bytes.data(), bytes.size());
      if (written < 0) {
        report_.log_errno = errno;
        return;
      }
      bytes.remove_prefix(written);
    }
  }

  std::string log_path_;
  UsageLog usage_;
  std::int64_t memory_limit_;
  std::int64_t log_size_ = 0;
  int log_ = -1;
  int signals_ = -1;
  int output_ = -1;
  int channel_ = -1;
  int command_pid_ = -1;
  bool command_ended_ = false;
  bool stopping_ = false;
  std::chrono::steady_clock::time_point count_exactly_at_;
  GuardReport report_;
  std::array<char, 65536> block_{};
};

}  // namespace
}  // namespace ablate

int main(int count, char** arguments) try {
  // It signals its whole group, so that group must be its own.
  if (count < 5 || ::getsid(0) != ::getpid()) {
    std::fputs("ablate-guard is started by Ablate's workers\n", stderr);
    return 2;
  }
  const auto report = ablate::Guard(arguments[1], arguments[2],
                                    std::strtoll(arguments[3], nullptr, 10))
                          .run(arguments + 4);
  return ::write(STDOUT_FILENO, &report, sizeof report) < 0 ? 1 : 0;
} catch (const std::exception&) {
  // The command dies with this process, and the worker counts its job as lost.
  return 1;
}
