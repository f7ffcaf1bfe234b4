#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace ablate {

struct HttpResponse {
  long status = 0;
  std::map<std::string, std::string> headers;  // Names are in lower case.
  std::string failure;  // Why there is no whole response, if there is none.

  /// Empty if the header is absent.
  std::string header(const std::string& name) const;
};

/// Follows no redirect.
HttpResponse http_head(const std::string& url, const std::string& token);

/// Follows redirects, dropping the token when the host or port changes.
HttpResponse http_get(const std::string& url, const std::string& token,
                      const std::function<void(std::string_view)>& receive);

/// Percent-encodes text for use as one part of a path, a query or a header.
std::string url_escape(const std::string& text);

}  // namespace ablate
