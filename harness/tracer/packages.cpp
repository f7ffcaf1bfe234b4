#include "harness/tracer/packages.h"

#include <fcntl.h>

#include <algorithm>
#include <fstream>

#include "common/files.h"
#include "harness/inputs/entry.h"
#include "harness/system/descriptor.h"

namespace ablate {
namespace {

/// Where the folder of packages in a path ends; 0 if it has none.
size_t end_of_packages_folder(std::string_view path) {
  constexpr std::string_view kEnding = "-packages";
  const size_t found = path.rfind(kEnding);
  if (found == std::string::npos) return 0;
  const auto folder = path.substr(0, found + kEnding.size());
  const bool fits = (folder.ends_with("/site-packages") ||
                     folder.ends_with("/dist-packages")) &&
                    is_within(path, folder);
  return fits ? folder.size() : end_of_packages_folder(path.substr(0, found));
}

/// As PyPI compares names.
std::string normalised_package(std::string_view name) {
  std::string normal(name);
  for (char& letter : normal) {
    letter = letter == '_' || letter == '.'
                 ? '-'
                 : static_cast<char>(
                       std::tolower(static_cast<unsigned char>(letter)));
  }
  return normal;
}

/// From a path such as "yaml/nodes.py", "six.py" or "__pycache__/six.pyc".
/// Empty for what belongs to no module, such as a .pth file.
std::string top_level_module(std::string_view path) {
  constexpr std::string_view kCache = "__pycache__/";
  if (path.starts_with(kCache)) path.remove_prefix(kCache.size());
  if (!path.ends_with(".py") && !path.ends_with(".pyc") &&
      !path.ends_with(".so") && path.find(".so.") == std::string::npos)
    return "";
  return std::string(path.substr(0, path.find_first_of("./")));
}

/// RECORD lists every file, and top_level.txt, which not all have, the modules.
std::set<std::string> modules_in(const std::string& record) {
  std::set<std::string> modules;
  std::ifstream named(child_path(record, "top_level.txt"));
  for (std::string name; named >> name;) modules.insert(name);
  if (!modules.empty()) return modules;
  std::ifstream files(child_path(record, "RECORD"));
  for (std::string line; std::getline(files, line);)
    modules.insert(top_level_module(line.substr(0, line.find(','))));
  return modules;
}

}  // namespace

void PackageLog::opened(const std::string& path, bool is_file) {
  const size_t end = end_of_packages_folder(path);
  if (end == 0) return;
  const auto [found, fresh] = folders_.try_emplace(path.substr(0, end));
  auto& [location, folder] = *found;
  if (fresh) {
    read(location, folder);
    // As in PREFIX/lib/python3.12/site-packages.
    read_conda_prefix(std::string(parent_of(parent_of(parent_of(location)))));
  }
  if (is_file && end < path.size()) {
    const auto module =
        top_level_module(std::string_view(path).substr(end + 1));
    if (!module.empty() && folder.loaded.insert(module).second)
      note_module(location, folder, module);
  }
  flush();
}

void PackageLog::started(const std::string& program) {
  constexpr std::string_view kPython = "python";
  const auto name = name_of(program);
  if (!name.starts_with(kPython) || name.find('.') == std::string::npos ||
      name.find_first_not_of("0123456789.t", kPython.size()) !=
          std::string::npos ||
      !interpreters_.insert(program).second)
    return;
  add(kPython, name.substr(kPython.size()), "interpreter", program, true);
  flush();
}

void PackageLog::finish() {
  for (auto& [location, folder] : folders_) {
    if (read_names(location) != folder.names) read(location, folder);
  }
  flush();
}

/// Records are named NAME-VERSION.dist-info, or NAME-VERSION[-PYTHON].egg-info.
void PackageLog::read(const std::string& path, Folder& folder) {
  folder.names = read_names(path);
  folder.distributions.clear();
  folder.owners.reset();
  for (const auto& record : folder.names) {
    if (!record.ends_with(".dist-info") && !record.ends_with(".egg-info"))
      continue;
    const auto stem = std::string_view(record).substr(0, record.rfind('.'));
    const size_t dash = stem.find('-');
    if (dash == std::string::npos) continue;
    const auto rest = stem.substr(dash + 1);
    const auto& found = folder.distributions.emplace_back(
        normalised_package(stem.substr(0, dash)),
        std::string(rest.substr(0, rest.find('-'))), child_path(path, record));
    add(found.name, found.version, "python", path, false);
  }
}

/// Records are named NAME-VERSION-BUILD.json, and only NAME may have dashes.
void PackageLog::read_conda_prefix(const std::string& prefix) {
  for (const auto& record : read_names(child_path(prefix, "conda-meta"))) {
    const auto stem = std::string_view(record).substr(0, record.rfind('-'));
    const size_t dash = stem.rfind('-');
    if (record.ends_with(".json") && dash != std::string::npos)
      add(stem.substr(0, dash), stem.substr(dash + 1), "conda", prefix, {});
  }
}

void PackageLog::note_module(const std::string& path, Folder& folder,
                             const std::string& module) {
  const auto note = [&](const Distribution& owner) {
    add(owner.name, owner.version, "python", path, true);
  };
  const auto& all = folder.distributions;
  const auto namesake =
      std::ranges::find(all, normalised_package(module), &Distribution::name);
  if (namesake != all.end()) {
    note(*namesake);
    return;
  }
  // Installers' hooks, such as _virtualenv, load in every job, which should not
  // pay for reading all the records.
  if (module.starts_with('_')) return;
  if (!folder.owners) {
    folder.owners.emplace();
    for (size_t place = 0; place < all.size(); ++place) {
      for (const auto& name : modules_in(all[place].record))
        folder.owners->emplace(name, place);
    }
  }
  for (auto [owner, end] = folder.owners->equal_range(module); owner != end;
       ++owner)
    note(all[owner->second]);
}

void PackageLog::add(std::string_view name, std::string_view version,
                     const char* source, const std::string& location,
                     std::optional<bool> imported) {
  unwritten_ +=
      to_text(Json::array({name, version, source, location, imported}));
  unwritten_ += '\n';
}

void PackageLog::flush() {
  if (unwritten_.empty()) return;
  write_all(Descriptor(log_, O_WRONLY | O_CREAT | O_APPEND).number(),
            std::exchange(unwritten_, {}), log_);
}

}  // namespace ablate
