"""Tiny checkpoints with random weights, and tokenizers to go with them."""

import json
import re
from pathlib import Path
from string import ascii_letters, ascii_lowercase, digits, punctuation
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from tokenizers import (
    BertWordPieceTokenizer,
    Tokenizer,
    decoders,
    models,
    pre_tokenizers,
    processors,
    trainers,
)
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoModelForSeq2SeqLM,
)

TOKENIZER_TEXT = """\
### Abstract ###
Velamine caused rash, and patients developed fever on Dorazole. We treated the
headache with Tamicin, which relieved nausea but led to joint pain and insomnia.


### Question ###
Side effects? Which drugs induce which symptoms? List each (drug, symptom). None.
USER ASSISTANT Answer
"""
VOCABULARY = 384
SPECIAL_TOKENS = ["<s>", "</s>", "<|turn|>", "<|end|>"]
BART_TOKENS = ["<s>", "</s>", "<pad>", "<mask>"]

# It needs trim_blocks, lstrip_blocks, Python's string methods and a start token.
CHAT_TEMPLATE = """\
{{ bos_token }}
{%- for message in messages %}
  {% if message.role not in ['user', 'assistant'] %}
    {{ raise_exception('unknown role') }}
  {% endif %}
<|turn|>{{ message['role'].upper() }}
{{ message['content'].strip() }}<|end|>
{% endfor %}
{% if add_generation_prompt %}
<|turn|>ASSISTANT
{% endif %}
"""

