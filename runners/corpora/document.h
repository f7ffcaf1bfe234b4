#pragma once

#include <string>
#include <vector>

namespace ablate {

struct Mention {
  std::string name;
  std::string type;
  std::string id;  // Of its concept; empty if it is not linked to one.
};

struct RelationField {
  std::string value;
  bool is_id = false;  // Any name of that concept is then a right answer.
};
using Relation = std::vector<RelationField>;

struct Document {
  std::string id;
  std::string text;
  std::vector<Mention> mentions;
  std::vector<Relation> relations;
};

}  // namespace ablate
