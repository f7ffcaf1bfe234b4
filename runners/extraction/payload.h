#pragma once

// What the payloads of both kinds of job have.

#include <algorithm>
#include <filesystem>
#include <vector>

#include "runners/extraction/formats.h"

namespace ablate {

inline std::vector<Task> tasks_of(const Json& job) {
  std::vector<Task> tasks;
  for (const auto& [name, task] : job.at("tasks").items()) {
    tasks.emplace_back(name, task, job.at("directory").get<std::string>());
  }
  return tasks;
}

/// `left_out` has places in ascending order.
inline std::vector<Document> without(std::vector<Document> documents,
                                     const std::vector<size_t>& left_out) {
  std::vector<Document> kept;
  for (size_t i = 0; i < documents.size(); ++i) {
    if (!std::ranges::binary_search(left_out, i)) {
      kept.push_back(std::move(documents[i]));
    }
  }
  return kept;
}

inline Prompting prompting_of(const Json& job, const Task& task) {
  return job.at("prompting").get<Prompting>().for_task(task);
}

inline std::filesystem::path model_folder_of(const Json& job) {
  return job.at("model").get<std::string>();
}

}  // namespace ablate
