#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "runners/corpora/document.h"

namespace ablate {

struct CorpusRequest {
  std::filesystem::path path;
  std::vector<std::string> fields;  // The names of a relation's fields.
  size_t limit = std::numeric_limits<size_t>::max();  // The first documents.
};

std::vector<std::string> reader_names();

/// At least one document, each with an id of its own. Throws InputError,
/// naming the file, the line and the cause.
std::vector<Document> read_corpus(const std::string& reader,
                                  const CorpusRequest& request);

// Each format's file defines one function, which readers.cpp lists.
std::vector<Document> read_json_lines(const CorpusRequest& request);
std::vector<Document> read_pubtator(const CorpusRequest& request);

}  // namespace ablate
