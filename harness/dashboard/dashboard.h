#pragma once

#include "harness/dashboard/http/server.h"
#include "harness/dashboard/rating_page.h"
#include "harness/dashboard/report_cache.h"
#include "harness/system/workspace.h"

namespace ablate::dashboard {

/// Turns a request that has passed the server's checks into a page or JSON.
class Dashboard {
 public:
  Dashboard(Database& database, const Workspace& workspace, std::string token)
      : database_(database), workspace_(workspace), token_(std::move(token)) {}

  Response answer(const std::string& path, Parameters parameters, bool posted);

 private:
  Database& database_;
  const Workspace& workspace_;
  std::string token_;
  ReportCache reports_;
};

}  // namespace ablate::dashboard
