"""The large features of synthetic towns, each drawn over the blocks that it replaces."""

import math
from collections.abc import Callable

from shapely.affinity import scale

from csrd.maps.sketch import Sketch, box, disc

_ACROSS = 4000  # Crosses the tile however the town is turned.
_SOIL = "medium_dry_ground"


def _church(s: Sketch) -> None:
    s.clear(box(0, 0, 85, 45), "concrete")
    s.build(box(5, 0, 50, 20), s.about(20), "brick", "marble")
    s.build(box(-25, 0, 10, 10), s.about(48), "brick")


def _park(s: Sketch) -> None:
    s.clear(box(0, 0, s.about(1300, 0.1), s.about(750, 0.1)), _SOIL)
    lake = scale(disc(s.random.uniform(-250, 250), 110, s.about(85)), 2, 1)
    s.ground.append((lake, "fresh_water"))
    for x in (-350, 0, 300):
        s.build(box(x, s.random.uniform(-250, -80), s.about(30), 16), s.about(7), "brick", "wood")


def _airport(s: Sketch) -> None:
    s.clear(box(0, -100, _ACROSS, 1000), _SOIL)
    paved = [box(0, -400, _ACROSS, 60), box(0, -200, _ACROSS, 30), box(0, 150, 1500, 460)]
    paved += [box(x, -240, 30, 330) for x in (-650, 0, 650)]
    s.ground += [(area, "concrete") for area in paved]
    s.build(box(0, 290, 640, 80), s.about(22), "glass")
    for x in (-270, -90, 90, 270):
        length = s.about(190, 0.1)
        s.build(box(x, 250 - length / 2, 28, length), 12, "glass")
    for x in (-640, -510, 540, 660):
        s.build(box(x, 270, 95, s.about(80)), s.about(24), "metal")
    s.build(disc(410, 120, 8), s.about(60), "concrete")


def _stadium(s: Sketch) -> None:
    s.clear(box(0, 0, 560, 460), "concrete")
    height = s.about(40, 0.1)
    field, lower, upper = (scale(disc(0, 0, r), 1.3, 1) for r in (60, 85, s.about(115, 0.05)))
    s.ground.append((field, _SOIL))
    s.build(lower - field, height / 3, "concrete")
    s.build(upper - lower, height, "concrete", "metal")


def _station(s: Sketch) -> None:
    s.clear(box(0, 0, _ACROSS, 70), "very_dry_ground")
    s.clear(box(0, 25, 620, 170), "very_dry_ground")
    s.build(box(0, 0, s.about(300), 100), s.about(24), "metal", "glass")
    s.build(box(0, 70, 200, 40), s.about(28), "brick", "marble")
    for side in (-1, 1):
        s.build(box(side * s.random.uniform(400, 800), side * 12, 200, 3), 4, "metal")


def _quays(s: Sketch) -> None:
    s.clear(box(0, -1000, _ACROSS, 2000), "sea_water")
    for x in range(-900, 901, 360):
        length = s.about(420)
        s.ground.append((box(x, -length / 2, 150, length), "concrete"))
        for y in range(50, int(length) - 40, 45):  # Stacks of containers.
            for side in (-30, 30):
                s.build(box(x + side, -y, 36, 24), 2.6 * s.random.randint(1, 5), "metal")
        if s.random.random() < 0.6:  # A ship.
            s.build(box(x + 100, -length / 2, 32, 0.6 * length), s.about(22), "metal")


def _river(s: Sketch) -> None:
    width = s.about(280)
    s.clear(box(0, 0, _ACROSS, width), "fresh_water")
    s.ground.append((box(0, 0, 30, width + 20), "concrete"))
    height = s.about(60)
    for x in (-17, 17):
        for y in (-width / 4, width / 4):
            s.build(box(x, y, 5, 8), height, "concrete")


def _coast(s: Sketch) -> None:
    shore = s.random.uniform(100, 250)
    s.clear(box(0, -1000 - shore, _ACROSS, 2000), "sea_water")
    s.clear(box(0, -shore, _ACROSS, 40), "very_dry_ground")


def _forest(s: Sketch) -> None:
    # Separate stands leave ways through, and room for sites.
    s.clear(box(0, 850, _ACROSS, 1700), "wet_ground")
    for x in range(-1500, 1501, 60):
        for y in range(30, 1500, 60):
            east, north = (at + s.random.uniform(-12, 12) for at in (x, y))
            s.build(box(east, north, s.about(24), s.about(24)), s.about(20, 0.15), "wood")


def raise_hills(s: Sketch) -> None:
    """Three hills of five terraces each, in place of what stood there."""
    start = s.random.uniform(0, math.tau)
    for turn in range(3):
        angle, distance = start + turn * math.tau / 3, s.random.uniform(450, 650)
        x, y = distance * math.cos(angle), distance * math.sin(angle)
        radius, height = s.about(220, 0.1), s.about(s.style.hills)
        s.clear(disc(x, y, radius), _SOIL)
        for step in range(5):
            s.build(disc(x, y, radius * (1 - step / 5)), height * (step + 1) / 5, _SOIL)


LANDMARKS: dict[str, Callable[[Sketch], None]] = {
    "church": _church,
    "park": _park,
    "airport": _airport,
    "stadium": _stadium,
    "station": _station,
    "quays": _quays,
    "river": _river,
    "coast": _coast,
    "forest": _forest,
}
