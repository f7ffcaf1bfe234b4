"""Writes the synthetic corpora beside this file.

The quick start's side effects are here, and the three tasks of the knowledge-graph
study are in folders. Drugs and genes are invented and every sentence comes from a
template, so nothing here is a medical fact. Validation and test have names and
phrasings that training lacks, so a model cannot get full marks by memorising.
"""

import json
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

SIZES = {"train": 96, "validation": 20, "test": 40}

STEMS = ["vel", "dor", "tam", "zol", "mer", "lan", "cor", "bex", "fen", "rit"]
STEMS += ["sol", "nal", "pex", "tor", "lum", "dex"]
ENDINGS = ["amine", "azole", "icin", "apine", "olol", "adine", "omab", "arin"]
SYMPTOMS = ["nausea", "rash", "fever", "anemia", "insomnia", "headache", "asthma"]
SYMPTOMS += ["seizures", "fatigue", "liver damage", "joint pain", "dizziness"]
SYMPTOMS += ["hearing loss", "cough", "anxiety", "kidney failure", "bleeding"]
SYMPTOMS += ["chest pain", "vomiting", "depression"]


@dataclass(frozen=True)
class Template:
    """A sentence about drugs {d} and {e} and symptoms {s} and {t}."""

    text: str
    caused: tuple[str, ...] = ()  # "ds" says that drug d causes symptom s.


CAUSES = [
    Template("{d} caused {s}.", ("ds",)),
    Template("Patients developed {s} on {d}.", ("ds",)),
    Template("{d} led to {s} and {t}.", ("ds", "dt")),
    Template("We saw {s} induced by {d}.", ("ds",)),
    Template("{d} eased {t} but caused {s}.", ("ds",)),
    Template("{d}, unlike {e}, triggered {s}.", ("ds",)),
    Template("A side effect of {d} was {s}.", ("ds",)),
    Template("Both {d} and {e} provoked {s}.", ("ds", "es")),
]
DISTRACTORS = [
    Template("{d} relieved {s}."),
    Template("{d} did not cause {s}."),
    Template("We treated {s} with {d}."),
    Template("{d} was well tolerated."),
    Template("{d} prevented {s}."),
    Template("No {s} was seen with {d}."),
]


