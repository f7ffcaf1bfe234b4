// ID|t|title
// ID|a|abstract
// ID <tab> start <tab> end <tab> name <tab> type [<tab> ids [<tab> names]]
// ID <tab> relation type <tab> id <tab> id

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runners/corpora/lines.h"
#include "runners/corpora/readers.h"
#include "runners/corpora/text.h"
#include "schema/errors.h"

namespace ablate {
namespace {

using Columns = std::vector<std::string>;

Columns split_columns(std::string_view text, char separator) {
  Columns columns;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    columns.emplace_back(trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return columns;
}

bool is_offset(const std::string& column) {
  return !column.empty() && column.size() < 12 &&
         column.find_first_not_of("0123456789") == std::string::npos;
}

/// A composite such as "renal and hepatic failure" has several ids, and may
/// have a name for each. The whole of it names no one concept.
void add_mentions(Columns columns, Document& document) {
  columns.resize(7);
  const auto ids = split_columns(columns[5], '|');
  auto names = split_columns(columns[6], '|');
  const auto& type = columns[4];
  const size_t start = std::stoull(columns[1]);
  const size_t end = std::stoull(columns[2]);
  if (ids.size() == 1) names = {columns[3]};
  if (names.size() != ids.size()) {
    document.mentions.push_back({columns[3], type, "", start, end});
    return;
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    if (names[i].empty()) continue;
    document.mentions.push_back(
        {names[i], type, ids[i] == "-1" ? "" : ids[i], start, end});
  }
}

void add_annotation(const Columns& columns, bool typed, const LineReader& lines,
                    Document& document) {
  const auto filled = [&](size_t first, size_t last) {
    return columns.size() > last &&
           std::ranges::none_of(&columns[first], &columns[last] + 1,
                                &std::string::empty);
  };
  if (filled(3, 4) && is_offset(columns[1]) && is_offset(columns[2])) {
    add_mentions(columns, document);
  } else if (filled(1, 3) && !is_offset(columns[1])) {
    Relation relation{{columns[2], true}, {columns[3], true}};
    if (typed) relation.insert(relation.begin() + 1, {columns[1], false});
    document.relations.push_back(std::move(relation));
  } else {
    lines.refuse(
        "expected a mention (id, start, end, name, type) or a relation (id, "
        "type, concept, concept), separated by tabs");
  }
}

}  // namespace

bool is_pubtator_title(std::string_view line) {
  const auto end = line.find('|');
  return end != std::string_view::npos && line.substr(end).starts_with("|t|");
}

Corpus read_pubtator(const CorpusRequest& request) {
  LineReader lines(request.path);
  return {parse_pubtator(lines, request)};
}

std::vector<Document> parse_pubtator(LineReader& lines,
                                     const CorpusRequest& request) {
  if (request.fields.size() != 2 && request.fields.size() != 3) {
    throw InputError(
        "a PubTator relation has two fields, or three with its type in the "
        "middle; change the task's fields");
  }
  std::vector<Document> documents;
  std::set<std::string> seen;
  while (const auto line = lines.next()) {
    const auto end = std::min(line->find_first_of("|\t"), line->size());
    const std::string id(trimmed(line->substr(0, end)));
    const auto rest = line->substr(end);
    if (rest.starts_with("|t|")) {
      if (documents.size() == request.limit) break;
      if (!seen.insert(id).second) {
        lines.refuse(fmt::format("an earlier document has the id '{}'", id));
      }
      documents.push_back(
          {.id = id, .text = std::string(trimmed(rest.substr(3)))});
      continue;
    }
    if (!rest.starts_with("|a|") && !rest.starts_with('\t')) {
      lines.refuse(
          "expected ID|t|title, ID|a|abstract or columns separated by tabs; is "
          "this a PubTator file?");
    }
    if (documents.empty() || documents.back().id != id) {
      lines.refuse(fmt::format("it does not follow its title line, {}|t|...",
                               whole_characters(id, 40)));
    }
    auto& document = documents.back();
    if (rest.starts_with('\t')) {
      add_annotation(split_columns(*line, '\t'), request.fields.size() == 3,
                     lines, document);
    } else if (const auto abstract = trimmed(rest.substr(3));
               !abstract.empty()) {
      document.text.append(document.text.empty() ? "" : " ").append(abstract);
    }
  }
  return documents;
}

}  // namespace ablate
