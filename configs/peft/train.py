"""Fine-tunes a language model with PEFT. Lines that name Ablate are all it adds."""

import argparse
import json
import math
import os
from pathlib import Path
from typing import Any

from peft import LoraConfig, get_peft_model
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    DataCollatorForLanguageModeling,
    Trainer,
    TrainerCallback,
    TrainingArguments,
    set_seed,
)


class AblateCallback(TrainerCallback):
    """Reports the Trainer's logs as points, and its evaluations as scores."""

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        logs = kwargs["logs"]
        events = [{"step": state.global_step, "metrics": logs}]
        for split in ("validation", "test"):
            if (loss := logs.get(f"{split}_loss")) is not None:
                events = [{"split": split, "scores": {"perplexity": math.exp(loss)}}]
        with open(os.environ["ABLATE_EVENTS"], "a") as file:
            file.writelines(json.dumps(event) + "\n" for event in events)


def last_whole_checkpoint(folder: str) -> str | None:
    """The Trainer writes trainer_state.json last, so a killed save lacks it."""
    states = Path(folder).glob("checkpoint-*/trainer_state.json")
    whole = [path for path in states if path.read_text().endswith("}\n")]
    newest = max(whole, key=lambda path: int(path.parent.name[11:]), default=None)
    return str(newest.parent) if newest else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--adapter", choices=["lora", "dora"], required=True)
    parser.add_argument("--lr", type=float, required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    options = parser.parse_args()

    set_seed(options.seed)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model = get_peft_model(
        AutoModelForCausalLM.from_pretrained(options.model, dtype="float32"),
        LoraConfig(task_type="CAUSAL_LM", use_dora=options.adapter == "dora"),
    )

    def load(split: str) -> list[Any]:
        lines = (options.data / f"{split}.jsonl").read_text("utf-8").splitlines()
        return [tokenizer(json.loads(line)["text"]) for line in lines]

    # Ablate starts a retry with a copy of this folder.
    output = os.environ["ABLATE_DIR"]
    trainer = Trainer(
        model=model,
        args=TrainingArguments(
            output_dir=output,
            learning_rate=options.lr,
            max_steps=options.steps,
            per_device_train_batch_size=4,
            logging_steps=1,
            save_steps=5,
            save_total_limit=2,
            seed=options.seed,
            report_to="none",
        ),
        train_dataset=load("train"),
        data_collator=DataCollatorForLanguageModeling(tokenizer, mlm=False),
        callbacks=[AblateCallback()],
    )
    trainer.train(resume_from_checkpoint=last_whole_checkpoint(output))
    for split in ("validation", "test"):
        trainer.evaluate(load(split), metric_key_prefix=split)


if __name__ == "__main__":
    main()
