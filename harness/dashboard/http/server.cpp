#include "harness/dashboard/http/server.h"

#include <fmt/format.h>
#include <httplib.h>

#include <algorithm>
#include <boost/scope/scope_exit.hpp>
#include <semaphore>
#include <thread>

#include "common/errors.h"
#include "common/http/http.h"
#include "harness/dashboard/http/channel.h"
#include "harness/dashboard/http/connections.h"
#include "harness/dashboard/http/local_peer.h"
#include "harness/dashboard/http/site.h"

namespace ablate::dashboard {
namespace {

// Each request that is being answered holds connections to the database.
constexpr int kOwnerRequestsAtOnce = 8;
constexpr int kGuestRequestsAtOnce = 4;
constexpr int kMostGuestRequests = 128;  // With those that wait their turn.

std::optional<Response> refuse_other_sites(const httplib::Request& request,
                                           const ServerOptions& options) {
  const std::string host = request.get_header_value("Host");
  const std::string& proxy = options.public_origin;
  // On loopback, another name means that a foreign site has pointed it at this
  // machine. The port is free to differ, as it does through an SSH tunnel.
  if (!options.tls && is_loopback(options.address) &&
      !is_loopback(host_of(host)) &&
      (proxy.empty() || host_of(host) != parse_site(proxy).host)) {
    return refusal(403,
                   "The dashboard answers only as 127.0.0.1, as localhost, or "
                   "at the address given to “ablate serve --url”.");
  }
  const std::string origin = request.get_header_value("Origin");
  const std::string source = request.get_header_value("Sec-Fetch-Site");
  if ((!origin.empty() && origin != proxy &&
       origin != (options.tls ? "https://" : "http://") + host) ||
      (request.method == "POST" && source.ends_with("-site"))) {
    return refusal(403, "The dashboard does not answer other sites.");
  }
  return std::nullopt;
}

/// The token is never a cookie: a browser would hand that to any other user's
/// server on the same machine, whatever its port.
Request request_from(const httplib::Request& request) {
  constexpr std::string_view kBearer = "Bearer ";
  const std::string header = request.get_header_value("Authorization");
  return {request.method,
          request.path,
          {request.params.begin(), request.params.end()},
          // A proxy may add a header of its own, so the query comes first.
          request.has_param("token") || !header.starts_with(kBearer)
              ? request.get_param_value("token")
              : header.substr(kBearer.size())};
}

void send_file(const Response& answer, httplib::Response& response) {
  static constexpr size_t kPiece = 1 << 18;
  // Left open, it becomes 206 where only a range was asked for.
  response.status = -1;
  response.headers.erase("Content-Security-Policy");
  response.set_header("Content-Security-Policy",
                      "sandbox; default-src 'none'; style-src 'unsafe-inline'; "
                      "img-src data:; frame-ancestors 'none'");
  const size_t size = answer.file->size();
  if (size == 0) {
    response.set_content("", answer.media_type);
    return;
  }
  response.set_content_provider(
      size, answer.media_type,
      [file = answer.file](size_t offset, size_t length,
                           httplib::DataSink& sink) {
        try {
          const auto piece = file->read_at(offset, std::min(length, kPiece));
          return !piece.empty() && sink.write(piece.data(), piece.size());
        } catch (const std::system_error&) {
          return false;
        }
      });
}

void send(Response answer, httplib::Response& response) {
  response.status = answer.status;
  if (!answer.location.empty())
    response.set_header("Location", answer.location);
  if (!answer.download_name.empty()) {
    response.set_header(
        "Content-Disposition",
        "attachment; filename*=UTF-8''" + url_escape(answer.download_name));
  }
  if (answer.file) {
    send_file(answer, response);
  } else {
    response.set_content(std::move(answer.body), answer.media_type);
  }
}

class ChannelStream : public httplib::Stream {
 public:
  ChannelStream(int number, Channel& channel)
      : socket_(number), channel_(channel) {}

  ssize_t read(char* bytes, size_t size) override {
    return channel_.read(bytes, size);
  }
  ssize_t write(const char* bytes, size_t size) override {
    return channel_.write(bytes, size);
  }
  socket_t socket() const override { return socket_; }

  // The channel does its own waiting, and the handler needs no addresses.
  bool is_readable() const override { return true; }
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  time_t duration() const override { return 0; }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}

 private:
  int socket_;
  Channel& channel_;
};

/// Runs each task where it is queued, since Connections has the threads.
struct NoQueue : httplib::TaskQueue {
  bool enqueue(std::function<void()> task) override {
    task();
    return true;
  }
  void shutdown() override {}
};

/// Of the connection that this thread serves.
thread_local Connections::Activity* own_activity = nullptr;
thread_local int own_socket = -1;

}  // namespace

