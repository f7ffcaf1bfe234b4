#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "harness/dashboard/http/server.h"
#include "reports/render/document.h"

namespace ablate::dashboard {

/// A page's address. It holds all of the page's state, and the visitor's
/// token.
class Address {
 public:
  /// A proxy's `prefix` goes before the path wherever the address is written.
  Address(std::string path, Parameters parameters, std::string prefix = "")
      : prefix_(std::move(prefix)),
        path_(std::move(path)),
        parameters_(std::move(parameters)) {}

  /// The value, or an empty string.
  std::string operator[](const std::string& name) const;
  std::vector<std::string> all(const std::string& name) const;
  const Parameters& parameters() const { return parameters_; }
  const std::string& path() const { return path_; }

  /// Throws InputError if it is given and is not a whole number.
  std::optional<std::int64_t> number(const std::string& name) const;

  /// As require_text, for every parameter.
  void require_text_values() const;

  /// Counted from zero here, and from one in the address.
  size_t page(const std::string& name = "page") const;

  /// Another page, with only the token. The path is already encoded.
  Address at(std::string path) const;
  Address study(const std::string& name, const std::string& part = "") const;
  Address run(std::int64_t id) const;

  /// An empty value removes the parameter.
  Address with(const std::string& name, const std::string& value) const;
  Address with_all(const std::string& name,
                   const std::vector<std::string>& values) const;

  std::string text() const;

  /// A form that comes here, with the token and these fields.
  reports::Form form(std::string id, std::vector<reports::Field> fields) const;

  /// A form that changes something. It posts to this address, query and all.
  reports::Form post_form(std::string id,
                          std::vector<reports::Field> fields) const;

 private:
  std::string prefix_;
  std::string path_;
  Parameters parameters_;
};

/// Throws InputError, since PostgreSQL takes neither NUL nor broken UTF-8.
void require_text(const std::string& text);

/// Throws InputError, naming `what`.
std::int64_t whole_number(const std::string& text, const std::string& what);

}  // namespace ablate::dashboard
