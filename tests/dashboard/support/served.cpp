#include "tests/dashboard/support/served.h"

#include <curl/curl.h>
#include <fmt/format.h>

namespace ablate::testing {
namespace {

size_t append_to(char* bytes, size_t /*one*/, size_t count, void* text) {
  static_cast<std::string*>(text)->append(bytes, count);
  return count;
}

}  // namespace

Served::Served(const Project& project)
    : server_(project.start({"serve", "--port", "0"})) {
  eventually([&] {
    return server_->output().ends_with('\n') || server_->has_ended();
  });
  const std::string url = server_->output();
  const std::string_view start = "http://127.0.0.1:";
  if (!url.starts_with(start))
    throw std::runtime_error("serve said: " + server_->errors());
  port_ = url.substr(start.size(), url.find("/?") - start.size());
  token_ = url.substr(url.find('=') + 1);
  token_.pop_back();
}

Reply Served::request(const std::string& path,
                      const std::vector<std::string>& headers,
                      const char* method) const {
  curl_slist* list = nullptr;
  for (const std::string& header : headers)
    list = curl_slist_append(list, header.c_str());
  Reply reply;
  CURL* curl = curl_easy_init();
  curl_easy_setopt(curl, CURLOPT_URL,
                   ("http://127.0.0.1:" + port_ + path).c_str());
  curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_to);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &reply.headers);
  const CURLcode outcome = curl_easy_perform(curl);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  curl_easy_cleanup(curl);
  curl_slist_free_all(list);
  if (outcome != CURLE_OK)
    throw std::runtime_error(curl_easy_strerror(outcome));
  return reply;
}

Reply Served::get(const std::string& path) const {
  return request(path, {"Authorization: Bearer " + token_});
}

std::string Served::page(const std::string& path) const {
  Reply reply = get(path);
  if (reply.status != 200) {
    const size_t content = reply.body.find("<main");
    throw std::runtime_error(fmt::format(
        "{} gave {}: {}", path, reply.status,
        reply.body.substr(content == std::string::npos ? 0 : content)));
  }
  return std::move(reply.body);
}

void change_tables(const Project& project, const std::string& statements) {
  project.must(
      {"sql", "--write",
       "SET search_path = ablate_private; SET jit = off;" + statements});
}

void finish_jobs(const Project& project, const std::string& score) {
  change_tables(project, fmt::format(R"sql(
      CREATE TEMPORARY TABLE ended AS
      SELECT run_id, job_id, {} AS value
      FROM run JOIN run_job ON run_id = run.id JOIN job ON job.id = job_id
      WHERE state = 'queued';
      UPDATE job SET state = 'succeeded', attempt = 1, finished_at = now() WHERE state = 'queued';
      INSERT INTO attempt (job_id, number, state, host, started_at, finished_at, peak_memory)
      SELECT job_id, 1, 'succeeded', 'here', now() - (600 + job_id % 97) * interval '1s', now(),
        1e9 + job_id % 89 * 1e7
      FROM ended;
      INSERT INTO chosen_score
      SELECT run_id, job_id, 'main', split, metric, value
      FROM ended, unnest(ARRAY['validation', 'test']) AS split,
        unnest(ARRAY['f1', 'precision', 'recall']) AS metric;
      UPDATE run_job SET settled = true)sql",
                                     score));
}

}  // namespace ablate::testing
