#include "model_zoo/hub/repository.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cerrno>
#include <system_error>
#include <thread>

#include "schema/digest.h"
#include "schema/errors.h"
#include "schema/files.h"
#include "schema/user_folders.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr int kRetries = 5;
constexpr int kMostRenames = 5;
constexpr size_t kCommitDigits = 40;
constexpr size_t kSha256Digits = 64;

bool is_hexadecimal(const std::string& text) {
  return !text.empty() &&
         text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool is_commit(const std::string& text) {
  return text.size() == kCommitDigits && is_hexadecimal(text);
}

bool is_transient(long status) {
  return status == 408 || status == 429 || status == 500 ||
         (status >= 502 && status <= 504);
}

void wait_to_retry(const HubOptions& options, int attempt) {
  std::this_thread::sleep_for(options.first_retry * std::min(1 << attempt, 8));
}

/// A large file is described by the linked headers, beside its redirect.
std::string etag_of(const HttpResponse& response) {
  auto etag = response.header("x-linked-etag");
  if (etag.empty()) etag = response.header("etag");
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  return etag;
}

std::string size_of(const HttpResponse& response) {
  return response.header(response.status == 200 ? "content-length"
                                                : "x-linked-size");
}

class WritableFile {
 public:
  WritableFile(const fs::path& path, int flags) {
    fs::create_directories(path.parent_path());
    descriptor_ =
        ::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (descriptor_ < 0) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot write " + path.string());
    }
  }
  WritableFile(const WritableFile&) = delete;
  WritableFile& operator=(const WritableFile&) = delete;
  ~WritableFile() { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

void write_cache_entry(const fs::path& path, const std::string& content) {
  fs::create_directories(path.parent_path());
  write_file_atomically(path, content);
}

/// A later download overwrites what a killed one left. Hosts that share a
/// cache may not share its locks, so each has a name of its own.
fs::path partial_name(const fs::path& blob) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format("{}.{}.incomplete", blob.string(), host.data());
}

}  // namespace

HubOptions HubOptions::from_environment() {
  const auto set_home = environment_value("HF_HOME");
  const auto home =
      set_home ? fs::path(*set_home) : cache_home() / "huggingface";
  auto token = environment_value("HF_TOKEN");
  if (!token && fs::exists(home / "token")) token = read_file(home / "token");
  const auto offline =
      boost::to_lower_copy(environment_value("HF_HUB_OFFLINE").value_or(""));
  auto endpoint =
      environment_value("HF_ENDPOINT").value_or("https://huggingface.co");
  while (endpoint.ends_with('/')) endpoint.pop_back();
  return {
      .endpoint = endpoint,
      .cache = fs::absolute(
          environment_value("HF_HUB_CACHE").value_or((home / "hub").string())),
      .token = boost::trim_copy(token.value_or("")),
      .offline = offline == "1" || offline == "on" || offline == "yes" ||
                 offline == "true"};
}

bool is_repository_id(const std::string& text) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' ||
           letter == '.' || letter == '/';
  };
  return stays_inside(text) && std::ranges::all_of(text, allowed) &&
         std::ranges::count(text, '/') <= 1 && !text.starts_with('.') &&
         !text.ends_with('/');
}

bool stays_inside(const std::string& relative) {
  const fs::path path(relative);
  return !path.empty() && path.is_relative() &&
         std::ranges::count(path, fs::path("..")) == 0;
}

HubRepository::HubRepository(std::string id, std::string revision,
                             HubOptions options)
    : id_(std::move(id)),
      revision_(std::move(revision)),
      options_(std::move(options)),
      folder_(options_.cache /
              ("models--" + boost::replace_all_copy(id_, "/", "--"))) {
  if (!stays_inside(revision_)) {
    throw InputError(
        fmt::format("'{}' is not a branch, tag or commit", revision_));
  }
  if (options_.offline) unreachable_ = "HF_HUB_OFFLINE is set";
  const auto reference = folder_ / "refs" / revision_;
  const auto known = fs::is_regular_file(reference)
                         ? boost::trim_copy(read_file(reference))
                         : revision_;
  if (is_commit(known)) commit_ = known;
}

fs::path HubRepository::snapshot() const {
  return folder_ / "snapshots" / commit_;
}

