// An MLflow tracking server, through its REST API. Nothing on it is changed.

#include <fmt/format.h>

#include <span>

#include "common/errors.h"
#include "common/http/post.h"
#include "common/http/retries.h"
#include "common/lenient_json.h"
#include "common/tables/records.h"
#include "common/text.h"
#include "common/user_folders.h"
#include "harness/imports/sources/mlflow.h"
#include "harness/imports/sources/progress.h"
#include "harness/imports/sources/values.h"

namespace ablate::imports {
namespace {

// The server's limits on one request for many runs' curves. Under gunicorn, an
// address has room for no more ids.
constexpr size_t kRunsAtOnce = 80;
constexpr size_t kPointsAtOnce = 25'000;
constexpr size_t kRunsInPage = 1000;

/// Protocol buffers write large and non-finite numbers as text, and omit zeros.
double number_member(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  if (value.is_null()) return 0;
  return value.is_string() ? number_in_text(value.get<std::string>()).value()
                           : value.get<double>();
}

SourcePoint point_of(const Json& metric) {
  return {static_cast<std::int64_t>(number_member(metric, "step")),
          number_member(metric, "value"), number_member(metric, "timestamp")};
}

class MlflowServer final : public MlflowStore {
 public:
  MlflowServer(std::string url, std::string shown)
      : url_(std::move(url)), place_{std::move(shown)} {
    // An address that was copied from a browser goes on with "/#/experiments".
    url_.resize(std::min(url_.size(), url_.find('#')));
    while (url_.ends_with('/')) url_.pop_back();
    const auto user = environment_value("MLFLOW_TRACKING_USERNAME");
    const auto password = environment_value("MLFLOW_TRACKING_PASSWORD");
    if (user && password && url_.find('@') == std::string::npos) {
      url_.insert(url_.find("//") + 2, fmt::format("{}:{}@", url_escape(*user),
                                                   url_escape(*password)));
    } else {
      token_ = environment_value("MLFLOW_TRACKING_TOKEN").value_or("");
    }
  }

  std::vector<MlflowExperiment> experiments() override {
    std::vector<MlflowExperiment> found;
    search("experiments", Json::object(), [&](const Json& experiment) {
      found.push_back({experiment.at("experiment_id"), experiment.at("name")});
    });
    return found;
  }

  bool has_runs(const MlflowExperiment& experiment) override {
    const Json body = {{"experiment_ids", {experiment.id}}, {"max_results", 1}};
    return !member(call("/api/2.0/mlflow/runs/search", body).value(), "runs")
                .empty();
  }

  std::vector<SourceRun> runs(const MlflowExperiment& experiment) override {
    // A run that starts between two pages makes another appear on both.
    std::map<std::string, SourceRun> by_id;
    search("runs", {{"experiment_ids", {experiment.id}}},
           [&](const Json& listed) {
             auto run = run_of(listed);
             by_id.try_emplace(std::string(run.id), std::move(run));
             show_progress(
                 {fmt::format("Listed {}", count_of(by_id.size(), "run"))});
           });
    std::map<std::string, std::vector<SourceRun*>> by_metric;
    for (auto& [id, run] : by_id) {
      if (run.status == SourceStatus::kRunning) continue;
      for (const auto& [name, points] : run.logged)
        by_metric[name].push_back(&run);
    }
    for (const auto& [name, having] : by_metric) {
      for (size_t first = 0; first < having.size(); first += kRunsAtOnce) {
        show_progress({fmt::format("Reading {}: {} of {}", printable(name),
                                   first, count_of(having.size(), "run"))});
        read_curves(name,
                    std::span(having).subspan(
                        first, std::min(kRunsAtOnce, having.size() - first)));
      }
    }
    show_progress({});
    std::vector<SourceRun> found;
    found.reserve(by_id.size());
    for (auto& [id, run] : by_id) found.push_back(std::move(run));
    return found;
  }

