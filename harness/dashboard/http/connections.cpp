#include "harness/dashboard/http/connections.h"

#include <sys/socket.h>

#include <map>

namespace ablate::dashboard {
namespace {

/// Well below the usual limit of 1,024 open files.
constexpr size_t kMostConnections = 256;

}  // namespace

Connections::~Connections() {
  {
    const std::scoped_lock lock(mutex_);
    for (const Connection& connection : connections_) {
      if (!connection.ended) ::shutdown(connection.socket.number(), SHUT_RDWR);
    }
  }
  connections_.clear();
}

void Connections::add(Descriptor socket, std::string peer,
                      std::function<void(Activity&)> serve) {
  const std::scoped_lock lock(mutex_);
  connections_.remove_if([](const Connection& old) { return old.ended; });
  make_room();
  Connection& added = connections_.emplace_back();
  added.socket = std::move(socket);
  added.peer = std::move(peer);
  try {
    added.thread = std::jthread([this, &added, serve = std::move(serve)] {
      serve(added.activity);
      const std::scoped_lock ending(mutex_);
      added.socket = {};
      added.ended = true;
    });
  } catch (const std::system_error&) {
    connections_.pop_back();  // The user may start no more threads.
  }
}

void Connections::make_room() {
  if (connections_.size() < kMostConnections) return;
  size_t open = 0;
  std::map<std::string_view, size_t> held;
  for (const Connection& connection : connections_) {
    if (connection.dropped) continue;
    ++open;
    ++held[connection.peer];
  }
  if (open < kMostConnections) return;
  const auto now = std::chrono::steady_clock::now();
  const auto excess = [&](const Connection& connection) {
    return std::pair(held[connection.peer],
                     now - connection.activity.last_request.load());
  };
  Connection* worst = nullptr;
  for (Connection& connection : connections_) {
    if (connection.dropped || connection.activity.serves_owner) continue;
    if (worst == nullptr || excess(connection) > excess(*worst))
      worst = &connection;
  }
  if (worst == nullptr) return;
  worst->dropped = true;
  ::shutdown(worst->socket.number(), SHUT_RDWR);
}

}  // namespace ablate::dashboard
