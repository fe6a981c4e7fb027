"""A map as the path finder takes it: prisms on flat ground, in metres east and north."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# West, south, east and north edges.
Area = tuple[float, float, float, float]


class Tile(NamedTuple):
    """Buildings may touch and overlap. Materials are places in `propagation.materials.NAMES`."""

    name: str
    attribution: str
    synthetic: bool
    centre: tuple[float, float]
    """Latitude and longitude of the origin."""
    bounds: Area
    site_area: Area
    """Where scenarios put their sites."""
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    """Each ring's corners, not closed: anticlockwise round a building, clockwise round a court."""
    ring_ends: NDArray[np.int32]
    """For each ring, the index after its last corner."""
    building_ends: NDArray[np.int32]
    """For each building, the index after its last ring. Its outline comes first."""
    heights: NDArray[np.float64]
    materials: NDArray[np.int32]
    ground: NDArray[np.uint8]
    """Materials of equal cells that cover `bounds`, with the southern row first."""
    notes: dict[str, Any]
    """Counts for `csrd maps info`, such as which rule gave the heights."""
