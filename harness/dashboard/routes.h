#pragma once

#include "harness/dashboard/visit.h"

namespace ablate::dashboard {

enum class Method { kGet, kPost };

constexpr auto kRatingPath = "/rate";

struct Route {
  std::string_view path;  // A star stands for a study or a run.
  Response (*answer)(const Visit&);
  Role least = Role::kOwner;
  Method method = Method::kGet;

  /// The owner may do all that a reader may. A rater's routes are theirs alone.
  bool admits(Role role) const {
    return role == least || (role == Role::kOwner && least == Role::kReader);
  }
};

/// Null if there is none.
const Route* find_route(std::string_view path, Method method);

/// With the bar of links that this visitor gets.
Response page_response(const Visit& visit, reports::Page page,
                       int status = 200);

Response json_response(const Json& value, int status = 200);

}  // namespace ablate::dashboard
