"""Records what transformers and PEFT compute, for the parity tests to match.

make_reference.py                  the tiny checkpoints in models/, and theirs
make_reference.py FOLDER MODEL...  the values for Hub models, in FOLDER

A model written ENCODER+GPT2 is the one before the other.
"""

import json
import shutil
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from peft.optimizers import create_loraplus_optimizer
from safetensors.torch import save_file
from subjects import Subject, Tensors, subject_for
from tiny_models import CONFIGS, write_tiny_model
from transformers import get_scheduler

HERE = Path(__file__).parent
STEPS = 10
ADAPTER: dict[str, Any] = {"rank": 2, "alpha": 6, "lr_ratio": 4}
TRAINING: dict[str, Any] = {"lr": 1e-3, "warmup": 0.2, "weight_decay": 0.5, "clip": 0.5}
SCHEDULES = {"lora": "linear", "lora_plus": "constant", "dora": "cosine"}

# At the adapters' rate, tuning all of a real model is chaotic: with its rows
# reversed, the reference misses its own losses by up to 3.5%.
REAL_FULL_LR = 2e-5

PRECISIONS = {"bf16": torch.bfloat16, "fp16": torch.float16}
LOSS_SCALE = 1024


def adapted(subject: Subject, base: Any, kind: str) -> tuple[Any, Tensors]:
    torch.manual_seed(1)
    config = LoraConfig(
        r=ADAPTER["rank"],
        lora_alpha=ADAPTER["alpha"],
        target_modules=subject.targets,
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


def joined(tensors: dict[str, Any]) -> torch.Tensor:
    """In the order of their names. Apart, the names would outweigh the numbers."""
    return torch.cat([tensors[name].detach().flatten() for name in sorted(tensors)])


def gradients_of(trainable: Tensors) -> torch.Tensor:
    return joined({name: one.grad for name, one in trainable.items()})


def record_adapter(subject: Subject, kind: str) -> Tensors:
    model, trainable = adapted(subject, subject.load(), kind)
    batch = subject.batch
    found = {}
    # LoRA+ has LoRA's start, and so its gradients.
    if kind != "lora_plus":
        model(**batch).loss.backward()
        found = {"start": joined(trainable), "gradient": gradients_of(trainable)}

    if kind == "lora_plus":
        optimizer = create_loraplus_optimizer(
            model,
            torch.optim.AdamW,
            lr=TRAINING["lr"],
            loraplus_lr_ratio=ADAPTER["lr_ratio"],
            loraplus_weight_decay=TRAINING["weight_decay"],
        )
    else:
        optimizer = plain_adamw(trainable, TRAINING["lr"])
    found["losses"] = losses_of(model, optimizer, SCHEDULES[kind], batch)
    return {f"{kind}/{name}": tensor for name, tensor in found.items()}


def plain_adamw(trainable: Tensors, lr: float) -> torch.optim.AdamW:
    groups = [
        {"params": [one], "weight_decay": TRAINING["weight_decay"] * (one.ndim > 1)}
        for one in trainable.values()
    ]
    return torch.optim.AdamW(groups, lr=lr)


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


def record_full(subject: Subject, lr: float) -> Tensors:
    model, batch = subject.load(), subject.batch
    # Ablate pads nothing, so the pad token's embedding learns wherever it is used.
    for module in model.modules():
        if isinstance(module, torch.nn.Embedding):
            module.padding_idx = None
    model(**batch).loss.backward()
    trainable = {
        name: one
        for name, one in sorted(model.named_parameters())
        if one.grad is not None
    }
    norms = torch.stack([one.grad.norm() for one in trainable.values()])
    losses = losses_of(model, plain_adamw(trainable, lr), "linear", batch)
    return {"full/gradient_norms": norms, "full/losses": losses}


def record_precision(subject: Subject, precision: str, fp32: Tensors) -> Tensors:
    """The frozen model's logits, and DoRA's gradients from fp32's start."""
    base = subject.load(PRECISIONS[precision])
    found = {f"{precision}/logits": subject.logits(base)}
    model, trainable = adapted(subject, base, "dora")
    ordered = [trainable[name] for name in sorted(trainable)]
    starts = fp32["dora/start"].split([one.numel() for one in ordered])
    for parameter, start in zip(ordered, starts, strict=True):
        parameter.data = start.view(parameter.shape).clone()
    (model(**subject.batch).loss * LOSS_SCALE).backward()
    return found | {f"{precision}/gradient": gradients_of(trainable) / LOSS_SCALE}


def record(names: list[str], output: Path, full_lr: float = TRAINING["lr"]) -> None:
    """`names` are the model's and any encoder's, as Hub ids or folders beside this."""
    subject = subject_for(
        *(str(HERE / one) if (HERE / one).exists() else one for one in names)
    )
    model = subject.load()
    tensors = {
        f"own/{name}": one.detach() for name, one in subject.own_of(model).items()
    }
    tensors["logits"] = subject.logits(model)
    for kind in SCHEDULES:
        tensors |= record_adapter(subject, kind)
    tensors |= record_full(subject, full_lr)
    for precision in PRECISIONS:
        tensors |= record_precision(subject, precision, tensors)
    facts = subject.outputs(model) | {
        "kind": subject.kind,
        "models": names,
        "versions": {name: version(name) for name in ["torch", "transformers", "peft"]},
        "adapter": ADAPTER,
        "training": TRAINING | {"full_lr": full_lr},
        "schedules": SCHEDULES | {"full": "linear"},
        "loss_scale": LOSS_SCALE,
        "examples": subject.examples,
    }
    output.parent.mkdir(parents=True, exist_ok=True)
    dense = {name: tensor.contiguous() for name, tensor in tensors.items()}
    save_file(dense, output, metadata={"facts": json.dumps(facts)})


def main(arguments: list[str]) -> None:
    if arguments:
        for model in arguments[1:]:
            names = model.split("+")[::-1]
            file = "_".join(Path(name).name for name in names) + ".safetensors"
            record(names, Path(arguments[0], file), REAL_FULL_LR)
        return
    for name in CONFIGS:
        folder = HERE / "models" / name
        shutil.rmtree(folder, ignore_errors=True)
        write_tiny_model(name, folder)
        record([f"models/{name}"], HERE / "expected" / f"{name}.safetensors")
    record(["models/gpt2", "models/bert"], HERE / "expected/bert_gpt.safetensors")


if __name__ == "__main__":
    main(sys.argv[1:])
