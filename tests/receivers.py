"""Receivers written from textbook definitions. They know only what the metadata says."""

import numpy as np
from scipy import linalg, signal, sparse, special

from csrd.waveforms import constellations, dvb, mil_std


def gray_to_position(labels):
    position = labels.copy()
    for shift in range(1, 16):
        position ^= labels >> shift
    return position


def positions(count, gray):
    return gray_to_position(np.arange(count)) if gray else np.arange(count)


def alphabet(name, drawn):
    """The class's points by bit pattern, at unit power, from its name."""
    order, kind = {"DSSS": ("2", "PSK"), "PI4-DQPSK": ("4", "DQPSK")}.get(name, name.split("-")[:2])
    order = int(order)
    if kind == "OOK":
        points = np.array([0, 1])
    elif kind == "ASK":
        points = 2 * positions(order, drawn["gray"]) - order + 1
    elif kind in ("PSK", "OQPSK"):
        points = np.exp(
            2j * np.pi * (positions(order, drawn["gray"]) + (kind == "OQPSK") / 2) / order
        )
    elif kind == "DQPSK":
        points = np.exp(0.25j * np.pi * np.array([1, 3, -1, -3]))
    elif kind == "APSK":
        rings = zip(drawn["ring_sizes"], drawn["ring_radii"], strict=True)
        points = np.concatenate(
            [r * np.exp(2j * np.pi * (np.arange(n) + 0.5) / n) for n, r in rings]
        )
    elif kind == "QAM" and order in (8, 16, 64, 256, 1024, 4096):
        rows = int(np.sqrt(order))
        i, q = (2 * positions(n, drawn["gray"]) - n + 1 for n in (order // rows, rows))
        points = np.add.outer(i, 1j * q).ravel()
    elif (
        kind == "QAM"
    ):  # A cross has no one standard labelling, so only its shape is ours to check.
        points = constellations.qam(order, drawn["gray"])
        side = round(np.sqrt(order * 9 / 8))
        axis = range(1 - side, side, 2)
        cross = {complex(i, q) for i in axis for q in axis if min(abs(i), abs(q)) < 2 * side / 3}
        assert set(points.tolist()) == cross
    else:  # Checked against their standards elsewhere.
        points = dvb.apsk(order, drawn["code_rate"]) if kind == "DVBSAPSK" else mil_std.qam(order)
    assert len(points) == order
    return points / np.sqrt(np.mean(np.abs(points) ** 2))


def to_bits(values, order):
    width = order.bit_length() - 1
    return (np.asarray(values)[:, None] >> np.arange(width)[::-1] & 1).ravel()


def decide(symbols, points):
    return to_bits([np.argmin(np.abs(points - symbol)) for symbol in symbols], len(points))


def code_matrix(s, antennas, rate):
    """Slots x antennas, at a total power of one."""
    c = np.conj(s)
    if antennas <= 2:
        rows = [[s[0]]] if antennas == 1 else [[s[0], s[1]], [-c[1], c[0]]]
    elif rate == 0.5:
        real = [[s[0], s[1], s[2], s[3]], [-s[1], s[0], -s[3], s[2]]]
        real += [[-s[2], s[3], s[0], -s[1]], [-s[3], -s[2], s[1], s[0]]]
        rows = [*real, *np.conj(real)]
    else:
        rows = [[s[0], s[1], s[2], 0], [-c[1], c[0], 0, s[2]], [c[2], 0, -c[0], s[1]]]
        rows = np.array([*rows, [0, c[2], -c[1], -s[0]]]) / np.sqrt(0.75)
    return np.array(rows)[:, :antennas] / np.sqrt(antennas)


def combine(slots, gains, rate):
    """Linear combining at one receive antenna, which works only if the code is orthogonal."""
    antennas = len(gains)
    count = antennas if antennas <= 2 else {0.5: 4, 0.75: 3}[rate]
    units = np.concatenate([np.eye(count), 1j * np.eye(count)])
    responses = np.array([code_matrix(unit, antennas, rate) @ gains for unit in units])
    blocks = slots[: len(slots) // responses.shape[1] * responses.shape[1]]
    parts = (blocks.reshape(-1, responses.shape[1]) @ responses.conj().T).real
    parts /= np.sum(np.abs(responses) ** 2, axis=1)
    return (parts[:, :count] + 1j * parts[:, count:]).ravel()


def root_raised_cosine(t, rolloff, span):
    def pulse(t):
        t = t + 1e-8  # Off the removable singularities.
        top = np.sin(np.pi * t * (1 - rolloff)) + 4 * rolloff * t * np.cos(
            np.pi * t * (1 + rolloff)
        )
        return top / (np.pi * t * (1 - (4 * rolloff * t) ** 2))

    fine = (np.arange(20000) + 0.5) / 20000 * span - span / 2
    return pulse(t) * (np.abs(t) < span / 2) / np.sqrt(np.mean(pulse(fine) ** 2) * span)


def fit_pulses(samples, per_symbol, count, drawn, lag=0.0):
    """The symbols, by least squares, since a truncated pulse is not free of interference."""
    span, t = drawn["span"], np.arange(len(samples)) / per_symbol - lag
    rows = np.repeat(np.arange(len(samples)), span)
    columns = (np.floor(t).astype(int)[:, None] - np.arange(span)).ravel()
    values = root_raised_cosine(t[rows] - columns - span / 2, drawn["rolloff"], span)
    # A sample on the very edge of a pulse could count either way.
    keep = (columns >= 0) & (columns < count) & (np.abs(t - np.round(t))[rows] > 1e-5)
    shape = sparse.csr_matrix((values[keep], (rows[keep], columns[keep])), (len(samples), count))
    return linalg.solve((shape.T @ shape).toarray(), shape.T @ samples, assume_a="pos")


def linear(name, samples, rate_hz, duration_s, drawn, gains):
    symbol_hz = drawn.get("symbol_rate_hz") or drawn["chip_rate_hz"]
    per_symbol, count = rate_hz / symbol_hz, int(duration_s * symbol_hz + 1e-6)
    samples = samples * np.exp(-1j * drawn.get("phase_rad", 0))
    if name == "4-OQPSK":  # The rails must be parted before a channel mixes them.
        slots = [
            fit_pulses(row.real, per_symbol, count, drawn)
            + 1j * fit_pulses(row.imag, per_symbol, count, drawn, 0.5)
            for row in samples
        ]
        slots = gains @ slots
    else:
        slots = fit_pulses(gains @ samples, per_symbol, count, drawn)
    if name == "DSSS":
        slots = (
            slots.reshape(-1, len(drawn["spreading"]))
            @ drawn["spreading"]
            / len(drawn["spreading"])
        )
    symbols = combine(slots, gains, drawn.get("ostbc_rate"))
    if drawn.get("differential"):
        symbols = symbols * np.conj([1, *symbols[:-1]])
    return decide(symbols, alphabet(name, drawn))


def multicarrier(name, samples, rate_hz, duration_s, drawn, gains):
    size = drawn.get("fft_size") or drawn["delay_bins"]
    period = round(rate_hz / drawn["subcarrier_spacing_hz"])
    received = gains @ samples
    if name.endswith("OTFS"):
        slots = otfs_slots(received[:: period // size], size, drawn)
    else:
        prefix = drawn["cyclic_prefix"] * period // size
        blocks = received[: len(received) // (period + prefix) * (period + prefix)]
        blocks = blocks.reshape(-1, period + prefix)
        start = drawn.get("window", 0) * period // size
        assert np.allclose(blocks[:, start:prefix], blocks[:, period + start :], atol=1e-4)
        bins = np.fft.fft(blocks[:, prefix:]) / period
        if name.endswith("OFDM"):
            band = range(drawn["guards"][0] - size // 2, size // 2 - drawn["guards"][1])
            used = [k for k in band if k or not drawn["dc_null"]]
            slots = bins[:, [k for k in used if k not in drawn["pilots"]]] * np.sqrt(len(used))
        else:
            count = drawn["subcarriers"]
            slots = np.fft.ifft(bins[:, (np.arange(count) - count // 2) * drawn["stride"]]) * count
    symbols = combine(slots.ravel(), gains, drawn.get("ostbc_rate"))
    return decide(symbols * np.exp(-1j * drawn.get("phase_rad", 0)), alphabet(name, drawn))


def otfs_slots(received, size, drawn):
    padding, length = drawn["padding"], drawn["padding_length"]
    if padding == "rcp":
        assert np.allclose(received[:length], received[-length:], atol=1e-4)
        received = received[length:]
    if padding == "zp":
        blocks = np.append(received, np.zeros(length)).reshape(-1, size + length)
        assert not blocks[:, size:].any()
        blocks = blocks[:, :size] * np.sqrt(len(blocks) * size / len(received))
    else:
        blocks = received.reshape(-1, size + length * (padding == "cp"))
        if padding == "cp":
            assert np.allclose(blocks[:, :length], blocks[:, size:], atol=1e-4)
    return np.fft.fft(blocks[:, -size:], axis=0, norm="ortho")


def phase_pulse(t, drawn):
    """Rises from 0 to 1, about t = 0."""
    if "bt" not in drawn:
        return np.clip(t + 0.5, 0, 1)
    grid = np.linspace(-0.5, 0.5, 4001) * drawn["pulse_symbols"]
    k = np.pi * drawn["bt"] * np.sqrt(2 / np.log(2))
    frequency = special.erf(k * (grid + 0.5)) - special.erf(k * (grid - 0.5))
    rise = np.cumsum(frequency) - frequency / 2
    return np.interp(t, grid, rise / rise[-1])


def frequency_shift(name, samples, rate_hz, duration_s, drawn, _):
    order, index = int(name.split("-")[0]), drawn["modulation_index"]
    per_symbol, count = (
        rate_hz / drawn["symbol_rate_hz"],
        round(duration_s * drawn["symbol_rate_hz"]),
    )
    t = (np.arange(samples.shape[1]) - (samples.shape[1] - 1) / 2) / per_symbol + count / 2
    levels = 2 * np.arange(order) - order + 1
    if name.endswith("-FSK"):  # Noncoherent: the strongest tone.
        tones = samples[0] * np.exp(-1j * np.pi * index * np.outer(levels, t))
        found = [
            np.argmax(np.abs(tones[:, (t > k) & (t < k + 1)].sum(axis=1))) for k in range(count)
        ]
    else:
        t = np.arange(samples.shape[1]) / per_symbol - 0.5
        inside = (t >= 0) & (t <= count)
        assert np.allclose(np.abs(samples[0, (t > 0.5) & (t < count - 0.5)]), 1, atol=1e-5)
        steps = np.diff(phase_pulse(t[inside, None] - np.arange(count) - 0.5, drawn), axis=0)
        phase = np.diff(np.unwrap(np.angle(samples[0, inside])))
        fitted = np.linalg.lstsq(np.pi * index * steps, phase, rcond=None)[0]
        assert np.abs(fitted - np.round(fitted)).max() < 0.02
        found = np.round((fitted + order - 1) / 2).astype(int)
    found = np.array(found)
    if drawn.get("precoded"):
        found = np.cumsum(found) % 2
    return to_bits(found ^ found >> 1 if drawn.get("gray") else found, order)


def chirp_spread(_name, samples, rate_hz, duration_s, drawn, _):
    chips, per_chip = drawn["chips"], rate_hz / drawn["bandwidth_hz"]
    count = round(duration_s * drawn["bandwidth_hz"] / chips)
    row = samples[0].conj() if drawn["downward"] else samples[0]
    t = np.arange(len(row)) / per_chip - 0.5
    phase = np.interp(np.arange(count * chips), t, np.unwrap(np.angle(row))).reshape(count, chips)
    n = np.arange(chips)
    dechirped = np.exp(1j * phase - 1j * np.pi * (n * n / chips - n))
    return to_bits(np.argmax(np.abs(np.fft.fft(dechirped)), axis=1), chips)


def for_family(family):
    if family in ("OFDM", "SCFDMA", "OTFS"):
        return multicarrier
    if family in ("FSK", "CPFSK", "GFSK", "MSK", "GMSK"):
        return frequency_shift
    return chirp_spread if family == "CSS" else linear


def analog(name, samples, rate_hz, drawn, count):
    """The audio, at its own rate."""
    t = np.arange(len(samples))
    if name == "FM":
        wave, t = np.angle(samples[1:] * samples[:-1].conj()) * rate_hz, t[1:] - 0.5
        wave = wave / (2 * np.pi * drawn["deviation_hz"])
    elif name == "PM":
        wave = np.unwrap(np.angle(samples)) / drawn["deviation_rad"]
    else:  # An envelope detector, or a product detector.
        wave = np.abs(samples) if name == "DSBAM" else samples.real
    fine = signal.resample_poly(wave - wave.mean(), 8, 1)
    wanted = np.arange(count) * rate_hz / drawn["audio_rate_hz"]
    return np.interp(wanted, t[0] + np.arange(len(fine)) / 8, fine)
