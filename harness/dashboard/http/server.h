#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "harness/system/descriptor.h"

namespace ablate::dashboard {

using Parameters = std::multimap<std::string, std::string>;

struct Response {
  std::string body;
  std::string media_type = "text/html; charset=utf-8";
  int status = 200;
  std::string download_name;  // If the browser should save it.
  std::string location;       // Where it should go next.
  /// Sent in place of `body`, a piece at a time. Nothing in it is let run.
  std::shared_ptr<const Descriptor> file;
};

struct ServerOptions {
  int port = 0;           // Zero takes any free port.
  bool any_port = false;  // Whether to take another if that one is in use.
  std::string token;
  std::string content_security_policy;
  std::string
      guest_path;  // It needs no token; the handler decides who may see it.
  std::vector<std::string> form_paths;  // They also take POST.
};

/// Answers requests on the loopback interface, from threads of its own, until
/// it is destroyed. Only those with the token, or for the guests' path, reach
/// the handler.
class Server {
 public:
  using Handler = std::function<Response(const std::string& path,
                                         const Parameters&, bool posted)>;

  /// Throws InputError if the port is in use.
  Server(ServerOptions options, Handler handler);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Where a browser should go, with the token.
  std::string url() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ablate::dashboard
