#include "harness/planning/survey.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>
#include <random>

#include "harness/planning/runner_plan.h"
#include "harness/study/evaluation.h"

namespace ablate {
namespace {

constexpr size_t kMostSurveyed = 1000;

/// For each level, the first that tells a command's training the same.
std::vector<int> trainings_of_levels(const Study& study, const Axis& axis) {
  std::map<Json, int> first;
  std::vector<int> numbers;
  for (const auto& level : axis.levels) {
    const auto told = as_spelled(settings_for_training(study, level.settings));
    numbers.push_back(first.try_emplace(told, numbers.size()).first->second);
  }
  return numbers;
}

design::Space space_of(const Study& study, const Grid& grid) {
  design::Space space;
  for (const auto& axis : study.axes) {
    auto& described = space.axes.emplace_back();
    described.levels = axis.levels.size();
    if (study.evaluation && !study.evaluation->own_settings.empty())
      described.trainings = trainings_of_levels(study, axis);
    if (std::ranges::count(study.tune, axis.name) > 0)
      described.role = design::Role::kTuned;
    if (std::ranges::count(study.by, axis.name) > 0)
      described.role = design::Role::kBy;
  }
  space.cells.reserve(grid.cells.size());
  for (const auto& cell : grid.cells) space.cells.push_back(cell.choice);
  return space;
}

/// Random cells, each with those that differ from it on one axis.
std::set<size_t> sample_cells(const design::Space& space) {
  boost::unordered_flat_map<design::Levels, size_t> places;
  for (const auto& cell : space.cells) places.emplace(cell, places.size());
  const size_t wanted = std::min(kMostSurveyed, space.cells.size());
  std::set<size_t> sample;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): plans must be repeatable.
  std::mt19937_64 random;
  while (sample.size() < wanted) {
    const size_t centre = random() % space.cells.size();
    sample.insert(centre);
    for (size_t axis = 0; axis < space.axes.size(); ++axis) {
      auto levels = space.cells[centre];
      for (size_t level = 0;
           level < space.axes[axis].levels && sample.size() < wanted; ++level) {
        levels[axis] = static_cast<int>(level);
        if (const auto found = places.find(levels); found != places.end())
          sample.insert(found->second);
      }
    }
  }
  return sample;
}

/// For settings of the other axes, the trainings that a level has there.
using TrainingsOfLevel = std::map<design::Levels, std::set<size_t>>;

bool share_trainings(const TrainingsOfLevel& one,
                     const TrainingsOfLevel& other) {
  bool any = false;
  for (const auto& [setting, trainings] : one) {
    const auto found = other.find(setting);
    if (found == other.end()) continue;
    if (found->second != trainings) return false;
    any = any || !trainings.empty();
  }
  return any;
}

void find_shared_trainings(Survey& survey, size_t axis) {
  std::map<int, TrainingsOfLevel> levels;
  for (const auto& [cell, jobs] : survey.jobs_of_cell) {
    auto setting = survey.space.cells[cell];
    const int level = std::exchange(setting[axis], -1);
    if (level < 0) continue;
    auto& trainings = levels[level][setting];
    for (const size_t job : jobs) {
      if (survey.jobs[job].is_training) trainings.insert(job);
    }
  }
  auto& numbers = survey.space.axes[axis].trainings;
  numbers.resize(survey.space.axes[axis].levels);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (auto level = levels.begin(); level != levels.end(); ++level) {
    const auto twin =
        std::find_if(levels.begin(), level, [&](const auto& other) {
          return share_trainings(level->second, other.second);
        });
    numbers[level->first] = numbers[twin->first];
  }
}

/// `runs` has, for each surveyed cell, the place of a run with a common seed.
void read_plan(const Plan& plan, const std::map<size_t, size_t>& runs,
               Survey& survey) {
  std::unordered_map<std::string_view, size_t> places;
  for (const auto& job : plan.jobs) {
    const bool needs_seed = job.payload.contains("seed") || !job.needs.empty();
    places.emplace(job.key, survey.jobs.size());
    survey.jobs.push_back({!job.scored, needs_seed, job.seconds});
  }
  for (const auto& [cell, run] : runs) {
    for (const auto& key : plan.runs[run].jobs)
      survey.jobs_of_cell[cell].push_back(places.at(key));
  }
  for (size_t axis = 0; axis < survey.space.axes.size(); ++axis)
    find_shared_trainings(survey, axis);
}

}  // namespace

Survey::Cost Survey::cost_of(std::span<const design::Run> runs) const {
  if (jobs_of_cell.empty()) return {};
  const auto add = [&](Cost& cost, size_t job, double times) {
    cost.trainings += jobs[job].is_training ? times : 0;
    cost.seconds += jobs[job].seconds * times;
  };
  Cost cost;
  std::set<std::pair<size_t, std::int64_t>> counted;
  double unsurveyed = 0;
  for (const auto& [cell, seed] : runs) {
    const auto found = jobs_of_cell.find(cell);
    if (found == jobs_of_cell.end()) {
      ++unsurveyed;
      continue;
    }
    for (const size_t job : found->second) {
      if (counted.emplace(job, jobs[job].needs_seed ? seed : 0).second)
        add(cost, job, 1);
    }
  }
  std::set<size_t> distinct;
  for (const auto& [cell, own] : jobs_of_cell)
    distinct.insert(own.begin(), own.end());
  for (const size_t job : distinct)
    add(cost, job, unsurveyed / static_cast<double>(jobs_of_cell.size()));
  return cost;
}

void Survey::match_times(const Plan& plan, std::span<const design::Run> runs) {
  const double surveyed = cost_of(runs).seconds;
  if (surveyed == 0) return;
  double planned = 0;
  for (const auto& job : plan.jobs) planned += job.seconds;
  for (auto& job : jobs) job.seconds *= planned / surveyed;
}

Survey survey_grid(const Study& study, const Grid& grid, bool preview) {
  Survey survey{.space = space_of(study, grid)};
  if (study.runner == kCommandRunner) return survey;
  std::vector<design::Run> runs;
  std::map<size_t, size_t> places;
  for (const size_t cell : sample_cells(survey.space)) {
    places[cell] = runs.size();
    runs.push_back({cell, 1});
  }
  read_plan(ask_runner(study, grid, runs, preview), places, survey);
  return survey;
}

Survey survey_from_plan(const Study& study, const Grid& grid,
                        const Plan& plan) {
  Survey survey{.space = space_of(study, grid)};
  if (study.runner == kCommandRunner) return survey;
  std::map<size_t, size_t> places;
  for (const size_t cell : sample_cells(survey.space))
    places[cell] = cell * study.seeds.size();
  read_plan(plan, places, survey);
  return survey;
}

}  // namespace ablate