LLAMA = {
    "model_type": "llama",
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 2048,
    "tie_word_embeddings": True,
}
SMALL = {
    "hidden_size": 16,
    "intermediate_size": 20,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
}
ROBERTA = {
    "hidden_size": 16,
    "intermediate_size": 20,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "max_position_embeddings": 67,
    "type_vocab_size": 1,
    "layer_norm_eps": 1e-5,
    "pad_token_id": 2,
}
T5 = {
    "model_type": "t5",
    "d_model": 16,
    "d_kv": 4,
    "d_ff": 20,
    "num_layers": 2,
    "num_heads": 3,
    "relative_attention_num_buckets": 8,
    "relative_attention_max_distance": 10,
    "decoder_start_token_id": 2,
    "pad_token_id": 2,
    "bos_token_id": None,
}
CONFIGS: dict[str, dict[str, Any]] = {
    "llama": LLAMA,
    "llama_variant": LLAMA
    | {
        "hidden_size": 16,
        "intermediate_size": 24,
        "head_dim": 8,
        "num_key_value_heads": 4,
        "attention_bias": True,
        "mlp_bias": True,
        "tie_word_embeddings": False,
        "rope_parameters": {
            "rope_type": "llama3",
            "rope_theta": 500.0,
            "factor": 8.0,
            "low_freq_factor": 1.0,
            "high_freq_factor": 4.0,
            "original_max_position_embeddings": 64,
        },
    },
    "mistral": SMALL | {"model_type": "mistral", "sliding_window": 9},
    "gemma": SMALL
    | {
        "model_type": "gemma",
        "hidden_size": 24,
        "head_dim": 12,
        "num_key_value_heads": 1,
    },
    "qwen2": SMALL
    | {
        "model_type": "qwen2",
        "use_sliding_window": True,
        "sliding_window": 9,
        "max_window_layers": 1,
    },
    "gpt2": {
        "model_type": "gpt2",
        "n_embd": 16,
        "n_layer": 2,
        "n_head": 2,
        "n_positions": 256,
    },
    # Wider than the GPT-2 that it is put before, so that they need a bridge.
    "bert": {
        "model_type": "bert",
        "hidden_size": 24,
        "intermediate_size": 20,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "max_position_embeddings": 64,
    },
    "bart": {
        "model_type": "bart",
        "d_model": 16,
        "encoder_ffn_dim": 24,
        "decoder_ffn_dim": 20,
        "encoder_layers": 2,
        "decoder_layers": 2,
        "encoder_attention_heads": 2,
        "decoder_attention_heads": 4,
        "max_position_embeddings": 96,
        "scale_embedding": True,
        "decoder_start_token_id": 1,
        "pad_token_id": 2,
        "forced_eos_token_id": None,
    },
    "qwen3": SMALL | {"model_type": "qwen3", "head_dim": 12, "pad_token_id": 3},
    # The caps are low enough to bend scores and logits of this size.
    "gemma2": SMALL
    | {
        "model_type": "gemma2",
        "head_dim": 8,
        "query_pre_attn_scalar": 5,
        "sliding_window": 9,
        "attn_logit_softcapping": 1.5,
        "final_logit_softcapping": 4.0,
    },
    "gemma3": SMALL
    | {
        "model_type": "gemma3_text",
        "head_dim": 8,
        "query_pre_attn_scalar": 5,
        "sliding_window": 9,
        "sliding_window_pattern": 2,
        "rope_theta": 500.0,
        "rope_local_base_freq": 20.0,
        "rope_scaling": {"rope_type": "linear", "factor": 8.0},
    },
    "phi3": SMALL
    | {
        "model_type": "phi3",
        "sliding_window": 30,
        "pad_token_id": 3,
        "partial_rotary_factor": 0.75,
        "max_position_embeddings": 8192,
        "original_max_position_embeddings": 1024,
        "rope_scaling": {
            "type": "longrope",
            "short_factor": [1.0, 1.5, 3.0],
            "long_factor": [2.0, 8.0, 20.0],
        },
    },
    "smollm3": SMALL
    | {"model_type": "smollm3", "no_rope_layer_interval": 2, "pad_token_id": 3},
    "roberta": ROBERTA | {"model_type": "roberta"},
    "xlm_roberta": ROBERTA | {"model_type": "xlm-roberta", "hidden_size": 32},
    "distilbert": {
        "model_type": "distilbert",
        "dim": 16,
        "hidden_dim": 20,
        "n_layers": 2,
        "n_heads": 2,
        "max_position_embeddings": 64,
    },
    "modernbert": {
        "model_type": "modernbert",
        "hidden_size": 16,
        "intermediate_size": 20,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "local_attention": 6,
        "global_rope_theta": 500.0,
        "local_rope_theta": 20.0,
        "classifier_pooling": "mean",
        "pad_token_id": 2,
        "cls_token_id": 0,
        "sep_token_id": 1,
    },
    # With a d_ff of 20, fp16 flips one ReLU, which outweighs all other rounding.
    "t5": T5 | {"d_ff": 24},
    "flan_t5": T5
    | {"feed_forward_proj": "gated-gelu", "num_layers": 2, "num_decoder_layers": 1},
}
ENCODERS = {"bert", "roberta", "xlm_roberta", "distilbert", "modernbert"}
ENCODER_DECODERS = {"bart", "t5", "flan_t5"}

# The others are stored in bf16, at half the size.
IN_FP32 = {"llama", "mistral", "gemma", "qwen2", "gpt2", "bert", "bart"}
CHINESE = (
    "南京市长江大桥张三在北上海工作李四是学生我头痛咳嗽发烧了请多喝水休息缓解，。？"
)


def write_word_pieces(folder: Path) -> None:
    letters = sorted(set(ascii_lowercase + digits))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    pieces += [*punctuation, *CHINESE, *(f"##{letter}" for letter in letters)]
    pieces += sorted(set(re.findall("[a-z]{2,6}", TOKENIZER_TEXT.lower())))
    vocabulary = {piece: place for place, piece in enumerate(dict.fromkeys(pieces))}
    BertWordPieceTokenizer(vocabulary).save(
        str(folder / "tokenizer.json"), pretty=False
    )


def write_sentence_pieces(folder: Path, template: str, pair: str) -> None:
    """A unigram model, as XLM-R and T5 have."""
    special = [*BART_TOKENS, "<unk>"]
    if "<s>" not in template:
        special[special.index("<mask>")] = "<extra_id_0>"
    words = sorted(set(re.findall("[A-Za-z]{2,8}", TOKENIZER_TEXT)))
    pieces = [*special, "▁", *ascii_letters, *digits, *punctuation, *CHINESE[:9]]
    pieces += [f"▁{word}" for word in words]
    tokenizer = Tokenizer(
        models.Unigram([(piece, -1.0) for piece in pieces], special.index("<unk>"))
    )
    tokenizer.add_special_tokens(special)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single=template, pair=pair, special_tokens=[("<s>", 0), ("</s>", 1)]
    )
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


