#include "tests/benchmarks/runner/jobs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "common/files.h"
#include "runners/dispatch/dispatch.h"
#include "tests/support/files.h"

namespace ablate::testing {

Usage measure(const std::vector<std::string>& arguments, int threads,
              const std::filesystem::path& output) {
  using Clock = std::chrono::steady_clock;
  const ScopedVariable openmp("OMP_NUM_THREADS", std::to_string(threads));
  const ScopedVariable mkl("MKL_NUM_THREADS", std::to_string(threads));
  auto words = arguments;
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](std::string& word) { return word.data(); });
  // Only wait4 tells one child's peak memory.
  pid_t child = 0;
  if (::posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(),
                     environ) != 0) {
    throw std::runtime_error("cannot start " + arguments[0]);
  }
  int status = 0;
  rusage usage{};
  auto start = Clock::now();
  auto written_at = start;
  std::uintmax_t size = 0;
  std::vector<double> intervals;
  while (::wait4(child, &status, WNOHANG, &usage) == 0) {
    const auto now = Clock::now();
    const auto earlier =
        std::exchange(size, exists(output) ? file_size(output) : 0);
    if (earlier == 0) {
      start = written_at = now;
    } else if (size != earlier) {
      intervals.push_back(
          std::chrono::duration<double>(now - std::exchange(written_at, now))
              .count());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  if (status != 0) {
    throw std::runtime_error(
        fmt::format("{} failed", fmt::join(arguments, " ")));
  }
  return {std::chrono::duration<double>(Clock::now() - start).count(),
          1024 * static_cast<double>(usage.ru_maxrss), std::move(intervals)};
}

std::vector<Event> FinishedJob::all_events() const {
  std::vector<Event> events;
  for (const auto& line : testing::lines_of(folder / "events")) {
    events.push_back(parse_event(line));
  }
  return events;
}

std::vector<Job> jobs_for(const Json& settings, std::int64_t seed,
                          const std::string& runner) {
  const auto answer = answer_plan_request({.runner = runner,
                                           .directory = source_folder(),
                                           .shared = settings,
                                           .cells = {Json::object()},
                                           .runs = {RunRequest{0, seed}}});
  if (answer.contains("refusal")) {
    throw std::runtime_error(display(answer["refusal"]["message"]));
  }
  Plan plan = answer["plan"];
  for (auto& job : plan.jobs) job.payload = plan.payload_of(job);
  return plan.jobs;
}

FinishedJob JobRunner::run(const Job& job) {
  const auto name = std::to_string(++attempts_);
  auto payload = job.payload;
  payload["needs"] = Json::array();
  for (const auto& key : job.needs)
    payload["needs"].push_back(folders_.at(key));
  const ScopedVariable file("ABLATE_JOB",
                            scratch_.write(name + "/job", to_text(payload)));
  const auto folder = folders_[job.key] = scratch_ / name;
  const ScopedVariable saved("ABLATE_DIR", folder);
  const ScopedVariable events("ABLATE_EVENTS", folder / "events");
  FinishedJob finished{job,
                       measure({programs_folder() / "ablate-runner", "run"},
                               threads_, folder / "events"),
                       folder};
  for (const auto& [cause] : finished.events<DivergedEvent>()) {
    throw std::runtime_error(cause);
  }
  return finished;
}

std::string option(const std::vector<std::string>& arguments,
                   const std::string& name, const std::string& fallback) {
  const auto found = std::ranges::find(arguments, name);
  return arguments.end() - found > 1 ? found[1] : fallback;
}

}  // namespace ablate::testing
