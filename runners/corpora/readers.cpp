#include "runners/corpora/readers.h"

#include "model_zoo/table.h"

namespace ablate {
namespace {

struct Reader {
  std::string_view name;
  std::vector<Document> (*read)(const CorpusRequest&);
};

constexpr Reader kReaders[] = {
    {"jsonl", read_json_lines},
    {"pubtator", read_pubtator},
};

}  // namespace

std::vector<std::string> reader_names() { return names_in(kReaders); }

std::vector<Document> read_corpus(const std::string& reader,
                                  const CorpusRequest& request) {
  auto documents = entry_named(kReaders, reader, "reader").read(request);
  if (documents.empty()) {
    throw InputError(request.path.string() + " has no documents");
  }
  return documents;
}

}  // namespace ablate
