"""Tiles and paths in the terms that `csrd maps` prints."""

import cmath
import math
from typing import Any

import numpy as np

from csrd.maps.projection import to_degrees
from csrd.maps.tile import Area, Tile
from csrd.propagation.materials import NAMES


def tile_facts(tile: Tile) -> dict[str, str]:
    def area(edges: Area) -> str:
        corners = (to_degrees(tile, *edges[:2]), to_degrees(tile, *edges[2:]))
        span = " to ".join(f"{lat:.5f},{lon:.5f}" for lat, lon in corners)
        return f"{edges[2] - edges[0]:.0f} by {edges[3] - edges[1]:.0f} m, from {span}"

    def shares(materials: Any) -> str:
        counts = np.bincount(materials.ravel()) / materials.size
        return ", ".join(f"{NAMES[i]} {share:.1%}" for i, share in enumerate(counts) if share)

    facts = {
        "Map": tile.name + " (synthetic)" * tile.synthetic,
        "Attribution": tile.attribution,
        "Centre": f"{tile.centre[0]:.6f},{tile.centre[1]:.6f}",
        "Area": area(tile.bounds),
        "Sites": area(tile.site_area),
        "Buildings": f"{len(tile.heights)} after merging, with {len(tile.x)} walls",
    }
    if len(tile.heights):
        facts["Heights"] = (
            f"median {np.median(tile.heights):.1f} m, most {tile.heights.max():.1f} m"
        )
        facts["Materials"] = shares(tile.materials)
    facts["Ground"] = shares(tile.ground)
    return facts | {k.replace("_", " ").capitalize(): str(v) for k, v in tile.notes.items()}


def path_record(path: dict[str, Any]) -> dict[str, Any]:
    """Azimuth is anticlockwise from east, and elevation is above the horizon."""
    record = {
        "delay_s": path["delay_s"],
        "gain_db": 20 * math.log10(max(abs(path["gain"]), 1e-30)),
        "phase_deg": math.degrees(cmath.phase(path["gain"])),
    }
    for end in ("departure", "arrival"):
        x, y, z = path[end]
        record[f"{end}_azimuth_deg"] = math.degrees(math.atan2(y, x))
        record[f"{end}_elevation_deg"] = math.degrees(math.atan2(z, math.hypot(x, y)))
    points = np.reshape(path["points"], (-1, 3)).tolist()
    return record | {"interactions": list(path["interactions"]), "points_m": points}


def path_table(records: list[dict[str, Any]]) -> list[str]:
    return [
        f"{'Delay (ns)':>11}{'Gain (dB)':>11}  Interactions",
        *(
            f"{r['delay_s'] * 1e9:11.1f}{r['gain_db']:11.1f}  "
            + (", ".join(r["interactions"]) or "line of sight")
            for r in records
        ),
    ]
