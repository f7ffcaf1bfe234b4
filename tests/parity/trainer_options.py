"""What the references that use the Trainer of transformers have in common."""

from typing import Any

# As a study gives them. A step takes all examples, so their order cannot matter.
TEN_STEPS: dict[str, Any] = {
    "adapter": "full",
    "epochs": 10,
    "batch": 6,
    "micro_batch": 2,
    "lr": 1e-3,
    "warmup": 0.2,
    "weight_decay": 0.1,
    "clip": 1.0,
}


def training_arguments(
    settings: dict[str, Any], at_once: int, scratch: str
) -> dict[str, Any]:
    """The Trainer's names for a study's settings."""
    return {
        "output_dir": scratch,
        "num_train_epochs": settings["epochs"],
        "per_device_train_batch_size": at_once,
        "per_device_eval_batch_size": at_once,
        "gradient_accumulation_steps": settings["batch"] // at_once,
        "learning_rate": settings["lr"],
        "warmup_steps": settings["warmup"],
        "weight_decay": settings["weight_decay"],
        "max_grad_norm": settings["clip"],
        "logging_steps": 1,
        "save_strategy": "no",
        "bf16": False,
        "use_cpu": True,
    }


def losses_of(trainer: Any) -> list[float]:
    return [one["loss"] for one in trainer.state.log_history if "loss" in one]
