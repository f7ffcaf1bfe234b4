#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/system/descriptor.h"

namespace ablate::dashboard {

using Parameters = std::multimap<std::string, std::string>;

struct Request {
  std::string method;
  std::string path;       // Decoded.
  Parameters parameters;  // Of the query, and of a posted form.
  std::string token;      // From the query, or else the header Authorization.
};

struct Response {
  std::string body;
  std::string media_type = "text/html; charset=utf-8";
  int status = 200;
  std::string download_name;  // If the browser should save it.
  std::string location;       // Where it should go next.
  /// Sent in place of `body`, a piece at a time. Nothing in it is let run.
  std::shared_ptr<const Descriptor> file;
};

inline Response refusal(int status, const std::string& reason) {
  return {reason + "\n", "text/plain; charset=utf-8", status};
}

/// Files in PEM format.
struct TlsFiles {
  std::filesystem::path certificate;
  std::filesystem::path private_key;
};

struct ServerOptions {
  std::string address;
  std::vector<int> ports;  // The first that is free is taken. Zero is any.
  std::optional<TlsFiles> tls;
  /// As in https://lab.example, if browsers come through a proxy.
  std::string public_origin;
  std::string content_security_policy;
};

/// Answers requests from threads of its own, until it is destroyed. Those from
/// other sites never reach the handler, which checks the key.
class Server {
 public:
  using Handler = std::function<Response(const Request&)>;
  using IsOwner = std::function<bool(const Request&)>;

  /// Takes the port. Throws InputError.
  explicit Server(ServerOptions options);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  int port() const;

  /// The SHA-256 digest of the certificate, as browsers show it; empty without
  /// TLS.
  std::string fingerprint() const;

  /// The owner's requests never wait for those of others, and are never dropped
  /// to make room.
  void start(Handler handler, IsOwner is_owner);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace ablate::dashboard
