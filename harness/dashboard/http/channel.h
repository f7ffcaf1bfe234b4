#pragma once

#include <openssl/types.h>
#include <sys/types.h>

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "harness/dashboard/http/server.h"

namespace ablate::dashboard {

/// A server's certificate and private key.
class TlsContext {
 public:
  /// Throws InputError.
  explicit TlsContext(const TlsFiles& files);

  SSL_CTX* get() const { return context_.get(); }
  std::string fingerprint() const;

 private:
  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context_;
};

/// The bytes of one accepted socket, which it does not own. Calls wait as long
/// as the socket's timeouts allow, and return -1 on failure.
class Channel {
 public:
  /// Without `tls`, the bytes are plain.
  Channel(int socket, const TlsContext* tls);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// Returns false if the client did not complete it.
  bool handshake();

  ssize_t read(char* bytes, size_t size);
  ssize_t write(const char* bytes, size_t size);

 private:
  int socket_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  // Headers are read a byte at a time.
  std::array<char, 4096> buffer_{};
  std::string_view unread_;
};

}  // namespace ablate::dashboard
