"""Measures one burst on one recording: inside its box, and in strips just outside it."""

import math
from typing import NamedTuple

import numpy as np

from csrd.audit.background import box_of, mirror_share, spread_of
from csrd.audit.claims import Burst, Claims, ratio
from csrd.audit.edges import band_errors, time_errors
from csrd.audit.probe import Region
from csrd.audit.readings import Meter, Reading

# A narrow strip sees a small error and is seldom reached by a neighbour; a wide one is sensitive.
_STRIPS = (1 / 4, 1 / 10)
_EDGE_SHARE = 0.005


class Strip(NamedTuple):
    """A reading beside a box, and the share of the burst that a true label can leave there.

    `share` holds on a flat channel. `scatter` is the mean energy of the difference that multipath
    makes to it, and `ceiling` its mean energy before fading.
    """

    reading: Reading
    share: float
    size: float
    scatter: float = 0.0
    ceiling: float = math.inf


class Sighting(NamedTuple):
    """`energy` is what the label says that the burst has; `outside` may miss the `inside` reading.

    `fading` names the channel's independent draws: sightings that share it may fade together.
    """

    file: str
    burst: Burst
    energy: float
    inside: Reading
    outside: Strip
    strips: dict[tuple[str, float], Strip]
    fading: tuple[int, int]
    errors: dict[str, float]


def _multipath(claims: Claims, burst: Burst, box: Region) -> tuple[float, float]:
    """The burst's energy before fading, and the mean share that differs across its band."""
    top, channel = claims.top, claims.link(burst).channel
    sent_dbm = top.emitters[burst.emitter - 1].power_dbm + burst.snr_gain_db
    mean = ratio(sent_dbm - channel.loss_db - top.full_scale_dbm - top.noise_power_dbfs)
    gains = 10 ** (np.array(channel.gains_db) / 10)
    gains /= gains.sum()
    delays = np.array(channel.delays_s) * top.rate_hz
    turns = 0.75 * box.width * (delays - gains @ delays)
    return mean * box.duration, float(gains @ np.minimum(2 * np.pi * np.abs(turns), 2) ** 2)


def _time_strips(
    claims: Claims, meter: Meter, burst: Burst, box: Region
) -> dict[tuple[str, float], Strip]:
    delay, doppler = spread_of(claims, burst)
    guard = math.ceil(min(2 / box.width, box.duration / 16)) + 1
    # Pulses' tails, with room for the channel to be at its best just then.
    share = min(1 / (box.width * box.duration), 0.05)
    strips = {}
    for size in _STRIPS:
        length = round(size * box.duration)
        before, after = box.start - guard, box.stop + guard + math.ceil(delay)
        for side, start, stop in (
            ("before its start", max(before - length, 0), before),
            ("after its end", after, min(after + length, claims.top.sample_count)),
        ):
            if stop - start >= 8:
                pad = doppler + 1 / (stop - start)
                ramp = min(math.ceil(8 / box.width), (stop - start) // 3)
                region = Region(start, stop, box.lower - pad, box.upper + pad, ramp)
                reading = meter.read(meter.probe.spectrum(region), region, burst.burst)
                strips[side, size] = Strip(reading, share, region.duration / box.duration)
    return strips


def sight(name: str, claims: Claims, meter: Meter, burst: Burst) -> Sighting:
    """Takes all the readings that a burst needs from one recording."""
    box, (delay, doppler) = box_of(claims, burst), spread_of(claims, burst)
    energy = ratio(burst.snr_full_band_db) * box.duration * (1 - mirror_share(claims))
    cells = box.width * box.duration
    # The window is flat over the burst, unless the recording's ends leave no room for ramps.
    room = min(box.start, claims.top.sample_count - box.stop - math.ceil(delay))
    ramp = max(min(box.duration // 16, room), 0)
    stop = min(box.stop + math.ceil(delay) + ramp, claims.top.sample_count)
    pad = doppler + 3 / box.duration
    window = Region(box.start - ramp, stop, box.lower - pad, box.upper + pad, ramp)
    spectrum = meter.probe.spectrum(window)
    interference = cells * max(ratio(burst.snr_db - burst.sinr_db) - 1, 0)
    inside = meter.read(spectrum, window, burst.burst, interference)

    mean, difference = _multipath(claims, burst, box)
    scatter = _EDGE_SHARE * mean * difference
    ceiling = _EDGE_SHARE * mean if difference else math.inf
    # A carrier line is not counted in the band, and has sidelobes of its own.
    carrier = (burst.carrier_hz - claims.centre_hz) / claims.top.rate_hz
    strips = _time_strips(claims, meter, burst, box)
    lost = min(1 / cells, 0.05)
    for side, edge, sign in (("below its band", box.lower, -1), ("above its band", box.upper, 1)):
        line = 1 / (np.pi**2 * (3 + abs(edge - carrier) * box.duration))
        lost += _EDGE_SHARE + line
        for size in _STRIPS:
            reach = min(size * box.width, (1 - window.width) / 2)
            near, far = edge + sign * pad, edge + sign * (pad + reach)
            region = window._replace(lower=min(near, far), upper=max(near, far))
            if reach * box.duration >= 1:
                reading = meter.read(spectrum, region, burst.burst)
                strips[side, size] = Strip(reading, _EDGE_SHARE + line, size, scatter, ceiling)

    errors: dict[str, float] = {}
    if inside.direct + inside.diffuse < 0.02 * energy and cells >= 30:
        if burst.snr_db >= 10:
            errors |= time_errors(spectrum, window, box, energy)
        beside = sum(s.reading.direct + s.reading.diffuse for s in strips.values())
        if burst.snr_db >= 20 and beside < 0.005 * energy:
            errors |= band_errors(meter.probe, spectrum, box)
    channel = claims.link(burst).channel
    independent = channel.fading != "none" and channel.rx_correlation == 0
    fading = (claims.top.receiver, claims.top.antenna) if independent else (claims.top.receiver, 0)
    outside = Strip(inside, lost, 1.0, 2 * scatter, 2 * ceiling)
    return Sighting(name, burst, energy, inside, outside, strips, fading, errors)
