"""The QAM constellations of MIL-STD-188-110D, Tables D-VII to D-X, to the published six digits."""

from functools import cache

import numpy as np

from csrd.waveforms.constellations import Points, mirrored

# fmt: off
_QAM16 = (
    (0.866025, 0.5), (0.5, 0.866025), (1, 0), (0.258819, 0.258819),
    (-0.5, 0.866025), (0, 1), (-0.866025, 0.5), (-0.258819, 0.258819),
    (0.5, -0.866025), (0, -1), (0.866025, -0.5), (0.258819, -0.258819),
    (-0.866025, -0.5), (-0.5, -0.866025), (-1, 0), (-0.258819, -0.258819),
)
# The larger tables are given by their first quadrant.
_QAM32 = (
    (0.866380, 0.499386), (0.984849, 0.173415), (0.499386, 0.866380), (0.173415, 0.984849),
    (0.520246, 0.520246), (0.520246, 0.173415), (0.173415, 0.520246), (0.173415, 0.173415),
)
_QAM64 = (
    (1, 0), (0.822878, 0.568218), (0.821137, 0.152996), (0.932897, 0.360142),
    (0.568218, 0.822878), (0.588429, 0.588429), (0.588429, 0.117686), (0.588429, 0.353057),
    (0.152996, 0.821137), (0.117686, 0.588429), (0.117686, 0.117686), (0.117686, 0.353057),
    (0.360142, 0.932897), (0.353057, 0.588429), (0.353057, 0.117686), (0.353057, 0.353057),
)
_QAM256_LEVELS = (
    0.056433, 0.169300, 0.282166, 0.395033, 0.507899,
    0.620766, 0.733632, 0.846499, 0.959366, 0.998304,
)
# fmt: on
# Each pair of digits picks the levels of I and Q.
_QAM256 = """
    80 81 74 82 70 71 73 72  18 09 64 65 60 61 63 62
    47 46 44 45 40 41 43 42  28 56 54 55 50 51 53 52
    07 06 04 05 00 01 03 02  17 16 14 15 10 11 13 12
    37 36 34 35 30 31 33 32  27 26 24 25 20 21 23 22
"""


@cache
def qam(order: int) -> Points:
    """Points indexed by symbol number, with a peak amplitude of 1."""
    if order == 16:
        return np.array([complex(*point) for point in _QAM16], np.complex64)
    if order == 32:
        return mirrored([complex(*point) for point in _QAM32], 8, 16)
    if order == 64:
        points = mirrored([complex(*point) for point in _QAM64], 32, 4)
        # A point on an axis is its own mirror image, so the table rotates it instead.
        points[[4, 32, 36]] = -1j, 1j, -1
        return points
    if order == 256:
        level = _QAM256_LEVELS
        return mirrored(
            [complex(level[int(p[0])], level[int(p[1])]) for p in _QAM256.split()], 128, 8
        )
    raise ValueError(f"MIL-STD-188-110 has QAM of order 16, 32, 64 and 256, not {order}")
