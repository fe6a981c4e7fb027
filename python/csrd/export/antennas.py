"""Chooses the antennas of a frame that an image shows, and merges their labels."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from csrd.errors import InputError
from csrd.recording.reader import Annotation, Recording


class Antenna(NamedTuple):
    """One channel of a recording, counted from 0."""

    recording: Recording
    channel: int


def choose_antennas(
    recordings: Iterable[Recording], choice: int | Literal["mean"]
) -> list[Antenna]:
    """One antenna, counted from 1 through each recording's channels in turn, or all of them."""
    every = (Antenna(each, channel) for each in recordings for channel in range(each.channels))
    found = list(islice(every, None if choice == "mean" else choice))
    first = found[0].recording
    if choice != "mean":
        if len(found) < choice:
            raise InputError(f"{first.name}: no antenna {choice}; its frame has {len(found)}")
        return found[-1:]
    for other, _ in found:
        if _outline(other) != _outline(first):
            raise InputError(
                f"{other.name}: its length, rate or labels differ from those of {first.name}, "
                "so they have no mean; choose one antenna"
            )
    return found


def mean_db(levels: Iterable[float | None]) -> float | None:
    """The level of the mean power, if all are known."""
    levels = list(levels)
    known = [level for level in levels if level is not None]
    if len(known) < len(levels):
        return None
    top = max(known)
    return top + 10 * math.log10(sum(10 ** ((level - top) / 10) for level in known) / len(known))


def mean_bursts(antennas: Sequence[Antenna]) -> list[Annotation]:
    """The first antenna's bursts, with each ratio averaged in power over all."""
    return [
        copies[0]._replace(
            snr_db=mean_db(burst.snr_db for burst in copies),
            snr_full_band_db=mean_db(burst.snr_full_band_db for burst in copies),
            sinr_db=mean_db(burst.sinr_db for burst in copies),
        )
        for copies in zip(*(recording.annotations for recording, _ in antennas), strict=True)
    ]


def _outline(recording: Recording) -> tuple[int, float, list[str]]:
    labels = [burst.label for burst in recording.annotations]
    return recording.sample_count, recording.sample_rate_hz, labels
