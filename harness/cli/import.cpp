#include "harness/imports/import.h"

#include <fmt/format.h>

#include <ranges>

#include "common/errors.h"
#include "common/text.h"
#include "harness/cli/commands.h"
#include "harness/cli/report.h"
#include "harness/cli/status.h"
#include "harness/queue/status.h"
#include "harness/study/name.h"
#include "harness/system/console.h"

namespace ablate {
namespace {

using imports::ImportRequest;
using imports::OnDifference;
using SharedImport = std::shared_ptr<ImportRequest>;
using OptionWords = std::vector<std::string>;

CLI::Option* add_import_word(CLI::App& command, const SharedImport& request,
                             const std::string& key, const std::string& help) {
  return command.add_option_function<std::string>(
      "--" + key,
      [=](const std::string& word) {
        request->given[key] = as_valid_text(word);
      },
      help);
}

/// An empty word clears what an earlier import was given.
CLI::Option* add_import_list(CLI::App& command, const SharedImport& request,
                             const std::string& flag, const std::string& key,
                             const std::string& help) {
  const auto take = [=](const OptionWords& words) {
    request->given[key] = Json::array();
    for (const auto& word : words) {
      if (!trimmed(word).empty())
        request->given[key].push_back(
            as_valid_text(std::string(trimmed(word))));
    }
  };
  return command.add_option_function<OptionWords>(flag, take, help)
      ->allow_extra_args(false);
}

void add_import_pairs(CLI::App& command, const SharedImport& request,
                      const std::string& flag, const std::string& key,
                      const std::string& form, const std::string& help) {
  const auto take = [=](const OptionWords& words) {
    request->given[key] = Json::object();
    for (const auto& word : words | std::views::transform(as_valid_text)) {
      if (word.empty()) continue;
      const size_t sign = word.find('=');
      if (sign == std::string::npos)
        throw InputError(
            fmt::format("{} takes {}, and '{}' has no '='", flag, form, word));
      if (!request->given[key]
               .emplace(word.substr(0, sign), word.substr(sign + 1))
               .second)
        throw InputError(fmt::format("{} names '{}' twice; give it once", flag,
                                     word.substr(0, sign)));
    }
  };
  command.add_option_function<OptionWords>(flag, take, help)
      ->allow_extra_args(false)
      ->type_name(form);
}

int import_and_report(const ImportRequest& request) {
  if (const auto fault = fault_of_study_name(request.name))
    throw InputError(*fault + "; give another --name");
  Session session;
  Database& database = session.database();
  const auto [study, lines] = imports::import_runs(database, request);
  for (const auto& line : lines) fmt::print("{}\n", printable(line));
  fmt::print("\n{}: {}\n", printable(request.name),
             describe_states(run_states(database, study)));
  for (const auto& line : problem_lines(database, {study, request.name}))
    fmt::print("  {}\n", printable(line));
  const auto report = publish_report(session, request.name);
  fmt::print("\n{}\nReport: {}\n", report.answer,
             printable(report.path.string()));
  return 0;
}

}  // namespace

Action define_import(CLI::App& command) {
  const auto request = std::make_shared<ImportRequest>();
  command
      .add_option("source", request->sources,
                  "A table, an MLflow server, mlflow.db or mlruns, or a folder "
                  "of TensorBoard runs")
      ->required();
  command
      .add_option("--name", request->name, "The study to make, or to add to")
      ->required();
  add_import_word(command, request, "metric",
                  "The score to compare by, such as f1");
  add_import_word(command, request, "goal",
                  "Which way it is better, if its name does not say")
      ->check(CLI::IsMember({"min", "max"}));
  command
      .add_option_function<double>(
          "--margin", [=](double margin) { request->given["margin"] = margin; },
          "A difference smaller than this does not matter")
      ->check(CLI::NonNegativeNumber);
  for (const auto& [key, help] :
       {std::pair("axes",
                  "The settings to compare; by default those that vary"),
        std::pair(
            "by",
            "Settings whose levels are analysed apart, such as the dataset"),
        std::pair(
            "tune",
            "Settings to choose on validation, such as the learning rate"),
        std::pair("ignore", "Columns that are no settings")}) {
    add_import_list(command, request, std::string("--") + key, key, help)
        ->delimiter(',')
        ->type_name("A,B");
  }
  add_import_pairs(command, request, "--baseline", "baselines", "AXIS=LEVEL",
                   "The level that the others are compared with");
  add_import_pairs(command, request, "--where", "where", "SETTING=VALUE",
                   "Only the runs with that value");
  add_import_word(command, request, "seed", "The setting that is the seed");
  add_import_pairs(
      command, request, "--split", "splits", "NAME=SPLIT",
      "Says that a name, or a pattern with *, is of validation, test or none; "
      "or also its metric, as in 'valAcc=validation accuracy'");
  add_import_list(command, request, "--experiment", "experiments",
                  "An MLflow experiment's name or id");
  add_import_word(
      command, request, "pattern",
      "How TensorBoard folders are named, such as '{method}_seed{seed}'");
  auto* keep = command.add_flag_callback(
      "--keep", [=] { request->on_difference = OnDifference::kKeep; },
      "Leave as they are the runs that changed in the source, or left it");
  command
      .add_flag_callback(
          "--replace", [=] { request->on_difference = OnDifference::kReplace; },
          "Follow the source; the earlier version stays")
      ->excludes(keep);
  return [=] { return import_and_report(*request); };
}

}  // namespace ablate
