"""Seeded synthetic towns, so that ray tracing needs no download."""

import hashlib
from functools import cache
from pathlib import Path

from csrd.errors import InputError
from csrd.maps.cache import cached
from csrd.maps.environments import STYLES
from csrd.maps.tile import Tile

ENVIRONMENTS = tuple(STYLES)
_SOURCES = ("environments", "sketch", "blocks", "landmarks", "layout", "build", "tile")


def make_town(environment: str, seed: int = 0) -> Tile:
    """A 2 km square about latitude and longitude 0, with sites in its central square kilometre."""
    if environment not in ENVIRONMENTS:
        raise InputError(
            f"'{environment}' is not an environment. Choose from: {', '.join(ENVIRONMENTS)}"
        )

    def make() -> Tile:
        from csrd.maps.layout import lay_out

        return lay_out(environment, seed)

    return cached(f"town-{environment}-{seed}-{_generator_digest()}", make)


@cache
def _generator_digest() -> str:
    sources = (Path(__file__).with_name(f"{name}.py").read_bytes() for name in _SOURCES)
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]
