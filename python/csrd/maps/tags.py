"""What OpenStreetMap's tags say of heights and materials."""

import re
from collections.abc import Mapping
from typing import TypeVar

Tags = Mapping[str, str]
_T = TypeVar("_T")

GROUND_KEYS = ("natural", "landuse", "waterway")
KEYS = (
    *GROUND_KEYS,
    "salt",
    "location",
    "height",
    "min_height",
    "building",
    "building:part",
    "building:levels",
    "building:min_level",
    "building:material",
    "building:facade:material",
)
_LEVEL_M = 3
_TALLEST_M = 1000
_NUMBER = r"(\d+(?:\.\d+)?)"
_METRES = re.compile(rf"{_NUMBER}\s*(?:m|metres?|meters?)?")
_FEET = re.compile(rf"{_NUMBER}\s*(?:'|ft|feet)\s*(?:{_NUMBER}\s*(?:\"|in))?")


def _table(groups: dict[_T, str]) -> dict[str, _T]:
    return {word: value for value, words in groups.items() for word in words.split()}


_OTHER_HEIGHT_M = 9.0
_HEIGHTS_M = _table(
    {
        3.0: "garage garages shed hut cabin kiosk service greenhouse bungalow toilets",
        6.0: "house detached semidetached_house terrace farm farm_auxiliary barn retail",
        15.0: "apartments office commercial hotel hospital university dormitory",
        20.0: "church cathedral mosque temple stadium tower silo",
    }
)
_WALLS = _table(
    {
        "brick": "brick bricks masonry",
        "wood": "wood timber timber_framing",
        "glass": "glass mirror",
        "marble": "marble stone granite limestone sandstone",
        "metal": "metal metal_plates steel aluminium copper tin",
    }
)
_GROUND = _table(
    {
        "very_dry_ground": "sand beach dune desert bare_rock scree quarry",
        "medium_dry_ground": "farmland meadow grass grassland forest wood orchard vineyard",
        "wet_ground": "wetland mud",
        "fresh_water": "water reservoir basin riverbank dock",
        "sea_water": "bay strait salt_pond",
    }
)


def _length(text: str) -> float:
    """The largest of a list such as "3;4", or 0 if none can be read."""
    found = [0.0]
    for item in text.lower().replace(",", ".").split(";"):
        if match := _METRES.fullmatch(item.strip()):
            found.append(float(match[1]))
        elif match := _FEET.fullmatch(item.strip()):
            found.append(float(match[1]) * 0.3048 + float(match[2] or 0) * 0.0254)
    return max(found)


def height(tags: Tags) -> tuple[float, str]:
    """In metres, with the rule that gave it."""
    for key, scale, rule in (("height", 1, "height"), ("building:levels", _LEVEL_M, "levels")):
        if key in tags and 0 < (metres := _length(tags[key]) * scale) <= _TALLEST_M:
            return metres, rule
    return _HEIGHTS_M.get(tags.get("building", ""), _OTHER_HEIGHT_M), "type"


def is_part(tags: Tags) -> bool:
    return tags.get("building:part", "no") != "no"


def is_building(tags: Tags) -> bool:
    """Whether it is a building or a part, with walls above the ground."""
    kinds = {tags.get("building", "no"), tags.get("building:part", "no")}
    return bool(kinds - {"no", "roof", "carport"}) and tags.get("location") != "underground"


def is_raised(tags: Tags) -> bool:
    return any(_length(tags.get(key, "")) for key in ("min_height", "building:min_level"))


def wall(tags: Tags) -> str:
    said = tags.get("building:facade:material") or tags.get("building:material", "")
    return _WALLS.get(said.split(";")[0].strip().lower(), "concrete")


def ground(tags: Tags) -> str | None:
    cover = next((_GROUND[tags[key]] for key in GROUND_KEYS if tags.get(key) in _GROUND), None)
    return "sea_water" if cover == "fresh_water" and tags.get("salt") == "yes" else cover
