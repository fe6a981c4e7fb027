"""Pictures of paths among a tile's buildings, and of coverage."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.path import Path
from numpy.typing import NDArray

from csrd.maps.tile import Tile
from csrd.propagation.materials import NAMES

_GROUND = {
    "very_dry_ground": "#f3e7c6",
    "wet_ground": "#d3e3cf",
    "fresh_water": "#bfdcf0",
    "sea_water": "#a9cde8",
}
_ROOF = "#d9d9d6"
_MOST_PATHS = 60
# An oblique view: a metre of height moves a point this far east and north.
_LEAN = np.array([[1, 0], [0, 1], [0.25, 0.7]])


def draw_paths(
    tile: Tile,
    tx: Sequence[float],
    rx: Sequence[float],
    frequency_hz: float,
    records: list[dict[str, Any]],
) -> bytes:
    """A PNG of the strongest of `describe.path_record`'s paths, seen from above and the south."""
    shown = records[:_MOST_PATHS][::-1]
    count = f"{len(shown)} strongest of " * (len(shown) < len(records)) + str(len(records))
    figure, axes = _figure(tile, f"paths at {frequency_hz / 1e6:g} MHz ({count})")
    palette = ListedColormap([_GROUND.get(name, "#f4f4ef") for name in NAMES])
    _image(axes, tile, tile.ground, cmap=palette, vmin=0, vmax=len(NAMES))
    _buildings(axes, tile, raised=True)
    lines = [np.array([tx, *record["points_m"], rx]) @ _LEAN for record in shown]
    gains = [record["gain_db"] for record in shown] or [0]
    scale = Normalize(max(min(gains) - 1, max(gains) - 60), max(gains))
    rays = LineCollection(lines, array=gains, cmap="turbo", norm=scale, linewidths=1.2, zorder=3)
    axes.add_collection(rays)
    for label, site in (("Tx", tx), ("Rx", rx)):
        mast = np.array([[*site[:2], 0], site]) @ _LEAN
        axes.plot(*mast.T, color="black", linewidth=1, zorder=4)
        _site(axes, label, mast[1])
    points = np.vstack([np.array([tx, rx]) @ _LEAN, *lines])
    (x, y), half = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max() * 0.55 + 40
    axes.set(xlim=(x - half, x + half), ylim=(y - half, y + half))
    return _finish(figure, axes, rays)


def draw_coverage(
    tile: Tile, tx: Sequence[float], frequency_hz: float, gains_db: NDArray[np.float32]
) -> bytes:
    """A PNG of path gain over the whole tile."""
    figure, axes = _figure(tile, f"coverage at {frequency_hz / 1e6:g} MHz")
    known = gains_db[np.isfinite(gains_db)]
    low, high = np.percentile(known, [2, 99.9]) if known.size else (-150, -50)
    image = _image(axes, tile, gains_db, cmap="turbo", vmin=low, vmax=high)
    _buildings(axes, tile, raised=False)
    _site(axes, "Tx", tx[:2])
    return _finish(figure, axes, image)


def _figure(tile: Tile, subject: str) -> tuple[Figure, Any]:
    figure = Figure((9, 8), dpi=120, layout="constrained")
    axes = figure.add_subplot(xlabel="East (m)", ylabel="North (m)")
    axes.set_title(f"{tile.name}: {subject}", parse_math=False)
    figure.supxlabel(tile.attribution, x=0.99, ha="right", size=8)
    return figure, axes


def _image(axes: Any, tile: Tile, cells: Any, **colours: Any) -> Any:
    extent = (*tile.bounds[0::2], *tile.bounds[1::2])
    return axes.imshow(cells, extent=extent, origin="lower", interpolation="nearest", **colours)


def _buildings(axes: Any, tile: Tile, *, raised: bool) -> None:
    rings = np.split(np.column_stack([tile.x, tile.y]), tile.ring_ends[:-1])
    starts = [0, *tile.building_ends]
    faces, colours = [], []
    # Low before tall, since a face can only hide what is lower than itself.
    for building in np.argsort(tile.heights, kind="stable"):
        own = [np.vstack([r, r[:1]]) for r in rings[starts[building] : starts[building + 1]]]
        lift = _LEAN[2] * tile.heights[building] * raised
        for ring in own if raised else ():
            steps = np.diff(ring, axis=0)
            for i in np.flatnonzero(steps @ [lift[1], -lift[0]] > 0):
                a, b = ring[i : i + 2]
                faces.append(Path([a, b, b + lift, a + lift, a], closed=True))
                shade = 0.65 + 0.2 * abs(steps[i, 0]) / np.hypot(*steps[i])
                colours.append(np.multiply(to_rgb(_ROOF), shade))
        faces.append(Path.make_compound_path(*(Path(r + lift, closed=True) for r in own)))
        colours.append(np.array(to_rgb(_ROOF)))
    drawn = PathCollection(
        faces, facecolors=colours, edgecolors="#777777", linewidths=0.25, zorder=2
    )
    axes.add_collection(drawn, autolim=False)


def _site(axes: Any, label: str, place: Any) -> None:
    axes.plot(*place, "^" if label == "Tx" else "o", color="black", mec="white", ms=10, zorder=5)
    box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "linewidth": 0}
    axes.annotate(label, place, (9, 9), textcoords="offset points", bbox=box, zorder=5)


def _finish(figure: Figure, axes: Any, coloured: Any) -> bytes:
    figure.colorbar(coloured, ax=axes, label="Path gain (dB)", shrink=0.8, panchor=False)
    figure.savefig(png := io.BytesIO(), format="png")
    return png.getvalue()
