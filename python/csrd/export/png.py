"""A PNG encoder for spectrograms.

Pillow tries every filter on every row and cannot be told not to, which costs more than the
transform. One fixed filter and ISA-L's deflate are ten times as fast, for much the same size.
"""

import struct

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_FILTER_UP = 2
_GREY, _INDEXED = 0, 3


def encode_png(pixels: NDArray[np.uint8], palette: bytes | None = None) -> bytes:
    """Rows x columns of levels as an 8-bit PNG: grey, or in a palette of 256 RGB triples."""
    height, width = pixels.shape
    rows = np.empty((height, width + 1), np.uint8)
    rows[:, 0] = _FILTER_UP
    rows[0, 1:] = pixels[0]
    np.subtract(pixels[1:], pixels[:-1], out=rows[1:, 1:])
    chunks = (
        b"IHDR"
        + struct.pack(">IIBBBBB", width, height, 8, _INDEXED if palette else _GREY, 0, 0, 0),
        *([b"PLTE" + palette] if palette else []),
        b"IDAT" + isal_zlib.compress(rows.data, 1),
        b"IEND",
    )
    return _SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk))
        for chunk in chunks
    )
