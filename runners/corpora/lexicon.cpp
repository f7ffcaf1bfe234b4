#include "runners/corpora/lexicon.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "runners/corpora/lines.h"
#include "runners/corpora/text.h"
#include "schema/errors.h"

namespace ablate {
namespace {

/// Longer words are ignored, which bounds the work for each unit.
constexpr size_t kLongestWordBytes = 96;

/// word2vec joins the words of a phrase with underscores.
std::string lexicon_key(std::string_view word) {
  auto key = comparable(word);
  std::erase(key, '_');
  return key;
}

/// What follows the start of each unit, sorted.
class Suffixes {
 public:
  explicit Suffixes(std::span<const Sentence> sentences) {
    std::vector<size_t> starts;
    for (const auto& sentence : sentences) {
      for (size_t i = 0; i < sentence.units.size(); ++i) {
        starts.push_back(text_.size());
        text_ += lexicon_key(sentence.unit(i));
      }
      text_ += '\n';
    }
    for (const size_t start : starts) {
      sorted_.push_back(
          std::string_view(text_).substr(start, kLongestWordBytes));
    }
    std::ranges::sort(sorted_);
  }

  bool any_starts_with(std::string_view key) const {
    const auto found = std::ranges::lower_bound(sorted_, key);
    return found != sorted_.end() && found->starts_with(key);
  }

 private:
  std::string text_;
  std::vector<std::string_view> sorted_;
};

std::optional<float> number_in(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const auto narrow = static_cast<float>(value);
  if (error != std::errc() || end != text.end() || !std::isfinite(narrow))
    return std::nullopt;
  return narrow;
}

/// From the line that gives the number of words and their width, which it
/// takes, or else from the first word.
size_t vector_width(LineReader& lines) {
  const auto columns = columns_of(lines.peek().value());
  const bool header =
      columns.size() == 2 && number_in(columns[0]) && number_in(columns[1]);
  const size_t width =
      header ? std::lround(*number_in(columns[1])) : columns.size() - 1;
  if (width < 2 || (!header && !number_in(columns.back()))) {
    lines.refuse(
        "expected a word and its numbers; for words alone, set word_list");
  }
  if (header) lines.next();
  return width;
}

/// It may have spaces. A tab, or else a number such as its frequency, ends it.
std::string_view listed_word(std::string_view entry) {
  if (const size_t tab = entry.find('\t'); tab != entry.npos)
    return trimmed(entry.substr(0, tab));
  const auto columns = columns_of(entry);
  const auto count =
      std::find_if(columns.begin() + 1, columns.end(), number_in);
  return trimmed(
      {entry.begin(), count == columns.end() ? entry.end() : count->begin()});
}

}  // namespace

Lexicon::Lexicon(const std::filesystem::path& file, bool has_vectors,
                 std::span<const Sentence> sentences) {
  const Suffixes suffixes(sentences);
  LineReader lines(file);
  if (!lines.peek()) throw InputError(file.string() + " has no words");
  const size_t width = has_vectors ? vector_width(lines) : 0;
  while (const auto line = lines.next()) {
    const auto entry = trimmed(*line);
    const auto spelling = has_vectors
                              ? entry.substr(0, entry.find_first_of(" \t"))
                              : listed_word(entry);
    const auto key = lexicon_key(spelling);
    if (key.empty() || words_.contains(key) || !suffixes.any_starts_with(key))
      continue;
    Word word{std::string(spelling)};
    if (has_vectors) {
      const auto columns = columns_of(*line);
      if (columns.size() > width + 1) continue;  // A word with a space in it.
      for (const auto column : std::span(columns).subspan(1)) {
        if (const auto value = number_in(column)) word.vector.push_back(*value);
      }
      if (word.vector.size() != width) {
        lines.refuse(
            fmt::format("expected a word and {} finite numbers", width));
      }
    }
    words_.emplace(key, std::move(word));
  }
}

std::vector<std::vector<const Lexicon::Word*>> Lexicon::words_of(
    const Sentence& sentence, size_t most) const {
  std::vector<std::string> keys(sentence.units.size());
  for (size_t i = 0; i < keys.size(); ++i)
    keys[i] = lexicon_key(sentence.unit(i));
  struct Match {
    size_t first = 0;
    size_t length = 0;
    const Word* word = nullptr;
  };
  std::vector<Match> matches;
  for (size_t first = 0; first < keys.size(); ++first) {
    std::string key;
    for (size_t last = first; last < keys.size() && !keys[last].empty();
         ++last) {
      key += keys[last];
      const auto found = words_.lower_bound(key);
      if (found == words_.end() || !found->first.starts_with(key)) break;
      if (found->first == key)
        matches.push_back({first, last + 1 - first, &found->second});
    }
  }
  std::ranges::stable_sort(matches, std::greater(), &Match::length);
  std::vector<std::vector<const Word*>> covering(keys.size());
  for (const auto& [first, length, word] : matches) {
    for (auto& words : std::span(covering).subspan(first, length)) {
      if (words.size() < most) words.push_back(word);
    }
  }
  return covering;
}

}  // namespace ablate
