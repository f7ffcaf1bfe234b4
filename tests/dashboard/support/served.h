#pragma once

#include "tests/support/project/project.h"

namespace ablate::testing {

struct Reply {
  long status = 0;
  std::string headers;
  std::string body;
};

/// A real `ablate serve` on a free port.
class Served {
 public:
  explicit Served(const Project& project);

  int pid() const { return server_->pid(); }
  const std::string& port() const { return port_; }
  const std::string& token() const { return token_; }

  /// With just these headers, and so perhaps without the token.
  Reply request(const std::string& path,
                const std::vector<std::string>& headers,
                const char* method = "GET") const;

  Reply get(const std::string& path) const;

  /// The body of a request that must succeed.
  std::string page(const std::string& path) const;
  Json json(const std::string& path) const { return Json::parse(page(path)); }

 private:
  std::unique_ptr<Background> server_;
  std::string port_;
  std::string token_;
};

/// Ends every queued job as a worker would have, with a validation and a test
/// F1 that are the same SQL expression over `levels` and `seed`. It makes
/// studies too large to run.
void finish_jobs(const Project& project, const std::string& score);

/// Runs statements on the private tables.
void change_tables(const Project& project, const std::string& statements);

}  // namespace ablate::testing
