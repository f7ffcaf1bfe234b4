"""Data for every runner, cut from BC5CDR's development set.

No other benchmark reads that set, so nothing was tuned to its lengths.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]


@dataclass
class Abstract:
    title: str
    body: str
    kinds: dict[str, str]  # Of the first word of each mention.
    relations: list[list[str]]

    def sentences(self) -> list[str]:
        return re.split(r"(?<=[a-z)]\.) (?=[A-Z])", self.body)


def abstracts() -> Iterator[Abstract]:
    file = Path(os.environ["ABLATE_DATA"], "bc5cdr/CDR_DevelopmentSet.PubTator.txt")
    for record in file.read_text().strip().split("\n\n"):
        title, body, *rest = record.splitlines()
        fields = [line.split("\t") for line in rest]
        mentions = [one for one in fields if one[1] != "CID"]
        names = {one[5]: one[3] for one in reversed(mentions)}
        pairs = [one[2:4] for one in fields if one[1] == "CID"]
        yield Abstract(
            title.split("|", 2)[2],
            body.split("|", 2)[2],
            {one[3].split()[0]: one[4] for one in mentions},
            [[names[a], names[b]] for a, b in pairs if a in names and b in names],
        )


def exchange(prompt: str, answer: str) -> Row:
    turns = [("user", prompt), ("assistant", answer)]
    return {"messages": [{"role": role, "content": text} for role, text in turns]}


def relations(one: Abstract) -> list[Row]:
    return [{"text": f"{one.title}\n{one.body}", "relations": one.relations}]


def titles(one: Abstract) -> list[Row]:
    return [exchange(" ".join(one.sentences()[:8]), one.title)]


def replies(one: Abstract) -> list[Row]:
    *history, reply = one.sentences()[:4]
    return [exchange(" ".join([one.title, *history]), reply)]


def tags(one: Abstract) -> list[Row]:
    def tag(word: str) -> str:
        return f"B-{one.kinds[word]}" if word in one.kinds else "O"

    words = [sentence.split() for sentence in one.sentences()]
    return [{"tokens": each, "tags": list(map(tag, each))} for each in words]


def classes(one: Abstract) -> list[Row]:
    return [
        {"text": text, "label": int(any(word in one.kinds for word in text.split()))}
        for text in one.sentences()
    ]


MAKERS: dict[str, Callable[[Abstract], list[Row]]] = {
    "extraction": relations,
    "instruction": titles,
    "dialogue": replies,
    "tagging": tags,
    "classification": classes,
}


def splits(runner: str, train: int, test: int) -> dict[str, list[Row]]:
    """The test rows come from the other end of the corpus."""
    rows = [row for one in abstracts() for row in MAKERS[runner](one)]
    return {"train": rows[:train], "test": rows[-test:]}


def write(file: Path, rows: list[Row]) -> str:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(file)
