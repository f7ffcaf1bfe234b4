#include "harness/dashboard/http/site.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "common/errors.h"

namespace ablate::dashboard {

std::string Site::origin() const {
  std::string text =
      scheme + "://" +
      (host.find(':') == std::string::npos ? host : "[" + host + "]");
  if (port != (scheme == "https" ? 443 : 80)) text += fmt::format(":{}", port);
  return text;
}

Site parse_site(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(
      curl_url(), curl_url_cleanup);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
    std::string copy = text == nullptr ? "" : text;
    curl_free(text);
    return copy;
  };
  const bool valid =
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
  std::string prefix = part(CURLUPART_PATH);
  while (prefix.ends_with('/')) prefix.pop_back();
  const bool plain = std::ranges::all_of(prefix, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("/-._~@").find(static_cast<char>(letter)) !=
               std::string_view::npos;
  });
  const std::string scheme = part(CURLUPART_SCHEME);
  if (!valid || (scheme != "http" && scheme != "https") || !plain ||
      prefix.starts_with("//") || !part(CURLUPART_USER).empty() ||
      url.find_first_of("?#") != std::string::npos) {
    throw InputError(fmt::format(
        "'{}' is not an address for the dashboard; write one such as "
        "https://lab.example/ablate, with no query",
        url));
  }
  return {scheme, host_of(part(CURLUPART_HOST)),
          std::stoi(part(CURLUPART_PORT)), prefix};
}

std::string host_of(std::string_view authority) {
  if (authority.starts_with('[')) {
    authority = authority.substr(1, authority.find(']') - 1);
  } else if (std::ranges::count(authority, ':') == 1) {
    authority = authority.substr(0, authority.find(':'));
  }
  std::string host(authority);
  std::ranges::transform(host, host.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  return host;
}

bool is_loopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

}  // namespace ablate::dashboard
