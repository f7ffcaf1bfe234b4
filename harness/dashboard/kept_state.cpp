#include "harness/dashboard/kept_state.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "common/errors.h"
#include "common/files.h"
#include "harness/database/server_certificate.h"
#include "harness/system/host.h"

namespace ablate::dashboard {
namespace {

constexpr size_t kTokenBytes = 16;

/// Empty if the file is missing or damaged.
std::string read_token(const std::filesystem::path& file) {
  std::string token;
  std::ifstream(file) >> token;
  const bool whole =
      token.size() == 2 * kTokenBytes &&
      token.find_first_not_of("0123456789abcdef") == std::string::npos;
  return whole ? token : "";
}

}  // namespace

KeptState::KeptState(const Workspace& workspace)
    : folder_(workspace.root() / fmt::format("serve-{}", ::geteuid())) {
  // A group may share the workspace, and may have been given all of it by
  // `chmod -R`. Only the folder's owner can change its mode.
  ::mkdir(folder_.c_str(), S_IRWXU);
  if (is_symlink(folder_) || ::chmod(folder_.c_str(), S_IRWXU) != 0) {
    throw InputError(fmt::format(
        "cannot keep the dashboard's token private in {}; it must be a folder "
        "of your own",
        folder_.string()));
  }
  const FileLock turn(folder_ / "token.lock", FileLock::Mode::kExclusive);
  token_ = read_token(folder_ / "token");
  if (token_.empty()) replace_token();
  ::chmod((folder_ / "token").c_str(), S_IRUSR | S_IWUSR);
}

std::string KeptState::token() {
  std::string latest = read_token(folder_ / "token");
  const std::scoped_lock lock(mutex_);
  if (!latest.empty()) token_ = std::move(latest);
  return token_;
}

void KeptState::replace_token() {
  const std::scoped_lock lock(mutex_);
  token_ = random_hex(kTokenBytes);
  write_file_atomically(folder_ / "token", token_ + "\n", /*owner_only=*/true);
}

Json KeptState::starts() const {
  Json kept =
      Json::parse(std::ifstream(folder_ / "address.json"), nullptr, false);
  return kept.is_object() ? kept : Json::object();
}

std::optional<int> KeptState::port_taken_for(int asked) const {
  const Json port = starts().value(std::to_string(asked), Json());
  return port.is_number_integer() ? std::optional(port.get<int>())
                                  : std::nullopt;
}

std::optional<Site> KeptState::site() const {
  const Json url = starts().value("url", Json());
  return url.is_string() ? std::optional(parse_site(url)) : std::nullopt;
}

std::optional<std::string> KeptState::record_start(int asked_port, int port,
                                                   const Site& site) {
  serving_ = FileLock::try_exclusive(folder_ / "serving.lock");
  Json kept = starts();
  if (serving_) {
    kept[std::to_string(asked_port)] = port;
    kept["first_url"] = site.url();
  }
  if (serving_ || !is_loopback(site.host)) kept["url"] = site.url();
  write_json_file(folder_ / "address.json", kept);
  if (serving_ || !kept["first_url"].is_string()) return std::nullopt;
  return kept["first_url"].get<std::string>();
}

TlsFiles KeptState::certificate_for(const std::string& host) const {
  TlsFiles files{folder_ / (host + ".crt"), folder_ / (host + ".key")};
  const FileLock turn(folder_ / "token.lock", FileLock::Mode::kExclusive);
  ensure_certificate(files.certificate, files.private_key, host);
  return files;
}

}  // namespace ablate::dashboard
