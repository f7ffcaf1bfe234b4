#include "harness/database/embedded_server.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <libpq-fe.h>

#include <csignal>
#include <thread>

#include "common/errors.h"
#include "common/files.h"
#include "common/http/http.h"
#include "harness/database/address.h"
#include "harness/database/data_folder.h"
#include "harness/database/postmaster_file.h"
#include "harness/database/unavailable.h"
#include "harness/system/console.h"
#include "harness/system/host.h"
#include "harness/system/stop_signals.h"

namespace ablate {
namespace {

constexpr auto kExclusive = FileLock::Mode::kExclusive;

/// The first complaint is the cause; what follows it is the server giving up.
std::string first_complaint(const std::string& log) {
  auto start = std::string::npos;
  for (const char* mark :
       {"could not", "FATAL:", "PANIC:", "error:", "ablate:"}) {
    start = std::min(start, log.find(mark));
  }
  if (start == std::string::npos) return last_line(log);
  return last_line(log.substr(start, log.find('\n', start) - start));
}

bool answers(const std::string& url) {
  return PQping((url + "&connect_timeout=2").c_str()) == PQPING_OK;
}

}  // namespace

EmbeddedServer::EmbeddedServer(const Workspace& workspace)
    : workspace_(workspace),
      files_(workspace),
      use_(std::in_place, files_.users_lock(), FileLock::Mode::kShared) {}

EmbeddedServer::~EmbeddedServer() {
  try {
    if (use_) leave();
  } catch (const std::exception&) {
    // The supervisor stops a server that nothing uses.
    return;
  }
}

ServerRecord EmbeddedServer::own_record() const {
  auto record = files_.record().value_or(ServerRecord{.host = host_name()});
  if (!files_.is_own()) {
    throw InputError(fmt::format(
        "the database of {} is another user's. They can share it with `ablate "
        "db start --listen ADDRESS`",
        workspace_.root().string()));
  }
  if (record.host == host_name()) return record;
  throw InputError(
      fmt::format("the database of {0} is up on {1}. To share it, give `ablate "
                  "db start --listen {1}` there. "
                  "If {1} is gone for good, give `{2} db stop --force` here",
                  workspace_.root().string(), record.host, invocation()));
}

std::optional<std::string> EmbeddedServer::network_url() const {
  return network_url_with("sslmode=verify-ca&sslrootcert=" +
                          url_escape(files_.certificate()));
}

std::optional<std::string> EmbeddedServer::portable_url() const {
  return network_url_with("sslmode=require&channel_binding=require");
}

std::optional<std::string> EmbeddedServer::network_url_with(
    std::string_view query) const {
  const auto record = files_.record();
  if (!record || record->listen.empty()) return std::nullopt;
  const bool everywhere = record->listen == "*" ||
                          record->listen == "0.0.0.0" || record->listen == "::";
  const auto& host = everywhere ? record->host : record->listen;
  return fmt::format(
      "postgresql://ablate:{}@{}:{}/postgres?{}", files_.password(),
      host.find(':') == std::string::npos ? host : "[" + host + "]",
      record->port, query);
}

void EmbeddedServer::forget_dead_server() const {
  if (FileLock::is_held(files_.server_lock())) return;
  const PostmasterFile last(files_.data());
  const auto record = files_.record();
  const bool here = !record || record->host == host_name();
  if (last.is_from_another_folder()) {
    // On another host a free lock is no proof, and a second server ruins data.
    if (!here) {
      throw InputError(fmt::format(
          "{} looks like a copy of a workspace whose database is up on {}. If "
          "it is one, give `{} db stop --force` to start a server of its own",
          workspace_.root().string(), record->host, invocation()));
    }
    files_.remove_record();
    last.remove();
  } else if (here && last.names_a_stranger()) {
    last.remove();
  }
}

std::string EmbeddedServer::url() {
  // A worker that froze under the lock below would hold up every command.
  if (const auto last = last_url_.load(); last && answers(*last)) return *last;
  const FileLock starting(files_.start_lock(), kExclusive);
  if (files_.is_own()) forget_dead_server();
  const auto found = files_.record();
  if (found && !found->listen.empty()) {
    // Ablate 0.1.0 may have started it, without TLS.
    const bool encrypts = exists(files_.certificate());
    if (found->host == host_name() && files_.is_own()) {
      if (!encrypts) stop();
    } else if (encrypts) {
      return *network_url();
    } else {
      throw DatabaseUnavailable(
          fmt::format("the database on {} has no certificate yet; its owner "
                      "must give `ablate db start` there",
                      found->host));
    }
  }
  const auto record = own_record();
  if (!found) files_.write_record(record);
  auto url = fmt::format("postgresql://ablate@/postgres?host={}&port={}",
                         files_.socket_folder().string(), record.port);
  start(url);
  last_url_ = std::make_shared<const std::string>(url);
  return url;
}

void EmbeddedServer::start(const std::string& url) {
  using Clock = std::chrono::steady_clock;
  const auto began = Clock::now();
  std::optional<Process> supervisor;
  Descriptor log;
  size_t log_start = 0;
  const FileLock waiting(files_.waiting_lock(), kExclusive);
  while (!answers(url)) {
    if (supervisor && supervisor->wait_for({})) {
      check_data_version(files_);
      const auto said = log.read_at(log_start, 65536);
      // The processes of a server that crashed take a moment to go.
      const bool leftovers =
          said.find("pre-existing shared memory") != std::string::npos ||
          said.find("already exists") != std::string::npos;
      if (!leftovers || Clock::now() - began > std::chrono::seconds(10)) {
        throw DatabaseUnavailable(
            fmt::format("the database did not start: {} (see {})",
                        first_complaint(said), files_.log().string()));
      }
      supervisor.reset();
    } else if (!supervisor && !FileLock::is_held(files_.server_lock())) {
      log = Descriptor(files_.log(), O_RDWR | O_CREAT | O_APPEND);
      log_start = log.size();
      supervisor.emplace(Command{.arguments = {sibling_program("ablate"), "db",
                                               "supervise", workspace_.root()},
                                 .directory = "/",
                                 .environment = environment_without_database(),
                                 .output = log.number(),
                                 .errors = log.number(),
                                 .own_session = true});
      supervisor->detach();
    }
    if (Clock::now() - began > std::chrono::seconds(15)) {
      if (!supervisor && PostmasterFile(files_.data()).lacks_socket()) {
        throw DatabaseUnavailable(fmt::format(
            "the database is up, but its socket is not in {}. If this process "
            "has a /tmp of its own, give `{} db start --listen 127.0.0.1` "
            "outside it, and set ABLATE_DATABASE_URL to what `db url` prints",
            files_.socket_folder().string(), invocation()));
      }
      warn_once(fmt::format("still waiting for the database to start (see {})",
                            files_.log().string()));
    }
    // Recovery after a crash can take minutes.
    if (Clock::now() - began >
        std::chrono::seconds(stop_requests() > 0 ? 3 : 300)) {
      throw DatabaseUnavailable(fmt::format(
          "the database does not answer (see {})", files_.log().string()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(15));
  }
}

void EmbeddedServer::stop() const {
  if (!FileLock::is_held(files_.server_lock())) return;
  const int supervisor = std::stoi(read_file(files_.supervisor_pid()));
  if (supervisor > 1) ::kill(supervisor, SIGTERM);
  const FileLock stopped(files_.server_lock(), FileLock::Mode::kShared);
}

void EmbeddedServer::keep() {
  url();
  const FileLock starting(files_.start_lock(), kExclusive);
  if (auto record = files_.record();
      record && record->host == host_name() && files_.is_own()) {
    record->keep = true;
    files_.write_record(*record);
  }
}

void EmbeddedServer::listen(const std::string& address, int port) {
  const auto restart_as = [&](const ServerRecord& record) {
    const FileLock starting(files_.start_lock(), kExclusive);
    files_.write_record(record);
    stop();
  };
  const auto before = own_record();
  if (port == 0) port = before.listen.empty() ? free_port() : before.port;
  if (before.listen == address && before.port == port) return keep();
  restart_as({before.host, true, address, port});
  try {
    url();
  } catch (const DatabaseUnavailable& error) {
    restart_as(before);
    throw InputError(fmt::format("cannot listen on {}, port {}: {}", address,
                                 port, error.what()));
  }
}

void EmbeddedServer::release(bool force) {
  const FileLock starting(files_.start_lock(), kExclusive);
  const auto found = files_.record();
  if (!found) return;
  if (force && files_.is_own() && found->host != host_name()) {
    // Its process ids mean nothing here.
    PostmasterFile(files_.data()).remove();
    return files_.remove_record();
  }
  auto record = own_record();
  record.keep = false;
  files_.write_record(record);
}

std::optional<std::filesystem::path> EmbeddedServer::upgrade(
    const std::optional<std::filesystem::path>& old_programs) {
  use_.reset();
  const auto alone = FileLock::try_exclusive(files_.users_lock());
  if (!alone) {
    throw InputError(
        "other Ablate commands are using the database; end them before the "
        "upgrade");
  }
  forget_dead_server();
  own_record();
  stop();
  return upgrade_data_folder(files_, old_programs);
}

bool EmbeddedServer::leave() {
  use_.reset();
  const auto last = FileLock::try_exclusive(files_.users_lock());
  // If the supervisor noticed first, this waits for it to finish.
  if (!last) use_.emplace(files_.users_lock(), FileLock::Mode::kShared);
  const auto record = files_.record();
  use_.reset();
  if (!record) return true;
  if (!last || record->keep || record->host != host_name() || !files_.is_own())
    return false;
  stop();
  files_.remove_record();
  return true;
}

}  // namespace ablate
