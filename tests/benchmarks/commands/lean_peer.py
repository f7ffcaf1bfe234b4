"""A case as an expert would write it with transformers and PEFT.

Long sequences go one at a time, and short ones in groups of like length. Logits are
computed only at the answer, and AdamW is fused. No layer is compiled, since that would
take longer than any of these jobs.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from cases import QUESTION, Case
from corpus import Row

IGNORED = -100
GROUP = 8


@dataclass
class Item:
    prompt: list[int]
    answer: list[int] = field(default_factory=list)  # Or tags, or one class.


def padded(rows: list[list[int]], filler: int, *, left: bool = False) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence(
        list(map(torch.tensor, rows)), True, filler, "left" if left else "right"
    )


def inputs_of(items: list[Item], *, left: bool = False) -> dict[str, torch.Tensor]:
    return {
        "input_ids": padded([one.prompt for one in items], 0, left=left),
        "attention_mask": padded(
            [[1] * len(one.prompt) for one in items], 0, left=left
        ),
    }


def by_length(items: list[Item], size: int) -> Iterator[list[Item]]:
    ordered = sorted(items, key=lambda one: len(one.prompt))
    return (ordered[first : first + size] for first in range(0, len(items), size))


class Peer:
    def __init__(self, case: Case, model: str, exported: Path) -> None:
        """`exported` is Ablate's merged model, whose tokenizer has its template."""
        self.case, self.base, self.exported = case, model, exported
        self.settings = case.all_settings()
        self.config = transformers.AutoConfig.from_pretrained(exported)
        self.tokenizer: Any = None

    def load(self, source: str | Path) -> Any:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(self.exported)
        kind = {
            "tagging": transformers.AutoModelForTokenClassification,
            "classification": transformers.AutoModelForSequenceClassification,
        }.get(self.case.runner) or (
            transformers.AutoModelForSeq2SeqLM
            if self.config.is_encoder_decoder
            else transformers.AutoModelForCausalLM
        )
        return kind.from_pretrained(source, config=self.config, dtype=torch.float32)

    def item(self, row: Row) -> Item:
        tokenizer, runner = self.tokenizer, self.case.runner
        if runner == "classification":
            return Item(tokenizer(row["text"]).input_ids, [row["label"]])
        if runner == "tagging":
            encoded = tokenizer(row["tokens"], is_split_into_words=True)
            tags = [
                IGNORED if word is None else int(row["tags"][word] != "O")
                for word in encoded.word_ids()
            ]
            return Item(encoded.input_ids, tags)
        if runner == "extraction":
            turn = f"### Abstract ###\n{row['text']}\n\n\n### Question ###\n{QUESTION}"
            answer = ", ".join(f"({a}, {b})" for a, b in row["relations"])
        else:
            turn, answer = (one["content"] for one in row["messages"])
        end = [tokenizer.eos_token_id]
        if runner == "dialogue":
            prompt = tokenizer(turn).input_ids + end
        else:
            prompt = tokenizer.apply_chat_template(
                [{"role": "user", "content": turn}],
                add_generation_prompt=True,
                return_dict=False,
            )
        return Item(prompt, tokenizer(answer, add_special_tokens=False).input_ids + end)

    def losses(self, model: Any, items: list[Item]) -> Iterator[torch.Tensor]:
        """Of one part after another, so that each can be freed."""
        short = self.case.labels_texts() or self.config.is_encoder_decoder
        for part in by_length(items, GROUP if self.case.labels_texts() else 2):
            if short:
                labels = padded([one.answer for one in part], IGNORED)
                yield model(**inputs_of(part), labels=labels).loss
                continue
            for one in part:
                logits = model(
                    input_ids=torch.tensor([one.prompt + one.answer[:-1]]),
                    logits_to_keep=len(one.answer),
                    use_cache=False,
                ).logits[0]
                yield torch.nn.functional.cross_entropy(
                    logits, torch.tensor(one.answer)
                )

    def adapted(self, model: Any) -> Any:
        adapter = self.settings["adapter"]
        if adapter == "full":
            return model
        if adapter == "ia3":
            config = peft.IA3Config(
                target_modules=["k_proj", "v_proj", "down_proj"],
                feedforward_modules=["down_proj"],
            )
        else:
            config = peft.LoraConfig(
                r=8,
                lora_alpha=16,
                target_modules=[
                    name
                    for name, module in model.named_modules()
                    if isinstance(module, torch.nn.Linear | transformers.Conv1D)
                    and re.search(r"\.\d+\.", name)
                ],
                fan_in_fan_out=self.config.model_type == "gpt2",
                task_type="TOKEN_CLS" if self.case.runner == "tagging" else None,
                use_dora=adapter == "dora",
                use_rslora=adapter == "rslora",
                init_lora_weights="pissa_niter_4" if adapter == "pissa" else True,
            )
        return peft.get_peft_model(model, config)

    def train(self, rows: list[Row], folder: Path) -> Any:
        model = self.adapted(self.load(self.base)).train()
        trainable = [one for one in model.parameters() if one.requires_grad]
        optimizer = torch.optim.AdamW(trainable, lr=1e-4, fused=True)
        items = list(map(self.item, rows))
        for first in range(0, len(items), self.settings["batch"]):
            optimizer.zero_grad()
            for loss in self.losses(
                model, items[first : first + self.settings["batch"]]
            ):
                loss.backward()
            torch.nn.utils.clip_grad_norm_(trainable, 1)
            optimizer.step()
        model.save_pretrained(folder)
        return model

    def answer(self, rows: list[Row], *, with_perplexity: bool = False) -> None:
        """With the weights that Ablate trained, so that the answers are as long."""
        with torch.inference_mode():
            model = self.load(self.exported).eval()
            self.run_through(model, list(map(self.item, rows)), with_perplexity)

    def run_through(self, model: Any, items: list[Item], with_perplexity: bool) -> None:
        if self.case.labels_texts():
            for part in by_length(items, 32):
                model(**inputs_of(part)).logits.argmax(-1).tolist()
            return
        if with_perplexity and self.case.runner != "extraction":
            sum(self.losses(model, items))
        if self.settings.get("generate") == []:
            return
        for part in by_length(items, self.settings["generation_batch"]):
            self.tokenizer.batch_decode(
                model.generate(
                    **inputs_of(part, left=not self.config.is_encoder_decoder),
                    max_new_tokens=self.settings["max_new_tokens"],
                    num_beams=self.settings.get("beams", 1),
                    do_sample=False,
                    pad_token_id=self.tokenizer.eos_token_id,
                )
            )

    def export(self, trained: Path, folder: Path) -> None:
        if self.settings["adapter"] == "full":
            model = self.load(trained)
        else:
            model = peft.PeftModel.from_pretrained(self.load(self.base), trained)
            model = model.merge_and_unload()
        model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
