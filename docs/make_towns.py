"""Draws images/towns.png. Run it after changing the town generator."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.colors import LogNorm, to_rgb
from matplotlib.path import Path as Outline
from PIL import Image

from csrd.maps.town import ENVIRONMENTS, make_town
from csrd.propagation.materials import NAMES

GROUND = {
    "very_dry_ground": "#f1e6c4",
    "medium_dry_ground": "#dbe8c6",
    "wet_ground": "#bcd8b0",
    "fresh_water": "#b5dcf2",
    "sea_water": "#94c2e6",
}
colours = np.array([to_rgb(GROUND.get(name, "#ececec")) for name in NAMES])
figure, axes = plt.subplots(5, 5, figsize=(14, 14), layout="constrained")
for axis, environment in zip(axes.flat, ENVIRONMENTS, strict=True):
    tile = make_town(environment)
    west, south, east, north = tile.bounds
    axis.imshow(colours[tile.ground], origin="lower", extent=(west, east, south, north))
    corners = np.split(np.column_stack([tile.x, tile.y]), tile.ring_ends)[:-1]
    rings = [Outline([*ring, ring[0]], closed=True) for ring in corners]
    ends = [0, *tile.building_ends]
    order = np.argsort(tile.heights)
    outlines = [Outline.make_compound_path(*rings[ends[i] : ends[i + 1]]) for i in order]
    buildings = PathCollection(
        outlines, array=tile.heights[order], norm=LogNorm(3, 200), cmap="inferno", linewidths=0
    )
    axis.add_collection(buildings, autolim=False)
    axis.set(title=environment, xticks=[], yticks=[])
figure.colorbar(buildings, ax=axes, label="Height (m)", shrink=0.4, format="%g")
target = Path(__file__).parent / "images" / "towns.png"
figure.savefig(target, dpi=100)
Image.open(target).convert("RGB").quantize(96, Image.Quantize.FASTOCTREE).save(target)
