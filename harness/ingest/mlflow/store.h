#pragma once

#include <deque>
#include <filesystem>

#include "harness/ingest/collect/collected_events.h"
#include "harness/ingest/mlflow/request.h"

namespace ablate::mlflow {

/// MLflow's tracking API for one attempt. The metrics of all its runs become
/// the attempt's events; the rest is kept so that the client can read it back.
class Store {
 public:
  /// Artifacts get folders in `saved`, which the client writes to itself. A
  /// `resumed` attempt may continue a run by the id that its predecessor got.
  Store(CollectedEvents& events, std::filesystem::path saved, bool resumed);

  /// `path` follows /api/2.0/mlflow/. Throws Refusal.
  Json answer(const std::string& method, const std::string& path,
              const Json& request);

  /// Reports parameters and tags as facts.
  void finish();

 private:
  struct Entity {
    Json info;
    Pairs params;
    Pairs tags;
  };
  struct Point {
    std::int64_t step;
    std::int64_t timestamp;
    double value;
  };
  struct Run : Entity {
    std::map<std::string, std::vector<Point>> metrics;
    Json outputs = Json::array();
  };

  Json answer_on_experiments(const std::string& verb, const Json& request);
  Json answer_on_runs(const std::string& verb, const Json& request);
  Json answer_on_models(const std::string& method, const std::string& rest,
                        const Json& request);

  Entity& add_experiment(const std::string& name);
  Entity& experiment_of(const Json& request);
  Run& add_run(const std::string& id, const Json& request);
  Run& run_of(const Json& request);
  void log_metrics(Run& run, const Json& metrics);
  Json search_runs(const Json& request) const;
  Json history(const Json& request);
  Entity& add_model(const Json& request);

  static Json experiment_to_json(const Entity& experiment);
  static Json model_to_json(const Entity& model);
  static Json run_to_json(const Run& run);
  static Json point_to_json(const std::string& name, const Point& point);

  CollectedEvents& events_;
  std::filesystem::path saved_;
  bool resumed_;
  std::deque<Entity> experiments_;
  std::deque<Run> runs_;
  std::map<std::string, Run*> runs_by_id_;
  std::map<std::string, Entity> models_;
};

}  // namespace ablate::mlflow
