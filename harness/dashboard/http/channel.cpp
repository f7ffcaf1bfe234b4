#include "harness/dashboard/http/channel.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include "common/errors.h"
#include "common/files.h"

namespace ablate::dashboard {

TlsContext::TlsContext(const TlsFiles& files)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  if (!context_) throw std::runtime_error("OpenSSL could not set up TLS");
  SSL_CTX_set_min_proto_version(get(), TLS1_2_VERSION);
  // Without this, OpenSSL would ask the terminal for a passphrase.
  SSL_CTX_set_default_passwd_cb(get(),
                                [](char*, int, int, void*) { return -1; });
  // These name the cause if a file cannot be read.
  open_for_reading(files.certificate);
  open_for_reading(files.private_key);
  if (SSL_CTX_use_certificate_chain_file(get(), files.certificate.c_str()) !=
      1) {
    throw InputError(fmt::format("{} is not a usable certificate in PEM format",
                                 files.certificate.string()));
  }
  if (SSL_CTX_use_PrivateKey_file(get(), files.private_key.c_str(),
                                  SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(get()) != 1) {
    throw InputError(fmt::format(
        "{} is not the private key of {}, in PEM format and without a "
        "passphrase",
        files.private_key.string(), files.certificate.string()));
  }
}

std::string TlsContext::fingerprint() const {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  X509_digest(SSL_CTX_get0_certificate(get()), EVP_sha256(), digest.data(),
              nullptr);
  return fmt::format("{:02X}", fmt::join(digest, ":"));
}

Channel::Channel(int socket, const TlsContext* tls)
    : socket_(socket),
      tls_(tls == nullptr ? nullptr : SSL_new(tls->get()), SSL_free) {
  if (tls != nullptr && (!tls_ || SSL_set_fd(tls_.get(), socket) != 1))
    throw std::runtime_error("OpenSSL could not take a connection");
}

Channel::~Channel() {
  if (tls_ && SSL_is_init_finished(tls_.get()) == 1) SSL_shutdown(tls_.get());
}

bool Channel::handshake() {
  if (!tls_ || SSL_accept(tls_.get()) == 1) return true;
  if (ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST) {
    constexpr std::string_view kAdvice =
        "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\n"
        "Content-Length: 38\r\nConnection: close\r\n\r\n"
        "This address must begin with https://\n";
    ::send(socket_, kAdvice.data(), kAdvice.size(), MSG_NOSIGNAL);
    // To close with the request unread would discard the advice.
    ::recv(socket_, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
  }
  return false;
}

ssize_t Channel::read(char* bytes, size_t size) {
  if (unread_.empty()) {
    const ssize_t count =
        tls_ ? SSL_read(tls_.get(), buffer_.data(),
                        static_cast<int>(buffer_.size()))
             : ::recv(socket_, buffer_.data(), buffer_.size(), 0);
    if (count <= 0) return count;
    unread_ = {buffer_.data(), static_cast<size_t>(count)};
  }
  const size_t count = unread_.copy(bytes, size);
  unread_.remove_prefix(count);
  return static_cast<ssize_t>(count);
}

ssize_t Channel::write(const char* bytes, size_t size) {
  if (!tls_) return ::send(socket_, bytes, size, MSG_NOSIGNAL);
  size_t count = 0;
  return SSL_write_ex(tls_.get(), bytes, size, &count) == 1
             ? static_cast<ssize_t>(count)
             : -1;
}

}  // namespace ablate::dashboard
