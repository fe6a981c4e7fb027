"""Between degrees and a tile's metres, on the plane that touches WGS 84 at the tile's centre."""

import math
from typing import Any

from csrd.maps.tile import Tile

_RADIUS_M = 6378137.0
_ECCENTRICITY_SQUARED = 6.69437999014e-3


def plane(centre: tuple[float, float]) -> Any:
    """Maps longitudes and latitudes to east and north. The Earth's far side is infinite."""
    from pyproj import Proj

    return Proj(proj="ortho", ellps="WGS84", lat_0=centre[0], lon_0=centre[1])


def to_metres(tile: Tile, lat: float, lon: float) -> tuple[float, float]:
    """East and north of the tile's centre."""
    x, y = plane(tile.centre)(lon, lat)
    return float(x), float(y)


def to_degrees(tile: Tile, x: float, y: float) -> tuple[float, float]:
    """Latitude and longitude, within a millimetre on a tile, without the cost of loading PROJ."""
    sin, cos = math.sin(math.radians(tile.centre[0])), math.cos(math.radians(tile.centre[0]))
    normal = _RADIUS_M / math.sqrt(1 - _ECCENTRICITY_SQUARED * sin**2)
    drop = (x**2 + y**2) / (2 * normal)
    outward = (normal - drop) * cos - y * sin
    polar = (normal * (1 - _ECCENTRICITY_SQUARED) - drop) * sin + y * cos
    lat = math.atan2(polar, (1 - _ECCENTRICITY_SQUARED) * math.hypot(outward, x))
    lon = tile.centre[1] + math.degrees(math.atan2(x, outward))
    return math.degrees(lat), math.remainder(lon, 360)
