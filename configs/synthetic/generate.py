"""Writes the synthetic side-effect corpus beside this file.

The drugs are invented and every sentence comes from a template, so nothing here
is a medical fact. Validation and test have drugs, symptoms and phrasings that
training lacks, so a model cannot get full marks by memorising.
"""

import json
import random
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


def main() -> None:
    drugs = [stem.capitalize() + ending for stem in STEMS for ending in ENDINGS]
    for split, size in SIZES.items():
        rng = random.Random(split)
        documents = [make_document(f"{split}-{i + 1}", drugs, rng) for i in range(size)]
        lines = "".join(json.dumps(document) + "\n" for document in documents)
        Path(__file__).with_name(f"{split}.jsonl").write_text(lines, encoding="utf-8")


if __name__ == "__main__":
    main()
