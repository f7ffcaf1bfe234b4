#pragma once

// What a family makes of a config.json. No weight is read until a part is
// built.

#include "model_zoo/blocks/stack.h"
#include "model_zoo/hub/config_file.h"
#include "model_zoo/ops/cross_entropy.h"

namespace ablate {

/// A square projection, an activation and perhaps a layer norm, which lie
/// between an encoder and a head's last projection.
struct TransformDesign {
  std::string dense;
  Nonlinearity activation = Nonlinearity::kGelu;
  std::string norm;  // Empty if it has none.
  bool dense_bias = true;
  bool norm_bias = true;
};

/// The heads that transformers puts on an encoder, by their whole names.
struct EncoderHeads {
  // For masked tokens. An encoder that has no such head gets a new one, BERT's.
  TransformDesign masked =
      TransformDesign{"cls.predictions.transform.dense", Nonlinearity::kGelu,
                      "cls.predictions.transform.LayerNorm"};
  std::string masked_bias = "cls.predictions.bias";

  // For a whole text.
  bool mean_pooling = false;  // Otherwise its first token stands for it.
  bool dropout_before_pooler = false;
  TransformDesign pooler = TransformDesign();
  std::string classifier = "classifier";

  std::optional<TransformDesign> tagging;
};

struct EncoderDesign {
  Architecture shape;
  double norm_epsilon = 0;
  std::string path;  // What its modules' names begin with, as in "bert.".
  std::function<StackParts(const ModulePath&)> build;  // At that path.
  EncoderHeads heads = EncoderHeads();
};

struct DecoderParts {
  StackParts stack;
  Head head;
  const Linear* bridge = nullptr;  // From an encoder of another width.
};

struct DecoderDesign {
  Architecture shape;
  std::function<DecoderParts(const ModulePath&)> build;
};

/// From a tensor's name in a checkpoint to its name in transformers' model.
using Rename = std::function<std::string(std::string)>;

struct ModelDesign {
  /// How transformers' classes begin, as "Bert" in BertForTokenClassification.
  std::string class_name;
  std::optional<EncoderDesign> encoder;
  std::optional<DecoderDesign> decoder;
  Rename rename = std::identity();
  /// Set if the checkpoint holds more than this model, such as a vision tower:
  /// the config.json of this model alone.
  std::optional<Json> own_config;
};

/// For the checkpoint of an encoder alone, whose modules are to lie at `path`.
/// Of its heads, only the one for masked tokens keeps its name.
Rename encoder_names(const EncoderDesign& encoder, const std::string& path);

ModelDesign encoder_alone(std::string class_name, EncoderDesign encoder);

}  // namespace ablate