/// cpp-httplib accepts, parses and writes. Its own pool of threads is not used,
/// because as many silent clients as it has threads would stop it.
class Server::Listener : public httplib::Server {
 public:
  explicit Listener(ServerOptions options) : options_(std::move(options)) {
    if (options_.tls) tls_.emplace(*options_.tls);
    new_task_queue = [] { return new NoQueue; };
    // The default, SO_REUSEPORT, would let a second server share the port.
    set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    set_tcp_nodelay(true);
    set_read_timeout(std::chrono::seconds(10));
    set_write_timeout(std::chrono::seconds(60));
    set_payload_max_length(CPPHTTPLIB_FORM_URL_ENCODED_PAYLOAD_MAX_LENGTH);
    set_default_headers(
        {{"Content-Security-Policy",
          options_.content_security_policy + "; frame-ancestors 'none'"},
         {"Cache-Control", "no-store"},
         {"Cross-Origin-Resource-Policy", "same-origin"},
         {"Referrer-Policy", "same-origin"},
         {"X-Content-Type-Options", "nosniff"}});
    take_port();
  }

  ~Listener() override { stop(); }

  int port() const { return port_; }
  std::string fingerprint() const { return tls_ ? tls_->fingerprint() : ""; }

  void start(dashboard::Server::Handler handler, IsOwner is_owner) {
    handler_ = std::move(handler);
    is_owner_ = std::move(is_owner);
    // A body is read only after this, for the route below.
    set_pre_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          auto answered = refuse_other_sites(request, options_);
          if (!answered && request.method == "POST")
            return HandlerResponse::Unhandled;
          send(answered ? *std::move(answered) : answer(request), response);
          return HandlerResponse::Handled;
        });
    Post(".*",
         [this](const httplib::Request& request, httplib::Response& response) {
           send(answer(request), response);
         });
    accepting_ = std::jthread([this] { listen_after_bind(); });
    wait_until_ready();
  }

 private:
  bool try_port(int port) {
    stop();  // Clears an earlier failure, so that it may bind again.
    if (port == 0) {
      port_ = bind_to_any_port(options_.address);
    } else {
      port_ = bind_to_port(options_.address, port) ? port : -1;
    }
    return port_ > 0;
  }

  void take_port() {
    for (const int port : options_.ports) {
      if (try_port(port)) return;
    }
    if (!try_port(0)) {
      throw InputError(fmt::format(
          "cannot listen on '{}'; give an address or name of this machine, or "
          "0.0.0.0 for all of them",
          options_.address));
    }
    throw InputError(
        fmt::format("port {} is in use or not allowed; choose another, or pass "
                    "--port 0 for any",
                    options_.ports.front()));
  }

  Response answer(const httplib::Request& received) {
    const Request request = request_from(received);
    const bool owner = is_owner_(request);
    // Whoever takes the port between two starts is sent the lasting token.
    if (owner && is_loopback(options_.address) &&
        options_.public_origin.empty() && is_from_another_user(own_socket)) {
      return refusal(403,
                     "This address is for the account that started “ablate "
                     "serve”. “ablate share read” makes one for others.");
    }
    own_activity->last_request = std::chrono::steady_clock::now();
    own_activity->serves_owner = owner;
    if (owner) return in_turn(owner_turns_, request);
    const boost::scope::scope_exit leave([&] { --guest_requests_; });
    if (++guest_requests_ > kMostGuestRequests)
      return refusal(503, "The dashboard is busy. Try again in a moment.");
    return in_turn(guest_turns_, request);
  }

  Response in_turn(std::counting_semaphore<>& turns, const Request& request) {
    turns.acquire();
    const boost::scope::scope_exit leave([&] { turns.release(); });
    return handler_(request);
  }

  bool process_and_close_socket(socket_t socket) override {
    std::string peer;
    int peer_port = 0;
    httplib::detail::get_remote_ip_and_port(socket, peer, peer_port);
    connections_.add(Descriptor(socket), peer,
                     [this, socket](Connections::Activity& activity) {
                       own_activity = &activity;
                       own_socket = socket;
                       try {
                         converse(socket);
                       } catch (const std::exception&) {
                         ::shutdown(socket, SHUT_RDWR);  // Only this one fails.
                       }
                     });
    return true;
  }

  void converse(int socket) {
    Channel channel(socket, tls_ ? &*tls_ : nullptr);
    if (!channel.handshake()) return;
    ChannelStream stream(socket, channel);
    bool closed = false;
    for (size_t left = keep_alive_max_count_; left > 0 && !closed; --left) {
      if (!process_request(stream, "", 0, "", 0, left == 1, closed, nullptr))
        return;
      own_activity->serves_owner = false;
    }
  }

  ServerOptions options_;
  std::optional<TlsContext> tls_;
  int port_ = 0;
  dashboard::Server::Handler handler_;
  IsOwner is_owner_;
  std::counting_semaphore<> owner_turns_{kOwnerRequestsAtOnce};
  std::counting_semaphore<> guest_turns_{kGuestRequestsAtOnce};
  std::atomic<int> guest_requests_ = 0;
  // Last, so that no thread outlives what it uses.
  Connections connections_;
  std::jthread accepting_;
};

Server::Server(ServerOptions options)
    : listener_(std::make_unique<Listener>(std::move(options))) {}

Server::~Server() = default;

int Server::port() const { return listener_->port(); }

std::string Server::fingerprint() const { return listener_->fingerprint(); }

void Server::start(Handler handler, IsOwner is_owner) {
  listener_->start(std::move(handler), std::move(is_owner));
}

}  // namespace ablate::dashboard
