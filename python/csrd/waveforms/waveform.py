"""What every family's designer takes and returns."""

import math
from enum import IntEnum
from random import Random
from typing import Any, NamedTuple

import msgspec

from csrd.waveforms.catalog import ModulationClass
from csrd.waveforms.config import WaveformsConfig


class Modulator(IntEnum):
    """The blocks, in the order of the burst scheduler's ports."""

    LINEAR = 0
    CPM = 1


class Request(NamedTuple):
    """Asks for one emitter's waveform."""

    member: ModulationClass
    config: WaveformsConfig
    rng: Random
    antennas: int


class Waveform(msgspec.Struct, frozen=True, kw_only=True):
    """One emitter's modulation. Frequencies are in units of `rate_hz`, and times in its periods."""

    modulator: Modulator
    settings: dict[str, Any]
    """The block's settings, apart from `samples_per_symbol`."""
    parameters: dict[str, Any]
    """What was drawn, for the metadata."""
    rate_hz: float
    samples_per_symbol: float
    band: tuple[float, float]
    """Expected 99% band, before the front end."""
    extent: float
    """Distance from the carrier that must pass unfiltered."""
    constant_envelope: bool = False
    antennas: int = 1
    block_bits: int
    """A burst is a whole number of blocks."""
    block_symbols: int = 1
    block_time: float = 1
    extra_time: float = 0

    @property
    def sample_rate_hz(self) -> float:
        """The rate at which its bursts are made."""
        return self.rate_hz * self.samples_per_symbol

    def blocks_for(self, symbols: int) -> int:
        """The blocks that hold this many symbols."""
        return math.ceil(symbols / self.block_symbols)

    def duration_s(self, blocks: int) -> float:
        """The labelled length of a burst."""
        return (blocks * self.block_time + self.extra_time) / self.rate_hz


def space_time_block(antennas: int, rate: float) -> tuple[int, int]:
    """The symbols and the time slots in one block of the space-time code."""
    if antennas <= 2:
        return antennas, antennas
    return (4, 8) if rate == 0.5 else (3, 4)
