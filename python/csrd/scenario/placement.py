"""Places emitters side by side in frequency, and their bursts one after another in time."""

import math
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from csrd.scenario.config import PASSBAND, Config
from csrd.scenario.links import greatest_delay_s
from csrd.scenario.plan import Settings
from csrd.waveforms.catalog import ModulationClass
from csrd.waveforms.waveform import Waveform

_WIDE_GUARD_FAMILIES = {"CPFSK", "OFDM", "SCFDMA", "OTFS"}
_TRIES = 100


class DoesNotFitError(Exception):
    """The drawn emitters need more than the config's frame offers."""


class Signal(NamedTuple):
    """An emitter before it has a place."""

    member: ModulationClass
    waveform: Waveform
    front_end: Settings
    reserved_hz: tuple[float, float]
    channels: int = 1
    """More than one if it hops. Its carrier is that of the lowest."""

    @property
    def spacing_hz(self) -> float:
        """Between the channels."""
        return self.reserved_hz[1] - self.reserved_hz[0]

    @property
    def whole_hz(self) -> tuple[float, float]:
        """The reserved band of all channels."""
        return self.reserved_hz[0], self.reserved_hz[0] + self.channels * self.spacing_hz


class Slot(NamedTuple):
    """The place of one burst."""

    start_s: float
    blocks: int
    offset_hz: float


class Layout(NamedTuple):
    """A frame's size, its emitters, and the slots of each."""

    sample_rate_hz: float
    sample_count: int
    signals: list[Signal]
    slots: list[list[Slot]]


def usable_band(config: Config) -> tuple[float, float]:
    """The part of the monitored band that the receiver passes flat, in sample rates."""
    lower, upper = config.frame.monitored_band
    return max(lower, -PASSBAND), min(upper, PASSBAND)


def clearance_hz(signal: Signal) -> tuple[float, float]:
    """What must lie inside the usable band, from the carrier: more than the reserved band."""
    lower, upper = signal.reserved_hz
    extent = signal.waveform.extent * signal.waveform.rate_hz
    margin = 0.15 * (upper - lower)
    return min(lower - margin, -extent), max(upper + margin, extent) + signal.whole_hz[1] - upper


def _side_by_side(
    config: Config, rng: Random, signals: list[Signal], room_hz: float
) -> tuple[list[float], float]:
    """Carriers from the lowest frequency needed, and the width needed. Guards shrink to fit."""
    placement, uniform = config.placement, rng.random
    order = sorted(range(len(signals)), key=lambda _: uniform())
    widths = [upper - lower for lower, upper in (signals[index].whole_hz for index in order)]
    gaps: list[float] = []
    for place, index in enumerate(order):
        wide = signals[index].member.family in _WIDE_GUARD_FAMILIES
        if place > 0 and uniform() < placement.overlap_share:
            gaps.append(-placement.overlap.draw(uniform) * min(widths[place - 1 : place + 1]))
        else:
            gaps.append((placement.wide_guard_hz if wide else placement.guard_hz).draw(uniform))
    for shrink in (1, 0.5, 0.1, 0):
        carriers, edge = [0.0] * len(signals), 0.0
        for index, gap in zip(order, gaps, strict=True):
            lower, upper = signals[index].whole_hz
            carriers[index] = edge + min(gap, gap * shrink) - lower
            edge = carriers[index] + upper
        needs = [(at, *clearance_hz(signal)) for at, signal in zip(carriers, signals, strict=True)]
        bottom = min([0.0, *[at + lower for at, lower, _ in needs]])
        width = max([0.0, *[at + upper for at, _, upper in needs]]) - bottom
        if width <= room_hz:
            break
    return [at - bottom for at in carriers], width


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
    return [Slot(start + start_s, blocks, offset + offset_hz) for start, blocks, offset in train]


def _one_after_another(
    config: Config, rng: Random, signal: Signal, bursts: int, offset_hz: float, room_s: float
) -> list[Slot]:
    """One emitter's slots. Idle times shrink to fit."""
    bursts = 1 if signal.waveform.one_burst else bursts
    for _ in range(_TRIES):
        trains = [draw_train(config, rng, signal, 0.999 * room_s / bursts) for _ in range(bursts)]
        busy_s = sum(end_s(signal, train) for train in trains)
        if busy_s <= room_s:
            break
    else:
        raise DoesNotFitError(
            f"{bursts} burst(s) of {signal.member.name} need about {busy_s:.3g} s, but the frame "
            f"holds {max(room_s, 0):.3g} s; raise frame.sample_count or frame.sample_count_limits, "
            "or lower waveforms.symbols, waveforms.analog.duration_s or transmitters.bursts"
        )
    idles = [config.placement.idle_s.draw(rng.random) for _ in trains]
    spare = room_s - busy_s
    shrink = 1 if sum(idles) <= spare else spare / (sum(idles) + idles[0] * rng.random())
    slots: list[Slot] = []
    for train, idle in zip(trains, idles, strict=True):
        slots += moved(train, (end_s(signal, slots) if slots else 0) + idle * shrink, offset_hz)
    return slots


def pack(
    config: Config, rng: Random, draw_signals: Callable[[], list[Signal]], bursts: list[int]
) -> Layout:
    """Lays a scenario out, deriving the sample rate and length where the config leaves them open.

    Where they are fixed and too small, parameters are drawn again, but never classes or counts.
    """
    frame, uniform = config.frame, rng.random
    lower, upper = usable_band(config)
    fixed_rate = frame.sample_rate_hz and frame.sample_rate_hz.draw(uniform)
    room_hz = fixed_rate * (upper - lower) if fixed_rate else math.inf
    for _ in range(_TRIES):
        signals = draw_signals()
        carriers, width = _side_by_side(config, rng, signals, room_hz)
        if width <= room_hz:
            break
    else:
        names = ", ".join(signal.member.name for signal in signals[:8])
        raise DoesNotFitError(
            f"its {len(signals)} emitter(s) ({names}) need about {width:.0f} Hz, but "
            f"frame.sample_rate_hz {fixed_rate:g} leaves a usable band of {room_hz:.0f} Hz; raise "
            "it, or lower transmitters.count or waveforms.symbol_rate_hz"
        )
    fastest_hz = max((signal.waveform.sample_rate_hz for signal in signals), default=2e6)
    rate = fixed_rate or _round_up(max(width / (upper - lower), fastest_hz / 8))
    bottom_hz = lower * rate + uniform() * ((upper - lower) * rate - width)

    least, most = frame.sample_count_limits
    if frame.sample_count:
        least = most = frame.sample_count.draw(uniform)
    late_s = greatest_delay_s(config.channel) + 1 / rate
    slots = [
        _one_after_another(config, rng, signal, count, bottom_hz + at, most / rate - late_s)
        for signal, count, at in zip(signals, bursts, carriers, strict=True)
    ]
    ends_s = map(end_s, signals, slots)
    # One part in a hundred leaves room for the last burst's tails and echoes.
    needed = math.ceil((max(ends_s, default=0.1) * 1.01 + late_s) * rate)
    return Layout(rate, min(max(needed, least), most), signals, slots)


def _round_up(hz: float) -> float:
    """To three significant digits."""
    step = 10.0 ** (math.floor(math.log10(hz)) - 2)
    return math.ceil(hz / step) * step
