// Links to the dashboard for readers and raters.

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>

#include "common/terminal_table.h"
#include "harness/cli/commands.h"
#include "harness/dashboard/kept_state.h"
#include "harness/dashboard/link_address.h"
#include "harness/database/session.h"
#include "harness/queue/upkeep.h"
#include "harness/system/console.h"
#include "harness/system/host.h"

namespace ablate {
namespace {

/// Where `serve` was last reached.
dashboard::Site site_for_links(const Session& session) {
  auto site = dashboard::KeptState(session.workspace())
                  .site()
                  .value_or(dashboard::Site{"http", "127.0.0.1",
                                            dashboard::kDefaultPort});
  if (dashboard::is_loopback(site.host)) {
    say(fmt::format(
        "Links work only on this machine for now, as they begin with {1}. For "
        "others, `{0} serve` needs an address that they can reach, as in "
        "--listen 0.0.0.0, or a proxy's --url; `{0} share list` then has the "
        "new links.",
        invocation(), site.host));
  }
  return site;
}

Action define_new_link(CLI::App& command, Role role) {
  const auto* name =
      command.add_option("name", "Who is to hold the link")->required();
  const std::string meaning = role == Role::kRater
                                  ? "The study whose outputs they rate"
                                  : "The one study that they may see";
  const auto* study = command.add_option("--study", meaning)
                          ->type_name("STUDY")
                          ->required(role == Role::kRater);
  return [=] {
    Session session;
    // Looked up here, so that an empty word cannot come to mean every study.
    const std::string only =
        study->empty()
            ? ""
            : find_study(session.database(), study->as<std::string>()).name;
    const Visitor holder =
        add_link(session.database(), role, name->as<std::string>(), only);
    fmt::print("{}\n",
               dashboard::whole_address(site_for_links(session), holder));
    return 0;
  };
}

Action define_link_list(CLI::App& /*command*/) {
  return [] {
    Session session;
    const auto links = list_links(session.database());
    if (links.empty()) {
      say("Nobody has been given a link.");
      return 0;
    }
    const dashboard::Site site = site_for_links(session);
    TerminalTable table{.rows = {{"Holder", "May", "Study", "Link"}},
                        .right_aligned = std::vector<bool>(4)};
    for (const auto& [holder, withdrawn, replies] : links) {
      table.rows.push_back(
          {holder.name, holder.role == Role::kRater ? "rate" : "read",
           holder.study.empty() ? "(all)" : holder.study,
           withdrawn ? "withdrawn" : dashboard::whole_address(site, holder)});
    }
    fmt::print("{}", to_aligned_text(std::move(table)));
    return 0;
  };
}

Action define_link_withdrawal(CLI::App& command) {
  const auto* name = command.add_option("name", "Their holder")->required();
  const auto* study =
      command.add_option("--study", "Only the links that are for this study")
          ->type_name("STUDY");
  return [=] {
    Session session;
    auto& database = session.database();
    const auto wanted = boost::trim_copy(name->as<std::string>());
    const std::string only =
        study->empty() ? ""
                       : find_study(database, study->as<std::string>()).name;
    size_t count = 0;
    for (const auto& [holder, withdrawn, replies] : list_links(database)) {
      if (withdrawn || holder.name != wanted) continue;
      if (only.empty() || holder.study == only) {
        withdraw_link(database, holder);
        ++count;
      } else if (holder.study.empty()) {
        say(fmt::format(
            "{} can still read every study; leave out --study to withdraw "
            "that link too.",
            printable(wanted)));
      }
    }
    if (count == 0) {
      throw InputError(fmt::format(
          "'{}' holds no link{}; `{} share list` shows who does", wanted,
          only.empty() ? "" : " for " + only, invocation()));
    }
    fmt::print("Withdrew {} of {}.\n", count_of(count, "link"),
               printable(wanted));
    return 0;
  };
}

}  // namespace

Action define_share(CLI::App& command) {
  command.require_subcommand(1);
  const auto add = [&](const char* name, const char* summary) -> CLI::App& {
    return *command.add_subcommand(name, summary);
  };
  std::map<std::string, Action> actions;
  actions["read"] =
      define_new_link(add("read", "Print a read-only link"), Role::kReader);
  actions["rate"] =
      define_new_link(add("rate", "Print a link for rating"), Role::kRater);
  actions["list"] = define_link_list(add("list", "List every link"));
  actions["withdraw"] = define_link_withdrawal(
      add("withdraw", "End a person's links; their ratings stay"));
  return [actions, &command] {
    return actions.at(command.get_subcommands().front()->get_name())();
  };
}

}  // namespace ablate
