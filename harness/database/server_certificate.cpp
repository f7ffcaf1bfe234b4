#include "harness/database/server_certificate.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>

#include <memory>

#include "common/files.h"
#include "harness/system/host.h"

namespace ablate {
namespace {

template <typename Object, auto Free>
using OpenSslPointer =
    std::unique_ptr<Object, decltype([](Object* object) { Free(object); })>;

void check_openssl(bool succeeded) {
  if (!succeeded)
    throw std::runtime_error("OpenSSL could not make the server's certificate");
}

std::string pem_text(const auto& write) {
  const OpenSslPointer<BIO, BIO_free> memory(BIO_new(BIO_s_mem()));
  check_openssl(memory && write(memory.get()) == 1);
  char* text = nullptr;
  const auto size = BIO_get_mem_data(memory.get(), &text);
  return {text, static_cast<size_t>(size)};
}

bool name_host(X509* certificate, const std::string& host) {
  if (host.empty()) return true;
  const OpenSslPointer<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> address(
      a2i_IPADDRESS(host.c_str()));
  const std::string names =
      (address ? "IP:" : "DNS:") + host + ",DNS:localhost,IP:127.0.0.1";
  const OpenSslPointer<X509_EXTENSION, X509_EXTENSION_free> extension(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name,
                          names.c_str()));
  return extension && X509_set_version(certificate, X509_VERSION_3) == 1 &&
         X509_add_ext(certificate, extension.get(), -1) == 1;
}

void create_certificate(const std::filesystem::path& certificate_file,
                        const std::filesystem::path& key_file,
                        const std::string& host) {
  constexpr int kDaysValid = 36500;
  const OpenSslPointer<EVP_PKEY, EVP_PKEY_free> key(
      EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const OpenSslPointer<X509, X509_free> owner(X509_new());
  const OpenSslPointer<X509_NAME, X509_NAME_free> name(X509_NAME_new());
  auto* certificate = owner.get();
  const auto subject = "Ablate " + random_hex(8);
  check_openssl(
      key && owner && name &&
      X509_NAME_add_entry_by_txt(
          name.get(), "CN", MBSTRING_ASC,
          reinterpret_cast<const unsigned char*>(subject.c_str()), -1, -1,
          0) == 1 &&
      X509_set_subject_name(certificate, name.get()) == 1 &&
      X509_set_issuer_name(certificate, name.get()) == 1 &&
      ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
      // From yesterday, for a node whose clock is behind.
      X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr) &&
      X509_time_adj_ex(X509_getm_notAfter(certificate), kDaysValid, 0,
                       nullptr) &&
      X509_set_pubkey(certificate, key.get()) == 1 &&
      name_host(certificate, host) &&
      X509_sign(certificate, key.get(), EVP_sha256()) > 0);

  // In this order, an interruption never leaves a pair that does not match.
  std::filesystem::remove(certificate_file);
  write_file_atomically(key_file, pem_text([&](BIO* out) {
                          return PEM_write_bio_PrivateKey(out, key.get(),
                                                          nullptr, nullptr, 0,
                                                          nullptr, nullptr);
                        }),
                        true);
  write_file_atomically(certificate_file, pem_text([&](BIO* out) {
                          return PEM_write_bio_X509(out, certificate);
                        }));
}

}  // namespace

void ensure_certificate(const std::filesystem::path& certificate_file,
                        const std::filesystem::path& key_file,
                        const std::string& host) {
  if (!exists(key_file) || !exists(certificate_file))
    create_certificate(certificate_file, key_file, host);
  // Whatever the umask, or a `chmod -R` on the workspace, has made of them.
  ::chmod(key_file.c_str(), 0600);
  ::chmod(certificate_file.c_str(), 0644);
}

void ensure_certificate(const ServerFiles& files) {
  ensure_certificate(files.certificate(), files.key(), "");
}

}  // namespace ablate
