#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "harness/database/server_files.h"
#include "harness/system/file_lock.h"

namespace ablate {

/// One use of the workspace's own PostgreSQL server. The server starts on
/// demand, and stops with its last user unless it is being kept up.
class EmbeddedServer {
 public:
  explicit EmbeddedServer(const Workspace& workspace);
  EmbeddedServer(const EmbeddedServer&) = delete;
  EmbeddedServer& operator=(const EmbeddedServer&) = delete;
  ~EmbeddedServer();

  /// Starts the server if it is down. If another host has it, gives the way to
  /// that one or refuses.
  std::string url();

  /// Keeps the server up until release().
  void keep();

  /// Keeps it up, and restarts it if needed to accept passwords on `address`.
  /// Port 0 means any free one.
  void listen(const std::string& address, int port);

  /// The URL for other machines, password included, if it listens. Clients
  /// check the server against the certificate in the workspace.
  std::optional<std::string> network_url() const;
  /// The same for a client that may not see the workspace. It makes the server
  /// prove that it knows the password, over the very channel that is in use.
  std::optional<std::string> portable_url() const;

  /// Stops the server, and then as upgrade_data_folder.
  std::optional<std::filesystem::path> upgrade(
      const std::optional<std::filesystem::path>& old_programs);

  /// Lets it stop with its last user. `force` disowns another host's server.
  void release(bool force);

  /// Ends this use. Returns whether the server is now stopped.
  bool leave();

 private:
  /// Clears what a copy of the workspace, or a reboot, kept of a server.
  void forget_dead_server() const;
  ServerRecord own_record() const;
  std::optional<std::string> network_url_with(std::string_view query) const;
  void start(const std::string& url);
  void stop() const;

  Workspace workspace_;
  ServerFiles files_;
  std::optional<FileLock> use_;
  std::atomic<std::shared_ptr<const std::string>> last_url_;
};

}  // namespace ablate
