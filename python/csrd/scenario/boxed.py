"""Scales emitters to drawn boxes in a frame of fixed size."""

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
)

# A class with no symbol rate gets the bandwidth of a linear one with a middling roll-off.
_WIDTH_IN_SYMBOL_RATES = 1.25

# Start and stop in seconds, then lower and upper edge in hertz.
Box = tuple[float, float, float, float]


def _frame(job: Job) -> tuple[float, int]:
    frame = job.config.frame
    assert frame.sample_rate_hz
    assert frame.sample_count
    return frame.sample_rate_hz.draw(job.rng.random), frame.sample_count.draw(job.rng.random)


def _with_width(signal: Signal, width_hz: float) -> Signal:
    lower, upper = signal.waveform.band
    return signal.at_rate(width_hz / ((upper - lower) * signal.channels))


def _is_clear(box: Box, taken: list[Box]) -> bool:
    start, stop, lower, upper = box
    return not any(start < b and a < stop and lower < d and c < upper for a, b, c, d in taken)


def _scatter_one(
    job: Job, index: int, rate_hz: float, samples: int, taken: list[Box]
) -> tuple[Signal, list[Slot]]:
    placement, uniform = job.config.placement, job.rng.random
    lower_hz, upper_hz = job.usable_hz(rate_hz, samples)
    room_s = job.usable_s(rate_hz, samples)
    may_overlap = uniform() < placement.overlap_share
    for _ in range(TRIES):
        width_hz = placement.bandwidth.draw(uniform) * rate_hz
        lengths_s = [placement.duration.draw(uniform) * room_s for _ in range(job.bursts[index])]
        signal = _with_width(job.draw_signal(index, width_hz * min(lengths_s)), width_hz)
        (below, above), (low, high) = signal.clearance_hz, signal.whole_hz
        middle = sum(signal.waveform.band) / 2 * signal.waveform.rate_hz
        middle += (signal.channels - 1) / 2 * signal.spacing_hz
        trains = [
            draw_train(job.config, job.rng, signal, length, fill=True) for length in lengths_s
        ]
        # Several places are tried for one size, so that crowding seldom favours small boxes.
        for _ in range(10):
            carrier_hz = placement.centre.draw(uniform) * rate_hz - middle
            if not lower_hz - below <= carrier_hz <= upper_hz - above:
                continue
            slots: list[Slot] = []
            boxes: list[Box] = []
            for train in trains[: 1 if signal.waveform.one_burst else None]:
                length_s = end_s(signal, train)
                start_s = uniform() * (room_s - length_s)
                box = (start_s, start_s + length_s, carrier_hz + low, carrier_hz + high)
                if start_s < 0 or not _is_clear(box, boxes if may_overlap else boxes + taken):
                    break
                boxes.append(box)
                slots += moved(train, start_s, carrier_hz)
            else:
                taken += boxes
                return signal, sorted(slots)
    raise DoesNotFitError(
        f"there is no room for emitter {index + 1} ({signal.member.name}); lower "
        "transmitters.count, placement.bandwidth or placement.duration, or move placement.centre "
        "into the monitored band"
    )


def scatter(job: Job) -> Layout:
    """Puts emitters at random times and frequencies, apart unless they may overlap."""
    rate_hz, samples = _frame(job)
    taken: list[Box] = []
    placed = [_scatter_one(job, index, rate_hz, samples, taken) for index in range(len(job.bursts))]
    return Layout(rate_hz, samples, [each for each, _ in placed], [slots for _, slots in placed])


def _centre_one(job: Job, index: int, rate_hz: float, samples: int) -> tuple[Signal, list[Slot]]:
    lower_hz, upper_hz = job.usable_hz(rate_hz, samples)
    room_s = job.usable_s(rate_hz, samples)
    symbol_hz = rate_hz / job.config.placement.samples_per_symbol.draw(job.rng.random)
    width_hz = _WIDTH_IN_SYMBOL_RATES * symbol_hz
    signal = job.draw_signal(index, min(width_hz, (upper_hz - lower_hz) / 2) * room_s)
    has_symbols = signal.waveform.rate_name in ("symbol_rate_hz", "chip_rate_hz")
    signal = signal.at_rate(symbol_hz) if has_symbols else _with_width(signal, width_hz)
    spread_hz = (signal.channels - 1) * signal.spacing_hz / 2
    excess = (signal.clearance_hz[1] - spread_hz) / max(min(-lower_hz, upper_hz), 1e-9)
    if excess > 1:
        signal = signal.at_rate(signal.waveform.rate_hz / excess)
    train = draw_train(job.config, job.rng, signal, room_s, fill=True)
    filled = end_s(signal, train) / room_s
    if filled > 1 + 1e-9:
        raise DoesNotFitError(
            f"{signal.member.name} needs {filled * samples:.0f} samples; raise frame.sample_count "
            "or lower placement.samples_per_symbol"
        )
    if filled < 0.99 and not signal.waveform.most_blocks:  # Long blocks are stretched to fill.
        signal = signal.at_rate(signal.waveform.rate_hz * filled)
        train = [Slot(s.start_s / filled, s.blocks, s.offset_hz * filled) for s in train]
    return signal, moved(train, 0, -(signal.channels - 1) * signal.spacing_hz / 2)


def centre(job: Job) -> Layout:
    """Fills the frame with each emitter, at its centre. One that is too wide is slowed to fit."""
    rate_hz, samples = _frame(job)
    placed = [_centre_one(job, index, rate_hz, samples) for index in range(len(job.bursts))]
    return Layout(rate_hz, samples, [each for each, _ in placed], [slots for _, slots in placed])
