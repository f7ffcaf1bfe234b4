#pragma once

#include "harness/database/server_files.h"

namespace ablate {

/// Makes the server's key and its self-signed certificate, unless both are
/// there. Clients trust that one certificate, so it need not name a host.
void ensure_certificate(const ServerFiles& files);

/// The same for a web server, whose certificate names its host, if one is
/// given.
void ensure_certificate(const std::filesystem::path& certificate_file,
                        const std::filesystem::path& key_file,
                        const std::string& host);

}  // namespace ablate
