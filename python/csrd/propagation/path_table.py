"""Reads paths that another tracer found."""

import cmath
import json
import math
from pathlib import Path
from typing import Annotated, Any

import msgspec

from csrd.errors import InputError

_Vector = tuple[float, float, float]


class _Row(msgspec.Struct):
    delay_s: Annotated[float, msgspec.Meta(ge=0, le=1)]
    gain_db: Annotated[float, msgspec.Meta(ge=-1000, le=100)]
    phase_rad: float | None = None
    phase_deg: float = 0
    doppler_hz: float = 0
    departure: _Vector = (0, 0, 0)
    arrival: _Vector = (0, 0, 0)


def read_paths(table: str | Path | list[dict[str, Any]]) -> list[dict[str, Any]]:
    """From a list of rows, or a JSON file with them under `paths`, as `csrd maps trace` writes."""
    try:
        document = table if isinstance(table, list) else json.loads(Path(table).read_bytes())
        rows = msgspec.convert(
            document["paths"] if isinstance(document, dict) else document, list[_Row]
        )
    except (OSError, ValueError, KeyError) as error:
        name = "the list" if isinstance(table, list) else table
        raise InputError(f"{name} is not a table of paths: {error}") from None
    return [
        {
            "delay_s": row.delay_s,
            "gain": cmath.rect(
                10 ** (row.gain_db / 20),
                math.radians(row.phase_deg) if row.phase_rad is None else row.phase_rad,
            ),
            "doppler_hz": row.doppler_hz,
            "departure": row.departure,
            "arrival": row.arrival,
        }
        for row in rows
    ]
