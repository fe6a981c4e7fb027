"""The 8:1:1 division into training, validation and test data."""

from typing import Literal

from xxhash import xxh3_64_intdigest

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")

_TRAIN: tuple[Split, ...] = ("train",)
_TEN: tuple[Split, ...] = (*_TRAIN * 8, "val", "test")


def scenario_split(scenario: int) -> Split:
    """The split of a scenario, counted from 1. Scenarios 1-10, 11-20 ... each divide exactly."""
    ten, place = divmod(scenario - 1, 10)
    # Each later ten is rotated, or a class that cycles with the index could miss a split.
    turn = xxh3_64_intdigest(b"%d" % ten) if ten else 0
    return _TEN[(place + turn) % 10]


def frame_split(name: str, scenario: int | None) -> Split:
    """The split of a frame. With no scenario it follows the name, so new files never move it."""
    if scenario is not None:
        return scenario_split(scenario)
    return _TEN[xxh3_64_intdigest(name.encode()) % 10]
