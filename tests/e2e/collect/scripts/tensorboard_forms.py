"""tensorboard_forms.py FORM: writes scalars in each way, or spoils the file."""

import shutil
import sys
import tempfile
from pathlib import Path

from tensorboard.summary import Writer
from tensorboardX import SummaryWriter


def write(runs: str) -> None:
    with SummaryWriter(f"{runs}/plain") as writer:
        writer.add_text("notes", "no number")
        writer.add_histogram("weights", [0.1, 0.2], 1)
        writer.add_scalars("auc", {"train": 0.9, "val": 0.8}, 1)
        writer.add_scalar("test/f1", 0.61, 1)
    # As Keras does: tensors, and the same tag in a folder for each split.
    for split, loss in (("train", 0.1), ("validation", 0.2)):
        tensors = Writer(f"{runs}/keras/{split}")
        tensors.add_scalar("epoch_loss", loss, 1)
        tensors.close()

    file = next(Path(runs, "plain").glob("events.*"))
    content = file.read_bytes()
    if sys.argv[1] == "truncated":
        file.write_bytes(content[:-7])
    if sys.argv[1] == "damaged":
        file.write_bytes(content[:-7] + bytes([content[-7] ^ 1]) + content[-6:])


def main() -> None:
    # Elsewhere at first, so that no file is read before it is spoilt.
    with tempfile.TemporaryDirectory() as runs:
        write(runs)
        shutil.copytree(runs, "runs")


if __name__ == "__main__":
    main()
