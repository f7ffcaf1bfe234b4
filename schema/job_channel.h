#pragma once

// How a runner that has finished a job is given another, so that it keeps its
// model loaded. The channel is a socket that keeps messages apart.
//
// The runner sends one byte when a job has succeeded. It then gets the next
// job's $ABLATE_JOB, $ABLATE_DIR and $ABLATE_EVENTS as one message. A job that
// fails ends the process, and so does the end of the channel.

#include <sys/socket.h>

#include <cerrno>
#include <span>
#include <string>
#include <vector>

namespace ablate {

/// If it is set, the runner has the channel as kJobChannel.
constexpr auto kJobChannelVariable = "ABLATE_JOB_CHANNEL";
constexpr int kJobChannel = 3;

inline bool send_words(int socket, std::span<const std::string> words) {
  std::string message;
  for (const auto& word : words) message.append(word).push_back('\0');
  return ::send(socket, message.data(), message.size(), MSG_NOSIGNAL) > 0;
}

/// Waits for a message. Empty if the other end has gone.
inline std::vector<std::string> receive_words(int socket) {
  std::string message(size_t{1} << 16, '\0');
  ssize_t size = -1;
  while ((size = ::recv(socket, message.data(), message.size(), 0)) < 0 &&
         errno == EINTR) {
  }
  std::vector<std::string> words;
  for (ssize_t at = 0; at < size; at += std::ssize(words.back()) + 1)
    words.emplace_back(message.c_str() + at);
  return words;
}

}  // namespace ablate
