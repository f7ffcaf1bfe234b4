#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ablate {

/// Does a command's work, once its arguments are parsed, and returns the exit
/// status.
using Action = std::function<int()>;

/// Declares the arguments that select_runs() takes.
std::shared_ptr<std::vector<std::string>> add_run_selection(CLI::App& command);

// Each declares its command's arguments and returns what to do with them.
Action define_init(CLI::App& command);
Action define_plan(CLI::App& command);
Action define_run(CLI::App& command);
Action define_submit(CLI::App& command);
Action define_import(CLI::App& command);
Action define_worker(CLI::App& command);
Action define_status(CLI::App& command);
Action define_logs(CLI::App& command);
Action define_cancel(CLI::App& command);
Action define_retry(CLI::App& command);
Action define_history(CLI::App& command);
Action define_show(CLI::App& command);
Action define_discard(CLI::App& command);
Action define_note(CLI::App& command);
Action define_redo(CLI::App& command);
Action define_delete(CLI::App& command);
Action define_gc(CLI::App& command);
Action define_sql(CLI::App& command);
Action define_report(CLI::App& command);
Action define_predict(CLI::App& command);
Action define_export(CLI::App& command);
Action define_score(CLI::App& command);
Action define_serve(CLI::App& command);
Action define_share(CLI::App& command);
Action define_db(CLI::App& command);
Action define_data(CLI::App& command);
Action define_schema(CLI::App& command);
Action define_completion(CLI::App& command);

}  // namespace ablate
