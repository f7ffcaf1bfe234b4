#include <fmt/format.h>

#include "common/wording.h"
#include "runners/kit/datasets/tally.h"
#include "runners/kit/use/shifted_ids.h"
#include "runners/tasks/extraction/metrics/predictions.h"
#include "runners/tasks/extraction/use.h"

namespace ablate {
namespace {

class RelationScorer {
 public:
  RelationScorer(const ScoreRequest& request, Gold& gold)
      : request_(request), gold_(gold) {
    for (const auto& target : gold.targets())
      tasks_[target.task.name()] = target.task.settings();
    if (!request.task.empty()) chosen_ = gold.chosen().task.name();
  }

  UseAnswer run() {
    std::map<std::string, std::vector<Prediction>> by_task;
    for (auto& one :
         read_predictions(request_.file,
                          std::bind_front(&RelationScorer::fields_of, this))) {
      by_task[task_of(one.task, one.place)].push_back(std::move(one));
    }
    if (by_task.contains("")) {
      notes_.push_back(fmt::format("Left out: {} for other tasks.",
                                   count_of(by_task[""].size(), "prediction")));
    }
    auto rows = Json::array();
    for (const auto& target : gold_.targets()) {
      if (!request_.task.empty() && request_.task != target.name) continue;
      if (auto row = row_for(target, by_task[target.task.name()]);
          !row.is_null()) {
        rows.push_back(std::move(row));
      } else {
        notes_.push_back(
            target.name +
            " is not scored: none of its documents has a prediction.");
      }
    }
    if (rows.empty()) {
      throw InputError(
          fmt::format("no prediction in {} has the id or the text of a {} "
                      "document of its task; check --split and --task",
                      request_.file, request_.split));
    }
    if (rows.size() > 1 && rows.size() == gold_.targets().size())
      rows.push_back(mean_of(rows));
    return {scores_text(request_, rows,
                        {"task", "f1", "precision", "recall", "tp", "fp", "fn",
                         "documents", "missing", "unknown"}),
            std::move(notes_)};
  }

 private:
  /// Empty for a prediction that --task leaves out.
  std::string task_of(const Json& key, const FilePlace& place) const {
    if (key.is_null()) {
      if (!chosen_.empty()) return chosen_;
      if (tasks_.size() == 1) return tasks_.begin().key();
      place.refuse("it names no task, and the study has several; pass --task");
    }
    auto meant = task_meant_by(key, tasks_);
    if (!chosen_.empty()) return meant == chosen_ ? chosen_ : "";
    if (meant.empty()) {
      place.refuse(fmt::format(
          "no task of the study has the {} {}; pass --task to score only one "
          "task's predictions",
          key.is_number() ? "`cup_task`" : "name", to_text(key)));
    }
    return meant;
  }

  std::vector<std::string> fields_of(const Json& key,
                                     const FilePlace& place) const {
    const auto name = task_of(key, place);
    if (name.empty()) return {};
    return tasks_.at(name).at("fields");
  }

  /// Null if no prediction is for one of its documents.
  Json row_for(const Gold::Target& target,
               const std::vector<Prediction>& predictions) {
    if (predictions.empty()) return nullptr;
    const auto [examples, notes] = gold_.load(target);
    const auto [totals, missing, unknown, repeated] =
        score_predictions(predictions, items_of<Document>(examples));
    if (missing.size() == examples.size()) return nullptr;
    if (!unknown.empty() &&
        std::ranges::all_of(predictions,
                            [](const auto& one) { return one.text.empty(); })) {
      std::vector<std::string> ids;
      ids.reserve(predictions.size());
      for (const auto& one : predictions) ids.push_back(one.id);
      refuse_shifted_ids(request_.file, ids, target.task, target.split);
    }
    auto data = fmt::format("the {} split of {}", request_.split, target.name);
    if (target.task.limit_of(target.split) == examples.size())
      data += fmt::format(", within its limit of {}", examples.size());
    notes_.insert(notes_.end(), notes.begin(), notes.end());
    const auto note = [&](const std::vector<std::string>& ids, const char* noun,
                          const std::string& fate) {
      if (ids.empty()) return;
      notes_.push_back(fmt::format("{}: {} {} ({}).", target.name,
                                   count_of(ids.size(), noun), fate,
                                   first_few(ids)));
    };
    note(missing, "document",
         "with no prediction, scored as answering nothing");
    note(unknown, "prediction", "left out, for no document in " + data);
    note(repeated, "prediction", "repeated, and counted once");
    auto row = row_of_counts(totals);
    row.update({{"task", target.name},
                {"documents", examples.size()},
                {"missing", missing.size()},
                {"unknown", unknown.size()}});
    return row;
  }

  static Json mean_of(const Json& rows) {
    Json mean{{"task", "mean"}};
    for (const char* name : {"f1", "precision", "recall"}) {
      double sum = 0;
      for (const auto& row : rows) sum += row[name].get<double>();
      mean[name] = sum / static_cast<double>(rows.size());
    }
    return mean;
  }

  const ScoreRequest& request_;
  Gold& gold_;
  Json tasks_;
  std::string chosen_;  // The task that --task names, or one test set of.
  std::vector<std::string> notes_;
};

}  // namespace

UseAnswer score_relations(const ScoreRequest& request, Gold& gold) {
  return RelationScorer(request, gold).run();
}

}  // namespace ablate
