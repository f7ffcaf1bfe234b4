#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/system/descriptor.h"

namespace ablate {

using Environment = std::map<std::string, std::string>;

Environment current_environment();

/// The current environment without what would lead a child to the database.
Environment environment_without_database();

struct Command {
  std::vector<std::string> arguments;  // The first is a path, or is on PATH.
  std::filesystem::path directory = ".";
  Environment environment = current_environment();
  // Descriptors for the three standard streams; -1 means /dev/null.
  int input = -1;
  int output = -1;
  int errors = -1;
  bool own_session = false;  // Out of reach of the terminal's signals.
  int signal_when_orphaned = 0;
};

/// How a process ended: one of the two is zero.
struct Exit {
  int status = 0;
  int signal = 0;

  static Exit from_wait_status(int wait_status);
  bool succeeded() const { return status == 0 && signal == 0; }
  std::string describe() const;
};

/// The executable that `name` means in `directory`, as execvp would find it.
std::optional<std::filesystem::path> find_program(
    const std::string& name, const std::filesystem::path& directory = ".");

/// A child process. It is killed with this object, unless detached.
class Process {
 public:
  /// Throws InputError if there is no such program.
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  int pid() const { return pid_; }
  void signal(int number) const;
  void detach() { detached_ = true; }

  /// Nothing if it is still running when the time is up.
  std::optional<Exit> wait_for(std::chrono::milliseconds time);
  Exit wait();

 private:
  int pid_;
  bool own_session_;
  bool detached_ = false;
  Descriptor handle_;
  std::optional<Exit> exit_;
};

struct Finished {
  Exit exit;
  std::string output;
  std::string errors;  // Empty if the command names a descriptor for them.
};

/// Runs a command to its end.
Finished run_to_end(Command command, std::string_view input = {});

}  // namespace ablate
