#include "harness/scheduler/failure_cause.h"

#include <algorithm>
#include <boost/regex.hpp>
#include <csignal>
#include <ranges>
#include <vector>

#include "common/json.h"

namespace ablate {
namespace {

using LogLines = std::vector<std::string>;

/// The patterns, compiled when the first job fails.
struct LogPatterns {
  /// Colours, the rank that torch, torchrun, mpirun or srun puts first, and a
  /// progress bar, after which the next message may come on the same line.
  boost::regex decoration{
      R"(\x1b\[[0-9;?]*[A-Za-z])"
      R"(|^.*\d%\|[^|]*\|[^\[]*\[[^\]]*\] *)"
      R"(|^(\[[a-z_]+\d+\]: ?|\[\d+,\d+\]<std(out|err)>: ?| *\d+: (?=\D))+)"};
  /// The first line of a launcher's summary, after which nothing is a cause.
  boost::regex summary{
      R"(ChildFailedError|^Primary job +terminated normally)"
      R"(|^(mpirun|mpiexec|prterun)\S* (detected|noticed|has exited))"
      R"(|^MPI_ABORT was invoked|BAD TERMINATION OF ONE)"};
  /// What launchers and libraries print whatever went wrong.
  boost::regex farewell{
      R"(^\W*$|^(wandb|COMET \w+|\[neptune\]|ClearML|srun|mlflow)\b)"
      R"(|torch[./]distributed[./](elastic|run|launch)|^\[?W\d{3,4} )"
      R"(|\[launch\.py:|\[runner\.py:|NCCL INFO|destroy_process_group)"
      R"(|\w+Warning: |^\s*warnings\.warn|resource_tracker|View (run|experiment))"
      R"(|\d+%\||\d(it/s|s/it)\]|^make(\[\d+\])?: |^ERROR conda\.cli)"};
  /// What any library may say as it closes, unless the line is an error.
  boost::regex parting{
      R"((?i)\b(good)?bye\b|\bshut(ting )?down\b|\bclean(ing|ed) up\b)"
      R"(|\b(closing|flush(ing|ed)|sync(ing|ed)|upload(ing|ed))\b)"
      R"(|\bwaiting for .* to (finish|end|exit)|\bthanks? (you )?for\b)"};
  /// Words by which a parting line says that it is more than that.
  boost::regex complaint{
      R"((?i)\b(no|not|cannot|can't|unable|fail\w*|missing|invalid|empty)\b)"
      R"(|\b(bad|wrong|refused|denied|error|because|due to|timed out|nan)\b)"};
  /// A logger's line that claims nothing went wrong.
  boost::regex chatter{R"(^[^a-z]*(\S+ +-? *)?\[?\b(INFO|DEBUG)\b)"};
  /// The line that ends a traceback, whatever its class is called.
  boost::regex raised{R"(^([\w.]+\.)?[A-Z]\w*(: |$))"};
  /// Errors that follow from another process's, or that only pass it on.
  boost::regex consequence{
      R"(CalledProcessError|ProcessExitedException|SignalException)"
      R"(|Connection (closed|reset) by peer|DistNetworkError|ncclRemoteError)"
      R"(|remote process exited|NCCL communicator was aborted|Broken pipe)"};
  boost::regex error{
      R"(^[\w.]*(Error|Exception|Interrupt)(:|$)|^\s*what\(\):|panicked at)"
      R"(|(^|[\s\[])(?i:error|fatal|critical)[:\]]|Segmentation fault)"
      R"(|(?i:not found|No such file or directory|Permission denied)$)"};
  boost::regex memory{
      R"((?i)out of memory|memoryerror|bad_alloc|can('t|not) allocate memory)"
      R"(|RESOURCE_?EXHAUSTED|STATUS_ALLOC_FAILED|oom[-_]kill)"};
  boost::regex progress{R"((?i)\b(step|epoch|iter\w*|loss)\W{1,4}\d)"};
  /// A rank's signal, in the first group that matches, or else its status.
  boost::regex rank_exit{
      R"(^\s*exitcode\s*: (-?\d{1,3})\b|exits with return code = (-?\d{1,3})\b)"
      R"(|(?:exited on signal |died with <Signals\.\w+: |EXIT STRING: .*\(signal ))"
      R"((\d{1,2})\b|terminated with signal (SIGKILL))"};
};

const LogPatterns& log_patterns() {
  static const LogPatterns patterns;
  return patterns;
}

bool matches(const std::string& line, const boost::regex& pattern) {
  return boost::regex_search(line, pattern);
}

LogLines plain_lines(std::string_view log) {
  constexpr size_t kLongest = 500;
  constexpr size_t kMostLines = 2000;
  LogLines lines;
  while (!log.empty() && lines.size() < kMostLines) {
    const size_t start = log.find_last_of("\r\n") + 1;
    auto line = boost::regex_replace(std::string(log.substr(start, kLongest)),
                                     log_patterns().decoration, "");
    line.erase(line.find_last_not_of(" \t") + 1);
    if (!line.empty()) lines.push_back(as_valid_text(std::move(line)));
    log = log.substr(0, start == 0 ? 0 : start - 1);
  }
  std::ranges::reverse(lines);
  return lines;
}

/// torchrun lists the root cause last.
std::optional<Exit> rank_exit_in(const LogLines& lines) {
  constexpr int kLinesRead = 20;
  for (const auto& line :
       lines | std::views::reverse | std::views::take(kLinesRead)) {
    boost::smatch found;
    if (!boost::regex_search(line, found, log_patterns().rank_exit)) continue;
    if (found[4].matched) return Exit{.signal = SIGKILL};
    if (found[3].matched) return Exit{.signal = std::stoi(found[3])};
    const int code = std::stoi(found[found[1].matched ? 1 : 2]);
    return code < 0 ? Exit{.signal = -code} : Exit{.status = code};
  }
  return std::nullopt;
}

struct OwnLine {
  std::string text;
  bool is_error = false;
};

/// The lines that the trainer itself printed, without its tracebacks' frames.
struct OwnWords {
  std::vector<OwnLine> lines;
  std::string consequence;  // The last one.
  bool launched = false;
};

bool is_farewell(const OwnLine& line) {
  const auto& patterns = log_patterns();
  return matches(line.text, patterns.farewell) ||
         (!line.is_error && matches(line.text, patterns.parting) &&
          !matches(line.text, patterns.complaint));
}

/// Without an error, the last line that is more than a logger's chatter, unless
/// training went on after it.
const std::string& last_words(const std::vector<OwnLine>& lines) {
  constexpr int kLinesRead = 30;
  for (const auto& [text, is_error] :
       lines | std::views::reverse | std::views::take(kLinesRead)) {
    if (!matches(text, log_patterns().chatter) ||
        matches(text, log_patterns().complaint) ||
        matches(text, log_patterns().progress))
      return text;
  }
  return lines.back().text;
}

OwnWords own_words(const LogLines& lines) {
  const auto& patterns = log_patterns();
  OwnWords own;
  bool in_traceback = false;
  bool ignored = false;  // Python's word for an error in a destructor.
  bool in_summary = false;
  for (const auto& line : lines) {
    if (line.starts_with("Traceback (most recent") ||
        line.starts_with("Exception ignored")) {
      ignored = line[0] == 'E' || (in_traceback && ignored);
      in_traceback = true;
      continue;
    }
    if (in_traceback && (line[0] == ' ' || line[0] == '\t')) continue;
    const bool ends_traceback = std::exchange(in_traceback, false);
    if (ends_traceback && ignored) continue;
    const OwnLine said{line,
                       matches(line, patterns.error) ||
                           (ends_traceback && matches(line, patterns.raised))};
    if (matches(line, patterns.summary)) own.launched = in_summary = true;
    // Ranks may still be printing; a wrapper script may have gone on.
    if (matches(line, patterns.progress)) in_summary = false;
    if (matches(line, patterns.consequence)) {
      own.consequence = line;
      own.launched = true;
    } else if (matches(line, patterns.memory) ||
               (!is_farewell(said) &&
                (!in_summary ||
                 (!matches(line, patterns.summary) && said.is_error)))) {
      own.lines.push_back(said);
    }
  }
  return own;
}

}  // namespace

FailureCause find_failure_cause(std::string_view log) {
  const auto& patterns = log_patterns();
  const auto lines = plain_lines(log);
  const auto own = own_words(lines);
  FailureCause cause;
  cause.rank_exit = rank_exit_in(lines);
  // One rank's error can lie far behind what the others printed.
  const int lines_read = own.launched ? 500 : 30;
  bool wants_earlier = true;
  for (const auto& [line, is_error] :
       own.lines | std::views::reverse | std::views::take(lines_read)) {
    if (wants_earlier && matches(line, patterns.memory)) {
      cause.line = line;
      cause.out_of_memory = true;
      break;
    }
    if (is_error) {
      if (cause.line.empty()) cause.line = line;
      wants_earlier = false;
    } else if (line.starts_with("The above exception was the direct cause") ||
               line.starts_with("During handling of the above")) {
      wants_earlier = true;
    } else if (!own.launched && matches(line, patterns.progress)) {
      break;  // Training went on, so an earlier error was handled.
    }
  }
  if (!cause.line.empty()) return cause;
  const bool said_more =
      !own.lines.empty() && !matches(own.lines.back().text, patterns.progress);
  if (!said_more && !own.consequence.empty()) {
    cause.line = own.consequence;
  } else if (!own.lines.empty()) {
    cause.line = last_words(own.lines);
  } else if (!own.launched && !lines.empty()) {
    cause.line = lines.back();
  }
  return cause;
}

}  // namespace ablate
