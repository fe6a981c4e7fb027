"""Electrical properties of materials. Buildings and ground are from ITU-R P.2040, Table 3."""

import math

_VACUUM_PERMITTIVITY = 8.8541878128e-12

# Permittivity is a f^b and conductivity c f^d, with f in GHz between the last two numbers.
_TABLE = {
    "concrete": (5.24, 0, 0.0462, 0.7822, 1, 100),
    "brick": (3.91, 0, 0.0238, 0.16, 1, 40),
    "wood": (1.99, 0, 0.0047, 1.0718, 0.001, 100),
    "glass": (6.31, 0, 0.0036, 1.3394, 0.1, 100),
    "marble": (7.074, 0, 0.0055, 0.9262, 1, 60),
    "metal": (1, 0, 1e7, 0, 1, 100),
    "very_dry_ground": (3, 0, 0.00015, 2.52, 1, 10),
    "medium_dry_ground": (15, -0.1, 0.035, 1.63, 1, 10),
    "wet_ground": (30, -0.4, 0.15, 1.30, 1, 10),
}
# Debye's relaxation: permittivities far below and far above a frequency in Hz, and conductivity.
# Water is at 20 degrees Celsius.
_RELAXING = {"fresh_water": (80, 4.9, 17e9, 0.01), "sea_water": (70, 4.9, 17e9, 4.8)}
# Maps store a material as its place here.
NAMES = (*_TABLE, *_RELAXING)
# It reflects about half the power at 28 GHz.
_RELAXING["skin"] = (42, 4, 23e9, 1.4)


def permittivity(name: str, frequency_hz: float) -> complex:
    """Relative and complex, for fields that vary as exp(j w t).

    Outside a material's stated range, it keeps the permittivity and conductivity of the nearer end.
    """
    if name in _TABLE:
        a, b, c, d, lowest, highest = _TABLE[name]
        ghz = min(max(frequency_hz / 1e9, lowest), highest)
        real, conductivity = complex(a * ghz**b), c * ghz**d
    else:
        static, optical, relaxation_hz, conductivity = _RELAXING[name]
        real = optical + (static - optical) / (1 + 1j * frequency_hz / relaxation_hz)
    return complex(real - 1j * conductivity / (math.tau * frequency_hz * _VACUUM_PERMITTIVITY))
