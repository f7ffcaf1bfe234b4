#pragma once

#include "harness/dashboard/kept_state.h"
#include "harness/dashboard/routes.h"

namespace ablate::dashboard {

/// Finds who asks, and answers if the table of routes lets them.
class Dashboard {
 public:
  Dashboard(Database& database, const Workspace& workspace, KeptState& kept,
            Site site, EndHookRunner run_end_hook)
      : database_(database),
        workspace_(workspace),
        kept_(kept),
        site_(std::move(site)),
        run_end_hook_(std::move(run_end_hook)) {}

  bool is_owner(const Request& request) const;
  Response answer(const Request& request);

 private:
  Database& database_;
  const Workspace& workspace_;
  KeptState& kept_;
  Site site_;
  EndHookRunner run_end_hook_;
  ReportCache reports_;
};

}  // namespace ablate::dashboard
