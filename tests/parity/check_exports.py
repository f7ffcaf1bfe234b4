"""Loads what Ablate exported with PEFT and transformers, and compares the logits."""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

from peft import PeftModel
from safetensors import safe_open
from subjects import subject_for
from transformers import AutoConfig

TOLERANCE = 1e-4


def differences_of(folder: Path) -> dict[str, float]:
    with safe_open(folder / "ours.safetensors", "pt") as file:
        ours = file.get_tensor("logits")
        subject = subject_for(*json.loads(file.metadata()["folders"]))
    models: dict[str, Any] = {
        "merged": subject.factory.from_pretrained(folder / "merged")
    }
    adapter = folder / "adapter"
    if adapter.exists():
        options: dict[str, Any] = {"dtype": "float32"}
        if (adapter / "config.json").exists():
            options["config"] = AutoConfig.from_pretrained(adapter)
        base = subject.factory.from_pretrained(subject.source, **options)
        models["adapter"] = PeftModel.from_pretrained(base, adapter)
    return {
        form: float(
            (subject.logits(model.eval()) - ours).abs().max() / ours.abs().max()
        )
        for form, model in models.items()
    }


def main(exports: Path) -> int:
    # PEFT only warns of a tensor that it did not find.
    warnings.filterwarnings("error", message=".*missing adapter keys")
    differences: list[float] = []
    for folder in sorted(exports.iterdir()):
        found = differences_of(folder)
        print(folder.name, *(f"{form} {value:.1e}" for form, value in found.items()))
        differences += found.values()
    return 0 if differences and all(one <= TOLERANCE for one in differences) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
