#include <fmt/format.h>

#include <map>

#include "harness/cli/commands.h"
#include "harness/system/console.h"
#include "harness/system/host.h"
#include "schema/files.h"
#include "schema/wording.h"

namespace ablate {

const std::map<std::string_view, std::string_view>& example_files();

Action define_init(CLI::App& command) {
  const auto* folder =
      command.add_option("folder", "Where to write them")->default_str(".");
  return [=] {
    const std::filesystem::path root = folder->as<std::string>();
    size_t written = 0;
    for (const auto& [name, content] : example_files()) {
      const auto file = root / name;
      if (!exists(symlink_status(file))) {
        create_directories(file.parent_path());
        write_file_atomically(file, content);
        ++written;
      } else if (!is_regular_file(file) || read_file(file) != content) {
        say(fmt::format("Kept your own {}", file.lexically_normal().string()));
      }
    }
    say(fmt::format("Wrote {}. Try: {} run {:?}", count_of(written, "file"),
                    invocation(),
                    (root / "quickstart.yaml").lexically_normal().string()));
    return 0;
  };
}

}  // namespace ablate
