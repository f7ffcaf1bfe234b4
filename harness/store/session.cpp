#include "harness/store/session.h"

namespace ablate {

Session::Session(const std::optional<std::string>& url) try
    : workspace_(Workspace::locate()),
      server_(url ? nullptr : std::make_unique<EmbeddedServer>(workspace_)),
      database_([this, url] { return url ? *url : server_->url(); }) {
} catch (const DatabaseUnavailable& error) {
  if (!url) throw;
  throw DatabaseUnavailable(
      std::string(error.what()) +
      ". Check ABLATE_DATABASE_URL, or unset it to use the workspace's own");
}

}  // namespace ablate
