"""A synthetic town while it is drawn, with its streets still along the axes."""

from dataclasses import dataclass, field
from random import Random

import shapely

from csrd.maps.environments import Style

Building = tuple[shapely.Polygon, float, str]


@dataclass
class Sketch:
    style: Style
    random: Random
    buildings: list[Building] = field(default_factory=list)
    ground: list[tuple[shapely.Polygon, str]] = field(default_factory=list)
    """Later entries cover earlier ones."""

    def build(self, outline: shapely.Polygon, height: float, *materials: str) -> None:
        """Adds a building of one of the materials."""
        self.buildings.append((outline, round(height, 1), self.random.choice(materials)))

    def clear(self, area: shapely.Polygon, ground: str) -> None:
        """Pulls down whatever stands in or beside the area, and covers it."""
        margin = area.buffer(5)
        shapely.prepare(margin)
        hit = shapely.intersects(margin, [outline for outline, _, _ in self.buildings])
        self.buildings = [b for b, gone in zip(self.buildings, hit, strict=True) if not gone]
        self.ground.append((area, ground))

    def about(self, median: float, spread: float = 0.2) -> float:
        """Log-normal, with the tails cut off at two deviations."""
        return float(median * (1 + spread) ** max(-2, min(2, self.random.gauss(0, 1))))


def box(x: float, y: float, width: float, depth: float) -> shapely.Polygon:
    """A rectangle about its centre."""
    return shapely.box(x - width / 2, y - depth / 2, x + width / 2, y + depth / 2)


def disc(x: float, y: float, radius: float) -> shapely.Polygon:
    return shapely.Point(x, y).buffer(radius, quad_segs=3)
