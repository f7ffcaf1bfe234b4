#include "harness/tracer/tracer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

namespace ablate {
namespace {

// What sitecustomize.py looks for just before the import system lists a folder.
constexpr std::string_view kExcuse = "/proc/ablate/excuse-listing";

// How a stop at the end of a system call shows, under PTRACE_O_TRACESYSGOOD.
constexpr int kCallEnded = SIGTRAP | 0x80;

bool follows_last_link(const PathArgument& argument, int flags) {
  if (argument.access != Access::kOpen)
    return argument.follows && (flags & AT_SYMLINK_NOFOLLOW) == 0;
  return (flags & O_NOFOLLOW) == 0 &&
         (flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
}

bool removes_folder(const Tracee& tracee) {
  return tracee.call() == SYS_rmdir ||
         (tracee.call() == SYS_unlinkat &&
          (tracee.argument(2) & AT_REMOVEDIR) != 0);
}

/// renameat2 has flags that spare its target, or swap the two.
Access access_of(const Tracee& tracee, const PathArgument& argument) {
  if (tracee.call() != SYS_renameat2 || argument.access != Access::kReplace)
    return argument.access;
  if ((tracee.argument(4) & RENAME_NOREPLACE) != 0) return Access::kCreate;
  return (tracee.argument(4) & RENAME_EXCHANGE) != 0 ? Access::kMoveFrom
                                                     : Access::kReplace;
}

/// Nothing if the call names no file, or will fail whatever is done.
std::optional<std::string> absolute_path(const Tracee& tracee,
                                         const PathArgument& argument) {
  auto path = tracee.text_at(tracee.argument(argument.path));
  if (!path && errno == EPERM)
    throw Unobservable("one of its processes forbids tracing");
  if (!path || path->empty()) return std::nullopt;
  if (path->starts_with('/')) return path;
  const auto start = tracee.path_of(
      argument.folder < 0 ? AT_FDCWD
                          : static_cast<int>(tracee.argument(argument.folder)));
  if (!start.starts_with('/')) return std::nullopt;
  return child_path(start, *path);
}

}  // namespace

Tracer::Tracer(Snapshot& snapshot, const TraceFiles& files,
               const std::string& job, TraceReport& report)
    : recorder_(snapshot, files, job, report),
      overlay_(snapshot, recorder_, files.work()),
      packages_(files),
      router_(snapshot, recorder_, overlay_, packages_, report, files) {}

void Tracer::on_stop(int thread, int status) {
  const int signal = WSTOPSIG(status);
  const int event = status >> 16;
  auto request = PTRACE_CONT;
  int passed_on = 0;
  auto& state = threads_[thread];
  if (event == PTRACE_EVENT_SECCOMP) {
    if (enter_call(thread, state)) request = PTRACE_SYSCALL;
  } else if (signal == kCallEnded) {
    if (state.original) Tracee::restore(thread, *state.original, state.result);
  } else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
    request = PTRACE_LISTEN;  // It stays stopped, as after Ctrl-Z.
  } else if (event == 0) {
    passed_on = signal;
  }
  if (request != PTRACE_SYSCALL) state.original.reset();
  ::ptrace(request, thread, nullptr, passed_on);
}

bool Tracer::enter_call(int id, Thread& thread) {
  Tracee tracee(id);
  thread.original = tracee.registers();
  thread.result.reset();
  constexpr unsigned kSegmentOf32BitCode = 0x23;
  if (tracee.registers().cs == kSegmentOf32BitCode)
    throw Unobservable("it starts a 32-bit program");
  const long number = tracee.call();
  if (const auto* call = find_call(number))
    return route_paths(tracee, thread, *call);
  if (number == SYS_getdents64 || number == SYS_getdents)
    return list(tracee, thread);
  if (number == SYS_bind || number == SYS_connect) return route_socket(tracee);
  if (number == SYS_chroot || number == SYS_pivot_root || number == SYS_setns)
    throw Unobservable("it enters a container");
  return false;
}

bool Tracer::route_paths(Tracee& tracee, Thread& thread, const Call& call) {
  thread.excused = std::max(0, thread.excused - 1);
  std::array<Route, 2> routes;
  for (size_t i = 0; i < 2 && call.paths[i].access != Access::kNone; ++i) {
    const auto& argument = call.paths[i];
    const auto path = absolute_path(tracee, argument);
    if (!path) continue;
    if (*path == kExcuse) thread.excused = 2;  // This call, and then the open.
    int flags = argument.flags < 0
                    ? 0
                    : static_cast<int>(tracee.argument(argument.flags));
    if (call.number == SYS_creat) flags = O_WRONLY | O_CREAT | O_TRUNC;
    const bool follows = follows_last_link(argument, flags);
    if (argument.access != Access::kOpen)
      flags = removes_folder(tracee) ? O_DIRECTORY : 0;
    routes[i] =
        router_.route(access_of(tracee, argument), *path, follows, flags);
    if (routes[i].error == 0) continue;
    tracee.answer(-routes[i].error);
    return false;
  }
  bool changed = false;
  for (size_t i = 0; i < 2; ++i) {
    if (routes[i].path.empty()) continue;
    changed = true;
    if (!tracee.replace_path(call.paths[i].path, routes[i].path))
      tracee.answer(-EFAULT);
  }
  return changed;
}

bool Tracer::route_socket(Tracee& tracee) {
  const std::string family = {AF_UNIX, 0};
  const auto address = tracee.bytes_at(
      tracee.argument(1),
      std::min<size_t>(tracee.argument(2), sizeof(sockaddr_un)));
  if (!address.starts_with(family)) return false;
  auto path = address.substr(family.size());
  path.resize(std::min(path.size(), path.find('\0')));
  if (path.empty()) return false;
  if (!path.starts_with('/')) path = child_path(tracee.path_of(AT_FDCWD), path);
  // Outside the project, a socket is real and is no input.
  if (overlay_.resolve(path, false).node.zone != Zone::kProject) return false;
  const bool binds = tracee.call() == SYS_bind;
  const auto route =
      router_.route(binds ? Access::kCreate : Access::kProbe, path, !binds, 0);
  if (route.error != 0)
    tracee.answer(route.error == EEXIST ? -EADDRINUSE : -route.error);
  if (route.error != 0 || route.path.empty()) return false;
  // A socket's path must be short, so it goes by a descriptor of its folder.
  auto& folder = socket_folders_[std::string(parent_of(route.path))];
  Descriptor opened(parent_of(route.path), O_PATH);
  if (folder.number() < 0) {
    folder = std::move(opened);
  } else {
    ::dup3(opened.number(), folder.number(), O_CLOEXEC);
  }
  const auto shortened =
      family + fmt::format("/proc/{}/fd/{}/{}", ::getpid(), folder.number(),
                           name_of(route.path));
  tracee.replace_path(1, shortened);
  tracee.replace_number(2, shortened.size() + 1);
  return true;
}

bool Tracer::list(Tracee& tracee, Thread& thread) {
  const int descriptor = static_cast<int>(tracee.argument(0));
  const auto path = tracee.path_of(descriptor);
  if (!path.starts_with('/')) return false;
  const auto node = overlay_.resolve(path, true).node;
  if (node.is_in_work() && thread.excused == 0) recorder_.listed_own(node.path);
  if (node.own || node.zone == Zone::kIgnored || !node.entry.is_folder())
    return false;
  const auto offset = tracee.offset_of(descriptor);
  if (offset == 0 && thread.excused == 0) recorder_.listed(node.path);
  if (node.zone != Zone::kProject) return false;
  // The kernel's offsets are not ours, so a listing ends as it began.
  if (offset == 0) listed_by_kernel_[node.path] = overlay_.is_as_on_disk(node);
  if (listed_by_kernel_[node.path]) return false;
  if (offset == 0 || thread.listed_folder != node.path) {
    thread.listed_folder = node.path;
    thread.listing.emplace(overlay_.listing(node.path));
  }
  const auto page =
      thread.listing->page(offset, static_cast<unsigned>(tracee.argument(2)),
                           tracee.call() == SYS_getdents64);
  if (page.bytes.empty() || !tracee.write(tracee.argument(1), page.bytes)) {
    tracee.answer(page.bytes.empty() ? 0 : -EFAULT);
    return false;
  }
  // The kernel keeps the place in the listing, as the folder's offset.
  tracee.seek_instead(page.next_offset);
  thread.result = std::ssize(page.bytes);
  return true;
}

void Tracer::finish() {
  overlay_.tidy();
  packages_.finish();
  recorder_.finish();
}

}  // namespace ablate
