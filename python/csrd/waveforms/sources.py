"""What bursts carry. A source turns a burst's seed into the bytes that its modulator reads."""

from hashlib import shake_128
from typing import Protocol


class Source(Protocol):
    """Makes payloads."""

    def read(self, seed: int, size: int) -> bytes:
        """The `size` bytes of the burst with this seed."""
        ...


class RandomBits:
    """Independent, evenly likely bits."""

    def read(self, seed: int, size: int) -> bytes:
        """The SHAKE128 output for the seed's eight little-endian bytes."""
        return shake_128(seed.to_bytes(8, "little")).digest(size)
