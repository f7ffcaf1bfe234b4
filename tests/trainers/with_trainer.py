"""An ordinary script for transformers' Trainer, which takes its usual options."""

from typing import Any

import torch
from toy import TEST, TRAIN, VALIDATION
from transformers import HfArgumentParser, Trainer, TrainingArguments, set_seed


class Classifier(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(8, 2)

    def forward(self, x: torch.Tensor, labels: torch.Tensor) -> dict[str, Any]:
        logits = self.linear(x)
        loss = torch.nn.functional.cross_entropy(logits, labels)
        return {"loss": loss, "logits": logits}


def accuracy(output: Any) -> dict[str, float]:
    return {"accuracy": (output.predictions.argmax(-1) == output.label_ids).mean()}


def main() -> None:
    (options,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
    set_seed(options.seed)
    trainer = Trainer(
        Classifier(),
        options,
        train_dataset=TRAIN,
        eval_dataset=VALIDATION,
        compute_metrics=accuracy,
    )
    trainer.train()
    trainer.save_state()
    trainer.save_metrics("eval", trainer.evaluate())
    trainer.save_metrics("test", trainer.evaluate(TEST, metric_key_prefix="test"))


if __name__ == "__main__":
    main()