def seen_in_training(items: list[T]) -> list[T]:
    return items[: len(items) * 3 // 4]


def make_document(name: str, drugs: list[str], rng: random.Random) -> dict[str, object]:
    def usable(items: list[T]) -> list[T]:
        return seen_in_training(items) if name.startswith("train") else items

    free_drugs = rng.sample(usable(drugs), 4)
    free_symptoms = rng.sample(usable(SYMPTOMS), 4)
    sentences: list[str] = []
    entities: list[dict[str, str]] = []
    relations: list[list[str]] = []
    templates = [rng.choice(usable(CAUSES))]
    if rng.random() < 0.3:
        templates.append(rng.choice(usable(CAUSES) + usable(DISTRACTORS)))
    rng.shuffle(templates)
    for template in templates:
        words = {slot: free_drugs.pop() for slot in "de"}
        words |= {slot: free_symptoms.pop() for slot in "st"}
        sentences.append(template.text.format(**words))
        entities += [
            {"text": word, "type": "drug" if slot in "de" else "symptom"}
            for slot, word in words.items()
            if f"{{{slot}}}" in template.text
        ]
        relations += [[words[slot] for slot in pair] for pair in template.caused]
    text = " ".join(sentences)
    entities.sort(key=lambda entity: text.index(entity["text"]))
    return {"id": name, "text": text, "entities": entities, "relations": relations}


@dataclass(frozen=True)
class Task:
    """Sentences about the agents {a}, {b} and {c} and the diseases {x} and {y}."""

    agents: list[str]
    entity_types: tuple[str, str] | None  # Of agents, and of diseases.
    # Sentences by the relations that they state. The last of each is held out.
    sentences: dict[str, list[str]]
    asides: list[str]  # They name something that is in no relation.


DISEASES = [stem + end for stem in STEMS for end in ("osis", "itis", "emia")]
GENES = Task(
    agents=[f"{stem.upper()}{number}" for stem in STEMS for number in (1, 2, 4)],
    entity_types=("gene", "disease"),
    sentences={
        "a LOF x": [
            "Loss of {a} causes {x}.",
            "Deleting {a} led to {x}.",
            "In {x}, {a} is lost.",
            "Loss of {a} led to {x}.",
        ],
        "a GOF x": [
            "Overactive {a} causes {x}.",
            "Activating {a} led to {x}.",
            "In {x}, {a} is overactive.",
            "Activating {a} causes {x}.",
        ],
        "a REG x": [
            "{a} is linked to {x}.",
            "Variants of {a} affect {x}.",
            "In {x}, variants of {a} occur.",
        ],
        "": [
            "{a} has no role in {x}.",
            "In {x}, {a} is normal.",
            "{a} is not linked to {x}.",
        ],
        "a COM x": [
            "Gain or loss of {a} causes {x}.",
            "Mixed changes in {a} led to {x}.",
            "Gain or loss of {a} led to {x}.",
        ],
    },
    asides=["{c} was normal.", "None had {y}.", "We also read {c}."],
)
CHEMICALS = Task(
    agents=[stem + end for stem in STEMS for end in ("ane", "ide", "ol")],
    entity_types=("chemical", "disease"),
    sentences={
        "a x": [
            "In rats, {a} induced {x}.",
            "We saw {x} caused by {a}.",
            "Patients on {a} developed {x}.",
            "Exposure to {a} caused {x}.",
        ],
        "b x": [
            "Unlike {a}, {b} caused {x}.",
            "Not {a} but {b} induced {x}.",
            "Unlike {a}, {b} led to {x}.",
        ],
        "": [
            "We treated {x} with {a}.",
            "In rats, {a} prevented {x}.",
            "Patients on {a} never had {x}.",
        ],
        "a x, b x": [
            "Both {a} and {b} induced {x}.",
            "Like {a}, {b} caused {x}.",
            "Both {a} and {b} led to {x}.",
        ],
    },
    asides=["None had {y}.", "But {c} was safe.", "Controls got {c}."],
)
INTERACTIONS = Task(
    agents=[stem + end for stem in STEMS for end in ("ine", "ex", "al")],
    entity_types=None,
    sentences={
        "a effect b": [
            "With {a}, {b} causes bleeding.",
            "Taking {a} boosts the effect of {b}.",
            "Taking {a} weakens the effect of {b}.",
        ],
        "a mechanism b": [
            "Taking {a} raises the level of {b}.",
            "With {a}, {b} is cleared faster.",
            "Taking {a} lowers the level of {b}.",
        ],
        "a advise b": [
            "Do not give {a} with {b}.",
            "Avoid {a} when taking {b}.",
            "Avoid giving {a} with {b}.",
        ],
        "": [
            "Taking {a} does not affect {b}.",
            "We compared {a} and {b}.",
            "With {a}, {b} is unchanged.",
        ],
        "a int b": [
            "We found that {a} interacts with {b}.",
            "Reportedly, {a} and {b} interact.",
            "In adults, {a} interacts with {b}.",
        ],
    },
    asides=["But {c} was safe.", "Controls got {c}.", "None took {c}."],
)
TASKS = {"genes": GENES, "chemicals": CHEMICALS, "interactions": INTERACTIONS}
TASK_SIZES = {"train": 96, "validation": 24, "test": 48}
FEWEST_WORDS = 8


def make_task_document(
    task: Task, split: str, number: int, rng: random.Random
) -> dict[str, object]:
    """Takes the kinds of sentence in turn, so any first documents are balanced."""
    training = split == "train"
    stated, sentences = list(task.sentences.items())[number % len(task.sentences)]
    template = rng.choice(sentences[:-1] if training else sentences)
    if len(template.split()) < FEWEST_WORDS or rng.random() < 0.25:
        parts = [template, rng.choice(task.asides)]
        template = " ".join(rng.sample(parts, 2))
    words: dict[str, str] = {}
    for slots, names in (("abc", task.agents), ("xy", DISEASES)):
        usable = seen_in_training(names) if training else names
        words |= zip(slots, rng.sample(usable, len(slots)), strict=True)
    document: dict[str, object] = {
        "id": f"{split}-{number + 1}",
        "text": template.format(**words),
    }
    if task.entity_types:
        document["entities"] = [
            {"text": words[slot], "type": task.entity_types[slot in "xy"]}
            for slot in re.findall(r"{(\w)}", template)
        ]
    document["relations"] = [
        [words.get(field, field) for field in relation.split()]
        for relation in stated.split(", ")
        if relation
    ]
    return document


def write_documents(name: str, documents: list[dict[str, object]]) -> None:
    path = Path(__file__).parent / f"{name}.jsonl"
    path.parent.mkdir(exist_ok=True)
    lines = "".join(json.dumps(document) + "\n" for document in documents)
    path.write_text(lines, encoding="utf-8")


def write_task(name: str, task: Task) -> None:
    texts: set[object] = set()
    for split, size in TASK_SIZES.items():
        rng = random.Random(f"{name} {split}")
        documents: list[dict[str, object]] = []
        while len(documents) < size:
            document = make_task_document(task, split, len(documents), rng)
            if document["text"] not in texts:
                texts.add(document["text"])
                documents.append(document)
        write_documents(f"{name}/{split}", documents)


def main() -> None:
    drugs = [stem.capitalize() + ending for stem in STEMS for ending in ENDINGS]
    for split, size in SIZES.items():
        rng = random.Random(split)
        documents = [make_document(f"{split}-{i + 1}", drugs, rng) for i in range(size)]
        write_documents(split, documents)
    for name, task in TASKS.items():
        write_task(name, task)


if __name__ == "__main__":
    main()
