"""A task that a linear model learns in seconds."""

import torch


def examples(count: int, seed: int) -> list[dict[str, torch.Tensor]]:
    points = torch.randn(count, 8, generator=torch.Generator().manual_seed(seed))
    return [{"x": x, "labels": (x[:4].sum() > 0).long()} for x in points]


TRAIN, VALIDATION, TEST = examples(256, 1), examples(128, 2), examples(128, 3)
