"""The places whose maps `csrd maps fetch` downloads."""

import csv
import re
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from csrd.errors import InputError

BUILT_IN = Path(__file__).with_name("places.csv")


class Place(NamedTuple):
    name: str
    latitude: float
    longitude: float
    environment: str = ""

    @property
    def file_name(self) -> str:
        """Holds the position, so that a place that has moved is not taken for fetched."""
        words = re.findall(r"\w+", f"{self.environment} {self.name}".lower())
        label = "-".join(words).encode()[:150].decode(errors="ignore") or "map"
        return f"{label}_{self.latitude:.5f}_{self.longitude:.5f}.osm"


def parse_position(text: str, source: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise InputError(f"{source}: '{text}' is not LAT,LON in degrees") from None
    # A tile's box may cross neither a pole nor the date line.
    if not (abs(latitude) <= 84 and abs(longitude) <= 179.9):
        raise InputError(f"{source}: '{text}' must be within latitude ±84 and longitude ±179.9")
    return latitude, longitude


def read_places(path: Path) -> list[Place]:
    """Reads CSV with a header, which comment lines may precede."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        rows = list(
            csv.DictReader(
                dropwhile(lambda line: line.startswith("#"), lines),
                restval="",
                skipinitialspace=True,
            )
        )
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"{path}: cannot read the list of places: {error}") from None
    if not rows or not {"name", "latitude", "longitude"} <= rows[0].keys():
        raise InputError(f"{path}: needs the header name,latitude,longitude and at least one row")
    return [
        Place(
            row["name"],
            *parse_position(f"{row['latitude']},{row['longitude']}", f"{path}: {row['name']}"),
            row.get("environment", ""),
        )
        for row in rows
    ]
