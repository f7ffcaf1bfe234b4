#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/json.h"

namespace ablate {

/// Where a study's command lives. Every path is canonical.
struct ProjectLayout {
  std::string directory;  // The study's folder.
  std::string root;       // That folder, or the top of its git repository.
  std::string study_file;
  std::vector<std::string> outputs;  // No job finds them there.
  std::vector<std::string> shared;   // As the study lists them.
  std::vector<std::string> named;    // By an argument, a setting or `inputs`.
  bool lists_inputs = false;         // So nothing else decides a result.
  std::vector<std::string> inputs;   // As listed; a link at the end is kept.
  std::vector<std::string> evaluation_inputs;  // Beyond those.
  bool isolate = true;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ProjectLayout, directory, root,
                                                study_file, outputs, shared,
                                                named, lists_inputs, inputs,
                                                evaluation_inputs, isolate)

/// How a job gets at a path.
enum class Zone {
  kProject,  // It reads what was submitted, and what it writes is its own.
  kInPlace,  // It uses the real file, which is an input if it reads it.
  kIgnored,  // It uses the real file, unobserved: software, caches, devices.
};

class Zones {
 public:
  Zones(const ProjectLayout& layout, const std::string& workspace);

  /// `above` is the zone of the folder that holds the path.
  Zone of(const std::string& path, Zone above, bool is_folder) const;

  /// The same, worked out from the top.
  Zone of(const std::string& path, bool is_folder) const;

  /// Whether jobs find nothing there, whatever the disk holds.
  bool is_withheld(const std::string& path) const;

  /// Whether the name is no part of its folder's listing, as an input.
  bool is_unlisted(const std::string& path) const;

 private:
  bool is_installation(const std::string& folder) const;
  bool is_software(const std::string& path) const;

  ProjectLayout layout_;
  std::string home_;
  std::map<std::string, Zone, std::less<>> fixed_;
};

/// Python keeps compiled code there, and then only looks at its source's time.
constexpr std::string_view kPythonCache = "__pycache__";

}  // namespace ablate
