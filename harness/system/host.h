#pragma once

#include <filesystem>
#include <string>

namespace ablate {

std::string host_name();

/// A program installed beside this one, such as "ablate-runner".
std::filesystem::path sibling_program(const std::string& name);

/// How the user starts Ablate, for commands that messages suggest.
std::string invocation();

std::string ablate_version();

/// A TCP port that nothing uses just now.
int free_port();

/// Unguessable hexadecimal digits, two for each byte.
std::string random_hex(size_t bytes);

/// Quoted where a shell would need that.
std::string shell_word(const std::string& text);

}  // namespace ablate
