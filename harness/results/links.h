#pragma once

// The links that the owner has given to readers and raters.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ablate {

class Database;

enum class Role { kOwner, kReader, kRater };

/// "owner", "reader" or "rater".
const char* role_name(Role role);

/// Who holds a key.
struct Visitor {
  Role role = Role::kReader;
  std::int64_t id = 0;  // Among the readers, or among the raters.
  std::string name;
  std::string study;  // Empty for every study.
  std::string key;
};

struct SharedLink {
  Visitor holder;
  bool withdrawn = false;
  std::int64_t replies_rated = 0;
};

/// Nothing if the key is unknown or withdrawn.
std::optional<Visitor> find_holder(Database& database, Role role,
                                   const std::string& key);

/// Readers first, and each kind in the order in which they were added.
std::vector<SharedLink> list_links(Database& database);

/// Returns the link that this person already has, if they have one. One that
/// was withdrawn gets a new key, and keeps its ratings. Throws InputError.
Visitor add_link(Database& database, Role role, const std::string& name,
                 const std::string& study);

void withdraw_link(Database& database, const Visitor& holder);

}  // namespace ablate
