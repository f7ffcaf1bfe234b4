#include "harness/cli/report_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "common/errors.h"
#include "common/text.h"
#include "harness/study/labels.h"
#include "reports/paper/figures.h"

namespace ablate {
namespace {

struct NamedFormat {
  std::string name;
  std::string extension;
};

std::vector<NamedFormat> writable_formats() {
  std::vector<NamedFormat> all;
  for (const reports::Format& format : reports::formats())
    all.emplace_back(std::string(format.name), std::string(format.extension));
  for (const PaperFormat& format : paper_formats()) {
    if (format.is_figure)
      all.emplace_back(std::string(format.name), std::string(format.extension));
  }
  return all;
}

/// The name of the first that is given; empty if none is.
std::string first_given(const std::vector<const CLI::Option*>& options) {
  for (const CLI::Option* option : options) {
    if (!option->empty()) return option->get_name();
  }
  return "";
}

void check_folder_of(const std::filesystem::path& output) {
  std::error_code missing;
  if (output.has_parent_path() && !exists(output.parent_path(), missing)) {
    throw InputError(fmt::format("cannot write {}: No such file or directory",
                                 output.string()));
  }
}

}  // namespace

ReportOptions::ReportOptions(CLI::App& command) {
  command.add_option("study", study, "A study's name or file")->required();
  command.add_option(
      "--format", format_,
      "html, json, markdown, latex or csv; or pdf, svg or png for a figure. By "
      "default what the output's name implies, or else html");
  command.add_option("-o,--output", output,
                     "A file; without it, standard output");
  command.add_option("--at", version, "A version, as `history` numbers them")
      ->check(CLI::Range(1, 1'000'000'000));
  command
      .add_option("--labels", labels,
                  "A YAML file of labels, which the study keeps from now on")
      ->type_name("FILE");
  const auto list = [&](const char* name, std::vector<std::string>& words,
                        const char* help) {
    return command.add_option(name, words, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
  };
  const auto levels = [&](const char* name, std::vector<std::string>& words,
                          const char* help) {
    return command.add_option(name, words, help)
        ->allow_extra_args(false)
        ->type_name("AXIS=LEVEL");
  };
  command.option_defaults()->group("Tables");
  of_tables_ = {
      command.add_flag("--table",
                       "One table for a paper, as latex, markdown or csv"),
      list("--rows", request.rows,
           "Axes, `task` or `metric`; by default every compared axis"),
      list("--columns", request.columns,
           "Likewise; by default the `by` axes, tasks and metrics"),
      list("--show", request.show,
           "Some of mean, sd and delta; by default all"),
      command.add_option("--decimals", request.decimals, "For every number")
          ->check(CLI::Range(0, 8)),
      command.add_option("--caption", request.caption, "In place of Ablate's"),
      command.add_option("--caption-latex", request.caption_latex,
                         "The same for LaTeX, which gets it as it is")};
  command.option_defaults()->group("Figures");
  of_figures_ = {
      command.add_option("--figure", request.figure,
                         "effects (the default), trend, curves or cost"),
      command.add_option("--axis", request.axis, "The axis that it shows"),
      command.add_option("--lines", request.lines,
                         "For a trend, an axis whose levels each get a line"),
      command.add_option("--cost", request.cost,
                         "time (the default), memory or parameters"),
      command.add_option("--font", request.font, "A TrueType or OpenType file")
          ->type_name("FILE")};
  command.option_defaults()->group("Tables and figures");
  of_both_ = {
      list("--metrics", request.metrics,
           "Metrics or rated criteria; by default the primary metric"),
      list("--tasks", request.tasks, "Tasks or test sets, or their `mean`"),
      levels("--where", request.where,
             "Only that level; repeat it for several, in that order"),
      levels("--baseline", request.baselines,
             "What the others are compared with; by default the first level"),
      list("--percent", request.percent, "Other metrics to multiply by 100"),
      command.add_option("--width", request.width,
                         "column, page, or a length such as 8cm")};
}

std::string ReportOptions::format_name() const {
  std::string extension =
      lower_cased(std::filesystem::path(output).extension().string());
  if (extension == ".htm") extension = ".html";
  const std::vector<NamedFormat> all = writable_formats();
  std::vector<std::string> names;
  std::vector<std::string> extensions;
  std::string implied;
  for (const NamedFormat& format : all) {
    names.push_back(format.name);
    extensions.push_back('.' + format.extension);
    if (extension == extensions.back()) implied = format.name;
  }
  if (!format_.empty() && std::ranges::count(names, format_) == 0) {
    throw InputError(fmt::format("unknown format '{}'; {}", format_,
                                 suggest(format_, names)));
  }
  if (format_.empty() && implied.empty() && !extension.empty()) {
    throw InputError(
        fmt::format("cannot write {}: Ablate writes no {} files. End the name "
                    "in one of {}, "
                    "or give --format",
                    output, extension, fmt::join(extensions, " ")));
  }
  const auto is_figure = [](const std::string& name) {
    const auto found =
        std::ranges::find(paper_formats(), name, &PaperFormat::name);
    return found != paper_formats().end() && found->is_figure;
  };
  if (!format_.empty() && !implied.empty() && implied != format_ &&
      (is_figure(implied) || is_figure(format_))) {
    throw InputError(
        fmt::format("{} would hold {}; change its name, or leave out --format",
                    output, format_));
  }
  return format_.empty() ? implied : format_;
}

void ReportOptions::check() {
  const std::string for_table = first_given(of_tables_);
  const std::string for_figure = first_given(of_figures_);
  const std::string for_either = first_given(of_both_);
  const bool is_whole = (for_table + for_figure + for_either).empty();
  std::string name = format_name();
  if (name.empty()) name = is_whole ? "html" : "latex";
  const auto found =
      std::ranges::find(paper_formats(), name, &PaperFormat::name);
  const bool is_figure = found != paper_formats().end() && found->is_figure;
  check_folder_of(output);
  if (is_whole && !is_figure) {
    whole = &reports::format_named(name);
    return;
  }
  if (!for_figure.empty() && !is_figure) {
    throw InputError(
        fmt::format("{} is for a figure; give -o with a name that ends in "
                    ".pdf, .svg or .png",
                    for_figure));
  }
  if (found == paper_formats().end() || (!for_table.empty() && is_figure)) {
    throw InputError(fmt::format(
        "{} asks for a table, which is written as latex, markdown or csv, and "
        "not as {}",
        for_table.empty() ? for_either : for_table, name));
  }
  if (!request.caption_latex.empty() && name != "latex" &&
      request.caption.empty()) {
    throw InputError(fmt::format(
        "--caption-latex is for LaTeX; give --caption for {}", name));
  }
  if (const auto fault = latex_fault(request.caption_latex); !fault.empty())
    throw InputError("--caption-latex: " + fault);
  reports::width_in_points(request.width);
  if (is_figure) check_figure_request(request);
  if (output.ends_with(".tex"))
    request.label = std::filesystem::path(output).stem();
  paper = &*found;
}

}  // namespace ablate
