#include "model_zoo/blocks/design.h"

namespace ablate {

Rename encoder_names(const EncoderDesign& encoder, const std::string& path) {
  return [path, own = encoder.path, heads = encoder.heads](std::string name) {
    // The first checkpoints were converted from TensorFlow.
    const auto module = name.substr(0, name.rfind('.'));
    if (name.ends_with(".gamma")) name = module + ".weight";
    if (name.ends_with(".beta")) name = module + ".bias";
    if (module == heads.masked.dense || module == heads.masked.norm ||
        name == heads.masked_bias) {
      return name;
    }
    // A checkpoint without a head lacks the prefix too.
    return path + name.substr(name.starts_with(own) ? own.size() : 0);
  };
}

ModelDesign encoder_alone(std::string class_name, EncoderDesign encoder) {
  auto rename = encoder_names(encoder, encoder.path);
  return {.class_name = std::move(class_name),
          .encoder = std::move(encoder),
          .rename = std::move(rename)};
}

}  // namespace ablate
