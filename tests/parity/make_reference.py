"""Records what transformers and PEFT compute, for the parity tests to match.

make_reference.py                  the tiny checkpoints in models/, and theirs
make_reference.py FOLDER MODEL...  the values for Hub models, in FOLDER
"""

import json
import shutil
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from peft.optimizers import create_loraplus_optimizer
from safetensors.torch import save_file
from tiny_models import CONFIGS, write_tiny_model
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast, get_scheduler

HERE = Path(__file__).parent
EXCHANGES = [
    ("Velamine caused rash.\nSide effects?", "(Velamine, rash)"),
    ("Velamine caused rash.\nDrugs?", "(Velamine)"),
    ("β-blockers  (5 mg) 缓解 naïve pain?", "None."),
]
NEW_TOKENS = 16
STEPS = 10
ADAPTER: dict[str, Any] = {"rank": 2, "alpha": 6, "lr_ratio": 4}
TRAINING: dict[str, Any] = {"lr": 1e-3, "warmup": 0.2, "weight_decay": 0.5, "clip": 0.5}
SCHEDULES = {"lora": "linear", "lora_plus": "constant", "dora": "cosine"}

PRECISIONS = {"bf16": torch.bfloat16, "fp16": torch.float16}
LOSS_SCALE = 1024

Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Example:
    user: str
    answer: str
    prompt_ids: list[int]
    answer_ids: list[int]


def load(source: str, dtype: torch.dtype = torch.float32) -> Any:
    """In evaluation mode, as Ablate applies no dropout in a frozen model."""
    model: Any = AutoModelForCausalLM.from_pretrained(
        source, dtype=dtype, attn_implementation="eager"
    )
    return model.eval()


def tokenize(source: str) -> list[Example]:
    # AutoTokenizer may override tokenizer.json, so it is not the reference.
    tokenizer: Any = PreTrainedTokenizerFast.from_pretrained(source)
    end = tokenizer.get_vocab().get("<|end|>") if tokenizer.chat_template else None
    end = end or load(source).config.eos_token_id
    examples = []
    for user, answer in EXCHANGES:
        prompt = f"{user}\n\n\n### Answer ###\n"
        if tokenizer.chat_template:
            prompt = tokenizer.apply_chat_template(
                [{"role": "user", "content": user}],
                add_generation_prompt=True,
                tokenize=False,
            )
        ids = tokenizer([prompt, answer], add_special_tokens=False)["input_ids"]
        examples.append(Example(user, answer, ids[0], [*ids[1], end]))
    return examples


def padded(examples: list[Example]) -> Tensors:
    width = max(len(one.prompt_ids + one.answer_ids) for one in examples)

    def pad(rows: list[list[int]], filler: int) -> torch.Tensor:
        return torch.tensor([row + [filler] * (width - len(row)) for row in rows])

    rows = [one.prompt_ids + one.answer_ids for one in examples]
    labels = [[-100] * len(one.prompt_ids) + one.answer_ids for one in examples]
    return {
        "input_ids": pad(rows, 0),
        "attention_mask": pad([[1] * len(row) for row in rows], 0),
        "labels": pad(labels, -100),
    }


def answer_logits(model: Any, batch: Tensors) -> torch.Tensor:
    logits: torch.Tensor = model(**batch).logits.detach()
    return logits[:, :-1][batch["labels"][:, 1:] != -100]


def greedy(model: Any, example: Example) -> list[int]:
    model.generation_config.eos_token_id = None
    prompt = torch.tensor([example.prompt_ids])
    output = model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        max_new_tokens=NEW_TOKENS,
        do_sample=False,
    )
    return [int(token) for token in output[0, prompt.shape[1] :]]


def adapted(base: Any, kind: str) -> tuple[Any, Tensors]:
    torch.manual_seed(1)
    config = LoraConfig(
        r=ADAPTER["rank"],
        lora_alpha=ADAPTER["alpha"],
        target_modules="all-linear",
        use_dora=kind == "dora",
        fan_in_fan_out=base.config.model_type == "gpt2",
    )
    model = get_peft_model(base, config).eval()
    trainable = {
        name.replace(".default", "").replace("_vector.weight", "_vector"): parameter
        for name, parameter in model.named_parameters()
        if parameter.requires_grad
    }
    # Away from B = 0, where A has no gradient and DoRA's norm is the frozen one.
    with torch.no_grad():
        for parameter in trainable.values():
            parameter.add_(0.02 * torch.randn_like(parameter))
    return model, trainable


