"""Logs a small study with the real MLflow client or a real TensorBoard writer.

    make_runs.py mlflow URI [FIRST_SEED] | odd URI | export URI FILE
    make_runs.py tensorboard FOLDER

Each of two methods has three runs. The validation F1 is best at step 2 of 3, and
there the test F1 is 0.70 or 0.80, plus a thousandth of the seed.
"""

import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path

Curves = dict[str, list[tuple[int, float]]]


def runs(first_seed: int) -> Iterator[tuple[dict[str, object], Curves]]:
    for index in range(6):
        method, level = ("full", 0.7) if index < 3 else ("lora", 0.8)
        seed = first_seed + index
        f1 = level + seed / 1000
        settings = {
            "method": method,
            "seed": seed,
            "lr": 1e-4,
            "output_dir": f"out/{seed}",
        }
        yield (
            settings,
            {
                "train/loss": [(1, 2.0), (2, 1.0), (3, 0.5)],
                "eval/f1": [(1, f1 - 0.2), (2, f1 + 0.01), (3, f1 - 0.1)],
                "test/f1": [(1, f1 - 0.3), (2, f1), (3, f1 + 0.1)],
            },
        )


def log_to_mlflow(uri: str, first_seed: str = "1") -> None:
    import mlflow

    mlflow.set_tracking_uri(uri)
    mlflow.set_experiment("adapters")
    for settings, curves in runs(int(first_seed)):
        with mlflow.start_run(tags={"owner": "night shift"}):
            mlflow.log_params(settings)
            for name, points in curves.items():
                for step, value in points:
                    mlflow.log_metric(name, value, step)


def log_odd_runs(uri: str) -> None:
    """What a real experiment has beside its good runs."""
    import mlflow
    from mlflow.entities import Metric

    mlflow.set_tracking_uri(uri)
    experiment = mlflow.set_experiment("odd").experiment_id
    client = mlflow.MlflowClient()
    with mlflow.start_run(run_name="sweep"):
        mlflow.log_params({"model": "small", "method": "best"})
        mlflow.log_metric("test_f1", 0.99)
        for name, score in [("plain", 0.5), ("diverged", math.nan), ("deleted", 0.9)]:
            with mlflow.start_run(run_name=name, nested=True) as run:
                mlflow.log_params({"method": name, "seed": 1})
                mlflow.log_metric("test_f1", score)
                mlflow.log_metric("loss", score)
        client.delete_run(run.info.run_id)
    mlflow.start_run(run_name="crashed")
    mlflow.log_params({"model": "small", "method": "crashed", "seed": 1})
    mlflow.end_run("FAILED")
    client.create_run(experiment, run_name="running")
    # More points than the server gives in one reply.
    with mlflow.start_run(run_name="long") as run:
        mlflow.log_params({"model": "small", "method": "long", "seed": 1})
        mlflow.log_metric("test_f1", 0.6)
        now = int(time.time() * 1000)
        for first in range(0, 26_000, 1000):
            batch = [
                Metric("loss", 1 / (1 + i), now, i) for i in range(first, first + 1000)
            ]
            client.log_batch(run.info.run_id, batch)


def export(uri: str, file: str) -> None:
    import mlflow

    mlflow.set_tracking_uri(uri)
    mlflow.search_runs(experiment_names=["adapters"]).to_csv(file, index=False)


def log_to_tensorboard(root: str) -> None:
    from tensorboardX import SummaryWriter
    from tensorboardX.summary import hparams

    for settings, curves in runs(1):
        method, seed = settings["method"], settings["seed"]
        for layout, name in [
            ("named", f"{method}_seed{seed}"),
            ("pairs", f"method={method},seed={seed}"),
            ("hparams", f"run{seed}"),
            ("lightning", f"version_{seed}"),
        ]:
            folder = Path(root, layout, name)
            with SummaryWriter(str(folder)) as writer:
                if layout == "hparams":
                    for summary in hparams(settings, {"hp_metric": -1}):
                        writer.file_writer.add_summary(summary)
                for tag, points in curves.items():
                    for step, value in points:
                        writer.add_scalar(tag, value, step)
            if layout == "lightning":
                (folder / "hparams.yaml").write_text(
                    f"betas: !!python/tuple\n- 0.9\n- 0.99\n"
                    f"method: {method}\nseed: {seed}\n"
                )
        # As Keras does: one name, in a folder for each split.
        for tag, points in curves.items():
            split, name = tag.replace("eval", "validation").split("/")
            with SummaryWriter(
                f"{root}/keras/method={method}/seed={seed}/{split}"
            ) as writer:
                for step, value in points:
                    writer.add_scalar(name, value, step)


if __name__ == "__main__":
    verb, *arguments = sys.argv[1:]
    if verb == "mlflow":
        log_to_mlflow(*arguments)
    elif verb == "odd":
        log_odd_runs(*arguments)
    elif verb == "export":
        export(*arguments)
    else:
        log_to_tensorboard(*arguments)
