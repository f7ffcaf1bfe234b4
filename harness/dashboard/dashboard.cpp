#include "harness/dashboard/dashboard.h"

#include <fmt/format.h>
#include <openssl/crypto.h>

#include <algorithm>

#include "common/http/http.h"
#include "harness/database/unavailable.h"
#include "harness/results/provenance.h"
#include "harness/system/console.h"

namespace ablate::dashboard {
namespace {

/// A path, as the table of routes sees it.
struct RoutedPath {
  std::string whole;
  std::string route;  // With a star in the subject's place.
  std::string subject;
  std::string part;

  bool is_known() const {
    return find_route(route, Method::kGet) != nullptr ||
           find_route(route, Method::kPost) != nullptr;
  }
};

RoutedPath split_path(const std::string& path) {
  for (const std::string_view head :
       {"/studies/", "/runs/", "/api/studies/", "/api/runs/"}) {
    if (!path.starts_with(head)) continue;
    const size_t end = std::min(path.find('/', head.size()), path.size());
    return {path, std::string(head) + "*" + path.substr(end),
            path.substr(head.size(), end - head.size()),
            path.substr(std::min(end + 1, path.size()))};
  }
  return {path, path};
}

/// Some proxies take their prefix off, and some leave it on.
RoutedPath route_of(const std::string& path, const std::string& prefix) {
  if (prefix.empty()) return split_path(path);
  if (path == prefix) return split_path("/");
  if (path.starts_with(prefix + "/")) {
    RoutedPath inner = split_path(path.substr(prefix.size()));
    if (inner.is_known() || !split_path(path).is_known()) return inner;
  }
  return split_path(path);
}

std::string encoded_path(const std::string& path) {
  std::string encoded;
  for (const char letter : path)
    encoded += letter == '/' ? "/" : url_escape({letter});
  return encoded;
}

/// A link to one study opens only addresses that name no other.
void require_own_study(const Visit& visit, const std::string& route) {
  if (visit.visitor.study.empty()) return;
  std::vector<std::string> runs = visit.here.all("run");
  std::vector<std::string> studies = visit.here.all("study");
  if (route.find("/runs/*") != std::string::npos) {
    runs.push_back(visit.subject);
  } else if (route.find('*') != std::string::npos) {
    studies.push_back(visit.subject);
  }
  for (const std::string& study : studies) {
    if (!visit.may_see(study)) throw Forbidden();
  }
  for (const std::string& run : runs) {
    if (!run.empty()) visit.require_sight_of(whole_number(run, "a run"));
  }
}

Response dispatch(const Visit& visit, const RoutedPath& path,
                  const std::string& method) {
  if (!path.is_known()) {
    if (!visit.is_owner()) throw Forbidden();
    throw NotFound(path.whole.starts_with("/api/")
                       ? "the API has no such address"
                       : "there is no such page");
  }
  const bool posted = method == "POST";
  const Route* route =
      posted || method == "GET" || method == "HEAD"
          ? find_route(path.route, posted ? Method::kPost : Method::kGet)
          : nullptr;
  if (route == nullptr)
    return refusal(405, "This address does not take that method.");
  if (!route->admits(visit.visitor.role)) throw Forbidden();
  require_text(path.whole);
  visit.here.require_text_values();
  require_own_study(visit, path.route);
  return route->answer(visit);
}

Response failure_response(const Visit& visit, int status, const char* title,
                          std::string message) {
  if (!visit.is_owner())
    message = reports::Redactor("", private_variables("")).text(message);
  if (visit.here.path().starts_with("/api/"))
    return json_response({{"error", message}}, status);
  return page_response(
      visit,
      {.title = title,
       .sections = {{"error", "", {reports::Paragraph{message, "warning"}}}},
       .live = status == 503 && visit.visitor.role != Role::kRater},
      status);
}

/// The cause of a fault may name what only the owner may see.
std::string cause_for(const Visit& visit, const std::exception& error) {
  if (visit.is_owner()) return error.what();
  warn_once(fmt::format("a request through a link failed: {}", error.what()));
  return "That did not work, and nothing was saved. Reload this page in a "
         "moment.";
}

}  // namespace

bool Dashboard::is_owner(const Request& request) const {
  const std::string token = kept_.token();
  return request.token.size() == token.size() &&
         CRYPTO_memcmp(request.token.data(), token.data(), token.size()) == 0;
}

Response Dashboard::answer(const Request& request) {
  const RoutedPath path = route_of(request.path, site_.prefix);
  const bool rating = path.route == kRatingPath;
  // An address only ever carries the key that its own request came with.
  Visit visit{.database = database_,
              .workspace = workspace_,
              .reports = reports_,
              .site = site_,
              .run_end_hook = run_end_hook_,
              .visitor = Visitor{rating ? Role::kRater : Role::kReader},
              .here = Address(encoded_path(path.whole), request.parameters,
                              site_.prefix)
                          .with("token", rating ? "" : request.token),
              .subject = path.subject,
              .part = path.part};
  try {
    if (rating) {
      const auto rater =
          find_holder(database_, Role::kRater, visit.here["key"]);
      if (!rater) {
        return failure_response(
            visit, 404, "This link is not valid",
            "It was withdrawn, or is not whole. Ask for a new one.");
      }
      visit.visitor = *rater;
    } else if (is_owner(request)) {
      visit.visitor.role = Role::kOwner;
    } else if (const auto reader =
                   find_holder(database_, Role::kReader, request.token)) {
      visit.visitor = *reader;
    } else {
      return refusal(401,
                     "This address has no valid key. Open the whole address "
                     "that “ablate serve” printed, or that you were sent; a "
                     "link that was withdrawn no longer works.");
    }
  } catch (const std::exception& error) {
    // No page, since the key is not known to be good.
    return refusal(503, cause_for(visit, error));
  }
  try {
    return dispatch(visit, path, request.method);
  } catch (const Forbidden& error) {
    return refusal(403, error.what());
  } catch (const NotFound& error) {
    return failure_response(visit, 404, "Not found", error.what());
  } catch (const InputError& error) {
    return failure_response(visit, 400,
                            request.method == "POST" ? "That cannot be done"
                                                     : "That cannot be shown",
                            error.what());
  } catch (const DatabaseUnavailable& error) {
    return failure_response(visit, 503, "Waiting for the database",
                            cause_for(visit, error));
  } catch (const std::exception& error) {
    return failure_response(visit, 500, "Something went wrong",
                            cause_for(visit, error));
  }
}

}  // namespace ablate::dashboard
