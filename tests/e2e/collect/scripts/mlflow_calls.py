"""Makes the calls that trainers and their integrations make, and checks the answers."""

import http.client
import json
import math
import os
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path

import mlflow
from mlflow.entities import Metric
from mlflow.exceptions import MlflowException


def refusal(call: Callable[[], object]) -> str:
    try:
        call()
    except MlflowException as error:
        return str(error)
    raise AssertionError("it was not refused")


def send(method: str, path: str, body: bytes, password: str = "") -> tuple[int, str]:
    password = password or os.environ["MLFLOW_TRACKING_PASSWORD"]
    login = b64encode(f"ablate:{password}".encode()).decode()
    server = http.client.HTTPConnection(mlflow.get_tracking_uri()[len("http://") :])
    headers = {"Authorization": f"Basic {login}", "Content-Type": "application/json"}
    server.request(method, f"/api/2.0/{path}", body, headers)
    response = server.getresponse()
    return response.status, json.loads(response.read())["message"]


def bad_requests(run: str) -> None:
    good = {"key": "refused", "value": 1, "timestamp": 1}
    body = json.dumps({"run_id": run, "metrics": [good]}).encode()
    batch = "mlflow/runs/log-batch"
    assert send("POST", batch, body, password="guessed")[0] == 401
    assert send("POST", batch, body[:-9])[0] == 400
    assert send("POST", batch, body + b" " * 2**25) == (
        413,
        "a request may have at most 32 MiB; log anything larger as an artifact",
    )
    body = json.dumps({"run_id": run, "metrics": [good, {"key": "b"}]}).encode()
    assert send("POST", batch, body) == (400, "'value' must be a number")
    status, message = send("PUT", "mlflow-artifacts/artifacts/../../escaped", b"x")
    assert status == 400 and "neither reads nor writes files" in message
    assert "Invalid artifact path" in refusal(
        lambda: mlflow.log_artifact(__file__, "../../escaped")
    )
    client = mlflow.MlflowClient()
    assert "starts empty" in refusal(lambda: client.get_run("0" * 32))
    assert "no registry" in refusal(lambda: client.create_registered_model("m"))
    assert "searches only" in refusal(lambda: client.search_runs(["1"], "metrics.a>1"))


def main() -> None:
    client = mlflow.MlflowClient()
    experiment = mlflow.set_experiment("mine").experiment_id
    with mlflow.start_run(run_name="first") as active:
        run = active.info.run_id
        mlflow.log_param("lr", 0.1)
        mlflow.log_params({"note": "naïve 'text'"})
        mlflow.set_tags({"stage": "final", "gone": "soon"})
        mlflow.delete_tag("gone")
        client.log_batch(run, [Metric("loss", 1 / n, 1, n) for n in range(1, 2501)])
        mlflow.log_metric("norm", math.nan, step=1)
        mlflow.log_metric("norm", math.inf, step=2, synchronous=False)
        mlflow.log_metric("holdout/f1", 0.5)
        mlflow.log_text("a report", "notes/report.txt")
        model = mlflow.initialize_logged_model("net", params={"width": "8"})
        mlflow.set_logged_model_tags(model.model_id, {"kind": "tiny"})
        mlflow.finalize_logged_model(model.model_id, "READY")
        with mlflow.start_run(nested=True):
            mlflow.log_text("another", "notes/report.txt")
        bad_requests(run)

    found = client.search_runs([experiment], "tags.stage = 'final' and params.lr='0.1'")
    assert [one.info.run_name for one in found] == ["first"]
    assert found[0].info.status == "FINISHED"
    assert found[0].data.metrics["loss"] == 1 / 2500
    assert len(client.get_metric_history(run, "loss")) == 2500
    assert Path(client.download_artifacts(run, "notes/report.txt")).read_text() == (
        "a report"
    )
    assert mlflow.get_logged_model(model.model_id).params == {"width": "8"}


if __name__ == "__main__":
    main()
