"""What sets each of the 25 kinds of synthetic town apart. Lengths are in metres."""

import math
from typing import NamedTuple


class Style(NamedTuple):
    """`blocks` and `landmarks` name drawings in `maps.blocks` and `maps.landmarks`."""

    blocks: dict[str, int]
    """How often a block is of each kind."""
    pitch: tuple[float, float] = (110, 90)
    """Mean distance between streets, each way."""
    street: float = 18
    height: float = 18
    """Median of courtyard blocks and slabs. Towers are three times as tall."""
    walls: tuple[str, ...] = ("brick", "concrete")
    """Of courtyard blocks and slabs."""
    ground: str = "concrete"
    bend: float = 0
    """How far streets wander from straight."""
    radius: float = math.inf
    """Beyond this distance from the centre lie fields."""
    hills: float = 0
    """Height of the terraces that stand in for hills."""
    landmarks: tuple[str, ...] = ()


_SOIL = "medium_dry_ground"
_FARMS = {"field": 8, "farm": 1}
_CITY = {"courtyard": 6, "slabs": 3, "lawn": 1}

STYLES = {
    "dense-urban-high-rise": Style({"towers": 14, "courtyard": 5, "lawn": 1}, street=24, height=32),
    "dense-urban-mid-rise": Style({"courtyard": 18, "slabs": 1, "lawn": 1}, height=21, bend=8),
    "urban-canyon": Style(
        {"courtyard": 1}, (220, 75), height=55, walls=("concrete", "glass", "brick", "marble")
    ),
    "mixed-urban": Style(
        {"courtyard": 5, "slabs": 4, "towers": 2, "houses": 2, "shed": 1, "lawn": 1}, bend=15
    ),
    "historical-centre": Style(
        {"courtyard": 14, "square": 1},
        (72, 62),
        street=8,
        height=14,
        walls=("brick", "brick", "marble"),
        bend=35,
        radius=950,
        landmarks=("church",),
    ),
    "dense-suburban": Style(
        {"houses": 8, "slabs": 1, "lawn": 1}, (125, 72), 14, 12, ground=_SOIL, bend=20
    ),
    "sparse-suburban": Style({"villas": 4, "lawn": 1}, (170, 110), ground=_SOIL, bend=55),
    "university-campus": Style(
        {"slabs": 4, "courtyard": 2, "lawn": 3}, (140, 120), 40, 16, ground=_SOIL, bend=20
    ),
    "industrial-park": Style({"shed": 7, "tanks": 1, "square": 1, "lawn": 1}, (190, 140), 30),
    "large-urban-park": Style(_CITY, height=24, landmarks=("park",)),
    "airport": Style({"field": 4, "shed": 1}, (220, 180), ground=_SOIL, landmarks=("airport",)),
    "stadium": Style({"slabs": 3, "houses": 2, "lawn": 1}, (130, 90), landmarks=("stadium",)),
    "retail-park": Style({"shed": 5, "square": 4, "lawn": 1}, (160, 130), 26, radius=750),
    "train-station": Style(_CITY, height=20, landmarks=("station",)),
    "harbour": Style({"shed": 4, "tanks": 1, "slabs": 2}, (150, 110), landmarks=("quays",)),
    "bridge-crossing": Style(_CITY, bend=25, landmarks=("river",)),
    "village-centre": Style(
        {"houses": 5, "villas": 3, "farm": 1},
        (105, 75),
        street=12,
        ground=_SOIL,
        bend=40,
        radius=450,
        landmarks=("church",),
    ),
    "flat-farmland": Style(_FARMS, (320, 230), 8, ground=_SOIL),
    "hilly-farmland": Style(_FARMS, (240, 190), 8, ground=_SOIL, bend=55, hills=45),
    "coastal-town": Style(
        {"houses": 5, "slabs": 2, "courtyard": 2},
        (110, 80),
        height=12,
        ground=_SOIL,
        bend=40,
        radius=850,
        landmarks=("coast",),
    ),
    "hilly-urban": Style({"courtyard": 3, "slabs": 3, "houses": 2}, height=14, bend=55, hills=60),
    "forest-edge": Style(_FARMS, (220, 170), 8, ground=_SOIL, bend=45, landmarks=("forest",)),
    "orchard-or-vineyard": Style({"rows": 6, "field": 2, "farm": 1}, (210, 170), 14, ground=_SOIL),
    "open-ocean": Style({"open": 1}, ground="sea_water"),
    "desert": Style({"open": 40, "huts": 1}, (200, 200), ground="very_dry_ground"),
}
