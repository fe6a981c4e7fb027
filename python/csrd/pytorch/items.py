"""What the datasets yield, and how it is batched."""

import math
from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
import torch

from csrd.recording.memory import allocate


class Item(TypedDict):
    """One frame. Row i of `boxes`, `labels` and `snr_db` describes burst i, in order of start."""

    iq: torch.Tensor
    """complex64, samples x antennas."""
    boxes: torch.Tensor
    """float64: first sample, the sample after the last, and both edges in hertz from the centre."""
    labels: torch.Tensor
    """int64: places in the dataset's `class_names`, which are COCO's category ids less one."""
    snr_db: torch.Tensor
    """float32, on the first antenna; NaN where it is unknown."""
    sample_rate_hz: float
    scenario: int
    receiver: int


def collate(items: Sequence[Item]) -> dict[str, Any]:
    """Pads `iq` with zeros to batch x samples x antennas, and gives each frame's own `shape`.

    Bursts stay in lists with one tensor a frame, and the other fields become tensors.
    """
    shapes = [item["iq"].shape for item in items]
    size = (len(items), *map(max, zip(*shapes, strict=True)))
    iq = torch.from_numpy(allocate(math.prod(size)).reshape(size))
    if len(set(shapes)) == 1:
        torch.stack([item["iq"] for item in items], out=iq)
    else:
        for padded, item, (samples, antennas) in zip(iq.zero_(), items, shapes, strict=True):
            padded[:samples, :antennas] = item["iq"]
    return {
        "iq": iq,
        "shape": torch.from_numpy(np.array(shapes, np.int64)),
        "boxes": [item["boxes"] for item in items],
        "labels": [item["labels"] for item in items],
        "snr_db": [item["snr_db"] for item in items],
        "sample_rate_hz": torch.tensor(
            [item["sample_rate_hz"] for item in items], dtype=torch.float64
        ),
        "scenario": torch.tensor([item["scenario"] for item in items]),
        "receiver": torch.tensor([item["receiver"] for item in items]),
    }
