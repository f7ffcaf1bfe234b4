"""Records what transformers and scikit-learn compute for sequence classification."""

import csv
import hashlib
import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from sklearn import metrics
from trainer_options import TEN_STEPS, losses_of, training_arguments
from transformers import (
    AutoModelForSequenceClassification,
    PreTrainedTokenizerFast,
    Trainer,
    TrainingArguments,
)

HERE = Path(__file__).parent
FOLDER = HERE / "classification"
SEED = 1

SHARED: dict[str, Any] = TEN_STEPS | {"lr": 3e-3, "model_dropout": 0, "max_length": 32}
PAIRS = {"pair_column": "hypothesis"}
CASES: dict[str, dict[str, Any]] = {
    "bert": {"model": "bert"},
    "bert_pairs_with_pooler": {"model": "bert"} | PAIRS,
    "llama": {"model": "llama_variant"},
    "gpt2_pairs": {"model": "gpt2"} | PAIRS,
    "roberta_pairs": {"model": "roberta"} | PAIRS,
    "xlm_roberta_pairs": {"model": "xlm_roberta"} | PAIRS,
    "distilbert_pairs": {"model": "distilbert"} | PAIRS,
    "modernbert": {"model": "modernbert"},
    "gemma3": {"model": "gemma3"},
}
BERT_WITHOUT_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
NO_DROPOUT = {
    "bert": BERT_WITHOUT_DROPOUT,
    "roberta": BERT_WITHOUT_DROPOUT,
    "xlm_roberta": BERT_WITHOUT_DROPOUT,
    "distilbert": {"dropout": 0, "attention_dropout": 0, "seq_classif_dropout": 0},
    "gpt2": {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0},
}


def start_as_ablate_does(name: str, parameter: torch.Tensor) -> None:
    digest = hashlib.sha256(f"{SEED} {name}".encode()).hexdigest()
    if parameter.ndim == 1:
        parameter.zero_()
    else:
        generator = torch.Generator().manual_seed(int(digest[:16], 16))
        parameter.normal_(0, 0.02, generator=generator)


def load(case: str, checkpoint: str, classes: int) -> Any:
    model = AutoModelForSequenceClassification.from_pretrained(
        HERE / "models" / checkpoint,
        num_labels=classes,
        dtype="float32",
        **NO_DROPOUT.get(checkpoint, {}),
    )
    # Ablate pads nothing, so the pad token's embedding learns wherever it is used.
    model.get_input_embeddings().padding_idx = None
    for name, parameter in model.named_parameters():
        if "pooler" in name and "pooler" in case:
            # The test adds the same pooler to its copy of the checkpoint.
            waves = torch.arange(parameter.numel()).sin() / 4
            parameter.data = waves.view(parameter.shape)
        elif any(part in name for part in ["pooler.", "classifier.", "score."]):
            start_as_ablate_does(name, parameter.data)
    return model


def record_training(case: str, scratch: str) -> dict[str, Any]:
    settings = SHARED | CASES[case]
    with (FOLDER / "texts.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    classes = sorted({int(row["label"]) for row in rows})
    labels = [classes.index(int(row["label"])) for row in rows]
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=str(HERE / "models" / settings["model"] / "tokenizer.json")
    )
    encoded = tokenizer(
        [row["text"] for row in rows],
        [row["hypothesis"] for row in rows] if "pair_column" in settings else None,
        truncation=True,
        max_length=settings["max_length"],
        return_token_type_ids=settings["model"] == "bert",
    )
    # One at a time, so that nothing is padded.
    examples = [
        {name: values[i] for name, values in encoded.items()} | {"label": label}
        for i, label in enumerate(labels)
    ]
    options = TrainingArguments(**training_arguments(settings, 1, scratch))
    model = load(case, settings["model"], len(classes))
    trainer = Trainer(model, options, train_dataset=examples)
    # The head's loss is a mean over one example, which the Trainer must scale.
    trainer.model_accepts_loss_kwargs = False
    trainer.train()
    logits = torch.tensor(trainer.predict(examples).predictions)
    return {
        "settings": settings,
        "input_ids": encoded["input_ids"],
        "token_type_ids": encoded.get("token_type_ids"),
        "labels": labels,
        "losses": losses_of(trainer),
        "probabilities": logits.softmax(1).tolist(),
    }


def record_scores(gold: str, predicted: str) -> dict[str, Any]:
    """Each letter is an example's class, and "a" is the negative one."""
    pair = list(gold), list(predicted)
    classes = sorted(set(gold + predicted))
    scores = {
        "accuracy": metrics.accuracy_score(*pair),
        "macro_f1": metrics.f1_score(*pair, average="macro"),
        "mcc": metrics.matthews_corrcoef(*pair),
    }
    by_class = metrics.precision_recall_fscore_support(*pair, zero_division=0)
    pooled = metrics.precision_recall_fscore_support(
        *pair, labels=classes[1:], average="micro", zero_division=0
    )
    for i, metric in enumerate(["precision", "recall", "f1"]):
        scores[metric] = pooled[i]
        for name, score in zip(classes, by_class[i], strict=True):
            scores[f"{metric}:{name}"] = score
    return {"gold": gold, "predicted": predicted, "scores": scores}


def label_pairs() -> list[tuple[str, str]]:
    draw = random.Random(SEED)
    pairs = [("aabbc", "aaaaa"), ("aabb", "bbaa"), ("aabb", "abbc"), ("abc", "abc")]
    for classes in ["ab", "abcde", "abcdefghijklmnopqrst"]:
        weights = [1 / (i + 1) for i in range(len(classes))]
        gold = draw.choices(classes, weights, k=200)
        guesses = [one if draw.random() < 0.6 else draw.choice(classes) for one in gold]
        pairs.append(("".join(gold), "".join(guesses)))
    return pairs


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        trainings = {case: record_training(case, folder) for case in CASES}
    (FOLDER / "transformers.json").write_text(json.dumps(trainings) + "\n")
    scored = [record_scores(*pair) for pair in label_pairs()]
    (FOLDER / "scikit-learn.json").write_text(json.dumps(scored) + "\n")
