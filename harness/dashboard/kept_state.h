#pragma once

#include <mutex>

#include "common/json.h"
#include "harness/dashboard/http/server.h"
#include "harness/dashboard/http/site.h"
#include "harness/system/file_lock.h"
#include "harness/system/workspace.h"

namespace ablate::dashboard {

constexpr int kDefaultPort = 8642;

/// What outlives `serve`, so that open pages, bookmarks and links do. It is in
/// a folder of the workspace that only this user can read.
class KeptState {
 public:
  explicit KeptState(const Workspace& workspace);

  /// The owner's key. It is read each time, so that a replacement holds at once
  /// for every running server.
  std::string token();
  void replace_token();

  /// The port that was taken the last time that this one was asked for.
  std::optional<int> port_taken_for(int asked) const;

  /// Where the latest server was reached, for the addresses of links.
  std::optional<Site> site() const;

  /// While one server runs, a second one does not change which port is kept.
  /// It is told where the first is reached.
  std::optional<std::string> record_start(int asked_port, int port,
                                          const Site& site);

  /// A self-signed certificate for the host, made on first use.
  TlsFiles certificate_for(const std::string& host) const;

 private:
  Json starts() const;

  std::filesystem::path folder_;
  std::mutex mutex_;
  std::string token_;
  std::optional<FileLock> serving_;
};

}  // namespace ablate::dashboard
