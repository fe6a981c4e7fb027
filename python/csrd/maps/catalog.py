"""Opens a map by what the user calls it."""

from pathlib import Path

from csrd.errors import InputError
from csrd.maps.osm import load_tile
from csrd.maps.tile import Tile


def open_map(name_or_path: str, centre: tuple[float, float] | None = None) -> Tile:
    """An OpenStreetMap file, or else a built-in town."""
    path = Path(name_or_path).expanduser()
    if path.is_file():
        return load_tile(path, centre)
    from csrd.maps.town import ENVIRONMENTS, make_town

    if name_or_path not in ENVIRONMENTS:
        raise InputError(
            f"{name_or_path} is neither a map file nor a built-in town: {', '.join(ENVIRONMENTS)}"
        )
    if centre is not None:
        raise InputError(f"{name_or_path} is a built-in town, whose centre cannot be chosen")
    return make_town(name_or_path)
