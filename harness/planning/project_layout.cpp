#include "harness/planning/project_layout.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "common/user_folders.h"
#include "harness/inputs/entry.h"
#include "harness/planning/git.h"
#include "harness/study/variables.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

/// Canonical, except that a link at its end is not followed.
fs::path path_given(const Study& study, const Yaml& word) {
  auto path = study.folder() / expand_variables(word.word(), word.place);
  if (!path.has_filename()) path = path.parent_path();
  return fs::is_symlink(path)
             ? fs::canonical(path.parent_path()) / path.filename()
             : fs::weakly_canonical(path);
}

std::string root_of(const Study& study) {
  const auto top = git_top(study.folder());
  // A repository of settings for a whole home is no project.
  const bool is_home =
      top && is_within(environment_value("HOME").value_or("/"), top->native());
  return top && !is_home && is_within(study.folder().native(), top->native())
             ? *top
             : study.folder();
}

std::vector<std::string> listed_inputs(const Study& study,
                                       const std::vector<Yaml>& inputs) {
  std::vector<std::string> paths;
  for (const auto& input : inputs) {
    const auto path = path_given(study, input);
    if (!fs::exists(path)) {
      input.place.fail(
          fmt::format("there is no {}; paths start at the study file's folder",
                      path.string()));
    }
    if (!fs::is_regular_file(path) && !fs::is_directory(path))
      input.place.fail(path.string() + " is neither a file nor a folder");
    paths.push_back(path);
  }
  return paths;
}

}  // namespace

ProjectLayout lay_out_project(const Study& study,
                              const std::set<std::string>& words) {
  ProjectLayout layout;
  layout.directory = study.folder();
  layout.root = root_of(study);
  layout.lists_inputs = study.inputs.has_value();
  if (study.inputs) layout.inputs = listed_inputs(study, *study.inputs);
  if (study.evaluation)
    layout.evaluation_inputs = listed_inputs(study, study.evaluation->inputs);
  layout.isolate = study.isolate;
  if (as_valid_text(layout.directory) != layout.directory) {
    throw InputError(fmt::format("the name of {} is not UTF-8; rename it",
                                 as_valid_text(layout.directory)));
  }
  for (const auto& word : study.shared) {
    const std::string path = fs::weakly_canonical(path_given(study, word));
    if (is_within(layout.directory, path)) {
      word.place.fail(
          "this holds the study's own folder, so no edit would be noticed; "
          "list what is inside, or set 'isolate: false' and list 'inputs'");
    }
    layout.shared.push_back(path);
  }
  layout.study_file = as_valid_text(study.file);
  for (const auto& word : study.outputs) {
    const std::string path = path_given(study, word);
    if (!study.isolate || !is_within(path, layout.root) ||
        is_within(layout.directory, path)) {
      word.place.fail(
          "a run has its own outputs only inside the project, beside or below "
          "the "
          "study file, and only with isolation; have it write to "
          "${ABLATE_DIR}");
    }
    layout.outputs.push_back(path);
  }
  std::set<std::string> named;
  const auto add = [&](const fs::path& path) {
    std::error_code not_a_path;
    const std::string found = fs::canonical(path, not_a_path);
    // A folder that holds the study, such as ".", is a place and not data.
    if (!not_a_path && !is_within(layout.directory, found)) named.insert(found);
  };
  for (const auto& input : layout.inputs) add(input);
  for (const auto& input : layout.evaluation_inputs) add(input);
  if (!study.inputs) {
    for (const auto& word : words) add(study.folder() / word);
  }
  layout.named.assign(named.begin(), named.end());
  return layout;
}

}  // namespace ablate
