#pragma once

#include "reports/render/document.h"

namespace ablate::reports {

/// A whole page, with its style sheet and script inside.
std::string to_html(const Page& page);

/// Allows that style sheet and script, and requests to the page's own origin.
const std::string& content_security_policy();

}  // namespace ablate::reports
