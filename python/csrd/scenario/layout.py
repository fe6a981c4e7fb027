"""What the ways of placing emitters share."""

from collections.abc import Callable
from random import Random

import msgspec
from msgspec.structs import replace

from csrd.scenario.config import PASSBAND, Config
from csrd.scenario.plan import Settings
from csrd.waveforms.catalog import ModulationClass
from csrd.waveforms.waveform import Waveform

TRIES = 100


class DoesNotFitError(Exception):
    """The drawn emitters need more than the config's frame offers."""


class Signal(msgspec.Struct, frozen=True):
    """An emitter before it has a place. Its carrier is that of its lowest channel."""

    member: ModulationClass
    waveform: Waveform
    front_end: Settings
    reserved: tuple[float, float]
    channels: int

    @property
    def reserved_hz(self) -> tuple[float, float]:
        """The band kept for one channel, from the carrier."""
        return self.reserved[0] * self.waveform.rate_hz, self.reserved[1] * self.waveform.rate_hz

    @property
    def spacing_hz(self) -> float:
        """Between the channels."""
        return (self.reserved[1] - self.reserved[0]) * self.waveform.rate_hz

    @property
    def whole_hz(self) -> tuple[float, float]:
        """The band kept for all channels."""
        lower = self.reserved[0] * self.waveform.rate_hz
        return lower, lower + self.channels * self.spacing_hz

    @property
    def clearance_hz(self) -> tuple[float, float]:
        """What must lie inside the usable band: more than is kept."""
        (lower, upper), extent = self.reserved, self.waveform.extent
        margin, rate_hz = 0.15 * (upper - lower), self.waveform.rate_hz
        others = (self.channels - 1) * (upper - lower)
        return min(lower - margin, -extent) * rate_hz, (
            max(upper + margin, extent) + others
        ) * rate_hz

    def at_rate(self, rate_hz: float) -> "Signal":
        """The same signal, faster or slower."""
        return replace(self, waveform=replace(self.waveform, rate_hz=rate_hz))


class Slot(msgspec.Struct, frozen=True, order=True):
    """The place of one burst."""

    start_s: float
    blocks: int
    offset_hz: float


class Layout(msgspec.Struct, frozen=True):
    """A frame's size, its emitters, and the slots of each."""

    sample_rate_hz: float
    sample_count: int
    signals: list[Signal]
    slots: list[list[Slot]]


class Job(msgspec.Struct, frozen=True):
    """What there is to place."""

    config: Config
    rng: Random
    bursts: list[int]
    """How many each emitter has."""
    draw_signal: Callable[[int, float], Signal]
    """Takes an emitter's index and its budget of bandwidth times duration."""
    delay_s: float
    """Bounds the first path's."""
    shift_hz: Callable[[float], float]
    """Bounds how far oscillators move a burst, in a frame of the given seconds."""
    least_rate_hz: float

    def usable_hz(self, rate_hz: float, samples: int) -> tuple[float, float]:
        """The part of the monitored band that is passed flat, wherever the oscillators lie."""
        lower, upper = usable_band(self.config)
        shift_hz = self.shift_hz(samples / rate_hz) + self._clock_error * rate_hz / 2
        return lower * rate_hz + shift_hz, upper * rate_hz - shift_hz

    def usable_s(self, rate_hz: float, samples: int) -> float:
        """The latest that a burst may end, so that its label does at the frame's last sample."""
        return (samples + 0.49) / (rate_hz * (1 + self._clock_error)) - self.delay_s

    @property
    def _clock_error(self) -> float:
        return 1e-6 * self.config.receivers.front_end.clock_offset_ppm.greatest


def usable_band(config: Config) -> tuple[float, float]:
    """The part of the monitored band that the receiver passes flat, in sample rates."""
    lower, upper = config.frame.monitored_band
    return max(lower, -PASSBAND), min(upper, PASSBAND)


def draw_train(
    config: Config, rng: Random, signal: Signal, room_s: float, fill: bool = False
) -> list[Slot]:
    """One transmission from time 0 at offset 0: a burst, its hops, or a radar's pulses.

    It is cut to `room_s` only where the waveform allows, unless it is to fill that time.
    """
    waveform, uniform, hopping = signal.waveform, rng.random, config.placement.hopping
    parts, period = waveform.pulses, 1 / waveform.duty
    if signal.channels > 1 and parts == 1 and waveform.duty == 1:
        parts, period = hopping.hops.draw(uniform), 1 + hopping.gap.draw(uniform)
        if fill:
            shortest_s = waveform.duration_s(waveform.least_blocks)
            parts = max(min(parts, int(room_s / (shortest_s * period))), 1)
    fitting = max(
        waveform.blocks_within(room_s / ((parts - 1) * period + 1)), waveform.least_blocks
    )
    blocks = fitting if fill else waveform.draw_blocks(uniform, parts)
    if waveform.most_blocks:
        blocks = min(blocks, fitting)
    slots, channel = [], 0
    for part in range(parts):
        if signal.channels > 1:
            step = (
                1 + int(uniform() * (signal.channels - 1))
                if part
                else int(uniform() * signal.channels)
            )
            channel = (channel + step) % signal.channels
        start_s = part * period * waveform.duration_s(blocks)
        slots.append(Slot(start_s, blocks, channel * signal.spacing_hz))
    return slots


def end_s(signal: Signal, slots: list[Slot]) -> float:
    """When the last of the slots ends."""
    return slots[-1].start_s + signal.waveform.duration_s(slots[-1].blocks)


def moved(train: list[Slot], start_s: float, offset_hz: float) -> list[Slot]:
    """A transmission at its place."""
    return [Slot(s.start_s + start_s, s.blocks, s.offset_hz + offset_hz) for s in train]
