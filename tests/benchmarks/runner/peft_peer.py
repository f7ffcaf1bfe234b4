"""The peer of the benchmarks: transformers with PEFT, as a competent user sets them up.

peft_peer.py CELLS RESULTS PROCESSES

It uses SDPA and fused AdamW, merges the adapter before it generates, and generates in
batches of like length. Its adapter is bf16 under bf16, and it checkpoints layers only
once a GPU's memory has run out. A cell's `setup` says how it trains:

    padded    In batches of like length, which suits a GPU.
    lean      One sequence at a time, with logits only at the answer.
    compiled  The same, with each layer under torch.compile.
    trl       By TRL's SFTTrainer, one sequence at a time.
"""

import contextlib
import gc
import itertools
import json
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from peft.optimizers import create_loraplus_optimizer
from safetensors.torch import load_file
from torch.nn.functional import cross_entropy
from transformers import (
    AutoModelForCausalLM,
    PreTrainedTokenizerFast,
    get_scheduler,
    logging,
)

Cell = dict[str, Any]
TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def load(cell: Cell) -> Any:
    settings = cell["settings"]
    base: Any = AutoModelForCausalLM.from_pretrained(
        cell["model"], dtype=TYPES[cell["precision"]], attn_implementation="sdpa"
    )
    config = LoraConfig(
        r=settings["rank"],
        lora_alpha=settings["alpha"],
        target_modules=settings["modules"],
        use_dora=settings["adapter"] == "dora",
    )
    upcast = cell["precision"] == "fp16"  # AdamW's moments underflow in fp16.
    model = get_peft_model(
        base.to(cell["device"]), config, autocast_adapter_dtype=upcast
    )
    for name, tensor in load_file(cell["weights"]).items():
        model.get_parameter(name.replace(".weight", ".default.weight")).data.copy_(
            tensor
        )
    return model


def padded(
    rows: list[list[int]], filler: int, device: str, *, left: bool = False
) -> torch.Tensor:
    width = max(map(len, rows))
    gaps = [[filler] * (width - len(row)) for row in rows]
    whole = [
        gap + row if left else row + gap for row, gap in zip(rows, gaps, strict=True)
    ]
    return torch.tensor(whole, device=device)


def accumulate_singly(model: Any, step: list[dict[str, Any]], cell: Cell) -> float:
    labelled = sum(len(one["tokens"]) - one["prompt_length"] for one in step)
    total = 0.0
    for one in step:
        tokens = torch.tensor(one["tokens"], device=cell["device"])
        answer = tokens[one["prompt_length"] :]
        logits = model(
            input_ids=tokens[None, :-1], logits_to_keep=len(answer), use_cache=False
        ).logits[0]
        loss = cross_entropy(logits.float(), answer, reduction="sum") / labelled
        loss.backward()
        total += loss.item()
    return total


def compile_layers(model: Any, cell: Cell) -> float:
    """Returns the seconds that it took. Inductor keeps most of its work on disk."""
    start = now()
    torch._dynamo.config.recompile_limit = 64  # Each kind of adapter is another.
    for layer in model.get_base_model().model.layers:
        layer.compile(dynamic=True)
    short = {"tokens": cell["steps"][0][0]["tokens"][:24], "prompt_length": 20}
    accumulate_singly(model, [short], cell)
    return now() - start


def train_by_trl(model: Any, cell: Cell) -> Cell:
    from datasets import Dataset, disable_progress_bars
    from trl import SFTConfig, SFTTrainer

    disable_progress_bars()
    settings, steps = cell["settings"], cell["steps"]
    rows = [
        {
            "input_ids": one["tokens"],
            "labels": [-100] * one["prompt_length"]
            + one["tokens"][one["prompt_length"] :],
        }
        for step in steps
        for one in step
    ]
    with tempfile.TemporaryDirectory() as folder:
        config = SFTConfig(
            folder,
            per_device_train_batch_size=1,
            gradient_accumulation_steps=len(steps[0]),
            train_sampling_strategy="sequential",
            num_train_epochs=1,
            learning_rate=settings["lr"],
            max_length=None,
            dataset_kwargs={"skip_prepare_dataset": True},
            activation_checkpointing=False,
            bf16=False,
            use_cpu=True,
            logging_steps=1,
            save_strategy="no",
        )
        trainer = SFTTrainer(model, config, train_dataset=Dataset.from_list(rows))
        start = now()
        with contextlib.redirect_stdout(None):
            trainer.train()
    return {
        "losses": [one["loss"] for one in trainer.state.log_history if "loss" in one],
        "training_seconds": now() - start,
        "step_seconds": [],
    }


def accumulate(model: Any, step: list[dict[str, Any]], cell: Cell) -> float:
    step = sorted(step, key=lambda one: len(one["tokens"]))
    labelled = sum(len(one["tokens"]) - one["prompt_length"] for one in step)
    size, device = cell["settings"]["micro_batch"], cell["device"]
    total = 0.0
    for first in range(0, len(step), size):
        part = step[first : first + size]
        labels = [
            [-100] * one["prompt_length"] + one["tokens"][one["prompt_length"] :]
            for one in part
        ]
        # Padding on the right needs no mask under causal attention, which is faster.
        loss = model(
            input_ids=padded([one["tokens"] for one in part], 0, device),
            labels=padded(labels, -100, device),
            num_items_in_batch=labelled,
            use_cache=False,
        ).loss
        loss.backward()
        total += loss.item()
    return total


