"""The peer of the tagging benchmark: transformers, as a competent user sets it up.

tagging_peer.py CELL RESULTS

It uses SDPA and fused AdamW, and computes each step in groups of like length.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from peft_peer import now, padded
from safetensors.torch import load_file
from transformers import AutoModelForTokenClassification, get_scheduler, logging

GROUP = 8


def labels_of(sentence: dict[str, Any]) -> list[int]:
    tags = dict(zip(sentence["rows"], sentence["tags"], strict=True))
    return [tags.get(row, -100) for row in range(len(sentence["tokens"]))]


def accumulate(model: Any, step: list[dict[str, Any]]) -> float:
    step = sorted(step, key=lambda one: len(one["tokens"]))
    units = sum(len(one["tags"]) for one in step)
    total = 0.0
    for first in range(0, len(step), GROUP):
        part = step[first : first + GROUP]
        mean = model(
            input_ids=padded([one["tokens"] for one in part], 0, "cpu"),
            attention_mask=padded([[1] * len(one["tokens"]) for one in part], 0, "cpu"),
            labels=padded(list(map(labels_of, part)), -100, "cpu"),
        ).loss
        loss = mean * sum(len(one["tags"]) for one in part) / units
        loss.backward()
        total += loss.item()
    return total


def main(work: Path, results: Path) -> None:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    cell = json.loads(work.read_text())
    settings, head = cell["settings"], load_file(cell["head"])
    model: Any = AutoModelForTokenClassification.from_pretrained(
        cell["model"],
        num_labels=len(head["classifier.bias"]),
        attn_implementation="sdpa",
    )
    model.load_state_dict(head, strict=False)
    optimizer = torch.optim.AdamW(
        model.parameters(), lr=settings["lr"], weight_decay=0, fused=True
    )
    schedule = get_scheduler(settings["schedule"], optimizer, 0, len(cell["steps"]))
    model.eval()
    losses = []
    start = now()
    for step in cell["steps"]:
        optimizer.zero_grad()
        losses.append(accumulate(model, step))
        torch.nn.utils.clip_grad_norm_(model.parameters(), settings["clip"])
        optimizer.step()
        schedule.step()
    results.write_text(json.dumps({"losses": losses, "seconds": now() - start}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
