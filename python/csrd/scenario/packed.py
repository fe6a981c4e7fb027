"""Places emitters side by side in frequency, and their bursts one after another in time."""

import math
from random import Random

from csrd.scenario.config import Config
from csrd.scenario.layout import (
    TRIES,
    DoesNotFitError,
    Job,
    Layout,
    Signal,
    Slot,
    draw_train,
    end_s,
    moved,
    usable_band,
)

_WIDE_GUARD_FAMILIES = {"CPFSK", "OFDM", "SCFDMA", "OTFS"}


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
        needs = [(at, *signal.clearance_hz) for at, signal in zip(carriers, signals, strict=True)]
        bottom = min([0.0, *[at + lower for at, lower, _ in needs]])
        width = max([0.0, *[at + upper for at, _, upper in needs]]) - bottom
        if width <= room_hz:
            break
    return [at - bottom for at in carriers], width


def _one_after_another(
    config: Config, rng: Random, signal: Signal, bursts: int, offset_hz: float, room_s: float
) -> list[Slot]:
    """One emitter's slots. Idle times shrink to fit."""
    bursts = 1 if signal.waveform.one_burst else bursts
    trains: list[list[Slot]] = []
    for _ in range(TRIES):  # The longest burst is drawn again until all fit.
        while len(trains) < bursts:
            trains.append(draw_train(config, rng, signal, 0.999 * room_s / bursts))
        busy_s = sum(end_s(signal, train) for train in trains)
        if busy_s <= room_s:
            break
        trains.remove(max(trains, key=lambda train: end_s(signal, train)))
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


def pack(job: Job) -> Layout:
    """Lays a scenario out, deriving the sample rate and length where the config leaves them open.

    Where they are fixed and too small, parameters are drawn again, but never classes or counts.
    """
    config, rng, frame = job.config, job.rng, job.config.frame
    least, most = frame.sample_count_limits
    if frame.sample_count:
        least = most = frame.sample_count.draw(rng.random)
    rate = frame.sample_rate_hz.draw(rng.random) if frame.sample_rate_hz else 0
    lower, upper = job.usable_hz(rate, most) if rate else (0, math.inf)
    for _ in range(TRIES):
        signals = [job.draw_signal(index, math.inf) for index in range(len(job.bursts))]
        carriers, width = _side_by_side(config, rng, signals, upper - lower)
        if width <= upper - lower:
            break
    else:
        names = ", ".join(signal.member.name for signal in signals[:8])
        raise DoesNotFitError(
            f"its {len(signals)} emitter(s) ({names}) need about {width:.0f} Hz, but "
            f"frame.sample_rate_hz {rate:g} leaves a usable band of {max(upper - lower, 0):.0f} "
            "Hz; raise it, or lower transmitters.count or waveforms.symbol_rate_hz"
        )
    if not rate:
        fastest_hz = max([signal.waveform.sample_rate_hz for signal in signals] or [2e6])
        bottom, top = usable_band(config)
        rate = _round_up(max(width / (top - bottom), fastest_hz / 8, job.least_rate_hz))
        lower, upper = job.usable_hz(rate, most)
        while upper - lower < width:
            rate = _round_up(1.02 * rate)
            lower, upper = job.usable_hz(rate, most)
    bottom_hz = lower + rng.random() * (upper - lower - width)

    room_s = job.usable_s(rate, most)
    slots = [
        _one_after_another(config, rng, signal, count, bottom_hz + at, room_s)
        for signal, count, at in zip(signals, job.bursts, carriers, strict=True)
    ]
    # One part in a hundred leaves room for the last burst's tails and echoes.
    needed = math.ceil((max(map(end_s, signals, slots), default=0.1) * 1.01 + job.delay_s) * rate)
    return Layout(rate, min(max(needed + 1, least), most), signals, slots)


def _round_up(hz: float) -> float:
    """To three significant digits."""
    step = 10.0 ** (math.floor(math.log10(hz)) - 2)
    return math.ceil(hz / step) * step
