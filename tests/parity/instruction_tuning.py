"""Records TRL's token ids, labels and ten losses on the tiny Llama."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from datasets import Dataset
from trainer_options import TEN_STEPS, losses_of, training_arguments
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast
from trl import SFTConfig, SFTTrainer

FOLDER = Path(__file__).parent / "instruction"
MODEL = Path(__file__).parent / "models" / "llama"

CASES: dict[str, dict[str, Any]] = {
    "turns": {
        "train": "turns.jsonl",
        "chat_template": "template.jinja",
        "max_length": 80,
        "too_long": "truncate",
    },
    "completions": {"train": "completions.jsonl", "max_length": 1024},
}


def record(settings: dict[str, Any], scratch: str) -> dict[str, Any]:
    tokenizer = PreTrainedTokenizerFast.from_pretrained(MODEL)
    if "chat_template" in settings:
        tokenizer.chat_template = (FOLDER / settings["chat_template"]).read_text()
    lines = (FOLDER / settings["train"]).read_text(encoding="utf-8").splitlines()
    rows = Dataset.from_list([json.loads(line) for line in lines])
    model = AutoModelForCausalLM.from_pretrained(MODEL)
    options = SFTConfig(
        assistant_only_loss="messages" in rows.column_names,
        max_length=settings["max_length"],
        **training_arguments(settings, settings["micro_batch"], scratch),
    )
    trainer = SFTTrainer(model, options, train_dataset=rows, processing_class=tokenizer)
    trainer.train()
    return {
        "settings": settings,
        "input_ids": list(trainer.train_dataset["input_ids"]),
        "labels": list(trainer.train_dataset["labels"]),
        "losses": losses_of(trainer),
    }


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        recorded = {
            name: record(TEN_STEPS | own, folder) for name, own in CASES.items()
        }
    (FOLDER / "trl.json").write_text(json.dumps(recorded) + "\n")
