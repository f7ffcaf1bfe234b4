#include <fmt/format.h>

#include <cstdio>

#include "harness/cli/commands.h"
#include "harness/cli/on_end.h"
#include "harness/dashboard/dashboard.h"
#include "harness/database/session.h"
#include "harness/scheduler/reaper.h"
#include "harness/system/console.h"
#include "harness/system/host.h"
#include "harness/system/stop_signals.h"
#include "reports/render/html.h"

namespace ablate {
namespace {

struct ServeArguments {
  std::optional<int> port;
  std::optional<std::string> listen;
  std::optional<std::string> url;
  std::string certificate;
  std::string private_key;
  bool plain_http = false;
  bool new_token = false;
};

/// The host of --listen. A port after it is moved to `arguments`.
std::string take_listen_address(ServeArguments& arguments) {
  if (!arguments.listen) return "127.0.0.1";
  const std::string& text = *arguments.listen;
  std::string host = dashboard::host_of(text);
  const std::string rest = text.substr(
      std::min(text.size(), host.size() + (text[0] == '[' ? 2 : 0)));
  constexpr std::string_view kDigits = "0123456789";
  const bool has_port = rest.size() > 1 && rest.size() < 7 && rest[0] == ':' &&
                        rest.find_first_not_of(kDigits, 1) == rest.npos &&
                        std::stoi(rest.substr(1)) <= 65535;
  if (host.empty() || (!rest.empty() && !has_port) ||
      host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.:-_") !=
          host.npos ||
      host.find_first_not_of(kDigits) == host.npos) {
    throw InputError(fmt::format(
        "--listen takes an address or name of this machine, such as 0.0.0.0 or "
        "192.0.2.7:8642, not '{}'",
        text));
  }
  if (has_port) {
    const int port = std::stoi(rest.substr(1));
    if (arguments.port.value_or(port) != port)
      throw InputError("--listen and --port name different ports; give one");
    arguments.port = port;
  }
  return host;
}

/// A proxy on this machine has done the TLS already.
bool uses_tls(const ServeArguments& arguments, const std::string& address) {
  if (!arguments.certificate.empty()) return true;
  return arguments.listen && !arguments.plain_http &&
         !(arguments.url && dashboard::is_loopback(address));
}

/// The site's port is not yet known unless --url gave it.
dashboard::Site site_of(const ServeArguments& arguments,
                        const std::string& address) {
  const bool tls = uses_tls(arguments, address);
  if (!arguments.url) {
    const bool everywhere = address == "0.0.0.0" || address == "::";
    return {tls ? "https" : "http",
            everywhere ? dashboard::host_of(host_name()) : address};
  }
  dashboard::Site site = dashboard::parse_site(*arguments.url);
  if (site.scheme == "http" && !dashboard::is_loopback(site.host) &&
      !arguments.plain_http) {
    throw InputError(
        "with an http:// address, keys and results would cross the network "
        "unencrypted; give an https:// one, or add --plain-http");
  }
  return site;
}

/// In the order in which to try them, the last time's first.
std::vector<int> ports_to_try(const ServeArguments& arguments,
                              const dashboard::KeptState& kept) {
  const int asked = arguments.port.value_or(dashboard::kDefaultPort);
  // A proxy would not find the server on another port.
  if (asked != 0 && (arguments.port || arguments.url)) return {asked};
  return {kept.port_taken_for(asked).value_or(asked), asked, 0};
}

void explain_access(const ServeArguments& arguments,
                    const dashboard::ServerOptions& options,
                    const dashboard::Server& server) {
  say("The dashboard is at that address until you press Ctrl-C.");
  if (!arguments.listen && !arguments.url) return;
  say(fmt::format(
      "It listens for {} on {}, port {}. That address is yours alone; `{} "
      "share` makes links for others.",
      options.tls ? "HTTPS" : "plain HTTP", options.address, server.port(),
      invocation()));
  if (options.tls && arguments.certificate.empty()) {
    say(fmt::format(
        "Its certificate, {}, is self-signed, so a browser warns of it. Go on "
        "if the SHA-256 fingerprint is\n{}",
        options.tls->certificate.string(), server.fingerprint()));
  }
}

int serve(ServeArguments arguments) {
  dashboard::ServerOptions options{
      .address = take_listen_address(arguments),
      .content_security_policy = reports::content_security_policy()};
  dashboard::Site site = site_of(arguments, options.address);
  Session session;
  dashboard::KeptState kept(session.workspace());
  if (arguments.new_token) {
    kept.replace_token();
    say("The token is replaced. Addresses with the old one no longer work.");
  }
  options.ports = ports_to_try(arguments, kept);
  if (arguments.url) options.public_origin = site.origin();
  if (!arguments.certificate.empty()) {
    options.tls.emplace(arguments.certificate, arguments.private_key);
  } else if (uses_tls(arguments, options.address)) {
    options.tls = kept.certificate_for(site.host);
  }
  catch_stop_signals();
  std::optional<dashboard::Dashboard> pages;  // It must outlive the server.
  dashboard::Server server(options);
  if (!arguments.url) site.port = server.port();
  const auto first_url = kept.record_start(
      arguments.port.value_or(dashboard::kDefaultPort), server.port(), site);
  pages.emplace(session.database(), session.workspace(), kept, site,
                [&](std::int64_t study) { run_end_hooks(session, {study}); });
  const DeadWorkerWatch dead_workers(session.database(), session.workspace());
  server.start(std::bind_front(&dashboard::Dashboard::answer, &*pages),
               std::bind_front(&dashboard::Dashboard::is_owner, &*pages));
  fmt::print("{}/?token={}\n", site.url(), kept.token());
  std::fflush(stdout);
  explain_access(arguments, options, server);
  if (first_url) {
    say(
        fmt::format("Another `{} serve` of yours is already running for this "
                    "workspace, at {}. It goes on, and takes the same token.",
                    invocation(), *first_url));
  }
  while (sleep_unless_stopped(std::chrono::hours(1))) {
  }
  return 0;
}

}  // namespace

Action define_serve(CLI::App& command) {
  auto arguments = std::make_shared<ServeArguments>();
  command
      .add_option("--port", arguments->port,
                  "0 takes any free one, as does a busy default")
      ->check(CLI::Range(0, 65535))
      ->default_str(std::to_string(dashboard::kDefaultPort));
  command
      .add_option("--listen", arguments->listen,
                  "Answer other machines on this address, over TLS")
      ->type_name("ADDRESS");
  command
      .add_option("--url", arguments->url,
                  "The address that people open, such as a proxy's")
      ->type_name("URL");
  auto* certificate =
      command
          .add_option("--certificate", arguments->certificate,
                      "For TLS, in PEM format; by default a self-signed one")
          ->type_name("FILE");
  command
      .add_option("--private-key", arguments->private_key, "That certificate's")
      ->type_name("FILE")
      ->needs(certificate);
  certificate->needs("--private-key");
  command
      .add_flag("--plain-http", arguments->plain_http,
                "Do without TLS, on a network that you trust")
      ->excludes(certificate);
  command.add_flag(
      "--new-token", arguments->new_token,
      "Replace your token, and so close every address that has it");
  return [arguments] { return serve(*arguments); };
}

}  // namespace ablate