def train(model: Any, cell: Cell) -> Cell:
    settings, setup = cell["settings"], cell["setup"]
    if setup == "trl":
        return train_by_trl(model, cell)
    step_through = accumulate if setup == "padded" else accumulate_singly
    trainable = [one for one in model.parameters() if one.requires_grad]
    if settings["adapter"] == "lora_plus":
        optimizer = create_loraplus_optimizer(
            model,
            torch.optim.AdamW,
            lr=settings["lr"],
            loraplus_lr_ratio=settings["lr_ratio"],
        )
    else:
        optimizer = torch.optim.AdamW(
            trainable, lr=settings["lr"], weight_decay=0, fused=True
        )
    schedule = get_scheduler(settings["schedule"], optimizer, 0, len(cell["steps"]))
    model.train()
    compiling = compile_layers(model, cell) if setup == "compiled" else 0
    losses = []
    times = [now()]
    for step in cell["steps"]:
        optimizer.zero_grad()
        losses.append(step_through(model, step, cell))
        torch.nn.utils.clip_grad_norm_(trainable, settings["clip"])
        optimizer.step()
        schedule.step()
        times.append(now())
    return {
        "losses": losses,
        "compiling_seconds": compiling,
        "training_seconds": times[-1] - times[0],
        "step_seconds": [end - start for start, end in itertools.pairwise(times)],
    }


class Writer:
    def __init__(self, model: Any, cell: Cell) -> None:
        self.model = model
        self.cell = cell
        self.tokenizer: Any = PreTrainedTokenizerFast.from_pretrained(cell["model"])

    def prompt(self, text: str, question: str, entities: str = "") -> list[int]:
        block = entities and f"### Entities ###\n{entities}\n\n\n"
        turn = f"### Abstract ###\n{text}\n\n\n{block}### Question ###\n{question}"
        ids: list[int] = self.tokenizer.apply_chat_template(
            [{"role": "user", "content": turn}],
            add_generation_prompt=True,
            return_dict=False,
        )
        return ids

    def decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))

    def answers(self, prompts: list[list[int]]) -> list[list[int]]:
        order = sorted(range(len(prompts)), key=lambda i: len(prompts[i]))
        size, device = self.cell["decoding"]["generation_batch"], self.cell["device"]
        stops = self.cell["stop_tokens"]
        found: dict[int, list[int]] = {}
        for first in range(0, len(order), size):
            places = order[first : first + size]
            rows = [prompts[i] for i in places]
            output = self.model.generate(
                input_ids=padded(rows, stops[0], device, left=True),
                attention_mask=padded(
                    [[1] * len(row) for row in rows], 0, device, left=True
                ),
                max_new_tokens=self.cell["decoding"]["max_new_tokens"],
                do_sample=False,
                eos_token_id=stops,
                pad_token_id=stops[0],
            )
            found |= zip(places, output[:, max(map(len, rows)) :].tolist(), strict=True)
        return [found[i] for i in range(len(prompts))]

    def relation_prompts(self) -> list[list[int]]:
        texts, kinds = self.cell["texts"], self.cell["entity_questions"]
        asked = [
            self.prompt(text, question) for text in texts for question in kinds.values()
        ]
        named = iter(self.answers(asked))
        blocks = [
            "\n".join(f"{kind}: {self.decode(next(named))}" for kind in kinds)
            for _ in texts
        ]
        return [
            self.prompt(text, self.cell["question"], block)
            for text, block in zip(texts, blocks, strict=True)
        ]

    def gap_where_they_part(
        self, prompt: list[int], answer: list[int], other: str
    ) -> float:
        """Between the top two logits at the first token that `other` does not have."""
        if self.decode(answer) == other:
            return 0.0
        stops = self.cell["stop_tokens"]
        agreed = 0
        while (
            agreed + 1 < len(answer)
            and answer[agreed] not in stops
            and other.startswith(self.decode(answer[: agreed + 1]).rstrip("\ufffd"))
        ):
            agreed += 1
        tokens = torch.tensor([prompt + answer[:agreed]], device=self.cell["device"])
        first, second = self.model(tokens).logits[0, -1].topk(2).values
        return float(first - second)


def generate(model: Any, cell: Cell) -> Cell:
    writer = Writer(model, cell)
    start = now()
    writer.model = model.merge_and_unload().eval()
    prompts = writer.relation_prompts()
    answers = writer.answers(prompts)
    found = {
        "generation_seconds": now() - start,
        "outputs": list(map(writer.decode, answers)),
    }
    if "ours" in cell:
        found["gaps"] = list(
            map(writer.gap_where_they_part, prompts, answers, cell["ours"])
        )
    return found


def loaded_and_trained(cell: Cell) -> tuple[Any, Cell]:
    model = load(cell)
    if "steps" not in cell:
        return model, {}
    with contextlib.suppress(torch.OutOfMemoryError):
        return model, train(model, cell)
    print("PEFT ran out of memory, and starts again with gradient checkpointing")
    del model
    gc.collect()
    model = load(cell)
    model.gradient_checkpointing_enable({"use_reentrant": False})
    return model, train(model, cell)


def run_cell(cell: Cell) -> Cell:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    # cuDNN's attention would build a plan for every new length.
    torch.backends.cuda.enable_cudnn_sdp(False)
    model, found = loaded_and_trained(cell)
    if "texts" in cell:
        # Compiled layers would be compiled again for decoding, at a net loss.
        with torch.inference_mode(), torch.compiler.set_stance("force_eager"):
            found |= generate(model, cell)
    return found


def main(work: Path, results: Path, processes: int) -> None:
    cells = json.loads(work.read_text())
    if processes == 1:
        found = list(map(run_cell, cells))
    else:
        with multiprocessing.Pool(processes) as pool:
            found = pool.map(run_cell, cells, chunksize=1)
    results.write_text(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
