"""The kinds of model that are compared, each with its examples as a padded batch."""

from typing import Any

import torch
from tokenizers.pre_tokenizers import ByteLevel
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoModelForSeq2SeqLM,
    AutoModelForTokenClassification,
    EncoderDecoderModel,
    GenerationConfig,
    PreTrainedTokenizerFast,
)

Tensors = dict[str, torch.Tensor]
Facts = dict[str, Any]

IGNORED = -100
NEW_TOKENS = 16
EXCHANGES = [
    ("Velamine caused rash.\nSide effects?", "(Velamine, rash)"),
    ("Velamine caused rash.\nDrugs?", "(Velamine)"),
    ("β-blockers  (5 mg) 缓解 naïve pain?", "None."),
]
SENTENCES = [list("南京市长江大桥"), ["velamine", "caused", "rash", "."], list("张三")]
TAGS = 5
SEARCHES: list[Facts] = [
    {"num_beams": 1},
    {"num_beams": 4},
    {"num_beams": 3, "length_penalty": 0.0, "no_repeat_ngram_size": 3},
    {
        "num_beams": 10,
        "length_penalty": 2.0,
        "no_repeat_ngram_size": 2,
        "min_new_tokens": 4,
    },
]

# Every projection within a layer, but not new cross-attention.
LAYER_MODULES = (
    r".*\.layers?\.\d+\..*(query|key|value|dense|_proj|fc\d)"
    r"|.*\.layers?\.\d+\..*(_lin|lin\d|\.W\w+|\.[qkvo]|\.w[io](_\d)?)"
    r"|.*\.h\.\d+\.(attn|mlp)\.c_\w+"
)


def pad(rows: list[list[int]], filler: int) -> torch.Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [filler] * (width - len(row)) for row in rows])


def inputs_of(rows: list[list[int]]) -> Tensors:
    mask = pad([[1] * len(row) for row in rows], 0)
    return {"input_ids": pad(rows, 0), "attention_mask": mask}


def tokenizer_of(source: str) -> Any:
    # AutoTokenizer may override tokenizer.json, so it is not the reference.
    return PreTrainedTokenizerFast.from_pretrained(source)


def ids_of(tokenizer: Any, text: str) -> list[int]:
    return list(tokenizer(text, add_special_tokens=False)["input_ids"])


class Subject:
    kind: str
    factory: Any
    targets = LAYER_MODULES
    own_names: tuple[str, ...] = ()  # Parts of the names that no checkpoint has.
    examples: list[Facts]
    batch: Tensors

    def __init__(self, source: str) -> None:
        self.source = source

    def build(self, **options: Any) -> Any:
        return self.factory.from_pretrained(self.source, **options)

    def own_of(self, model: Any) -> Tensors:
        return {
            name: parameter
            for name, parameter in model.named_parameters()
            if any(part in name for part in self.own_names)
        }

    def load(self, dtype: torch.dtype = torch.float32) -> Any:
        """In evaluation mode, and so without dropout."""
        model = self.build(dtype=dtype, attn_implementation="eager")
        random = torch.Generator().manual_seed(2)
        spread = 0.8 / model.get_input_embeddings().embedding_dim ** 0.5
        for parameter in self.own_of(model).values():
            parameter.data.copy_(
                spread * torch.randn(parameter.shape, generator=random)
            )
        return model.eval()

    def logits(self, model: Any) -> torch.Tensor:
        logits: torch.Tensor = model(**self.batch).logits.detach()
        return logits[self.batch["labels"] != IGNORED]

    def outputs(self, model: Any) -> Facts:
        raise NotImplementedError


class Writer(Subject):
    def generate(self, model: Any, example: Facts, **options: Any) -> list[int]:
        prompt = torch.tensor([example["prompt_ids"]])
        inputs = inputs_of(
            [example["source_ids" if "source_ids" in example else "prompt_ids"]]
        )
        if "source_ids" in example:
            inputs["decoder_input_ids"] = prompt
            options["decoder_start_token_id"] = example["prompt_ids"][0]
        model.generation_config = GenerationConfig(
            max_new_tokens=NEW_TOKENS, do_sample=False, **options
        )
        tokens = model.generate(**inputs)[0, prompt.shape[1] :].tolist()
        return list(tokens)

    def outputs(self, model: Any) -> Facts:
        greedy = [self.generate(model, one) for one in self.examples]
        # A random model seldom writes its own end token, so take one that it writes.
        end = self.generate(
            model, self.examples[0], num_beams=3, no_repeat_ngram_size=2
        )[5]
        searches = []
        for options in SEARCHES:
            found = [
                self.generate(model, one, eos_token_id=end, pad_token_id=end, **options)
                for one in self.examples
            ]
            searches.append(options | {"end": end, "tokens": found})
        labels = [token for one in self.examples for token in one["answer_ids"]]
        smoothed = torch.nn.functional.cross_entropy(
            self.logits(model), torch.tensor(labels), label_smoothing=0.1
        )
        return {
            "greedy": greedy,
            "searches": searches,
            "smoothed_loss": float(smoothed),
        }


