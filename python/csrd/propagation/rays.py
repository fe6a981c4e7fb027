"""Turns traced paths into the settings of the channel block."""

import cmath
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from csrd.errors import InputError
from csrd.propagation.loss import SPEED_OF_LIGHT

Vector = Sequence[float]
Path = dict[str, Any]


class End(NamedTuple):
    """How a link's end moves, in metres a second, and along which unit vector its antennas lie."""

    velocity: Vector = (0, 0, 0)
    axis: Vector = (0, 1, 0)


def _along(first: Vector, second: Vector) -> float:
    return sum(a * b for a, b in zip(first, second, strict=True))


def doppler_hz(path: Path, tx: End, rx: End, frequency_hz: float) -> float:
    """An end that moves towards where the path leaves or meets it raises the frequency."""
    speed = _along(path["departure"], tx.velocity) + _along(path["arrival"], rx.velocity)
    return speed * frequency_hz / SPEED_OF_LIGHT


def strongest(paths: Sequence[Path], most: int, range_db: float = 40) -> list[Path]:
    """Of paths sorted strongest first, those that matter."""
    least = abs(paths[0]["gain"]) * 10 ** (-range_db / 20)
    return [path for path in paths[:most] if abs(path["gain"]) >= least]


def channel_settings(
    paths: Sequence[Path], tx: End, rx: End, frequency_hz: float
) -> dict[str, Any]:
    """Delays count from the first path. A path may state its own `doppler_hz`."""
    if not (total := sum(abs(path["gain"]) ** 2 for path in paths)):
        raise InputError("there is no path with a gain above 0")
    ordered = sorted((path for path in paths if path["gain"]), key=lambda path: path["delay_s"])
    shifts = [
        path.get("doppler_hz", 0) + doppler_hz(path, tx, rx, frequency_hz) for path in ordered
    ]
    return {
        "fading": "rays",
        "loss_db": -10 * math.log10(total),
        "delays_s": [path["delay_s"] - ordered[0]["delay_s"] for path in ordered],
        "gains_db": [
            max(10 * math.log10(abs(path["gain"]) ** 2 / total), -300) for path in ordered
        ],
        "phases_rad": [cmath.phase(path["gain"]) for path in ordered],
        "dopplers_hz": shifts,
        "doppler_hz": max(map(abs, shifts)),
        "tx_cosines": [_along(path["departure"], tx.axis) for path in ordered],
        "rx_cosines": [_along(path["arrival"], rx.axis) for path in ordered],
    }


def delay_spread_s(paths: Sequence[Path]) -> float:
    """The root mean square, weighted by power."""
    powers = [abs(path["gain"]) ** 2 for path in paths]
    delays = [path["delay_s"] for path in paths]
    mean = _along(powers, delays) / sum(powers)
    return math.sqrt(_along(powers, [(delay - mean) ** 2 for delay in delays]) / sum(powers))
