"""Logs to $MLFLOW_TRACKING_URI, and prints its points a second as JSON.

Beside each rate is the one that the client's own processor time would allow.
"""

import json
import random
import statistics
import time
from collections.abc import Callable

import mlflow
from mlflow.entities import Metric

SINGLE = 300
BATCH = 1000
BATCHES = 5
TURNS = 3


def rates(points: int, log: Callable[[int], None]) -> dict[str, float]:
    wall, own = [], []
    for turn in range(TURNS):
        start, used = time.perf_counter(), time.process_time()
        log(turn * points)
        wall.append(points / (time.perf_counter() - start))
        own.append(points / (time.process_time() - used))
    return {"rate": statistics.median(wall), "limit": statistics.median(own)}


def main() -> None:
    client = mlflow.MlflowClient()
    run = client.create_run("0").info.run_id
    now = int(time.time() * 1000)
    steps = range(TURNS * BATCHES * BATCH)
    points = [Metric("batched", random.random(), now, step) for step in steps]

    def one_at_a_time(first: int) -> None:
        for step in range(first, first + SINGLE):
            client.log_metric(run, "single", random.random(), step=step)

    def in_batches(first: int) -> None:
        for start in range(first, first + BATCHES * BATCH, BATCH):
            client.log_batch(run, points[start : start + BATCH])

    figures = {
        "one at a time": rates(SINGLE, one_at_a_time),
        "in batches": rates(BATCHES * BATCH, in_batches),
    }
    client.log_metric(run, "test_f1", 0.5)
    print(json.dumps({"points": TURNS * SINGLE + len(points) + 1, "ways": figures}))


if __name__ == "__main__":
    main()
