#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>

#include "common/json.h"

namespace ablate::mlflow {

/// A request that is refused. The client shows the message, and does not try
/// again after a status of 400 to 407.
struct Refusal : std::runtime_error {
  Refusal(int http_status, const char* error_code, const std::string& message)
      : std::runtime_error(message), status(http_status), code(error_code) {}

  int status;
  const char* code;
};

[[noreturn]] void refuse_as_invalid(const std::string& message);
[[noreturn]] void refuse_as_missing(const std::string& what);

/// Parameters or tags.
using Pairs = std::map<std::string, std::string>;

// Each of these refuses a field of the wrong type.
std::string text_field(const Json& object, const char* name);  // Or empty.
std::string required_text(const Json& object, const char* name);
std::int64_t integer_field(const Json& object, const char* name);  // Or 0.
double number_field(const Json& object, const char* name);
const Json& list_field(const Json& object, const char* name);  // Or empty.

void add_pair(const Json& pair, Pairs& pairs);
void add_pairs(const Json& object, const char* name, Pairs& pairs);
Json pairs_to_json(const Pairs& pairs);

/// Whether something passes a search's filter. Refuses all but comparisons with
/// `=` that are joined by `and`.
bool passes(const std::string& filter, const Json& attributes,
            const Pairs& params, const Pairs& tags);

}  // namespace ablate::mlflow
