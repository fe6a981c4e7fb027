"""What a synthetic town puts between four streets, given the block's centre and size."""

from collections.abc import Callable
from functools import partial

import shapely

from csrd.maps.sketch import Sketch, box, disc


def _spaced(centre: float, length: float, pitch: float) -> list[float]:
    count = max(1, round(length / pitch))
    return [centre + length * ((i + 0.5) / count - 0.5) for i in range(count)]


def _courtyard(s: Sketch, x: float, y: float, w: float, d: float) -> None:
    wing = min(s.about(14), min(w, d) / 2 - 3)
    if s.random.random() < 0.4:
        court = box(x, y, w - 2 * wing, d - 2 * wing)
        parts = [shapely.Polygon(box(x, y, w, d).exterior, [court.exterior])]
    else:
        parts = [box(x, y + side * (d - wing) / 2, w, wing) for side in (-1, 1)]
        # The wings overlap, or bending the street would open slits between them.
        parts += [box(x + side * (w - wing) / 2, y, wing, d - 2 * wing + 3) for side in (-1, 1)]
    for part in parts:
        s.build(part, s.about(s.style.height), *s.style.walls)


def _towers(s: Sketch, x: float, y: float, w: float, d: float) -> None:
    places = _spaced(x, w, 48)
    for at in places:
        outline = box(at, y, w / len(places) * s.random.uniform(0.65, 0.9), s.about(0.65 * d))
        s.build(outline, s.about(3 * s.style.height, 0.55), "glass", "glass", "concrete")


def _slabs(s: Sketch, x: float, y: float, w: float, d: float) -> None:
    for at in _spaced(y, d, 36):
        outline = box(x, at, w * s.random.uniform(0.6, 1), s.about(14, 0.1))
        s.build(outline, s.about(s.style.height, 0.3), *s.style.walls)


def _houses(s: Sketch, x: float, y: float, w: float, d: float, plot: float, built: float) -> None:
    s.ground.append((box(x, y, w, d), "medium_dry_ground"))
    for side in (-1, 1):
        for at in _spaced(x, w, plot):
            if s.random.random() < built:
                row = y + side * (d / 2 - s.random.uniform(8, 12))
                outline = box(at, row, s.about(13, 0.15), s.about(10, 0.1))
                s.build(outline, s.about(7, 0.15), "brick", "brick", "wood")


def _shed(s: Sketch, x: float, y: float, w: float, d: float) -> None:
    outline = box(x, y, w * s.random.uniform(0.5, 0.95), d * s.random.uniform(0.4, 0.85))
    s.build(outline, s.about(10), "metal", "metal", "concrete")


def _tanks(s: Sketch, x: float, y: float, w: float, d: float) -> None:
    radius, height = s.about(12, 0.1), s.about(15)
    for east in _spaced(x, w, 42):
        for north in _spaced(y, d, 42):
            s.build(disc(east, north, radius), height, "metal")


def _cover(s: Sketch, x: float, y: float, w: float, d: float, among: tuple[str, ...]) -> None:
    s.ground.append((box(x, y, w, d), s.random.choice(among)))


def _farm(s: Sketch, x: float, y: float, w: float, d: float) -> None:
    s.build(box(x - 20, y, s.about(13), 10), s.about(7), "brick", "wood")
    s.build(box(x + 12, y + 14, s.about(28), 15), s.about(8), "metal", "wood")
    s.build(disc(x + 15, y - 12, 3), s.about(14), "metal", "concrete")


def _huts(s: Sketch, x: float, y: float, w: float, d: float) -> None:
    for at in _spaced(x, 60, 20):
        s.build(box(at, y + s.random.uniform(-20, 20), s.about(8), 6), s.about(3.5), "brick")


def _rows(s: Sketch, x: float, y: float, w: float, d: float) -> None:
    # Below head height, as vines are: an opaque row any taller would wall a handset in.
    for at in _spaced(y, d, 12):
        s.build(box(x, at, w, 1.5), 1.4, "wood")


BLOCKS: dict[str, Callable[[Sketch, float, float, float, float], None]] = {
    "courtyard": _courtyard,
    "towers": _towers,
    "slabs": _slabs,
    "houses": partial(_houses, plot=21, built=0.95),
    "villas": partial(_houses, plot=40, built=0.7),
    "shed": _shed,
    "tanks": _tanks,
    "farm": _farm,
    "huts": _huts,
    "rows": _rows,
    "lawn": partial(_cover, among=("medium_dry_ground",)),
    "square": partial(_cover, among=("concrete",)),
    "field": partial(_cover, among=("medium_dry_ground", "wet_ground", "very_dry_ground")),
    "open": lambda *_: None,
}
