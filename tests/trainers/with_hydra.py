"""An ordinary Hydra script that calls MLflow. It learns a threshold."""

import random
from typing import Any

import hydra
import mlflow


def accuracy(threshold: float, count: int) -> float:
    return (
        sum((x / count > threshold) == (x / count > 0.6) for x in range(count)) / count
    )


def train(config: Any) -> None:
    random.seed(config.seed)
    mlflow.set_experiment("threshold")
    with mlflow.start_run():
        mlflow.log_params(config)
        threshold = 0.0
        for step in range(20):
            error = random.gauss(0.6, 0.05) - threshold
            threshold += config.lr * error
            mlflow.log_metric("loss", error**2, step)
            mlflow.log_metric("val_accuracy", accuracy(threshold, 200), step)
        mlflow.log_metric("test_accuracy", accuracy(threshold, 500))
        mlflow.log_dict({"threshold": threshold}, "model.json")


if __name__ == "__main__":
    hydra.main(".", "hydra", version_base=None)(train)()
