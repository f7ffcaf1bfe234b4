#pragma once

#include <boost/algorithm/string.hpp>
#include <boost/regex.hpp>

#include "tests/support/project/project.h"

namespace ablate::testing {

using Words = std::vector<std::string>;

struct Answer {
  int status = 0;  // Zero if there was none.
  std::string body;
};

/// Asks with curl. `launcher` goes before it, as `ip netns exec` does.
inline Answer fetch(const std::string& url, const Words& options = {},
                    Words launcher = {}) {
  launcher.insert(launcher.end(),
                  {"curl", "--silent", "--globoff", "--noproxy", "*",
                   "--max-time", "60", "--write-out", "%{http_code}", url});
  launcher.insert(launcher.end(), options.begin(), options.end());
  const std::string output =
      run_to_end({.arguments = std::move(launcher)}).output;
  const size_t code = output.size() - 3;
  return {std::stoi(output.substr(code)), output.substr(0, code)};
}

/// The first group of each match.
inline Words matches(const std::string& text, const std::string& pattern) {
  const boost::regex wanted(pattern);
  return {boost::sregex_token_iterator(text.begin(), text.end(), wanted, 1),
          {}};
}

inline std::string unescaped(std::string attribute) {
  boost::replace_all(attribute, "&amp;", "&");
  return attribute;
}

inline std::string origin_in(const std::string& url) {
  return url.substr(0, url.find('/', url.find("//") + 2));
}

inline std::string key_in(const std::string& url) {
  return url.substr(url.rfind('=') + 1);
}

/// A running `ablate serve`.
struct Serving {
  explicit Serving(Command command) : process(std::move(command)) {
    eventually([&] {
      return process.output().ends_with('\n') || process.has_ended();
    });
    if (process.has_ended()) throw std::runtime_error(process.errors());
    url = boost::trim_copy(process.output());
  }

  std::string origin() const { return origin_in(url); }
  std::string token() const { return key_in(url); }
  std::string at(const std::string& path) const {
    return origin() + path + "?token=" + token();
  }

  Background process;
  std::string url;
};

/// The link that `ablate share` prints.
inline std::string share(const Project& project, Words arguments) {
  arguments.insert(arguments.begin(), "share");
  return boost::trim_copy(project.must(std::move(arguments)));
}

}  // namespace ablate::testing
