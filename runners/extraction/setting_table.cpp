#include "runners/extraction/extraction.h"
#include "runners/extraction/formats.h"
#include "runners/planning/split_settings.h"

namespace ablate {

const SettingTable& extraction_settings() {
  static const auto table = [] {
    const auto files = [](const Json& value) {
      if (value.is_null() || value == Json::array()) return std::string();
      return (value.is_array() ? list_of(some_text()) : some_text())(value);
    };
    return joined(
        fine_tuning_settings(),
        {
            {"tasks", nullptr, map_of(any_map()),
             "a name for each task, with its files, fields and question"},
            {"format", "plain", one_of(format_names()),
             "what is asked about a document"},
            {"training", "separate", one_of({"separate", "joint"}),
             "an adapter for each task, or one for all"},
            {"choose", "auto", one_of({"auto", "f1", "loss", "last"}),
             "how the epoch to test is chosen"},
            {"holdout", nullptr, files,
             "files of texts to keep out of training"},
            overlap_setting(),
            {"max_length", 2048, whole_number(1, 1 << 20),
             "the most tokens in a prompt and its answer", kBoth},
            {"max_new_tokens", 256, whole_number(1, 1 << 16),
             "the most tokens in a generated answer", kEvaluation},
            {"generation_batch", 16, whole_number(1, 1024),
             "answers generated at once", kEvaluation},
        });
  }();
  return table;
}

}  // namespace ablate
