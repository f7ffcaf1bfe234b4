#pragma once

#include <string>
#include <string_view>

namespace ablate::dashboard {

/// Where people reach the dashboard.
struct Site {
  std::string scheme;
  std::string host;  // An IPv6 address has no brackets.
  int port = 0;
  std::string prefix;  // Empty, or such as "/ablate".

  /// As a browser writes it, such as https://lab.example:8642.
  std::string origin() const;
  std::string url() const { return origin() + prefix; }
};

/// Throws InputError.
Site parse_site(const std::string& url);

/// "lab.example" for "lab.example:80", and "::1" for "[::1]:80" or "::1".
std::string host_of(std::string_view authority);

bool is_loopback(const std::string& host);

}  // namespace ablate::dashboard
