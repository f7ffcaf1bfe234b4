"""Times every task, family and adapter through the commands that users give.

main.py PROGRAMS [--only PATTERN]

Each figure is held against its peer or its limit, on one core, and the worst are
printed first. Ablate's times are whole jobs and whole commands. The peer's trainings
and evaluations leave out Python's imports, and its commands include them.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import corpus
import torch
import transformers
from cases import LORA, QUESTION, Case, all_cases, model_of
from lean_peer import Peer
from limit import sgemm_rate, training_operations

JOB_SECONDS = """SELECT kind, extract(epoch FROM finished_at - started_at)::float8 AS s
    FROM ablate.attempts WHERE study = '{}'"""
IMPORTS = "import peft, transformers; transformers.AutoModelForCausalLM"
PROMPT_SECONDS = 2  # For a command that computes nothing with a model.
METRICS = {"instruction": "perplexity", "dialogue": "perplexity"}


@dataclass
class Figure:
    name: str
    seconds: float
    against: str
    reference: float  # In seconds.
    target: float = 1  # For reference / seconds.

    def margin(self) -> float:
        return self.reference / self.seconds / self.target

    def __str__(self) -> str:
        return (
            f"{self.name:<40} {self.seconds:7.2f} s  {self.against:<7}"
            f"{self.reference:7.2f} s {self.reference / self.seconds:6.2f} x"
            f"  at least {self.target:g}{'' if self.margin() >= 1 else '  MISSED'}"
        )


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Benchmark:
    def __init__(self, programs: Path, scratch: Path) -> None:
        self.program, self.scratch = programs / "ablate", scratch
        self.figures: list[Figure] = []
        self.rate = sgemm_rate()
        # This process has just brought the same files into the page cache.
        self.imports = seconds_of(
            lambda: subprocess.run([sys.executable, "-c", IMPORTS], check=True)
        )
        print(f"sgemm: {self.rate / 1e9:.0f} GFLOP/s; imports: {self.imports:.1f} s")

    def ablate(self, *words: str | Path) -> str:
        home = {"ABLATE_HOME": str(self.scratch / ".ablate"), "ABLATE_DATABASE_URL": ""}
        finished = subprocess.run(
            [self.program, *words],
            check=False,
            cwd=self.scratch,
            env=os.environ | home | {"LD_PRELOAD": ""},
            capture_output=True,
            text=True,
        )
        if finished.returncode != 0:
            raise RuntimeError(finished.stderr + finished.stdout)
        return finished.stdout

    def timed(self, *words: str | Path) -> float:
        return seconds_of(lambda: self.ablate(*words))

    def add(self, *fields: Any) -> None:
        self.figures.append(Figure(*fields))
        print(self.figures[-1], file=sys.stderr, flush=True)

    def write_study(self, case: Case, folder: Path, rows: dict[str, Any]) -> Path:
        data: dict[str, Any] = {
            split: corpus.write(folder / f"{split}.jsonl", rows[split])
            for split in rows
        }
        if case.runner == "extraction":
            task = data | {"fields": ["chemical", "disease"], "question": QUESTION}
            data = {"tasks": {"cdr": task}}
        model = {"model": model_of(case, self.scratch)}
        usual = "accuracy" if case.runner == "classification" else "f1"
        study = {
            "name": folder.name,
            "runner": case.runner,
            "metric": METRICS.get(case.runner, usual),
            "settings": case.all_settings() | data | model,
        }
        (folder / "study.json").write_text(json.dumps(study))
        return folder / "study.json"

    def time_case(self, case: Case) -> None:
        name = re.sub(r"\W+", "_", case.name)
        with tempfile.TemporaryDirectory(dir=self.scratch) as own:
            folder = Path(own, name)
            folder.mkdir()
            self.time_study(case, folder)
        self.ablate("delete", name, "--yes")
        self.ablate("gc", "--yes")

    def time_study(self, case: Case, folder: Path) -> None:
        rows = corpus.splits(case.runner, case.train, case.test)
        study = self.write_study(case, folder, rows)
        self.ablate("plan", study)  # It downloads and hashes the model.
        self.ablate("run", study)
        found = self.ablate("sql", JOB_SECONDS.format(folder.name), "--format", "json")
        jobs = {job["kind"]: job["s"] for job in json.loads(found)}
        first = f"SELECT min(run_id) FROM ablate.runs WHERE study = '{folder.name}'"
        run = self.ablate("sql", first, "--format", "csv").split()[-1]
        export = self.timed("export", run, "--merged", "-o", folder / "merged")

        peer = Peer(case, model_of(case, self.scratch), folder / "merged")
        start = time.perf_counter()
        model = peer.train(rows["train"], folder / "peer")
        theirs = time.perf_counter() - start
        self.add(f"{case.name}: train", jobs["train"], "peer", theirs)
        if case.is_long:
            items = list(map(peer.item, rows["train"]))
            least = training_operations(peer, model, items) / self.rate
            self.add(f"{case.name}: train", jobs["train"], "limit", least, 0.75)
        del model
        theirs = seconds_of(lambda: peer.answer(rows["test"], with_perplexity=True))
        decodes = case.is_real() and case.is_long and not case.labels_texts()
        search = "beam search" if "beams" in case.settings else "greedy decoding"
        self.add(
            f"{case.name}: {search if decodes else 'evaluate'}",
            jobs["evaluate"],
            "peer",
            theirs,
            2.5 if decodes else 1,
        )
        if not case.is_real():
            return

        theirs = seconds_of(lambda: peer.export(folder / "peer", folder / "its own"))
        self.add(f"{case.name}: export", export, "peer", self.imports + theirs)
        output = folder / "predictions.jsonl"
        ours = self.timed("predict", run, folder / "test.jsonl", "-o", output)
        theirs = seconds_of(lambda: peer.answer(rows["test"]))
        self.add(f"{case.name}: predict", ours, "peer", self.imports + theirs)
        for verb, files in (("plan", [study]), ("score", [study, output])):
            ours = self.timed(verb, *files)
            self.add(f"{case.name}: {verb}", ours, "limit", PROMPT_SECONDS)

    def time_import(self, seeds: int, most_seconds: float) -> None:
        noise = random.Random(seeds)
        lines = [
            f"{seed},{rank},{head},{noise.gauss(0.7 + rank / 100, 0.02)}\n"
            for seed in range(seeds)
            for rank in range(1, 6)
            for head in "abcd"
        ]
        name = f"runs_{len(lines)}"
        table = self.scratch / f"{name}.csv"
        table.write_text("seed,rank,head,test_f1\n" + "".join(lines))
        ours = self.timed("import", table, "--name", name, "--metric", "f1")
        self.add(f"{len(lines)} runs: import", ours, "limit", most_seconds)
        ours = self.timed("report", name, "-o", f"{name}.html")
        self.add(f"{len(lines)} runs: report", ours, "limit", PROMPT_SECONDS)


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("programs", type=Path)
    parser.add_argument("--only", default="")
    # tests/benchmarks/run gives every benchmark the same options.
    options, _ = parser.parse_known_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options.programs, Path(scratch))
        benchmark.ablate("db", "start")
        try:
            # Once beforehand, for what Python imports only when it is first used.
            benchmark.time_case(Case("warm-up", "tagging", "bert", 2, 2, LORA, False))
            benchmark.figures.clear()
            for case in all_cases():
                if re.search(options.only, case.name):
                    benchmark.time_case(case)
            if re.search(options.only, "import"):
                benchmark.time_import(3, 5)
                benchmark.time_import(500, 60)
        finally:
            benchmark.ablate("db", "stop")
    figures = sorted(benchmark.figures, key=Figure.margin)
    print(*figures, sep="\n")
    return int(figures[0].margin() < 1)


if __name__ == "__main__":
    sys.exit(main())