bool HubRepository::fetch(const std::string& name) {
  const auto absence = [&] { return folder_ / ".no_exist" / commit_ / name; };
  if (!commit_.empty()) {
    if (fs::exists(snapshot() / name)) return true;
    if (fs::exists(absence())) return false;
  }
  if (!unreachable_.empty()) return false;

  auto url = fmt::format("{}/{}/resolve/{}/{}", options_.endpoint, id_,
                         commit_.empty() ? url_escape(revision_) : commit_,
                         boost::replace_all_copy(url_escape(name), "%2F", "/"));
  const auto response = look_up(url);
  if (!response.failure.empty() || is_transient(response.status)) {
    unreachable_ = fmt::format("{} cannot be reached ({})", options_.endpoint,
                               response.failure.empty()
                                   ? fmt::format("HTTP {}", response.status)
                                   : response.failure);
    return false;
  }
  if (response.status >= 400) {
    refuse_unless_entry_missing(response);
    if (!commit_.empty()) write_cache_entry(absence(), "");
    return false;
  }
  const RemoteFile file{url, etag_of(response), size_of(response)};
  const auto commit = response.header("x-repo-commit");
  if (!is_hexadecimal(file.etag) || !is_commit(commit)) {
    throw InputError(fmt::format(
        "{} does not answer as a Hugging Face hub does; check HF_ENDPOINT and "
        "any proxy",
        options_.endpoint));
  }
  if (commit_.empty()) adopt_commit(commit);
  download(name, file);
  return true;
}

/// Follows the redirects of a renamed repository, which are relative.
HttpResponse HubRepository::look_up(std::string& url) const {
  for (int attempt = 0, renames = 0;;) {
    auto response = http_head(url, options_.token);
    const auto location = response.header("location");
    if (is_transient(response.status) && attempt < kRetries) {
      wait_to_retry(options_, attempt++);
    } else if (location.starts_with('/') && !location.starts_with("//") &&
               renames++ < kMostRenames) {
      url.erase(url.find('/', url.find("//") + 2)).append(location);
    } else {
      return response;
    }
  }
}

void HubRepository::refuse_unless_entry_missing(
    const HttpResponse& response) const {
  const auto code = response.header("x-error-code");
  if (code == "GatedRepo") {
    throw ModelUnreachable(fmt::format(
        "the model {0} is gated; accept its terms at {1}/{0} and set HF_TOKEN "
        "to a token of that account",
        id_, options_.endpoint));
  }
  if (code == "RevisionNotFound") {
    throw InputError(
        fmt::format("the model {} has no revision '{}'", id_, revision_));
  }
  // Mirrors send no code. Once a commit is known, a 404 is about the file.
  if (code == "EntryNotFound" ||
      (code.empty() && response.status == 404 && !commit_.empty())) {
    return;
  }
  const auto message = fmt::format(
      "'{}' is neither a folder nor a model that {} offers (HTTP {}); check "
      "the spelling, or set HF_TOKEN if it is private",
      id_, options_.endpoint, response.status);
  if (response.status == 401 || response.status == 403) {
    throw ModelUnreachable(message);
  }
  throw InputError(message);
}

void HubRepository::adopt_commit(const std::string& commit) {
  commit_ = commit;
  write_cache_entry(folder_ / "refs" / revision_, commit);
}

void HubRepository::download(const std::string& name,
                             const RemoteFile& file) const {
  const WritableFile lock(
      options_.cache / ".locks" / folder_.filename() / (file.etag + ".lock"),
      0);
  ::flock(lock.descriptor(), LOCK_EX);

  const auto blob = folder_ / "blobs" / file.etag;
  const auto partial = partial_name(blob);
  for (int attempt = 0; !fs::exists(blob); ++attempt) {
    const auto megabytes = std::strtod(file.size.c_str(), nullptr) / 1e6;
    if (megabytes >= 10) {
      fmt::print(stderr, "ablate: downloading {} of {} ({:.0f} MB)\n", name,
                 id_, megabytes);
    }
    std::string failure;
    try {
      failure = try_download(file, partial);
    } catch (...) {
      fs::remove(partial);
      throw;
    }
    if (failure.empty()) {
      fs::rename(partial, blob);
      break;
    }
    fs::remove(partial);
    if (attempt == kRetries) {
      throw InputError(fmt::format(
          "cannot download {} of {} ({}); check the network and try again",
          name, id_, failure));
    }
    wait_to_retry(options_, attempt);
  }

  const auto link = snapshot() / name;
  fs::create_directories(link.parent_path());
  if (fs::exists(link)) return;
  fs::remove(link);  // It dangles if its blob was deleted.
  fs::create_symlink(blob.lexically_relative(link.parent_path()), link);
}

/// Returns the cause of a failure that another try may not meet, or nothing.
std::string HubRepository::try_download(const RemoteFile& file,
                                        const fs::path& partial) const {
  const WritableFile output(partial, O_TRUNC);
  const auto response =
      http_get(file.url, options_.token, [&](std::string_view bytes) {
        write_all(output.descriptor(), bytes, partial);
      });
  if (!response.failure.empty()) return response.failure;
  if (response.status != 200) return fmt::format("HTTP {}", response.status);
  if (!file.size.empty() &&
      std::to_string(fs::file_size(partial)) != file.size) {
    return fmt::format("{} of {} bytes arrived", fs::file_size(partial),
                       file.size);
  }
  if (file.etag.size() == kSha256Digits &&
      sha256_of_file(partial) != file.etag) {
    return "it does not match its checksum";
  }
  return ::fsync(output.descriptor()) == 0 ? "" : "it could not be stored";
}

}  // namespace ablate
