"""Prints NLTK's scores for CovidDialog's test replies, each as an answer to the next.

reply_metrics.py english-test.json
"""

import json
import sys
from pathlib import Path
from statistics import mean

from nltk.stem import SnowballStemmer
from nltk.translate.bleu_score import corpus_bleu
from nltk.translate.meteor_score import single_meteor_score
from nltk.translate.nist_score import corpus_nist
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a


class NoSynonyms:
    def synsets(self, _word: str) -> list[object]:
        return []


def main(file: Path) -> None:
    words = [
        Tokenizer13a()(
            dialogue["utterances"][1].removeprefix("doctor:").lower()
        ).split()
        for dialogue in json.loads(file.read_text(encoding="utf-8"))
    ]
    replies, references = words[:-1], [[one] for one in words[1:]]
    stemmer = SnowballStemmer("english")
    scores = {
        "meteor": mean(
            single_meteor_score(gold, reply, stemmer=stemmer, wordnet=NoSynonyms())
            for reply, [gold] in zip(replies, references, strict=True)
        )
    }
    for n in (2, 4):
        scores[f"bleu_{n}"] = corpus_bleu(references, replies, [1 / n] * n)
        scores[f"nist_{n}"] = corpus_nist(references, replies, n)
    print(", ".join(f'{{"{name}", {score:.10f}}}' for name, score in scores.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
