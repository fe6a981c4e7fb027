"""`csrd maps fetch`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from csrd.errors import InputError


def fetch(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the maps go.")],
    at: Annotated[str | None, typer.Option(metavar="LAT,LON", help="One tile's centre.")] = None,
    places: Annotated[
        Path | None, typer.Option(metavar="CSV", help="A list with name,latitude,longitude.")
    ] = None,
    environment: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The ten built-in places of one environment, or 'all'."),
    ] = None,
    endpoint: Annotated[
        str, typer.Option(metavar="URL", help="The Overpass server.")
    ] = "https://overpass-api.de/api/interpreter",
) -> None:
    """Download 2 km tiles of OpenStreetMap. Run it again to resume."""
    from csrd.maps.environments import STYLES
    from csrd.maps.overpass import fetch_tiles
    from csrd.maps.places import BUILT_IN, Place, parse_position, read_places

    if [at, places, environment].count(None) != 2:
        raise InputError("Give exactly one of --at, --places and --environment")
    if at is not None:
        wanted = [Place("", *parse_position(at, "--at"))]
    elif places is not None:
        wanted = read_places(places)
    else:
        wanted = [p for p in read_places(BUILT_IN) if environment in ("all", p.environment)]
        if not wanted:
            raise InputError(
                f"'{environment}' is not an environment. Choose from: all, {', '.join(STYLES)}"
            )
        print("These places are approximate, and were chosen by a language model.")
    for tile in fetch_tiles(wanted, folder, endpoint, lambda text: print(text, file=sys.stderr)):
        kept = "" if tile.downloaded else " (already there)"
        print(f"{tile.path}: {tile.buildings:,} buildings{kept}", flush=True)
    print("Map data © OpenStreetMap contributors, under the Open Database License.")
