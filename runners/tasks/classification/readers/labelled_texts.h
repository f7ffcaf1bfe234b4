#pragma once

#include <filesystem>
#include <optional>

#include "common/json.h"
#include "runners/kit/datasets/document.h"

namespace ablate {

struct Label {
  std::string name;
  /// Its place in a list of classes, or its value if it is a number. A model's
  /// outputs are in this order, and then by name.
  std::optional<double> number;
  bool listed = false;  // The study or the file lists the classes.
};

struct LabelledText {
  std::string id;
  std::string text;  // With any second text, for splits and overlap.
  std::string first;
  std::optional<std::string> second;
  Label label;  // Empty in an input to `predict`.

  Json content() const {
    return Json::array({id, first, second, label.name, label.number});
  }
};

struct LabelColumns {
  std::string text;
  std::optional<std::string> pair;
  std::string label;
  std::vector<Json> classes;  // Empty if the study does not list them.
};

/// The class that a value in a file stands for; empty if it marks no label.
/// Throws InputError if there are `classes`, and it is none of them.
std::optional<Label> label_from(const std::string& value,
                                const std::vector<Json>& classes);

/// The study's list of classes, or else the one that a Parquet file has.
std::vector<Json> classes_of(const std::filesystem::path& path,
                             const LabelColumns& columns);

/// Reads a table. Rows with no label are left out, and counted.
CorpusOf<LabelledText> read_labelled_texts(const std::filesystem::path& path,
                                           const LabelColumns& columns);

/// Which columns are read, and which are not: one of those may be a second text
/// that the study forgot.
std::string describe_columns(const std::filesystem::path& path,
                             const LabelColumns& columns);

/// Reads a table without labels. Single texts may also be the lines of a file.
CorpusOf<LabelledText> read_unlabelled_texts(const std::filesystem::path& path,
                                             const LabelColumns& columns);

}  // namespace ablate
