"""A PNG encoder for spectrograms.

Pillow tries every filter on every row and cannot be told not to, which costs more than the
transform. One fixed filter is three times as fast, for much the same size.
"""

import struct
import zlib

import numpy as np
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
    # Noise has no repeats to search for, so it is only entropy-coded.
    deflate = zlib.compressobj(1, memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
    chunks = (
        b"IHDR"
        + struct.pack(">IIBBBBB", width, height, 8, _INDEXED if palette else _GREY, 0, 0, 0),
        *([b"PLTE" + palette] if palette else []),
        b"IDAT" + deflate.compress(rows.data) + deflate.flush(),
        b"IEND",
    )
    return _SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
