"""Reads the shapes that matter to radio from an OpenStreetMap file, in degrees."""

import contextlib
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import osmium
import shapely

from csrd.errors import InputError
from csrd.maps import tags
from csrd.maps.tile import Area


class Extract(NamedTuple):
    shapes: Any
    """Areas, and lines of coast."""
    tags: list[dict[str, str]]
    mapped: Area | None
    """The file's own bounds, or else those of its buildings, or else of its nodes."""
    has_bounds: bool
    skipped: int
    """Buildings whose outlines are broken, or cut at the file's boundary."""


def read_extract(path: Path) -> Extract:
    try:
        with osmium.io.Reader(path, osmium.osm.NOTHING) as reader:
            box = reader.header().box()
        # Assembly needs sorted, positive ids, which editors and Overpass do not promise.
        with contextlib.suppress(RuntimeError):
            extract = _read(path, box)
            if len(extract.shapes) and extract.skipped < len(extract.shapes):
                return extract
        with tempfile.TemporaryDirectory() as scratch:
            return _read(_renumber(path, Path(scratch, "sorted.osm.pbf")), box)
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise InputError(f"{path} is cut off, or is not an OpenStreetMap file: {error}") from None


def _read(path: Path, box: Any) -> Extract:
    keys = ("building", "building:part", *tags.GROUND_KEYS)
    items: Any = (
        osmium.FileProcessor(path)
        .with_areas(osmium.filter.KeyFilter(*keys))
        .with_filter(osmium.filter.KeyFilter(*keys))
    )
    factory = osmium.geom.WKBFactory()
    encoded, labels, skipped = [], [], 0
    for item in items:
        if (kind := item.type_str()) == "n":
            continue
        if kind != "a":
            skipped += tags.is_building(item.tags) and item.tags.get("type") != "building"
            if kind == "w" and item.tags.get("natural") == "coastline":
                known = [(node.lon, node.lat) for node in item.nodes if node.location.valid()]
                if len(known) > 1:
                    encoded.append(shapely.LineString(known).wkb_hex)
                    labels.append({"natural": "coastline"})
        elif item.num_rings()[0]:
            # Asking for each key is far quicker than walking through the tags.
            label = {key: value for key in tags.KEYS if (value := item.tags.get(key))}
            if (building := tags.is_building(label)) or tags.ground(label):
                encoded.append(factory.create_multipolygon(item))
                labels.append(label)
                skipped -= building
    shapes = shapely.from_wkb([bytes.fromhex(text) for text in encoded])
    buildings = shapes[[tags.is_building(label) for label in labels]]
    if box.valid() and box.size() > 0:
        return Extract(shapes, labels, _area(box), True, skipped)
    mapped = tuple(shapely.total_bounds(buildings)) if len(buildings) else _node_area(path)
    return Extract(shapes, labels, mapped, False, skipped)


def _area(box: Any) -> Area:
    return box.bottom_left.lon, box.bottom_left.lat, box.top_right.lon, box.top_right.lat


def _node_area(path: Path) -> Area | None:
    box = osmium.osm.Box(osmium.osm.Location(), osmium.osm.Location())
    nodes: Any = osmium.FileProcessor(path, osmium.osm.NODE)
    for node in nodes:
        box.extend(node.location)
    return _area(box) if box.valid() else None


def _renumber(path: Path, target: Path) -> Path:
    numbers: dict[tuple[str, int], int] = {}
    with osmium.SimpleWriter(target) as writer:
        for kind in (osmium.osm.NODE, osmium.osm.WAY, osmium.osm.RELATION):
            items: Any = osmium.FileProcessor(path, kind)
            for item in items:
                if (key := (item.type_str(), item.id)) in numbers:
                    continue
                numbers[key] = len(numbers) + 1
                changes: dict[str, Any] = {"id": numbers[key]}
                if item.is_way():
                    changes["nodes"] = [numbers.get(("n", node.ref), 2**40) for node in item.nodes]
                elif item.is_relation():
                    changes["members"] = [
                        (m.type, numbers.get((m.type, m.ref), 2**40), m.role) for m in item.members
                    ]
                writer.add(item.replace(**changes))
    return target
