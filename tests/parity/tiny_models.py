"""Tiny checkpoints with random weights, and tokenizers to go with them."""

import json
import re
from pathlib import Path
from string import ascii_lowercase, digits, punctuation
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
}
FACTORIES = {"bert": AutoModelForMaskedLM, "bart": AutoModelForSeq2SeqLM}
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


def rename_as_tensorflow(file: Path) -> None:
    """As the first BERT checkpoints have it."""
    tensors = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): one
        for name, one in load_file(file).items()
    }
    save_file(tensors, file, metadata={"format": "pt"})


def write_tokenizer(folder: Path, name: str) -> None:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY,
        special_tokens=BART_TOKENS if name == "bart" else SPECIAL_TOKENS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([TOKENIZER_TEXT], trainer)
    config = {"bos_token": "<s>", "eos_token": "</s>"}
    if name == "bart":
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
    config = AutoConfig.for_model(
        **CONFIGS[name], vocab_size=VOCABULARY, bos_token_id=0, eos_token_id=1
    )
    untyped_factory: Any = FACTORIES.get(name, AutoModelForCausalLM)
    model = untyped_factory.from_config(config)
    # The usual start has zero biases and unit gains, which would hide mistakes.
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.2 * torch.randn_like(parameter))
        if name == "bart":
            model.final_logits_bias.normal_(std=0.2)
    if name == "llama_variant":
        model.to(torch.bfloat16).save_pretrained(folder, max_shard_size="30KB")
    else:
        model.save_pretrained(folder)
    if name in {"mistral", "qwen2"}:
        repack_as_pickles(model.state_dict(), folder, legacy=name == "qwen2")
    if name == "bert":
        rename_as_tensorflow(folder / "model.safetensors")
        write_word_pieces(folder)
    else:
        write_tokenizer(folder, name)
