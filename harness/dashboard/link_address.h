#pragma once

#include "harness/dashboard/routes.h"

namespace ablate::dashboard {

/// The page that a link opens.
inline Address link_address(const Site& site, const Visitor& holder) {
  if (holder.role == Role::kRater)
    return {kRatingPath, {{"key", holder.key}}, site.prefix};
  const Address home("/", {{"token", holder.key}}, site.prefix);
  return holder.study.empty() ? home : home.study(holder.study);
}

inline std::string whole_address(const Site& site, const Visitor& holder) {
  return site.origin() + link_address(site, holder).text();
}

}  // namespace ablate::dashboard