def record_adapter(source: str, kind: str, batch: Tensors) -> Tensors:
    model, trainable = adapted(load(source), kind)
    found = {f"start/{name}": one.detach().clone() for name, one in trainable.items()}
    model(**batch).loss.backward()
    for name, parameter in trainable.items():
        assert parameter.grad is not None
        found[f"gradient/{name}"] = parameter.grad.clone()

    if kind == "lora_plus":
        optimizer = create_loraplus_optimizer(
            model,
            torch.optim.AdamW,
            lr=TRAINING["lr"],
            loraplus_lr_ratio=ADAPTER["lr_ratio"],
            loraplus_weight_decay=TRAINING["weight_decay"],
        )
    else:
        optimizer = plain_adamw(trainable)
    found["losses"] = losses_of(model, optimizer, SCHEDULES[kind], batch)
    return {f"{kind}/{name}": tensor for name, tensor in found.items()}


def plain_adamw(trainable: Tensors) -> torch.optim.AdamW:
    groups = [
        {"params": [one], "weight_decay": TRAINING["weight_decay"] * (one.ndim > 1)}
        for one in trainable.values()
    ]
    return torch.optim.AdamW(groups, lr=TRAINING["lr"])


def losses_of(
    model: Any, optimizer: Any, schedule_name: str, batch: Tensors
) -> torch.Tensor:
    name = schedule_name.replace("constant", "constant_with_warmup")
    schedule = get_scheduler(name, optimizer, int(TRAINING["warmup"] * STEPS), STEPS)
    losses = []
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = model(**batch).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), TRAINING["clip"])
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    return torch.tensor(losses)


def record_full(source: str, batch: Tensors) -> Tensors:
    model = load(source)
    # Ablate pads nothing, so the pad token's embedding learns wherever it is used.
    model.get_input_embeddings().padding_idx = None
    trainable = dict(sorted(model.named_parameters()))
    model(**batch).loss.backward()
    norms = torch.stack([one.grad.norm() for one in trainable.values()])
    losses = losses_of(model, plain_adamw(trainable), "linear", batch)
    return {"full/gradient_norms": norms, "full/losses": losses}


def record_precision(
    source: str, precision: str, batch: Tensors, fp32: Tensors
) -> Tensors:
    """The frozen model's logits, and DoRA's gradients from fp32's start."""
    base = load(source, PRECISIONS[precision])
    found = {f"{precision}/logits": answer_logits(base, batch)}
    model, trainable = adapted(base, "dora")
    for name, parameter in trainable.items():
        parameter.data = fp32[f"dora/start/{name}"].clone()
    (model(**batch).loss * LOSS_SCALE).backward()
    for name, parameter in trainable.items():
        assert parameter.grad is not None
        found[f"{precision}/gradient/{name}"] = parameter.grad / LOSS_SCALE
    return found


def record(source: str, named: str, output: Path) -> None:
    examples = tokenize(source)
    batch = padded(examples)
    model = load(source)
    tensors = {"logits": answer_logits(model, batch)}
    for kind in SCHEDULES:
        tensors |= record_adapter(source, kind, batch)
    tensors |= record_full(source, batch)
    for precision in PRECISIONS:
        tensors |= record_precision(source, precision, batch, tensors)
    facts = {
        "model": named,
        "versions": {name: version(name) for name in ["torch", "transformers", "peft"]},
        "adapter": ADAPTER,
        "training": TRAINING,
        "schedules": SCHEDULES | {"full": "linear"},
        "loss_scale": LOSS_SCALE,
        "examples": [vars(one) | {"greedy": greedy(model, one)} for one in examples],
    }
    output.parent.mkdir(parents=True, exist_ok=True)
    dense = {name: tensor.contiguous() for name, tensor in tensors.items()}
    save_file(dense, output, metadata={"facts": json.dumps(facts)})


def main(arguments: list[str]) -> None:
    if arguments:
        for model in arguments[1:]:
            record(model, model, Path(arguments[0], f"{Path(model).name}.safetensors"))
        return
    for name in CONFIGS:
        folder = HERE / "models" / name
        shutil.rmtree(folder, ignore_errors=True)
        write_tiny_model(name, folder)
        record(str(folder), f"models/{name}", HERE / "expected" / f"{name}.safetensors")


if __name__ == "__main__":
    main(sys.argv[1:])
