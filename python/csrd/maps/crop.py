"""Cuts a tile from an extract."""

from collections import Counter
from typing import Any

import numpy as np
import shapely

from csrd.errors import InputError
from csrd.maps import tags
from csrd.maps.build import make_tile
from csrd.maps.extract import Extract
from csrd.maps.projection import plane
from csrd.maps.tile import Area, Tile

ATTRIBUTION = "© OpenStreetMap contributors, ODbL"
_HALF_M = 1000.0
# A download of "2 km" is seldom exact, and should keep its own centre.
_SLACK = 1.05
_MARGIN_M = 50
_STEP_M = 250

Features = list[tuple[Any, tags.Tags]]


def crop(extract: Extract, name: str, centre: tuple[float, float] | None) -> Tile:
    centre = centre or _default_centre(extract)
    mapped = _mapped(extract, centre)
    if not (mapped[0] <= 0 <= mapped[2] and mapped[1] <= 0 <= mapped[3]):
        assert extract.mapped
        west, south, east, north = extract.mapped
        raise InputError(
            f"the centre {centre[0]},{centre[1]} is off the map {name}, which reaches from "
            f"{south:.5f},{west:.5f} to {north:.5f},{east:.5f}"
        )
    bounds = _within(
        mapped if extract.has_bounds else (-_HALF_M, -_HALF_M, _HALF_M, _HALF_M), _HALF_M
    )
    box, project = shapely.box(*bounds), plane(centre)
    shapes = shapely.transform(extract.shapes, lambda p: np.column_stack(project(*p.T)))
    near = np.flatnonzero(np.isfinite(shapely.length(shapes)))
    features = [(shapes[i], extract.tags[i]) for i in near[shapely.intersects(box, shapes[near])]]
    standing = [feature for feature in features if tags.is_building(feature[1])]
    solids = _solids(standing)
    heights = [tags.height(label) for _, label in solids]
    rules = Counter(rule for _, rule in heights)
    covers = [(shape, cover) for shape, label in features if (cover := tags.ground(label))]
    coast = [shape for shape, label in features if shape.geom_type == "LineString"]
    return make_tile(
        name,
        ATTRIBUTION,
        synthetic=False,
        centre=centre,
        bounds=bounds,
        site_area=_within(mapped, _HALF_M / 2),
        buildings=[
            (shape, metres, tags.wall(label))
            for (shape, label), (metres, _) in zip(solids, heights, strict=True)
        ],
        # The smaller of two covers is the more particular.
        ground=sorted(covers + _sea(coast, box), key=lambda cover: -cover[0].area),
        notes={
            "mapped_buildings": sum("building" in label for _, label in standing),
            "mapped_parts": sum(tags.is_part(label) for _, label in standing),
            **{f"heights_from_{rule}": rules[rule] for rule in ("height", "levels", "type")},
            "incomplete_outlines_skipped": extract.skipped,
        },
    )


def _within(area: Area, half: float) -> Area:
    west, south, east, north = np.clip(area, -half, half).tolist()
    return west, south, east, north


def _mapped(extract: Extract, centre: tuple[float, float]) -> Area:
    """Measured along the centre's own parallel and meridian, which holds for any size."""
    if extract.mapped is None:
        return -_HALF_M, -_HALF_M, _HALF_M, _HALF_M
    origin = np.tile(centre[::-1], 2)
    margin = 0 if extract.has_bounds else _MARGIN_M
    west, south, east, north = ((extract.mapped - origin) * np.tile(_scale(centre), 2)).tolist()
    return west - margin, south - margin, east + margin, north + margin


def _scale(centre: tuple[float, float]) -> Any:
    """Metres in a degree of longitude, and of latitude."""
    step = -1e-4 if centre[0] > 0 else 1e-4
    return np.divide(plane(centre)(centre[1] + step, centre[0] + step), step)


def _default_centre(extract: Extract) -> tuple[float, float]:
    """The middle of a small map, or of the tile with the most buildings in its central part."""
    if extract.mapped is None:
        return 0.0, 0.0
    low, high = np.reshape(extract.mapped, (2, 2))
    best = (low + high) / 2
    scale = _scale((best[1], best[0]))
    large = (high - low) * scale > 2 * _HALF_M * _SLACK
    buildings = extract.shapes[[tags.is_building(label) for label in extract.tags]]
    if large.any() and len(buildings):
        places = shapely.bounds(buildings)[:, :2]
        cells, counts = np.unique(
            np.round((places - best) * scale / _STEP_M) @ [1, 1j], return_counts=True
        )
        # Each cell votes for the centres within 500 m, and most strongly for the nearest.
        offsets = (np.arange(-2, 3)[:, None] + 1j * np.arange(-2, 3)).ravel()
        centres, index = np.unique((cells[:, None] + offsets).ravel(), return_inverse=True)
        votes = np.bincount(index, np.outer(counts, 1 - abs(offsets) / 100).ravel())
        peak = centres[votes.argmax()]
        densest = best + np.array([peak.real, peak.imag]) * _STEP_M / scale
        inset = _HALF_M / scale if extract.has_bounds else 0
        best = np.where(large, np.clip(densest, low + inset, high - inset), best)
    return round(float(best[1]), 7), round(float(best[0]), 7)


def _solids(standing: Features) -> Features:
    """Parts replace what they cover of their building, and inherit the tags that they lack."""
    parts = [feature for feature in standing if tags.is_part(feature[1])]
    outlines = [feature for feature in standing if not tags.is_part(feature[1])]
    tree = shapely.STRtree([shape for shape, _ in outlines])
    children: dict[int, list[Any]] = {}
    solids = []
    for shape, label in parts:
        merged = label
        for parent in sorted(tree.query(shape.point_on_surface(), "within"))[:1]:
            children.setdefault(parent, []).append(shapely.make_valid(shape))
            inherited = dict(outlines[parent][1])
            if "building:levels" in label:
                inherited.pop("height", None)
            merged = {**inherited, **label}
        # Prisms stand on the ground, so a skyway on its own would close the street.
        if merged is not label or not tags.is_raised(label):
            solids.append((shape, merged))
    for index, (shape, label) in enumerate(outlines):
        rest = shape
        if index in children:
            rest = shapely.make_valid(shape) - shapely.union_all(children[index])
            # Carelessly drawn parts leave slivers, which would be walls of the full height.
            thick = shapely.get_parts(rest)
            rest = shapely.union_all(thick[~shapely.is_empty(shapely.buffer(thick, -0.5))])
        if not rest.is_empty and not tags.is_raised(label):
            solids.append((rest, label))
    return solids


def _sea(coast: list[Any], box: Any) -> list[tuple[Any, str]]:
    """Coastlines are drawn with the water on their right."""
    if not coast:
        return []
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all([*coast, box.boundary])]))
    # Short pieces, so that even a long straight coast has some within the tile.
    lines = [shapely.get_coordinates(line.segmentize(20)) @ [1, 1j] for line in coast]
    middles = np.concatenate([(line[1:] + line[:-1]) / 2 for line in lines])
    right = -0.01j * np.exp(1j * np.angle(np.concatenate([np.diff(line) for line in lines])))

    def count(face: Any, points: Any) -> int:
        return int(shapely.contains_xy(face, points.real, points.imag).sum())

    return [
        (f, "sea_water") for f in faces if count(f, middles + right) > count(f, middles - right)
    ]
