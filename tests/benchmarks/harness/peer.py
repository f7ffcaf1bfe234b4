"""Prints how many points a second MLflow logs into the given PostgreSQL.

The client writes straight to the database, with no tracking server between, in
the largest batches that MLflow takes. Making the points is not timed.
"""

import random
import statistics
import sys
import time

from mlflow import MlflowClient
from mlflow.entities import Metric

BATCH = 1000
STEPS = 10_000


def points_per_second(client: MlflowClient, experiment: str) -> float:
    run = client.create_run(experiment).info.run_id
    now = int(time.time() * 1000)
    points = [
        Metric(name, random.random(), now + step, step)
        for step in range(STEPS)
        for name in ("loss", "lr")
    ]
    start = time.perf_counter()
    for first in range(0, len(points), BATCH):
        client.log_batch(run, metrics=points[first : first + BATCH])
    seconds = time.perf_counter() - start
    if len(client.get_metric_history(run, "loss")) != STEPS:
        sys.exit("some points were not stored")
    return len(points) / seconds


def main() -> None:
    client = MlflowClient(sys.argv[1].replace("://", "+psycopg2://", 1))
    experiment = client.create_experiment("points")
    print(statistics.median(points_per_second(client, experiment) for _ in range(3)))


if __name__ == "__main__":
    main()
