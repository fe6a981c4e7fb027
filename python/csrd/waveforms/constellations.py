"""Constellations, as arrays of points indexed by bit pattern. The modulators scale them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex64]


def labelled(points: NDArray[np.generic], *, gray: bool) -> Points:
    """Indexes points, given in order along a line or circle, by their bits."""
    position = np.arange(len(points))
    result = np.empty(len(points), np.complex64)
    result[position ^ (position >> 1) if gray else position] = points
    return result


@cache
def ask(order: int, gray: bool) -> Points:
    """Bipolar amplitudes -(M-1), ..., -1, 1, ..., M-1."""
    return labelled(np.arange(1 - order, order, 2), gray=gray)


@cache
def psk(order: int, gray: bool) -> Points:
    """Points anticlockwise from angle 0."""
    return labelled(np.exp(2j * np.pi * np.arange(order) / order), gray=gray)


@cache
def qam(order: int, gray: bool) -> Points:
    """A square, the 4 by 2 rectangle, or a cross. The leading bits choose I."""
    rows = 1 << (order.bit_length() - 1) // 2
    points: Points = (ask(order // rows, gray)[:, None] + 1j * ask(rows, gray)).ravel()
    if order in (rows * rows, 8):
        return points
    # Folding the rectangle's outer columns onto its top and bottom keeps most neighbours one bit
    # apart (Smith, 1975).
    i, q = abs(points.real), abs(points.imag)
    outer, far = i > 1.5 * rows, q > rows / 2
    folded_i = np.where(far, i - rows, 2 * rows - i) * np.sign(points.real)
    folded_q = np.where(far, 2 * rows - q, q + rows) * np.sign(points.imag)
    return np.where(outer, folded_i + 1j * folded_q, points).astype(np.complex64)


@cache
def _ring(size: int) -> NDArray[np.complex128]:
    return np.asarray(np.exp(1j * np.pi * (np.arange(1, 2 * size, 2) / size)))


def rings(sizes: Sequence[int], radii: Sequence[float]) -> Points:
    """Rings from the inside out, each anticlockwise from half a step above angle 0."""
    scaled = [radius * _ring(size) for size, radius in zip(sizes, radii, strict=True)]
    return np.concatenate(scaled, dtype=np.complex64, casting="same_kind")


def mirrored(quadrant: Sequence[complex], i_bit: int, q_bit: int) -> Points:
    """Completes a constellation in which one bit negates I and another negates Q."""
    pattern = np.arange(4 * len(quadrant))
    points = np.empty(len(pattern), np.complex64)
    first = pattern[pattern & (i_bit | q_bit) == 0]
    points[first] = quadrant
    points[first | i_bit] = -points[first].conj()
    points[first | q_bit] = points[first].conj()
    points[first | i_bit | q_bit] = -points[first]
    return points


OOK: Points = np.array([0, 1], np.complex64)
# The phase steps of pi/4-DQPSK, Gray-coded.
PI4_STEPS: Points = np.array([1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j], np.complex64)
