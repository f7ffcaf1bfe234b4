#include "harness/ingest/mlflow/store.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ranges>

#include "harness/system/host.h"

namespace ablate::mlflow {
namespace {

constexpr const char* kRunNameTag = "mlflow.runName";

[[noreturn]] void refuse_endpoint(const std::string& path) {
  throw Refusal(
      404, "ENDPOINT_NOT_FOUND",
      fmt::format("Ablate's tracking server has no {:.300}: it keeps a job's "
                  "experiments, runs and models, and has no registry or traces",
                  path));
}

std::int64_t milliseconds_now() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

bool is_in_experiments(const Json& info, const Json& request) {
  return std::ranges::any_of(
      list_field(request, "experiment_ids"),
      [&](const Json& id) { return id == info["experiment_id"]; });
}

}  // namespace

Store::Store(CollectedEvents& events, std::filesystem::path saved, bool resumed)
    : events_(events), saved_(std::move(saved)), resumed_(resumed) {
  add_experiment("Default");
}

Json Store::answer(const std::string& method, const std::string& path,
                   const Json& request) {
  const auto slash = std::min(path.find('/'), path.size());
  const auto noun = path.substr(0, slash);
  const auto rest = path.substr(std::min(slash + 1, path.size()));
  if (noun == "runs") return answer_on_runs(rest, request);
  if (noun == "experiments") return answer_on_experiments(rest, request);
  if (noun == "logged-models") return answer_on_models(method, rest, request);
  if (path == "metrics/get-history") return history(request);
  refuse_endpoint(path);
}

void Store::finish() {
  constexpr size_t kMostBytes = size_t{256} << 10;
  for (const auto& [fact, member] :
       {std::pair{"mlflow_params", &Entity::params},
        std::pair{"mlflow_tags", &Entity::tags}}) {
    Pairs all;
    size_t bytes = 0;
    // Where runs differ, the first is the parent or the training.
    for (const auto& run : runs_) {
      for (const auto& pair : run.*member) {
        if (all.contains(pair.first)) continue;
        bytes += pair.first.size() + pair.second.size();
        if (bytes <= kMostBytes) all.insert(pair);
      }
    }
    if (bytes > kMostBytes) {
      events_.warn(fmt::format("only the first {} KiB of {} are kept",
                               kMostBytes >> 10, fact));
    }
    if (!all.empty()) events_.fact(fact, all);
  }
}

Store::Entity& Store::add_experiment(const std::string& name) {
  Entity experiment;
  experiment.info = {{"experiment_id", std::to_string(experiments_.size())},
                     {"name", name},
                     {"artifact_location", saved_ / "artifacts"},
                     {"lifecycle_stage", "active"},
                     {"creation_time", milliseconds_now()}};
  return experiments_.emplace_back(std::move(experiment));
}

Store::Entity& Store::experiment_of(const Json& request) {
  const auto id = required_text(request, "experiment_id");
  for (auto& experiment : experiments_) {
    if (experiment.info["experiment_id"] == id) return experiment;
  }
  // A script may name its experiment by the id that it has on another server.
  auto& experiment = add_experiment("experiment " + id);
  experiment.info["experiment_id"] = id;
  return experiment;
}

Json Store::experiment_to_json(const Entity& experiment) {
  auto json = experiment.info;
  json["tags"] = pairs_to_json(experiment.tags);
  return json;
}

Json Store::answer_on_experiments(const std::string& verb,
                                  const Json& request) {
  const auto named = [&](const std::string& name) {
    const auto found = std::ranges::find_if(
        experiments_,
        [&](const Entity& one) { return one.info["name"] == name; });
    return found == experiments_.end() ? nullptr : &*found;
  };
  if (verb == "create") {
    const auto name = required_text(request, "name");
    // Several ranks may each find it missing, and then create it.
    auto& experiment = named(name) ? *named(name) : add_experiment(name);
    add_pairs(request, "tags", experiment.tags);
    return {{"experiment_id", experiment.info["experiment_id"]}};
  }
  if (verb == "get-by-name") {
    const auto name = required_text(request, "experiment_name");
    if (!named(name)) refuse_as_missing("experiment named " + name);
    return {{"experiment", experiment_to_json(*named(name))}};
  }
  if (verb == "get")
    return {{"experiment", experiment_to_json(experiment_of(request))}};
  if (verb == "search") {
    auto found = Json::array();
    for (const auto& one : experiments_) {
      if (passes(text_field(request, "filter"), one.info, {}, one.tags))
        found.push_back(experiment_to_json(one));
    }
    return {{"experiments", found}};
  }
  if (verb != "set-experiment-tag") refuse_endpoint("experiments/" + verb);
  add_pair(request, experiment_of(request).tags);
  return Json::object();
}

Store::Run& Store::add_run(const std::string& id, const Json& request) {
  Run run;
  add_pairs(request, "tags", run.tags);
  auto name = text_field(request, "run_name");
  if (name.empty())
    name = run.tags.try_emplace(kRunNameTag, "run").first->second;
  run.tags[kRunNameTag] = name;
  const auto experiment = text_field(request, "experiment_id");
  const auto folder = runs_.empty()
                          ? "artifacts"
                          : fmt::format("artifacts-{}", runs_.size() + 1);
  run.info = {{"run_id", id},
              {"run_uuid", id},
              {"run_name", name},
              {"experiment_id", experiment.empty() ? "0" : experiment},
              {"user_id", text_field(request, "user_id")},
              {"status", "RUNNING"},
              {"start_time", integer_field(request, "start_time")},
              {"artifact_uri", saved_ / folder},
              {"lifecycle_stage", "active"}};
  return *(runs_by_id_[id] = &runs_.emplace_back(std::move(run)));
}

Store::Run& Store::run_of(const Json& request) {
  auto id = text_field(request, "run_uuid");
  if (id.empty()) id = required_text(request, "run_id");
  if (const auto run = runs_by_id_.find(id); run != runs_by_id_.end())
    return *run->second;
  if (!resumed_) refuse_as_missing("run " + id);
  // The client checks that the run is in the experiment that it last set.
  return add_run(
      id, {{"experiment_id", experiments_.back().info["experiment_id"]}});
}

Json Store::point_to_json(const std::string& name, const Point& point) {
  return {{"key", name},
          {"value", number_to_json(point.value)},
          {"step", point.step},
          {"timestamp", point.timestamp}};
}

Json Store::run_to_json(const Run& run) {
  auto latest = Json::array();
  for (const auto& [name, points] : run.metrics)
    latest.push_back(point_to_json(name, points.back()));
  return {{"info", run.info},
          {"data",
           {{"metrics", latest},
            {"params", pairs_to_json(run.params)},
            {"tags", pairs_to_json(run.tags)}}},
          {"outputs", {{"model_outputs", run.outputs}}}};
}

/// All are checked first, so that a request that is refused stores none.
void Store::log_metrics(Run& run, const Json& metrics) {
  struct Logged {
    std::string name;
    std::string dataset;
    Point point;
  };
  std::vector<Logged> checked;
  for (const auto& metric : metrics) {
    const Point point{integer_field(metric, "step"),
                      integer_field(metric, "timestamp"),
                      number_field(metric, "value")};
    checked.push_back({required_text(metric, "key"),
                       text_field(metric, "dataset_name"), point});
  }
  const auto id = run.info["run_id"].get<std::string>();
  for (const auto& [name, dataset, point] : checked) {
    auto& points = run.metrics[name];
    points.push_back(point);
    // The last stays that of the highest step, which MLflow calls the latest.
    if (points.size() > 1 && point.step < points[points.size() - 2].step)
      std::swap(points.back(), points[points.size() - 2]);
    events_.metrics().add(
        {name, point.step, point.value, static_cast<double>(point.timestamp)},
        id + dataset);
  }
}

Json Store::history(const Json& request) {
  const auto& metrics = run_of(request).metrics;
  const auto name = required_text(request, "metric_key");
  auto found = Json::array();
  if (metrics.contains(name)) {
    auto points = metrics.at(name);
    std::ranges::stable_sort(points, {}, &Point::step);
    for (const auto& point : points)
      found.push_back(point_to_json(name, point));
  }
  return {{"metrics", found}};
}

Json Store::search_runs(const Json& request) const {
  auto found = Json::array();
  for (const auto& run : runs_ | std::views::reverse) {
    if (is_in_experiments(run.info, request) &&
        passes(text_field(request, "filter"), run.info, run.params, run.tags))
      found.push_back(run_to_json(run));
  }
  if (found.size() > 1 && !list_field(request, "order_by").empty())
    refuse_as_invalid("Ablate's tracking server lists runs only newest first");
  if (const auto most = integer_field(request, "max_results");
      most > 0 && most < std::ssize(found)) {
    found.erase(found.begin() + most, found.end());
  }
  return {{"runs", found}};
}

Json Store::answer_on_runs(const std::string& verb, const Json& request) {
  if (verb == "create")
    return {{"run", run_to_json(add_run(random_hex(16), request))}};
  if (verb == "search") return search_runs(request);
  if (verb == "get") return {{"run", run_to_json(run_of(request))}};
  if (verb == "update") {
    auto& run = run_of(request);
    if (const auto status = text_field(request, "status"); !status.empty())
      run.info["status"] = status;
    if (const auto time = integer_field(request, "end_time"))
      run.info["end_time"] = time;
    if (const auto name = text_field(request, "run_name"); !name.empty())
      run.info["run_name"] = run.tags[kRunNameTag] = name;
    return {{"run_info", run.info}};
  }
  if (verb == "log-metric") {
    log_metrics(run_of(request), Json::array({request}));
  } else if (verb == "log-batch") {
    auto& run = run_of(request);
    add_pairs(request, "params", run.params);
    add_pairs(request, "tags", run.tags);
    log_metrics(run, list_field(request, "metrics"));
  } else if (verb == "log-parameter") {
    add_pair(request, run_of(request).params);
  } else if (verb == "set-tag") {
    add_pair(request, run_of(request).tags);
  } else if (verb == "delete-tag") {
    run_of(request).tags.erase(required_text(request, "key"));
  } else if (verb == "outputs") {
    for (const auto& model : list_field(request, "models"))
      run_of(request).outputs.push_back(model);
  } else if (verb != "log-inputs" && verb != "log-model") {
    // Those two only describe files, which Ablate observes for itself.
    refuse_endpoint("runs/" + verb);
  }
  return Json::object();
}

Store::Entity& Store::add_model(const Json& request) {
  const auto id = "m-" + random_hex(16);
  Entity model;
  add_pairs(request, "params", model.params);
  add_pairs(request, "tags", model.tags);
  model.info = {{"model_id", id},
                {"status", "LOGGED_MODEL_PENDING"},
                {"artifact_uri", saved_ / "artifacts" / "models" / id},
                {"creation_timestamp_ms", milliseconds_now()}};
  for (const char* name :
       {"experiment_id", "name", "model_type", "source_run_id"})
    model.info[name] = text_field(request, name);
  if (text_field(request, "name").empty()) model.info["name"] = "model";
  return models_[id] = std::move(model);
}

Json Store::model_to_json(const Entity& model) {
  auto info = model.info;
  info["tags"] = pairs_to_json(model.tags);
  return {{"info", info}, {"data", {{"params", pairs_to_json(model.params)}}}};
}

Json Store::answer_on_models(const std::string& method, const std::string& rest,
                             const Json& request) {
  if (rest.empty()) return {{"model", model_to_json(add_model(request))}};
  if (rest == "search") {
    auto found = Json::array();
    for (const auto& [id, one] : models_) {
      if (is_in_experiments(one.info, request) &&
          passes(text_field(request, "filter"), one.info, one.params, one.tags))
        found.push_back(model_to_json(one));
    }
    std::ranges::sort(
        found.get_ref<Json::array_t&>(), std::greater(), [](const Json& model) {
          return integer_field(model["info"], "creation_timestamp_ms");
        });
    return {{"models", found}};
  }
  const auto id = rest.substr(0, rest.find('/'));
  if (!models_.contains(id)) refuse_as_missing("model " + id);
  auto& model = models_.at(id);
  const auto action = method + rest.substr(id.size());
  if (action == "PATCH") {
    model.info["status"] = required_text(request, "status");
  } else if (action == "PATCH/tags") {
    add_pairs(request, "tags", model.tags);
  } else if (action == "POST/params") {
    add_pairs(request, "params", model.params);
  } else if (action != "GET") {
    refuse_endpoint(fmt::format("{} logged-models/{}", method, rest));
  }
  return {{"model", model_to_json(model)}};
}

}  // namespace ablate::mlflow
