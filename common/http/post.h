#pragma once

#include "common/http/http.h"

namespace ablate {

/// Follows no redirect. The body of an error is not received.
HttpResponse http_post_json(const HttpRequest& request, const std::string& body,
                            const BodyReceiver& receive);

}  // namespace ablate
