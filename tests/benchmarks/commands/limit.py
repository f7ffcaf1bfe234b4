"""The least time that a training could take: its products, at the rate of sgemm."""

import os
import re
import time
from typing import Any

import torch
from lean_peer import Item, Peer

RANK = 8


def sgemm_rate() -> float:
    """Operations a second on one core, by the faster of MKL and oneDNN."""
    side = 2048
    matrix = torch.randn(side, side)
    times = []
    for _ in range(5):
        for product in (
            lambda: matrix @ matrix,
            lambda: torch.ops.mkldnn._linear_pointwise(
                matrix, matrix, None, "none", [], ""
            ),
        ):
            start = time.perf_counter()
            product()  # type: ignore[no-untyped-call]
            times.append(time.perf_counter() - start)
    return 2 * side**3 / min(times)


def matrices_of(model: Any) -> dict[str, tuple[int, ...]]:
    """Of the layers' own projections, without adapters or heads."""
    return {
        name.replace(".base_layer", ""): tuple(weight.shape)
        for name, weight in model.named_parameters()
        if weight.dim() == 2
        and re.search(r"\.\d+\.", name)
        and not re.search(r"lora_|ia3_|relative_attention_bias", name)
    }


def layer_of(name: str) -> int:
    return int(re.findall(r"\.(\d+)\.", name)[0])


def shared_rows(items: list[Item], at_once: int) -> int:
    """Those of a beginning that all prompts have, computed once in a batch."""
    common = len(os.path.commonprefix([one.prompt for one in items]))
    return common * (len(items) - -(-len(items) // at_once))


def training_operations(peer: Peer, model: Any, items: list[Item]) -> float:
    """Forward and backward, for no row whose result is unused."""
    config, runner, adapter = peer.config, peer.case.runner, peer.settings["adapter"]
    prompts = sum(len(one.prompt) for one in items)
    answers = sum(len(one.answer) for one in items)
    two_halves = config.is_encoder_decoder
    decodes = not two_halves and not peer.case.labels_texts()
    rows, wanted = prompts, len(items) if runner == "classification" else prompts
    if decodes:
        rows += answers - len(items) - shared_rows(items, peer.settings["micro_batch"])
        wanted = answers

    matrices = matrices_of(model)
    last = max(map(layer_of, matrices))
    passes = 3 if adapter == "full" else 2
    rank = 0 if adapter in ("full", "ia3") else RANK
    total = 0.0
    for name, (height, width) in matrices.items():
        for_keys = re.search(r"\.(k|v|key|value|k_\w+|v_\w+|\w*qkv\w*|c_attn)\.", name)
        if two_halves and "decoder" in name:
            crosses = for_keys and re.search("encoder_attn|EncDecAttention", name)
            own = prompts if crosses else answers
        else:
            own = wanted if layer_of(name) == last and not for_keys else rows
        total += own * (2 * passes * height * width + 6 * rank * (height + width))
        if layer_of(name) == 0 and adapter != "full" and for_keys:
            total -= own * 2 * height * width  # Frozen embeddings need no gradient.
    if not peer.case.labels_texts():
        total += answers * 2 * passes * config.vocab_size * config.hidden_size

    heads = config.num_attention_heads
    head = getattr(config, "head_dim", None) or config.hidden_size // heads
    for one in items:
        read, written = len(one.prompt), len(one.answer)
        if two_halves:
            pairs = (last + 1) * (read * (read + written) + written**2 / 2)
        elif decodes:
            pairs = last * (read + written) ** 2 / 2
        else:
            pairs = (last + (runner == "tagging")) * read**2
        total += 12 * pairs * heads * head
    return total
