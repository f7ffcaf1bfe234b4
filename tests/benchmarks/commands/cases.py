"""What is timed: each task on a real checkpoint, and each family and adapter."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers

QUESTION = "Which chemicals induce which diseases? List each as (chemical, disease)."

LORA: dict[str, Any] = {"adapter": "lora"}


@dataclass
class Case:
    name: str
    runner: str
    model: str  # A checkpoint, or a key of FAMILIES for one with random weights.
    train: int
    test: int
    settings: dict[str, Any] = field(default_factory=dict)
    # Long enough that starting and saving do not decide its share of the limit.
    is_long: bool = True

    def is_real(self) -> bool:
        return self.model not in FAMILIES

    def labels_texts(self) -> bool:
        return self.runner in ("tagging", "classification")

    def all_settings(self) -> dict[str, Any]:
        """The runner's defaults, spelled out for the peer, and one epoch."""
        many = self.runner not in ("extraction", "instruction")
        settings = {
            "adapter": "full" if many else "lora",
            "batch": 16 if many else 8,
            "micro_batch": 16 if many else 2,
            "epochs": 1,
            "device": "cpu",
            "overlap": "keep",
        }
        if not self.labels_texts():
            settings |= {"max_new_tokens": 48, "generation_batch": 8 if many else 16}
        if self.runner == "instruction":
            settings["chat_template"] = "plain"
        return settings | self.settings


# Each runner's model, numbers of training and test examples, and settings.
TASKS: dict[str, tuple[str, int, int, dict[str, Any]]] = {
    "extraction": ("HuggingFaceTB/SmolLM2-135M-Instruct", 16, 16, {"lr": 2e-3}),
    "instruction": ("google/flan-t5-small", 96, 64, {"lr": 1e-3}),
    "dialogue": ("distilbert/distilgpt2", 64, 16, {"beams": 10}),
    "tagging": ("distilbert/distilbert-base-uncased", 256, 512, {}),
    "classification": ("sentence-transformers/all-MiniLM-L6-v2", 768, 1024, {}),
}

WIDTH = {"hidden_size": 768, "num_hidden_layers": 4, "num_attention_heads": 12}
DECODER = WIDTH | {"intermediate_size": 2048, "num_key_value_heads": 4, "head_dim": 64}
WIDE_HEADS = DECODER | {
    "head_dim": 256,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
}
GPT2 = "distilbert/distilgpt2"
BERT = "distilbert/distilbert-base-uncased"
ROBERTA = "FacebookAI/roberta-base"

# Each has the proportions of its checkpoints, and borrows a tokenizer.
FAMILIES: dict[str, tuple[str, dict[str, Any]]] = {
    "llama": (GPT2, DECODER),
    "mistral": (GPT2, DECODER),
    "qwen2": (GPT2, DECODER),
    "qwen3": (GPT2, DECODER | {"head_dim": 128, "num_attention_heads": 8}),
    "gemma": (GPT2, WIDE_HEADS),
    "gemma2": (GPT2, WIDE_HEADS),
    "gemma3_text": (GPT2, WIDE_HEADS),
    "phi3": (GPT2, DECODER | {"num_key_value_heads": 12}),
    "smollm3": (GPT2, DECODER),
    "gpt2": (GPT2, WIDTH),
    "t5": (
        "google-t5/t5-small",
        {"d_model": 768, "d_ff": 3072, "num_heads": 12, "num_layers": 2},
    ),
    "bart": (
        ROBERTA,
        {"d_model": 768, "encoder_layers": 2, "decoder_layers": 2}
        | {f"{half}_attention_heads": 12 for half in ("encoder", "decoder")}
        | {f"{half}_ffn_dim": 3072 for half in ("encoder", "decoder")},
    ),
    "bert": (BERT, WIDTH),
    "distilbert": (BERT, WIDTH),
    "roberta": (ROBERTA, WIDTH),
    "xlm-roberta": (ROBERTA, WIDTH),
    "modernbert": (BERT, WIDTH),
}
ENCODERS = ("bert", "distilbert", "roberta", "xlm-roberta", "modernbert")
ADAPTERS = ("lora_plus", "rslora", "dora", "pissa", "ia3", "full")


def all_cases() -> list[Case]:
    cases = []
    for runner, (model, train, test, settings) in TASKS.items():
        small = (max(train // 16, 2), max(test // 16, 2))
        cases += [
            Case(f"{runner}, small", runner, model, *small, settings, is_long=False),
            Case(f"{runner}, large", runner, model, train, test, settings),
        ]
    # A random model's answers would be loops, so these write none.
    silent: dict[str, Any] = {"generate": []}
    for family in FAMILIES:
        cases.append(
            Case(family, "tagging", family, 256, 64, LORA)
            if family in ENCODERS
            else Case(family, "instruction", family, 32, 8, silent)
        )
    for adapter in ADAPTERS:
        settings = silent | {"adapter": adapter}
        cases.append(Case(adapter, "instruction", "llama", 32, 8, settings))
    return cases


def model_of(case: Case, scratch: Path) -> str:
    """Writes one with random weights if the case needs it."""
    folder = scratch / case.model
    if case.is_real():
        return case.model
    if not folder.exists():
        source, sizes = FAMILIES[case.model]
        tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        special = {
            f"{name}_token_id": getattr(tokenizer, f"{name}_token_id")
            for name in ("bos", "eos", "pad")
        }
        if case.model == "t5":
            special["decoder_start_token_id"] = tokenizer.pad_token_id
        config = transformers.AutoConfig.for_model(
            case.model, vocab_size=len(tokenizer), **special, **sizes
        )
        if case.model in ENCODERS:
            kind = transformers.AutoModelForMaskedLM
        elif config.is_encoder_decoder:
            kind = transformers.AutoModelForSeq2SeqLM
        else:
            kind = transformers.AutoModelForCausalLM
        kind.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    return str(folder)
