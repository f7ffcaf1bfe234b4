#include "harness/ingest/mlflow/server.h"

#include <fmt/format.h>
#include <httplib.h>
#include <openssl/crypto.h>

#include <mutex>
#include <thread>

#include "common/errors.h"
#include "common/lenient_json.h"
#include "common/text.h"
#include "harness/ingest/mlflow/store.h"
#include "harness/system/host.h"

namespace ablate::mlflow {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr const char* kUser = "ablate";
constexpr std::string_view kApi = "/api/2.0/mlflow/";
// The client's largest request is a dataset's profile, of up to 16 MiB.
constexpr size_t kMostRequestBytes = size_t{32} << 20;

void send_refusal(const Refusal& refusal, httplib::Response& response) {
  response.status = refusal.status;
  response.set_content(
      to_text({{"error_code", refusal.code}, {"message", refusal.what()}}),
      "application/json");
}

Json fields_of(const httplib::Request& request) {
  auto text = trimmed(request.body);
  try {
    auto fields = text.empty() ? Json::object() : take_json_object(text);
    for (const auto& [name, value] : request.params) fields[name] = value;
    return fields;
  } catch (const InputError& error) {
    refuse_as_invalid(
        fmt::format("the request cannot be read: {}", error.what()));
  }
}

class Server : public Collector {
 public:
  Server(CollectedEvents& events, const std::filesystem::path& saved,
         bool resumed)
      : events_(events), store_(events, saved, resumed) {
    configure();
    add_routes();
    port_ = http_.bind_to_any_port(kLoopback);
    if (port_ < 0) {
      throw std::runtime_error(
          "cannot listen on the loopback interface, as 'collect: mlflow' must");
    }
    thread_ = std::jthread([this] { http_.listen_after_bind(); });
    http_.wait_until_ready();
  }

  ~Server() override { http_.stop(); }

  void prepare(Environment& environment) const override {
    // These belong to the user's usual server.
    std::erase_if(environment, [](const auto& variable) {
      const std::string& name = variable.first;
      return name.starts_with("MLFLOW_TRACKING_") || name == "MLFLOW_RUN_ID" ||
             name == "MLFLOW_ACTIVE_MODEL_ID" || name == "MLFLOW_WORKSPACE";
    });
    environment["MLFLOW_TRACKING_URI"] =
        fmt::format("http://{}:{}", kLoopback, port_);
    // Unlike a token, these take precedence over ~/.mlflow/credentials.
    environment["MLFLOW_TRACKING_USERNAME"] = kUser;
    environment["MLFLOW_TRACKING_PASSWORD"] = password_;
    // The links would lead to no page.
    environment.emplace("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true");
    auto direct = environment["no_proxy"];
    if (direct.empty()) direct = environment["NO_PROXY"];
    if (direct != "*")
      direct += fmt::format("{}{}", direct.empty() ? "" : ",", kLoopback);
    environment["no_proxy"] = environment["NO_PROXY"] = direct;
  }

  void finish(bool /*succeeded*/) override {
    http_.stop();
    thread_ = {};
    store_.finish();
    events_.finish();
  }

 private:
  void configure() {
    // The default, SO_REUSEPORT, would let a second server share the port.
    http_.set_socket_options([](socket_t /*socket*/) {});
    http_.set_tcp_nodelay(true);
    // Each open connection holds a thread, and each rank may keep a dozen.
    http_.new_task_queue = [] { return new httplib::ThreadPool(2, 512); };
    http_.set_keep_alive_max_count(std::numeric_limits<int>::max());
    http_.set_payload_max_length(kMostRequestBytes);
    http_.set_error_handler(
        [](const httplib::Request& /*request*/, httplib::Response& response) {
          if (response.status != httplib::PayloadTooLarge_413) return;
          send_refusal({response.status, "RESOURCE_EXHAUSTED",
                        fmt::format("a request may have at most {} MiB; log "
                                    "anything larger as an artifact",
                                    kMostRequestBytes >> 20)},
                       response);
        });
  }

  void add_routes() {
    // A body is read only after this.
    http_.set_pre_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          using enum httplib::Server::HandlerResponse;
          if (has_password(request)) return Unhandled;
          send_refusal({401, "UNAUTHENTICATED",
                        "this server is for one of Ablate's jobs; use the "
                        "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD "
                        "that the job was given"},
                       response);
          return Handled;
        });
    const auto handler = [this](const httplib::Request& request,
                                httplib::Response& response) {
      handle(request, response);
    };
    http_.Get(".*", handler)
        .Post(".*", handler)
        .Put(".*", handler)
        .Patch(".*", handler)
        .Delete(".*", handler);
  }

  bool has_password(const httplib::Request& request) const {
    const auto given = request.get_header_value("Authorization");
    const auto wanted =
        httplib::make_basic_authentication_header(kUser, password_).second;
    return given.size() == wanted.size() &&
           CRYPTO_memcmp(given.data(), wanted.data(), wanted.size()) == 0;
  }

  void handle(const httplib::Request& request, httplib::Response& response) {
    const auto& path = request.path;
    try {
      if (path.find("/mlflow-artifacts/") != std::string::npos) {
        refuse_as_invalid(
            "this server neither reads nor writes files; a run's artifacts "
            "belong in the folder that its artifact_uri names");
      }
      const auto fields = path.starts_with(kApi) ? fields_of(request) : Json();
      const std::scoped_lock lock(mutex_);
      const auto answer = store_.answer(
          request.method, path.substr(path.starts_with(kApi) ? kApi.size() : 0),
          fields);
      events_.flush();
      response.set_content(to_text(answer), "application/json");
    } catch (const Refusal& refusal) {
      send_refusal(refusal, response);
    }
  }

  CollectedEvents& events_;
  Store store_;
  std::mutex mutex_;  // For those two.
  std::string password_ = random_hex(24);
  int port_ = 0;
  httplib::Server http_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Collector> serve(CollectedEvents& events,
                                 const std::filesystem::path& saved,
                                 bool resumed) {
  return std::make_unique<Server>(events, saved, resumed);
}

}  // namespace ablate::mlflow
