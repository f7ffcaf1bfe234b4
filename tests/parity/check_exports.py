"""Loads what Ablate exported with PEFT and transformers, and compares the logits."""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

from make_reference import Example, answer_logits, load, padded
from peft import AutoPeftModelForCausalLM
from safetensors import safe_open

TOLERANCE = 1e-4


def difference(folder: Path, model: Any) -> float:
    with safe_open(folder / "ours.safetensors", "pt") as file:
        ours = file.get_tensor("logits")
        examples = json.loads(file.metadata()["facts"])["examples"]
    batch = padded(
        [
            Example(one["user"], one["answer"], one["prompt_ids"], one["answer_ids"])
            for one in examples
        ]
    )
    return float((answer_logits(model, batch) - ours).abs().max() / ours.abs().max())


def main(exports: Path) -> int:
    # PEFT only warns of a tensor that it did not find.
    warnings.filterwarnings("error", message=".*missing adapter keys")
    differences = []
    for folder in sorted(exports.iterdir()):
        adapted = AutoPeftModelForCausalLM.from_pretrained(
            folder / "adapter", dtype="float32"
        )
        found = (
            difference(folder, adapted.eval()),
            difference(folder, load(str(folder / "merged"))),
        )
        print(f"{folder.name}: adapter {found[0]:.1e}, merged {found[1]:.1e}")
        differences += found
    return 0 if differences and all(one <= TOLERANCE for one in differences) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
