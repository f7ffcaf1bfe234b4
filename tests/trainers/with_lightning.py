"""with_lightning.py LOGGER RATE SEED: an ordinary Lightning script."""

import sys

import lightning
import torch
from lightning.pytorch.loggers import MLFlowLogger
from torch.utils.data import DataLoader
from toy import TEST, TRAIN, VALIDATION

Batch = dict[str, torch.Tensor]


class Classifier(lightning.LightningModule):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.save_hyperparameters()
        self.linear = torch.nn.Linear(8, 2)

    def training_step(self, batch: Batch) -> torch.Tensor:
        logits = self.linear(batch["x"])
        loss = torch.nn.functional.cross_entropy(logits, batch["labels"])
        self.log("loss", loss)
        return loss

    def accuracy(self, batch: Batch) -> torch.Tensor:
        return (self.linear(batch["x"]).argmax(-1) == batch["labels"]).float().mean()

    def validation_step(self, batch: Batch) -> None:
        self.log("val_accuracy", self.accuracy(batch))

    def test_step(self, batch: Batch) -> None:
        self.log("test_accuracy", self.accuracy(batch))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.hparams.rate)


def main() -> None:
    logger, rate, seed = sys.argv[1:]
    lightning.seed_everything(int(seed))
    trainer = lightning.Trainer(
        max_epochs=3,
        log_every_n_steps=4,
        logger=MLFlowLogger(log_model=True) if logger == "mlflow" else True,
    )
    trainer.fit(
        Classifier(float(rate)),
        DataLoader(TRAIN, 8, shuffle=True),
        DataLoader(VALIDATION, 8),
    )
    trainer.test(dataloaders=DataLoader(TEST, 8), ckpt_path="best")


if __name__ == "__main__":
    main()
