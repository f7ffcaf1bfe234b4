#include "harness/results/links.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "harness/database/database.h"
#include "harness/queue/upkeep.h"
#include "harness/results/outline.h"
#include "harness/system/host.h"

namespace ablate {
namespace {

constexpr size_t kLongestHolderName = 200;
constexpr size_t kKeyBytes = 16;

/// Each role's table has its name, and the same columns.
std::string holders_query(Role role) {
  return fmt::format(R"sql(
      SELECT h.id, h.name, coalesce(s.name, '') AS study, h.key,
        h.withdrawn_at IS NOT NULL AS withdrawn
      FROM {} h LEFT JOIN study s ON s.id = h.study_id )sql",
                     role_name(role));
}

Visitor holder_in(const Json& row, Role role) {
  return {role, row["id"], row["name"], row["study"], row["key"]};
}

}  // namespace

const char* role_name(Role role) {
  constexpr const char* kNames[] = {"owner", "reader", "rater"};
  return kNames[static_cast<size_t>(role)];
}

std::optional<Visitor> find_holder(Database& database, Role role,
                                   const std::string& key) {
  if (key.empty() || as_valid_text(key) != key) return std::nullopt;
  // By digests, so that the time taken says nothing of a key.
  const Json found =
      database.rows(holders_query(role) +
                        "WHERE md5(h.key) = md5($1) AND h.withdrawn_at IS NULL",
                    pqxx::params{key});
  if (found.empty()) return std::nullopt;
  return holder_in(found[0], role);
}

std::vector<SharedLink> list_links(Database& database) {
  std::vector<SharedLink> links;
  for (const Json& row :
       database.rows(holders_query(Role::kReader) + "ORDER BY h.id"))
    links.emplace_back(holder_in(row, Role::kReader), row["withdrawn"]);
  for (const Json& row : database.rows(fmt::format(
           "SELECT *, (SELECT count(DISTINCT coalesce(shown_as, reply)) FROM "
           "rating WHERE rater_id = a.id) AS replies FROM ({}) AS a ORDER BY "
           "id",
           holders_query(Role::kRater)))) {
    links.emplace_back(holder_in(row, Role::kRater), row["withdrawn"],
                       row["replies"]);
  }
  return links;
}

Visitor add_link(Database& database, Role role, const std::string& name,
                 const std::string& study) {
  Visitor holder{.role = role, .name = boost::trim_copy(name)};
  if (holder.name.empty() || holder.name.size() > kLongestHolderName ||
      as_valid_text(name) != name ||
      std::ranges::any_of(holder.name,
                          [](unsigned char letter) { return letter < ' '; })) {
    throw InputError(fmt::format(
        "a link needs its holder's name, in one line of at most {} bytes",
        kLongestHolderName));
  }
  if (role == Role::kRater && study.empty())
    throw InputError("a rater's link is for one study; say which");
  std::optional<std::int64_t> study_id;
  if (!study.empty()) {
    const StudyName found = find_study(database, study);
    study_id = found.id;
    holder.study = found.name;
  }
  const auto row =
      database
          .exec(fmt::format(R"sql(
      INSERT INTO {} AS h (study_id, name, key) VALUES ($1, $2, $3)
      ON CONFLICT ({}, name) DO UPDATE SET withdrawn_at = NULL,
        key = CASE WHEN h.withdrawn_at IS NULL THEN h.key ELSE excluded.key END
      RETURNING id, key)sql",
                            role_name(role),
                            role == Role::kRater ? "study_id"
                                                 : "coalesce(study_id, 0)"),
                pqxx::params{study_id, holder.name, random_hex(kKeyBytes)})
          .one_row();
  holder.id = row[0].as<std::int64_t>();
  holder.key = row[1].as<std::string>();
  return holder;
}

void withdraw_link(Database& database, const Visitor& holder) {
  database.exec(fmt::format("UPDATE {} SET withdrawn_at = now() WHERE id = $1 "
                            "AND withdrawn_at IS NULL",
                            role_name(holder.role)),
                pqxx::params{holder.id});
}

}  // namespace ablate
