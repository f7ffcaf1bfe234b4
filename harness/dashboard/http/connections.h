#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "harness/system/descriptor.h"

namespace ablate::dashboard {

/// Gives each connection a thread. When there are too many, the peer that has
/// the most loses its stalest, so slow or idle clients keep nobody out.
class Connections {
 public:
  /// What a connection's thread tells of it.
  struct Activity {
    std::atomic<std::chrono::steady_clock::time_point> last_request =
        std::chrono::steady_clock::now();
    std::atomic<bool> serves_owner = false;  // It is then never dropped.
  };

  Connections() = default;
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  /// Drops them all, and waits for their threads.
  ~Connections();

  /// Closes the socket once `serve` has returned.
  void add(Descriptor socket, std::string peer,
           std::function<void(Activity&)> serve);

 private:
  struct Connection {
    Descriptor socket;
    std::string peer;
    Activity activity;
    bool dropped = false;
    bool ended = false;
    std::jthread thread;
  };

  void make_room();

  std::mutex mutex_;
  std::list<Connection> connections_;
};

}  // namespace ablate::dashboard
