"""Writes an MLflow SQLite store and a file store with many runs.

    make_store.py FOLDER RUNS

MLflow logs one run of 100 points to each, and the others are copies of it with
other settings and values: logging them all through the client takes an hour.
"""

import random
import shutil
import sqlite3
import sys
import uuid
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

STEPS = {"loss": 80, "eval_f1": 19, "test_f1": 1}


def settings_of(run: int) -> dict[str, str]:
    varying = {
        "method": ["full", "lora", "dora", "ia3"][run % 4],
        "lr": ["1e-05", "3e-05", "0.0001", "0.0003", "0.001"][run // 4 % 5],
        "batch_size": ["8", "16", "32"][run // 20 % 3],
        "seed": str(run),
        "output_dir": f"out/{run}",
    }
    return varying | {f"setting_{number}": "fixed" for number in range(15)}


def points_of(run: int, name: str) -> list[tuple[int, float, int]]:
    level = 0.7 + 0.01 * (run % 4)
    return [
        (1_700_000_000_000 + step, random.gauss(level, 0.02), step)
        for step in range(1, STEPS[name] + 1)
    ]


def log_first_run(uri: str) -> tuple[str, str]:
    client = MlflowClient(uri)
    experiment = client.create_experiment("many")
    run = client.create_run(experiment).info.run_id
    client.log_batch(
        run,
        [
            Metric(name, value, time, step)
            for name in STEPS
            for time, value, step in points_of(0, name)
        ],
        [Param(*setting) for setting in settings_of(0).items()],
    )
    client.set_terminated(run)
    return experiment, run


def make_database(file: Path, runs: int) -> None:
    _, first = log_first_run(f"sqlite:///{file}")
    with sqlite3.connect(file) as database:
        row = database.execute("SELECT * FROM runs").fetchone()
        for run in range(1, runs):
            own = uuid.uuid4().hex
            database.execute(
                f"INSERT INTO runs VALUES ({', '.join('?' * len(row))})",
                [own if value == first else value for value in row],
            )
            database.executemany(
                "INSERT INTO params (run_uuid, key, value) VALUES (?, ?, ?)",
                [(own, *setting) for setting in settings_of(run).items()],
            )
            for name in STEPS:
                points = [(own, name, *point) for point in points_of(run, name)]
                for table, rows in [
                    ("metrics", points),
                    ("latest_metrics", points[-1:]),
                ]:
                    database.executemany(
                        f"INSERT INTO {table} "
                        "(run_uuid, key, timestamp, value, step, is_nan)"
                        " VALUES (?, ?, ?, ?, ?, 0)",
                        rows,
                    )


def make_folder(root: Path, runs: int) -> None:
    experiment, first = log_first_run(str(root))
    meta = (root / experiment / first / "meta.yaml").read_text()
    for run in range(1, runs):
        folder = root / experiment / uuid.uuid4().hex
        shutil.copytree(root / experiment / first / "tags", folder / "tags")
        (folder / "meta.yaml").write_text(meta.replace(first, folder.name))
        (folder / "params").mkdir()
        (folder / "metrics").mkdir()
        for name, value in settings_of(run).items():
            (folder / "params" / name).write_text(value)
        for name in STEPS:
            lines = (
                f"{time} {value} {step}\n" for time, value, step in points_of(run, name)
            )
            (folder / "metrics" / name).write_text("".join(lines))


if __name__ == "__main__":
    random.seed(0)
    make_database(Path(sys.argv[1], "mlflow.db"), int(sys.argv[2]))
    make_folder(Path(sys.argv[1], "mlruns"), int(sys.argv[2]))