def separate_head(folder: Path) -> None:
    """As Flan-T5 is published: transformers 5 would save it tied."""
    tensors = load_file(folder / "model.safetensors")
    tensors["lm_head.weight"] = 0.25 * torch.randn_like(tensors["shared.weight"])
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    config = json.loads((folder / "config.json").read_text())
    del config["scale_decoder_outputs"]
    config["tie_word_embeddings"] = False
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")


def rename_as_tensorflow(file: Path) -> None:
    """As the first BERT checkpoints have it."""
    tensors = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): one
        for name, one in load_file(file).items()
    }
    save_file(tensors, file, metadata={"format": "pt"})


def write_tokenizer(folder: Path, name: str) -> None:
    has_encoder = name in ENCODERS | ENCODER_DECODERS
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY,
        special_tokens=BART_TOKENS if has_encoder else SPECIAL_TOKENS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([TOKENIZER_TEXT], trainer)
    config = {"bos_token": "<s>", "eos_token": "</s>"}
    if has_encoder:
        tokenizer.post_processor = processors.RobertaProcessing(("</s>", 1), ("<s>", 0))
    elif name != "gpt2":
        # Both the template and the tokenizer add a start token, and the token
        # that ends a turn is also the pad token.
        tokenizer.post_processor = processors.TemplateProcessing(
            single="<s> $A", special_tokens=[("<s>", 0)]
        )
        config |= {"pad_token": "<|end|>", "chat_template": CHAT_TEMPLATE}
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n")


def repack_as_pickles(
    tensors: dict[str, torch.Tensor], folder: Path, *, legacy: bool
) -> None:
    """As transformers 4 saved them: one legacy file, or two zip shards."""
    (folder / "model.safetensors").unlink()
    if legacy:
        torch.save(
            tensors, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False
        )
        return
    files = {
        name: f"pytorch_model-0000{1 + i % 2}-of-00002.bin"
        for i, name in enumerate(tensors)
    }
    for file in set(files.values()):
        torch.save(
            {name: tensors[name] for name in files if files[name] == file},
            folder / file,
        )
    index = {"metadata": {}, "weight_map": files}
    (folder / "pytorch_model.bin.index.json").write_text(
        json.dumps(index, indent=2) + "\n"
    )


def write_tiny_model(name: str, folder: Path) -> None:
    torch.manual_seed(0)
    shared = {"vocab_size": VOCABULARY, "bos_token_id": 0, "eos_token_id": 1}
    factory: Any = AutoModelForCausalLM
    if name in ENCODERS | ENCODER_DECODERS:
        factory = AutoModelForMaskedLM if name in ENCODERS else AutoModelForSeq2SeqLM
    model = factory.from_config(AutoConfig.for_model(**shared | CONFIGS[name]))
    # The usual start has zero biases and unit gains, which would hide mistakes.
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.2 * torch.randn_like(parameter))
        if name == "bart":
            model.final_logits_bias.normal_(std=0.2)
    model.to(torch.float32 if name in IN_FP32 else torch.bfloat16).save_pretrained(
        folder, max_shard_size="30KB" if name == "llama_variant" else "1GB"
    )
    if name == "flan_t5":
        separate_head(folder)
    if name in {"mistral", "qwen2"}:
        repack_as_pickles(model.state_dict(), folder, legacy=name == "qwen2")
    if name == "bert":
        rename_as_tensorflow(folder / "model.safetensors")
    if name in {"bert", "distilbert"}:
        write_word_pieces(folder)
    elif name == "xlm_roberta":
        write_sentence_pieces(folder, "<s> $A </s>", "<s> $A </s> </s> $B </s>")
    elif name in {"t5", "flan_t5"}:
        write_sentence_pieces(folder, "$A </s>", "$A </s> $B </s>")
    else:
        write_tokenizer(folder, name)