 private:
  SourceRun run_of(const Json& listed) const {
    const Json& info = listed.at("info");
    const Json& data = member(listed, "data");
    SourceRun run;
    run.id = info.at("run_id");
    run.place = fmt::format("{}: run {}", place_.name, run.id);
    set_mlflow_state(run, display(member(info, "status")),
                     number_member(info, "start_time"),
                     number_member(info, "end_time"));
    for (const Json& param : member(data, "params"))
      add_setting(run.settings, param.at("key"), member(param, "value"));
    for (const Json& tag : member(data, "tags"))
      add_mlflow_tag(run, tag.at("key"), tag.value("value", ""));
    for (const Json& metric : member(data, "metrics"))
      run.logged.try_emplace(metric.at("key"));
    return run;
  }

  /// The public API gives one curve a request. The call behind MLflow's own
  /// charts gives many, but cuts its answer short, and proxies may hide
  /// it.
  void read_curves(const std::string& name,
                   std::span<SourceRun* const> having) {
    if (having.size() == 1 || !has_bulk_call_) {
      for (SourceRun* run : having) read_curve(name, *run);
      return;
    }
    auto path = "/ajax-api/2.0/mlflow/metrics/get-history-bulk?metric_key=" +
                url_escape(name);
    std::map<std::string, SourceRun*> by_id;
    for (SourceRun* run : having) {
      path += "&run_id=" + url_escape(run->id);
      by_id[run->id] = run;
    }
    const auto reply = call(path, nullptr, true);
    has_bulk_call_ = reply.has_value();
    if (!reply || member(*reply, "metrics").size() >= kPointsAtOnce) {
      read_curves(name, having.first(having.size() / 2));
      read_curves(name, having.subspan(having.size() / 2));
      return;
    }
    for (const Json& metric : member(*reply, "metrics"))
      by_id.at(metric.at("run_id"))->logged[name].push_back(point_of(metric));
  }

  void read_curve(const std::string& name, SourceRun& run) const {
    const auto path = fmt::format(
        "/api/2.0/mlflow/metrics/"
        "get-history?run_id={}&metric_key={}&max_results={}",
        url_escape(run.id), url_escape(name), kPointsAtOnce);
    std::string token;
    do {
      const Json page =
          call(token.empty() ? path : path + "&page_token=" + url_escape(token))
              .value();
      for (const Json& metric : member(page, "metrics"))
        run.logged[name].push_back(point_of(metric));
      token = page.value("next_page_token", "");
    } while (!token.empty());
  }

  void search(const std::string& things, Json body,
              const std::function<void(const Json&)>& visit) const {
    body["max_results"] = kRunsInPage;
    do {
      const Json page =
          call(fmt::format("/api/2.0/mlflow/{}/search", things), body).value();
      for (const Json& thing : member(page, things)) visit(thing);
      body["page_token"] = page.value("next_page_token", "");
    } while (!display(body["page_token"]).empty());
  }

  /// A POST if there is a body. Nothing if it is `optional` and is turned down.
  std::optional<Json> call(const std::string& path, const Json& body = nullptr,
                           bool optional = false) const {
    const HttpRequest request{url_ + path, token_};
    std::string text;
    const auto receive = [&](std::uintmax_t, std::string_view bytes) {
      text += bytes;
    };
    HttpResponse response;
    Retries retries;
    do {
      text.clear();
      response = body.is_null()
                     ? http_get(request, 0, receive)
                     : http_post_json(request, to_text(body), receive);
    } while (response.connected && is_transient(response) &&
             retries.wait_after(response));
    if (optional && response.status / 100 == 4) return std::nullopt;
    if (response.status == 401 || response.status == 403) {
      place_.refuse(
          response.describe() +
          "; set MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and "
          "MLFLOW_TRACKING_PASSWORD");
    }
    const auto advice = "; give the address that MLFLOW_TRACKING_URI has";
    if (!response.failure.empty() || response.status != 200) {
      place_.refuse(fmt::format("{} for {}{}", response.describe(),
                                path.substr(0, path.find('?')), advice));
    }
    try {
      auto rest = trimmed(text);
      return take_json_object(rest);
    } catch (const InputError&) {
      place_.refuse(std::string("it does not answer as MLflow does") + advice);
    }
  }

  std::string url_;
  FilePlace place_;
  std::string token_;
  bool has_bulk_call_ = true;
};

}  // namespace

std::unique_ptr<MlflowStore> open_mlflow_server(const std::string& url,
                                                const std::string& shown) {
  return std::make_unique<MlflowServer>(url, shown);
}

}  // namespace ablate::imports
