"""Writes the synthetic corpus to data/, as LLaMA-Factory's Alpaca format."""

import json
from pathlib import Path

HERE = Path(__file__).parent
SPLITS = ("train", "validation", "test")


def example(line: str) -> dict[str, str]:
    document = json.loads(line)
    pairs = [f"({drug}, {symptom})" for drug, symptom in document["relations"]]
    return {
        "instruction": "List each drug with the symptom that it causes.",
        "input": document["text"],
        "output": ", ".join(pairs) or "None",
    }


def main() -> None:
    data = HERE / "data"
    data.mkdir(exist_ok=True)
    for split in SPLITS:
        lines = (HERE / f"../synthetic/{split}.jsonl").read_text("utf-8").splitlines()
        (data / f"{split}.json").write_text(json.dumps(list(map(example, lines))))
    files = {split: {"file_name": f"{split}.json"} for split in SPLITS}
    (data / "dataset_info.json").write_text(json.dumps(files, indent=2))


if __name__ == "__main__":
    main()
