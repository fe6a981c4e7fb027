"""The 8:1:1 division into training, validation and test data."""

from functools import cache, lru_cache
from typing import Literal

from xxhash import xxh3_64_intdigest

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")

_TRAIN: tuple[Split, ...] = ("train",)
_TEN: tuple[Split, ...] = (*_TRAIN * 8, "val", "test")


@lru_cache(4)
def _turn(ten: int) -> int:
    """Each later ten is rotated, or a class that cycles with the index could miss a split."""
    return xxh3_64_intdigest(b"%d" % ten) if ten else 0


def scenario_split(scenario: int) -> Split:
    """The split of a scenario, counted from 1. Scenarios 1-10, 11-20 ... each divide exactly."""
    ten, place = divmod(scenario - 1, 10)
    return _TEN[(place + _turn(ten)) % 10]


def nth_scenario(split: Split, index: int) -> int:
    """The number of a split's scenario `index`, counted from 0."""
    ten, place = divmod(index, _TEN.count(split))
    return 10 * ten + 1 + _places(split, _turn(ten) % 10)[place]


@cache
def _places(split: Split, turn: int) -> list[int]:
    return [place for place in range(10) if _TEN[(place + turn) % 10] == split]


def frame_split(name: str, scenario: int | None) -> Split:
    """The split of a frame. With no scenario it follows the name, so new files never move it."""
    if scenario is not None:
        return scenario_split(scenario)
    return _TEN[xxh3_64_intdigest(name.encode()) % 10]