class Decoder(Writer):
    kind = "decoder"
    factory = AutoModelForCausalLM
    targets = "all-linear"

    def __init__(self, source: str) -> None:
        super().__init__(source)
        tokenizer = tokenizer_of(source)
        end = tokenizer.get_vocab().get("<|end|>") if tokenizer.chat_template else None
        end = end or AutoConfig.from_pretrained(source).eos_token_id
        self.examples = []
        for user, answer in EXCHANGES:
            prompt = f"{user}\n\n\n### Answer ###\n"
            if tokenizer.chat_template:
                prompt = tokenizer.apply_chat_template(
                    [{"role": "user", "content": user}],
                    add_generation_prompt=True,
                    tokenize=False,
                )
            self.examples.append(
                {
                    "user": user,
                    "answer": answer,
                    "prompt_ids": ids_of(tokenizer, prompt),
                    "answer_ids": [*ids_of(tokenizer, answer), end],
                }
            )
        pairs = [(one["prompt_ids"], one["answer_ids"]) for one in self.examples]
        self.batch = inputs_of([prompt + answer for prompt, answer in pairs])
        self.batch["labels"] = pad(
            [[IGNORED] * len(prompt) + answer for prompt, answer in pairs], IGNORED
        )

    def logits(self, model: Any) -> torch.Tensor:
        logits: torch.Tensor = model(**self.batch).logits.detach()
        return logits[:, :-1][self.batch["labels"][:, 1:] != IGNORED]


class EncoderDecoder(Writer):
    """BART, T5, or an `encoder` before a GPT-2."""

    kind = "encoder_decoder"
    factory = AutoModelForSeq2SeqLM
    own_names = ("crossattention", "ln_cross_attn", "enc_to_dec_proj")

    def __init__(self, source: str, encoder: str | None = None) -> None:
        super().__init__(source)
        self.encoder = encoder
        reader, writer = tokenizer_of(encoder or source), tokenizer_of(source)
        *opening, closing = reader("")["input_ids"]
        config = AutoConfig.from_pretrained(source)
        start = [] if encoder else [config.decoder_start_token_id]
        start += [config.bos_token_id] if opening else []
        self.examples = []
        for user, answer in EXCHANGES:
            turns = [[*ids_of(reader, turn), closing] for turn in user.split("\n")]
            self.examples.append(
                {
                    "turns": user.split("\n"),
                    "answer": answer,
                    "source_ids": sum(turns, opening),
                    "prompt_ids": start,
                    "answer_ids": [*ids_of(writer, answer), config.eos_token_id],
                }
            )
        self.batch = inputs_of([one["source_ids"] for one in self.examples])
        self.batch["decoder_input_ids"] = pad(
            [one["prompt_ids"] + one["answer_ids"][:-1] for one in self.examples], 0
        )
        self.batch["labels"] = pad(
            [[IGNORED] * (len(start) - 1) + one["answer_ids"] for one in self.examples],
            IGNORED,
        )

    def build(self, **options: Any) -> Any:
        if not self.encoder:
            return super().build(**options)
        halves = {
            f"{half}_{name}": value
            for half in ["encoder", "decoder"]
            for name, value in options.items()
        }
        model: Any = EncoderDecoderModel.from_encoder_decoder_pretrained(
            self.encoder, self.source, **halves
        )
        return model.to(options["dtype"])


class Tagger(Subject):
    kind = "tagger"
    factory = AutoModelForTokenClassification
    own_names = ("classifier",)

    def __init__(self, source: str) -> None:
        super().__init__(source)
        tokenizer = tokenizer_of(source)
        # As transformers asks of RoBERTa, for a text that comes in words.
        if isinstance(tokenizer.backend_tokenizer.pre_tokenizer, ByteLevel):
            tokenizer.backend_tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=True)
        self.examples = []
        labels = []
        for units in SENTENCES:
            encoded = tokenizer(units, is_split_into_words=True)
            rows = [encoded.word_ids().index(unit) for unit in range(len(units))]
            ids = encoded["input_ids"]
            labels.append([i % TAGS if i in rows else IGNORED for i in range(len(ids))])
            tags = [labels[-1][row] for row in rows]
            self.examples.append(
                {"units": units, "ids": ids, "rows": rows, "tags": tags}
            )
        self.batch = inputs_of([one["ids"] for one in self.examples])
        self.batch["labels"] = pad(labels, IGNORED)

    def build(self, **options: Any) -> Any:
        return super().build(num_labels=TAGS, **options)

    def outputs(self, model: Any) -> Facts:
        """The pretrained head's loss on the first text, with a token hidden."""
        ids = torch.tensor([self.examples[0]["ids"]])
        labels = torch.full_like(ids, IGNORED)
        labels[0, 1:3] = ids[0, 1:3]
        vocabulary = tokenizer_of(self.source).get_vocab()
        ids[0, 1] = vocabulary.get("[MASK]") or vocabulary["<mask>"]
        masked: Any = AutoModelForMaskedLM.from_pretrained(self.source, dtype="float32")
        loss = masked.eval()(ids, labels=labels).loss.item()
        return {"tags": TAGS, "masked_loss": loss}


def subject_for(source: str, encoder: str | None = None) -> Subject:
    config = AutoConfig.from_pretrained(source)
    if encoder or config.is_encoder_decoder:
        return EncoderDecoder(source, encoder)
    return Tagger(source) if "bert" in config.model_type else Decoder(source)
