"""Reads a user's constellation."""

import re
from pathlib import Path

import numpy as np

from csrd.errors import InputError
from csrd.waveforms.constellations import Points


def _point(entry: object) -> complex:
    if isinstance(entry, list | tuple) and len(entry) == 2:
        return complex(float(entry[0]), float(entry[1]))
    if isinstance(entry, list | tuple | bool):
        raise TypeError
    return complex(str(entry).replace(" ", "").replace("i", "j"))


def parse_points(entries: object) -> Points:
    """Points from [I, Q] pairs, real numbers or text such as `1-2j`. Raises `ValueError`."""
    if not isinstance(entries, list | tuple):
        raise ValueError("must be a list of points or the name of a CSV file")
    if not 2 <= len(entries) <= 65536 or len(entries).bit_count() != 1:
        raise ValueError(f"must have a power of two of points, up to 65536, not {len(entries)}")
    try:
        points = np.array([_point(entry) for entry in entries])
    except (TypeError, ValueError):
        raise ValueError("must give each point as [I, Q], a real number or 1-2j") from None
    if (
        not np.all(abs(points) < 1e9)
        or len(np.unique(points)) < len(points)
        or abs(points).max() < 1e-9
    ):
        raise ValueError("must have finite points that all differ")
    return points.astype(np.complex64)


def read_points(path: Path) -> list[object]:
    """The rows of a table with one point a line, under any headings."""
    try:
        lines = path.read_text("utf-8-sig").replace("\N{MINUS SIGN}", "-").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', 'not UTF-8 text')}") from None
    rows: list[object] = []
    order = 1
    for number, line in enumerate(lines, 1):
        text = line.partition("#")[0].replace('"', "").strip(" \t,;")
        # Where semicolons or tabs part the columns, a comma is a decimal mark.
        text = text.replace(",", ".") if re.search("[;\t]", text) else text
        cells = [text] if re.search(r"\d\s*[ij]$", text) else re.split(r"[\s,;]+", text)
        row = cells[0] if len(cells) == 1 else cells[::order]
        try:
            _point(row)
        except (TypeError, ValueError):
            if text and (rows or re.match(r"[-+.]?\d", text)):
                raise InputError(
                    f"{path}: line {number} is {line!r}, but must be I and Q"
                ) from None
            if re.match(r"(q|y|im\w*|quad\w*)[\s,;]+(i|x|re\w*|in.?phase)$", text, re.IGNORECASE):
                order = -1
        else:
            if rows and type(row) is not type(rows[0]):
                raise InputError(f"{path}: line {number} has more or fewer columns than the first")
            rows.append(row)
    return rows
