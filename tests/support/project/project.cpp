#include "tests/support/project/project.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

namespace ablate::testing {
namespace {

Command writing_to(Command command, const Descriptor& output,
                   const Descriptor& errors) {
  command.output = output.number();
  command.errors = errors.number();
  return command;
}

}  // namespace

bool eventually(const std::function<bool()>& holds) {
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return true;
}

Background::Background(Command command)
    : process_(writing_to(std::move(command), output_, errors_)) {}

Project::Project() : environment(environment_without_database()) {
  for (const char* name : {"ABLATE_BUILDER", "ABLATE_LAUNCHER", "ABLATE_LEASE",
                           "CUDA_VISIBLE_DEVICES"})
    environment.erase(name);
  environment["ABLATE_HOME"] = path() / ".ablate";
  environment["ABLATE_CACHE"] = path() / ".cache";
}

Project::~Project() {
  environment.erase("ABLATE_DATABASE_URL");
  try {
    ablate({"db", "stop", "--force"});
  } catch (const std::exception&) {
    // The server also stops when its folder goes.
    return;
  }
}

Command Project::command(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), programs_folder() / "ablate");
  return {.arguments = std::move(arguments),
          .directory = path(),
          .environment = environment,
          .signal_when_orphaned = SIGKILL};
}

Finished Project::ablate(std::vector<std::string> arguments,
                         std::string_view input) const {
  return run_to_end(command(std::move(arguments)), input);
}

std::unique_ptr<Background> Project::start(
    std::vector<std::string> arguments) const {
  return std::make_unique<Background>(command(std::move(arguments)));
}

std::string Project::must(std::vector<std::string> arguments) const {
  const auto shown = fmt::format("{}", fmt::join(arguments, " "));
  const auto finished = ablate(std::move(arguments));
  if (finished.exit.succeeded()) return finished.output;
  throw std::runtime_error(fmt::format("`ablate {}` ended with {}:\n{}{}",
                                       shown, finished.exit.describe(),
                                       finished.errors, finished.output));
}

Json Project::sql(const std::string& query) const {
  return Json::parse(must({"sql", query, "--format", "json"}));
}

Json Project::column(const std::string& query) const {
  auto values = Json::array();
  for (const auto& row :
       sql(fmt::format("SELECT one FROM ({}) AS asked (one)", query))) {
    values.push_back(row["one"]);
  }
  return values;
}

Json Project::value(const std::string& query) const {
  const auto values = column(query);
  if (values.size() == 1) return values[0];
  throw std::runtime_error(
      fmt::format("{} gave {} rather than one row", query, to_text(values)));
}

std::vector<std::string> Project::lines(const std::string& relative) const {
  return lines_of(path() / relative);
}

int Project::postmaster() const {
  int pid = 0;
  std::ifstream(environment.at("ABLATE_HOME") + "/db/data/postmaster.pid") >>
      pid;
  return pid > 0 && ::kill(pid, 0) == 0 ? pid : 0;
}

std::vector<int> Project::job_processes() const {
  std::vector<int> found;
  const auto mark = "ABLATE_JOB=" + environment.at("ABLATE_HOME") + "/";
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::ostringstream variables;
    variables << std::ifstream(entry.path() / "environ").rdbuf();
    if (variables.view().find(mark) != std::string::npos)
      found.push_back(std::stoi(entry.path().filename()));
  }
  return found;
}

}  // namespace ablate::testing
