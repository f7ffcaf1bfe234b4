#pragma once

#include <chrono>
#include <functional>
#include <optional>

namespace ablate {

/// Runs the rounds of a long loop through outages of the database, and tells
/// the user once when each begins and ends.
class OutageWatch {
 public:
  explicit OutageWatch(std::chrono::duration<double> lease) : lease_(lease) {}

  /// Returns false if the database was not available.
  bool attempt(const std::function<void()>& round);

  /// Whether others have had a whole lease period in which to be heard. After
  /// an outage or a pause of our own, their silence means nothing.
  bool can_trust_leases() const;

 private:
  using Clock = std::chrono::steady_clock;

  std::chrono::duration<double> lease_;
  bool down_ = false;
  Clock::time_point in_contact_since_ = Clock::now();
  Clock::time_point last_contact_ = Clock::now();
};

/// Repeats `action` while the database is briefly away, and then lets
/// DatabaseUnavailable through.
void outlast_short_outage(const std::function<void()>& action);

}  // namespace ablate
