"""A person's size and proportions."""

import random
from dataclasses import dataclass

from csrd.errors import InputError

# Lengths in this package's tables are those of a person this tall.
REFERENCE_HEIGHT_M = 1.75

_RANGES = {
    "height_m": (1.2, 2.2),
    "girth": (0.85, 1.3),
    "shoulders": (0.88, 1.12),
    "hips": (0.9, 1.15),
    "bust": (0.0, 1.0),
}


def require(name: str, value: float, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise InputError(f"{name} is {value}; it must be from {lowest} to {highest}")


@dataclass(frozen=True)
class Build:
    """Girth, shoulders and hips are ratios to the average for the height. A bust of 0 is flat."""

    height_m: float
    girth: float = 1.0
    shoulders: float = 1.0
    hips: float = 1.0
    bust: float = 0.0

    def __post_init__(self) -> None:
        for name, limits in _RANGES.items():
            require(name, getattr(self, name), *limits)

    @property
    def scale(self) -> float:
        return self.height_m / REFERENCE_HEIGHT_M


def draw_build(rng: random.Random) -> Build:
    """An adult, as often a woman as a man."""
    girth = rng.triangular(0.88, 1.28, 1.0)
    if rng.random() < 0.5:
        shoulders, hips = rng.uniform(0.9, 1.0), rng.uniform(1.0, 1.12)
        return Build(rng.triangular(1.5, 1.82, 1.63), girth, shoulders, hips, rng.uniform(0.5, 1))
    shoulders, hips = rng.uniform(0.98, 1.1), rng.uniform(0.93, 1.03)
    return Build(rng.triangular(1.6, 1.95, 1.76), girth, shoulders, hips)
