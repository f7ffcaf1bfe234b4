#include "common/http/http.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <memory>
#include <new>
#include <optional>

#include <boost/algorithm/string/case_conv.hpp>
#include "common/http/post.h"
#include "common/user_folders.h"

namespace ablate {
namespace {

constexpr long kConnectSeconds = 15;
constexpr long kMostRedirects = 8;

/// The seconds until a used-up quota is renewed, from `"api";r=0;t=55`.
long seconds_to_reset(std::string rate_limit) {
  std::erase(rate_limit, ' ');
  const std::string used_up = ";r=0;t=";
  const auto at = rate_limit.find(used_up);
  if (at == std::string::npos) return 0;
  return std::strtol(&rate_limit[at + used_up.size()], nullptr, 10);
}

class Transfer {
 public:
  explicit Transfer(const HttpRequest& request) {
    if (!handle_) throw std::bad_alloc();
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "ablate");
    set(CURLOPT_ACCEPT_ENCODING, "identity");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, long{request.timeout.count()});
    if (!request.token.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, request.token.c_str());
    }
    // Unlike the curl program, the library reads none of these by itself.
    for (const char* name :
         {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) {
      if (const auto bundle = environment_value(name)) {
        set(CURLOPT_CAINFO, bundle->c_str());
      }
    }
  }

  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(handle_.get(), option, value);
  }

  /// The status and the headers that have arrived.
  HttpResponse so_far() const {
    HttpResponse response{.status = info<long>(CURLINFO_RESPONSE_CODE)};
    curl_header* header = nullptr;
    while ((header = curl_easy_nextheader(handle_.get(), CURLH_HEADER, -1,
                                          header)) != nullptr) {
      response.headers[boost::to_lower_copy(std::string(header->name))] =
          header->value;
    }
    return response;
  }

  HttpResponse perform() {
    const auto code = curl_easy_perform(handle_.get());
    auto response = so_far();
    if (code != CURLE_OK) response.failure = curl_easy_strerror(code);
    response.connected = code != CURLE_COULDNT_RESOLVE_HOST &&
                         code != CURLE_COULDNT_RESOLVE_PROXY &&
                         code != CURLE_COULDNT_CONNECT &&
                         code != CURLE_PEER_FAILED_VERIFICATION &&
                         (code != CURLE_OPERATION_TIMEDOUT ||
                          info<long>(CURLINFO_REQUEST_SIZE) > 0);
    if (const char* target = info<char*>(CURLINFO_REDIRECT_URL)) {
      response.redirect = target;
    }
    const long reset = response.status == 429
                           ? seconds_to_reset(response.header("ratelimit"))
                           : 0;
    response.retry_after = std::chrono::seconds(
        reset > 0 ? reset : info<curl_off_t>(CURLINFO_RETRY_AFTER));
    return response;
  }

 private:
  template <typename Value>
  Value info(CURLINFO name) const {
    Value value{};
    curl_easy_getinfo(handle_.get(), name, &value);
    return value;
  }

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{
      curl_easy_init(), curl_easy_cleanup};
};

struct BodySink {
  void take(std::string_view bytes) {
    if (!head) {
      head = transfer->so_far();
      const auto range = head->header("content-range");  // "bytes 90-99/100"
      const auto digits = range.find_first_of("0123456789");
      if (head->status == 206 && digits != std::string::npos) {
        position = std::strtoull(&range[digits], nullptr, 10);
      }
    }
    if (head->status / 100 == 2) (*receive)(position, bytes);
    position += bytes.size();
  }

  const Transfer* transfer;
  const BodyReceiver* receive;
  std::optional<HttpResponse> head;
  std::uintmax_t position = 0;
  std::exception_ptr error;  // Carried past libcurl's C frames.
};

size_t write_body(const char* data, size_t /*one*/, size_t size, void* target) {
  auto* sink = static_cast<BodySink*>(target);
  try {
    sink->take({data, size});
    return size;
  } catch (...) {
    sink->error = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }
}

HttpResponse receive_body(Transfer& transfer, const BodyReceiver& receive) {
  BodySink sink{.transfer = &transfer, .receive = &receive};
  transfer.set(CURLOPT_WRITEFUNCTION, write_body);
  transfer.set(CURLOPT_WRITEDATA, &sink);
  auto response = transfer.perform();
  if (sink.error) std::rethrow_exception(sink.error);
  return response;
}

/// "scheme://host:port", or nothing if the text is no URL.
std::string origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(
      curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK)
    return "";
  const auto part = [&](CURLUPart name) {
    char* text = nullptr;
    curl_url_get(parsed.get(), name, &text, CURLU_NO_DEFAULT_PORT);
    const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
    return boost::to_lower_copy(std::string(text == nullptr ? "" : text));
  };
  return fmt::format("{}://{}:{}", part(CURLUPART_SCHEME), part(CURLUPART_HOST),
                     part(CURLUPART_PORT));
}

}  // namespace

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string HttpResponse::describe() const {
  if (!failure.empty()) return failure;
  if (retry_after.count() <= 0) return fmt::format("HTTP {}", status);
  return fmt::format("HTTP {}; it asks for a pause of {} s", status,
                     retry_after.count());
}

HttpResponse http_head(const HttpRequest& request) {
  Transfer transfer(request);
  transfer.set(CURLOPT_NOBODY, 1L);
  return transfer.perform();
}

HttpResponse http_get(const HttpRequest& request, std::uintmax_t offset,
                      const BodyReceiver& receive) {
  Transfer transfer(request);
  if (offset > 0) {
    transfer.set(CURLOPT_RANGE, fmt::format("{}-", offset).c_str());
  }
  transfer.set(CURLOPT_FOLLOWLOCATION, 1L);
  transfer.set(CURLOPT_MAXREDIRS, kMostRedirects);
  return receive_body(transfer, receive);
}

HttpResponse http_post_json(const HttpRequest& request, const std::string& body,
                            const BodyReceiver& receive) {
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"),
      curl_slist_free_all);
  Transfer transfer(request);
  transfer.set(CURLOPT_HTTPHEADER, headers.get());
  transfer.set(CURLOPT_POSTFIELDS, body.c_str());
  return receive_body(transfer, receive);
}

HttpRequest redirected(HttpRequest request, const std::string& url) {
  const auto from = origin_of(request.url);
  const auto to = origin_of(url);
  const bool upgraded =
      from.starts_with("http:") && to == "https:" + from.substr(5);
  if (to.empty() || (to != from && !upgraded)) request.token.clear();
  request.url = url;
  return request;
}

std::string url_escape(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())),
      curl_free);
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

}  // namespace ablate
