"""resumable.py LOGGER LEVEL SEED [wait]: a trainer that knows nothing of Ablate.

It saves at step 4. With `wait`, its first attempt stops at steps 6 and 8 until the
test sets a mark. A point's value is the number of the attempt that logged it.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

Log = Callable[[dict[str, float], int], None]
OUT = Path("out")


def mlflow_log() -> Log:
    import mlflow

    mlflow.set_experiment("mine")
    saved = OUT / "run-id"
    run = mlflow.start_run(saved.read_text() if saved.exists() else None)
    saved.write_text(run.info.run_id)
    return lambda metrics, step: mlflow.log_metrics(metrics, step)


def tensorboard_log() -> Log:
    from tensorboard.compat.proto import event_pb2
    from tensorboard.summary.writer.event_file_writer import EventFileWriter
    from tensorboardX.summary import scalar

    writer = EventFileWriter(str(OUT / "runs"))

    def log(metrics: dict[str, float], step: int) -> None:
        for name, value in metrics.items():
            event = event_pb2.Event(wall_time=time.time(), step=step)
            event.summary.ParseFromString(scalar(name, value).SerializeToString())
            writer.add_event(event)
        writer.flush()

    return log


def trainer_log() -> Log:
    saved = OUT / "checkpoint-4/trainer_state.json"
    history = json.loads(saved.read_text())["log_history"] if saved.exists() else []

    def log(metrics: dict[str, float], step: int) -> None:
        history.append({**metrics, "step": step})
        state = OUT / f"checkpoint-{step}/trainer_state.json"
        state.parent.mkdir(exist_ok=True)
        state.write_text(json.dumps({"log_history": history, "max_steps": 10}))

    return log


def pause(step: int) -> None:
    Path(f".marks/at-{step}").write_text("here\n")
    while not Path(f".marks/past-{step}").exists():
        time.sleep(0.05)


def main() -> None:
    logger, level, seed, *wait = sys.argv[1:]
    attempt = 2 if (OUT / "saved").exists() else 1
    OUT.mkdir(exist_ok=True)
    loggers = {
        "mlflow": mlflow_log,
        "tensorboard": tensorboard_log,
        "trainer": trainer_log,
    }
    log = loggers[logger]()
    for step in range(1 if attempt == 1 else 5, 11):
        metrics: dict[str, float] = {"loss": attempt}
        if step % 2 == 0:
            metrics["eval_f1"] = 0.75 if step == 4 else 0.25
        if step == 8 and attempt == 1:
            metrics["only_before"] = 1
        log(metrics, step)
        if step == 4:
            (OUT / "saved").touch()
        if wait and attempt == 1 and step in (6, 8):
            pause(step)
    log({"eval_f1": 0.75, "test_f1": float(level) + int(seed) / 100}, 10)


if __name__ == "__main__":
    main()
