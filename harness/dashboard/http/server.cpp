#include "harness/dashboard/http/server.h"

#include <httplib.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <thread>

#include "common/errors.h"
#include "common/http/http.h"

namespace ablate::dashboard {
namespace {

constexpr const char* kLoopback = "127.0.0.1";

/// Another name means that a foreign site has pointed it at this machine. The
/// port is free to differ, as it does through an SSH tunnel.
bool is_loopback_host(std::string_view host) {
  for (const std::string_view name : {"127.0.0.1", "localhost", "[::1]"}) {
    if (!host.starts_with(name)) continue;
    const std::string_view port = host.substr(name.size());
    return port.empty() ||
           (port[0] == ':' &&
            port.find_first_not_of("0123456789", 1) == std::string::npos);
  }
  return false;
}

/// The token is never a cookie: a browser would hand that to any other user's
/// server on the same machine, whatever its port.
bool has_token(const httplib::Request& request, const std::string& token) {
  const auto same = [](const std::string& given, const std::string& wanted) {
    return given.size() == wanted.size() &&
           CRYPTO_memcmp(given.data(), wanted.data(), wanted.size()) == 0;
  };
  return same(request.get_param_value("token"), token) ||
         same(request.get_header_value("Authorization"), "Bearer " + token);
}

std::optional<Response> refusal(const httplib::Request& request,
                                const ServerOptions& options) {
  const auto refuse = [](int status, const char* reason) {
    return Response{reason, "text/plain; charset=utf-8", status};
  };
  const std::string host = request.get_header_value("Host");
  if (!is_loopback_host(host)) {
    return refuse(403,
                  "The dashboard answers only as 127.0.0.1 or localhost.\n");
  }
  if (request.has_header("Origin") &&
      request.get_header_value("Origin") != "http://" + host) {
    return refuse(403, "The dashboard does not answer other sites.\n");
  }
  if (request.path != options.guest_path &&
      !has_token(request, options.token)) {
    return refuse(
        401,
        "Open the whole address that `ablate serve` printed. Its token is new "
        "each time it starts.\n");
  }
  const bool form = request.method == "POST" &&
                    std::ranges::count(options.form_paths, request.path) > 0;
  if (!form && request.method != "GET" && request.method != "HEAD") {
    return refuse(405, "This address only reads; use GET.\n");
  }
  return std::nullopt;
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

}  // namespace

struct Server::State {
  ServerOptions options;
  Handler handler;
  httplib::Server server;
  std::jthread thread;
};

Server::Server(ServerOptions options, Handler handler)
    : state_(std::make_unique<State>(std::move(options), std::move(handler))) {
  httplib::Server& server = state_->server;
  // The default, SO_REUSEPORT, would let a second server share the port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_tcp_nodelay(true);
  server.set_keep_alive_timeout(1);
  server.set_payload_max_length(CPPHTTPLIB_FORM_URL_ENCODED_PAYLOAD_MAX_LENGTH);
  server.set_default_headers(
      {{"Content-Security-Policy",
        state_->options.content_security_policy + "; frame-ancestors 'none'"},
       {"Cache-Control", "no-store"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"Referrer-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"}});
  const auto handle = [this](const httplib::Request& request,
                             httplib::Response& response) {
    send(state_->handler(request.path,
                         {request.params.begin(), request.params.end()},
                         request.method == "POST"),
         response);
  };
  // A body is read only after this, for the routes below.
  server.set_pre_routing_handler(
      [=, this](const httplib::Request& request, httplib::Response& response) {
        using enum httplib::Server::HandlerResponse;
        if (auto refused = refusal(request, state_->options)) {
          send(*std::move(refused), response);
          return Handled;
        }
        if (request.method == "POST") return Unhandled;
        handle(request, response);
        return Handled;
      });
  for (const auto& path : state_->options.form_paths) server.Post(path, handle);

  int& port = state_->options.port;
  if (port == 0 || !server.bind_to_port(kLoopback, port)) {
    if (port != 0 && !state_->options.any_port) {
      throw InputError("port " + std::to_string(port) +
                       " is in use or not allowed; choose another, or pass "
                       "--port 0 for any");
    }
    server.stop();  // Clears the failure, so that it may bind again.
    port = server.bind_to_any_port(kLoopback);
    if (port < 0)
      throw std::runtime_error("cannot listen on the loopback interface");
  }
  state_->thread = std::jthread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
}

Server::~Server() { state_->server.stop(); }

std::string Server::url() const {
  return std::string("http://") + kLoopback + ":" +
         std::to_string(state_->options.port) +
         "/?token=" + state_->options.token;
}

}  // namespace ablate::dashboard
