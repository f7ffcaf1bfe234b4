#include "harness/dashboard/address.h"

#include <algorithm>
#include <charconv>

#include "common/errors.h"
#include "common/http/http.h"
#include "common/json.h"

namespace ablate::dashboard {

std::string Address::operator[](const std::string& name) const {
  const auto found = parameters_.find(name);
  return found == parameters_.end() ? "" : found->second;
}

std::vector<std::string> Address::all(const std::string& name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : parameters_) {
    if (key == name) values.push_back(value);
  }
  return values;
}

std::optional<std::int64_t> Address::number(const std::string& name) const {
  const std::string text = (*this)[name];
  if (text.empty()) return std::nullopt;
  return whole_number(text, name);
}

size_t Address::page(const std::string& name) const {
  constexpr std::int64_t kLastPage = 1'000'000'000;
  return std::clamp<std::int64_t>(number(name).value_or(1), 1, kLastPage) - 1;
}

Address Address::at(std::string path) const {
  return {std::move(path), {{"token", (*this)["token"]}}, prefix_};
}

Address Address::study(const std::string& name, const std::string& part) const {
  return at("/studies/" + url_escape(name) + (part.empty() ? "" : "/" + part));
}

Address Address::run(std::int64_t id) const {
  return at("/runs/" + std::to_string(id));
}

Address Address::with(const std::string& name, const std::string& value) const {
  Address changed = *this;
  changed.parameters_.erase(name);
  if (!value.empty()) changed.parameters_.emplace(name, value);
  return changed;
}

Address Address::with_all(const std::string& name,
                          const std::vector<std::string>& values) const {
  Address changed = with(name, "");
  for (const std::string& value : values)
    changed.parameters_.emplace(name, value);
  return changed;
}

std::string Address::text() const {
  std::string text = path_;
  for (const auto& [name, value] : parameters_) {
    text += text.size() == path_.size() ? '?' : '&';
    text += url_escape(name) + "=" + url_escape(value);
  }
  return prefix_ + text;
}

reports::Form Address::form(std::string id,
                            std::vector<reports::Field> fields) const {
  fields.push_back(
      {.kind = "hidden", .name = "token", .value = (*this)["token"]});
  return {std::move(id), prefix_ + path_, std::move(fields)};
}

reports::Form Address::post_form(std::string id,
                                 std::vector<reports::Field> fields) const {
  return {std::move(id), text(), std::move(fields), /*posts=*/true};
}

void Address::require_text_values() const {
  for (const auto& [name, value] : parameters_) require_text(value);
}

void require_text(const std::string& text) {
  if (as_valid_text(text) != text)
    throw InputError("the address is not valid UTF-8 text");
}

std::int64_t whole_number(const std::string& text, const std::string& what) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) {
    throw InputError(what + " must be a whole number, not '" + text + "'");
  }
  return value;
}

}  // namespace ablate::dashboard
