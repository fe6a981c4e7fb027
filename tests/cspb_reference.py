"""The challenge's signals in plain NumPy, from the post's equations 1 to 3, and some that are
none of its classes. Nothing here comes from csrd."""

import numpy as np

NAMES = ["bpsk", "qpsk", "8psk", "dqpsk", "msk", "16qam", "64qam", "256qam"]
# The range of the offset, the longest base period and the highest power in dB.
RECIPES = {"cspb2018": ((-0.001, 0.001), 15, 0), "cspb2022": ((0.01, 0.02), 19, 6)}
# Symbols each side of a pulse's peak.
SPAN = 12


def noise(rng, count):
    return (rng.standard_normal(count) + 1j * rng.standard_normal(count)) / np.sqrt(2)


def symbols(rng, name, count):
    if name.endswith("qam"):
        side = round(int(name[:-3]) ** 0.5)
        real, imaginary = 2 * rng.integers(side, size=(2, count)) - (side - 1)
        return (real + 1j * imaginary) / np.sqrt(2 * (side**2 - 1) / 3)
    if name == "msk":
        # Staggered QPSK: the bits take turns on the two axes.
        return rng.choice([-1, 1], count) * 1j ** (np.arange(count) % 2)
    if name == "dqpsk":
        return np.exp(0.25j * np.pi * np.cumsum(2 * rng.integers(4, size=count) + 1))
    order = {"bpsk": 2, "qpsk": 4, "8psk": 8}[name]
    return np.exp(2j * np.pi * rng.integers(order, size=count) / order)


def root_raised_cosine(time, rolloff):
    scaled = 4 * rolloff * time
    top = np.sin(np.pi * time * (1 - rolloff)) + scaled * np.cos(np.pi * time * (1 + rolloff))
    return top / (np.pi * time * (1 - scaled**2))


def modulated(rng, name, rate, rolloff, count):
    """Equation 3 at unit power, with a random clock phase."""
    whole, part = np.divmod(np.arange(count) * rate + rng.random(), 1)
    whole = whole.astype(int) + SPAN
    sent = symbols(rng, name, whole[-1] + SPAN + 1)
    if name == "msk":
        return sent[whole] * np.cos(np.pi * part / 2) + sent[whole + 1] * np.sin(np.pi * part / 2)
    # The pulse is tabulated for speed, at times that miss the formula's removable poles.
    fractions, column = (np.arange(2048) + 0.5001) / 2048, (part * 2048).astype(int)
    return sum(
        sent[whole + lag] * root_raised_cosine(fractions - lag, rolloff)[column]
        for lag in range(1 - SPAN, SPAN + 1)
    )


def received(rng, baseband, offset, power_db):
    """Equations 1 and 2."""
    carrier = np.exp(2j * np.pi * (offset * np.arange(len(baseband)) + rng.random()))
    return 10 ** (power_db / 20) * baseband * carrier + noise(rng, len(baseband))


def signals(recipe, count, seed, length=32768):
    """Samples and their truth. Each signal has its own draw of parameters."""
    offsets, longest, strongest = RECIPES[recipe]
    for index in range(count):
        rng, name = np.random.default_rng([seed, longest, index]), NAMES[index % 8]
        down = rng.integers(1, 10)
        rate = (1 if down == 1 else down / (down + 1)) / rng.integers(2, longest + 1)
        offset, rolloff, power_db = rng.uniform([offsets[0], 0.1, 0], [offsets[1], 1, strongest])
        truth = {
            "modulation": name,
            "symbol_rate": rate,
            "carrier_offset": offset,
            "rolloff": rolloff,
            "snr_db": power_db - 10 * np.log10(rate * (1 + rolloff)),
        }
        yield received(rng, modulated(rng, name, rate, rolloff, length), offset, power_db), truth


def fm(rng, count):
    """Narrow to wide FM, of low-pass noise or, one time in four, of a tone."""
    highest = np.exp(rng.uniform(np.log(0.003), np.log(0.04)))
    if rng.random() < 0.25:
        message = np.cos(2 * np.pi * highest * np.arange(count))
    else:
        message = np.fft.ifft(noise(rng, count) * (np.abs(np.fft.fftfreq(count)) < highest)).real
    deviation = highest * rng.uniform(0.2, 3)
    return np.exp(2j * np.pi * deviation * np.cumsum(message / message.std()))


def ofdm(rng, count):
    size = rng.choice([64, 128, 256, 512, 1024])
    used, prefix = max(12, int(size * rng.uniform(0.05, 0.8))), size // rng.choice([4, 8, 16])
    grid = np.zeros((count // size + 1, size), complex)
    sent = symbols(rng, rng.choice(["bpsk", "qpsk", "16qam", "64qam"]), len(grid) * used)
    grid[:, np.arange(used) - used // 2] = sent.reshape(-1, used)
    blocks = np.fft.ifft(grid) * size / np.sqrt(used)
    return np.hstack([blocks[:, -prefix:], blocks]).ravel()[:count]


def outsiders(kind, count, seed, length=32768):
    """Samples of "noise", "fm" or "ofdm"."""
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        if kind == "noise":
            yield noise(rng, length)
        else:
            baseband = {"fm": fm, "ofdm": ofdm}[kind](rng, length)
            yield received(rng, baseband, rng.uniform(-0.02, 0.02), rng.uniform(0, 12))
