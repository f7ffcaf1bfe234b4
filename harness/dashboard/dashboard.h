#pragma once

#include "harness/dashboard/kept_state.h"
#include "harness/dashboard/routes.h"

namespace ablate::dashboard {

/// Finds who asks, and answers if the table of routes lets them.
class Dashboard {
 public:
  Dashboard(Database& database, const Workspace& workspace, KeptState& kept,
            Site site)
      : database_(database),
        workspace_(workspace),
        kept_(kept),
        site_(std::move(site)) {}

  bool is_owner(const Request& request) const;
  Response answer(const Request& request);

 private:
  Database& database_;
  const Workspace& workspace_;
  KeptState& kept_;
  Site site_;
  ReportCache reports_;
};

}  // namespace ablate::dashboard
