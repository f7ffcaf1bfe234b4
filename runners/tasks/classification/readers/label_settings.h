#pragma once

// The settings that say how a table of labelled texts is laid out.

#include "runners/kit/planning/fields.h"
#include "runners/tasks/classification/readers/labelled_texts.h"

namespace ablate {

inline Rule label_rule() {
  return rule_of(
      "a name or a number", {{"type", {"string", "number", "boolean"}}},
      [](const Json& value) {
        return value.is_primitive() && !value.is_null() && value != Json("");
      });
}

inline const Fields<LabelColumns>& label_column_fields() {
  static const Fields<LabelColumns> fields{
      {&LabelColumns::text, "text_column", "text", some_text(),
       "the column of the text"},
      {&LabelColumns::pair, "pair_column", nullptr, or_absent(some_text()),
       "the column of a second text; `text_pair`, if there is one"},
      {&LabelColumns::label, "label_column", "label", some_text(),
       "the column of the class"},
      {&LabelColumns::classes, "classes", nullptr,
       or_absent(list_of(label_rule())),
       "every class; labels 0, 1, 2 and so on then stand for these names"}};
  return fields;
}

}  // namespace ablate
