"""Divides captures so that no subject, or no placement, lies in two splits."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

import xxhash

from csrd.errors import InputError
from csrd.heatmap.capture import find_captures
from csrd.heatmap.description import DESCRIPTION, Description, read_json

SplitBy = Literal["subject", "placement"]
_HELD_OUT_SHARE = 0.2


class Splits(NamedTuple):
    """Captures' folders."""

    train: list[Path]
    val: list[Path]
    test: list[Path]


def split_numbers(numbers: Iterable[int], by: SplitBy, seed: int = 0) -> list[set[int]]:
    """Train, val and test. The last two each get a fifth of the distinct numbers, at least one."""
    order = sorted(set(numbers), key=lambda n: xxhash.xxh3_64_intdigest(f"{seed} {n}".encode()))
    if len(order) < len(Splits._fields):
        raise InputError(
            f"a split by {by} needs at least 3 {by}s, for train, val and test; "
            f"the captures have {len(order)}"
        )
    held = max(round(len(order) * _HELD_OUT_SHARE), 1)
    return [set(order[2 * held :]), set(order[held : 2 * held]), set(order[:held])]


def split_captures(folder: str | Path, by: SplitBy = "subject", seed: int = 0) -> Splits:
    """By the number that each capture's description gives."""
    if by not in ("subject", "placement"):
        raise InputError(f"a split is by subject or placement, not {by!r}")
    numbers = {
        path: getattr(read_json(path / DESCRIPTION, Description), by)
        for path in find_captures(folder)
    }
    return Splits._make(
        [path for path, number in numbers.items() if number in chosen]
        for chosen in split_numbers(numbers.values(), by, seed)
    )
