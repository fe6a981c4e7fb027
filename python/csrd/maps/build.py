"""Turns polygons into a tile."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from csrd.maps.tile import Area, Tile
from csrd.propagation.materials import NAMES

_GROUND_CELL_M = 5
# Corners this near to a straight wall go, so that merged neighbours share one wall.
_STRAIGHT_M = 0.02
_LEAST_AREA_M2 = 0.5


def make_tile(
    name: str,
    attribution: str,
    *,
    synthetic: bool,
    centre: tuple[float, float],
    bounds: Area,
    site_area: Area,
    buildings: Sequence[tuple[Any, float, str]],
    ground: Sequence[tuple[Any, str]],
    default_ground: str = "medium_dry_ground",
    notes: dict[str, Any],
) -> Tile:
    """Clips Shapely polygons to `bounds`, and merges buildings of equal height and material.

    Later ground covers earlier ground. `notes` must be JSON.
    """
    alike = defaultdict(list)
    for footprint, height, material in buildings:
        alike[height, NAMES.index(material)].append(footprint)
    box = shapely.box(*bounds)
    prisms = [(part, *kind) for kind in sorted(alike) for part in _merge(alike[kind], box)]
    # Normal form fixes each ring's first corner, and runs clockwise.
    polygons = shapely.reverse(shapely.normalize(np.array([p[0] for p in prisms], dtype=object)))
    rings, building_of = shapely.get_rings(polygons, return_index=True)
    closed_ends = np.cumsum(shapely.get_num_coordinates(rings))
    corners = np.delete(shapely.get_coordinates(rings), closed_ends - 1, axis=0)
    return Tile(
        name=name,
        attribution=attribution,
        synthetic=synthetic,
        centre=centre,
        bounds=bounds,
        site_area=site_area,
        x=corners[:, 0].copy(),
        y=corners[:, 1].copy(),
        ring_ends=(closed_ends - np.arange(1, len(rings) + 1)).astype(np.int32),
        building_ends=np.cumsum(np.bincount(building_of)).astype(np.int32),
        heights=np.array([p[1] for p in prisms], dtype=np.float64),
        materials=np.array([p[2] for p in prisms], dtype=np.int32),
        ground=_paint(bounds, ground, default_ground),
        notes=notes,
    )


def _merge(footprints: list[Any], box: Any) -> Any:
    from_input = np.array(footprints, dtype=object)
    broken = ~shapely.is_valid(from_input)
    from_input[broken] = shapely.buffer(shapely.make_valid(from_input[broken]), 0)
    # A union is slow, so only those that touch another take part.
    touching = np.bincount(
        shapely.STRtree(from_input).query(from_input, "intersects")[0], minlength=len(from_input)
    )
    parts = shapely.get_parts(
        [*from_input[touching == 1], shapely.union_all(from_input[touching > 1])]
    )
    crossing = ~shapely.covers(box, parts)
    parts[crossing] = shapely.intersection(parts[crossing], box)
    parts = shapely.simplify(shapely.normalize(shapely.get_parts(parts)), _STRAIGHT_M)
    return parts[shapely.area(parts) >= _LEAST_AREA_M2]


def _paint(bounds: Area, ground: Sequence[tuple[Any, str]], default: str) -> NDArray[np.uint8]:
    def centres(low: float, high: float) -> NDArray[np.float64]:
        count = max(1, round((high - low) / _GROUND_CELL_M)) if ground else 1
        return low + (np.arange(count, dtype=np.float64) + 0.5) * (high - low) / count

    x, y = centres(*bounds[0::2]), centres(*bounds[1::2])
    cells = np.full((len(y), len(x)), NAMES.index(default), dtype=np.uint8)
    for polygon, material in ground:
        columns = slice(*np.searchsorted(x, polygon.bounds[0::2]))
        rows = slice(*np.searchsorted(y, polygon.bounds[1::2]))
        shapely.prepare(polygon)
        inside = shapely.intersects_xy(polygon, x[None, columns], y[rows, None])
        cells[rows, columns][inside] = NAMES.index(material)
    return cells
