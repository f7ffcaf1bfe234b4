#include "web/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <cctype>
#include <exception>
#include <memory>
#include <new>

#include <boost/algorithm/string/case_conv.hpp>
#include "schema/user_folders.h"

namespace ablate {
namespace {

constexpr long kConnectSeconds = 15;
constexpr long kStalledSeconds = 300;
constexpr long kMostRedirects = 8;

class HttpRequest {
 public:
  HttpRequest(const std::string& url, const std::string& token) {
    if (!handle_) throw std::bad_alloc();
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "ablate");
    set(CURLOPT_ACCEPT_ENCODING, "identity");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, kStalledSeconds);
    if (!token.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, token.c_str());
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

  HttpResponse perform() {
    HttpResponse response;
    const auto code = curl_easy_perform(handle_.get());
    if (code != CURLE_OK) response.failure = curl_easy_strerror(code);
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &response.status);
    curl_header* header = nullptr;
    while ((header = curl_easy_nextheader(handle_.get(), CURLH_HEADER, -1,
                                          header)) != nullptr) {
      response.headers[boost::to_lower_copy(std::string(header->name))] =
          header->value;
    }
    return response;
  }

 private:
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{
      curl_easy_init(), curl_easy_cleanup};
};

/// Carries an exception past libcurl's C frames.
struct BodySink {
  const std::function<void(std::string_view)>* receive;
  std::exception_ptr error;
};

size_t write_body(const char* data, size_t /*one*/, size_t size, void* target) {
  auto* sink = static_cast<BodySink*>(target);
  try {
    (*sink->receive)({data, size});
    return size;
  } catch (...) {
    sink->error = std::current_exception();
    return CURL_WRITEFUNC_ERROR;
  }
}

}  // namespace

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

HttpResponse http_head(const std::string& url, const std::string& token) {
  HttpRequest request(url, token);
  request.set(CURLOPT_NOBODY, 1L);
  return request.perform();
}

HttpResponse http_get(const std::string& url, const std::string& token,
                      const std::function<void(std::string_view)>& receive) {
  BodySink sink{.receive = &receive};
  HttpRequest request(url, token);
  request.set(CURLOPT_FOLLOWLOCATION, 1L);
  request.set(CURLOPT_MAXREDIRS, kMostRedirects);
  request.set(CURLOPT_WRITEFUNCTION, write_body);
  request.set(CURLOPT_WRITEDATA, &sink);
  auto response = request.perform();
  if (sink.error) std::rethrow_exception(sink.error);
  return response;
}

std::string url_escape(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())),
      curl_free);
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

}  // namespace ablate
