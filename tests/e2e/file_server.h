#pragma once

#include "tests/support/project/project.h"

namespace ablate::testing {

/// Serves a folder on loopback, also when it is asked as a proxy.
class FileServer {
 public:
  explicit FileServer(const std::filesystem::path& folder)
      : server_({.arguments = {ABLATE_NODE, "-e", R"js(
          const fs = require("fs");
          const server = require("http").createServer((request, response) => {
            fs.writeSync(2, request.url + "\n");
            fs.readFile("." + new URL(request.url, "http://localhost").pathname,
              (error, content) => response.writeHead(error ? 404 : 200).end(content));
          });
          server.listen(0, "127.0.0.1", () => console.log("%s", server.address().port));)js"},
                 .directory = folder}) {
    if (!eventually([&] { return server_.output().ends_with('\n'); }))
      throw std::runtime_error("node said: " + server_.errors());
  }

  std::string url() const {
    return "http://127.0.0.1:" + last_line(server_.output());
  }

  /// A line for each request so far.
  std::string requests() const { return server_.errors(); }

 private:
  Background server_;
};

}  // namespace ablate::testing
