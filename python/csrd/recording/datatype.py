"""SigMF's sample types, and their conversion to single precision."""

import re
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_PATTERN = re.compile(r"([cr])([iu](?:8|16|32)|f(?:32|64))(?:_([lb])e)?")


class Datatype(NamedTuple):
    """How one sample of one channel is stored."""

    component: np.dtype[Any]
    is_complex: bool

    @property
    def sample_bytes(self) -> int:
        """The size of one sample of one channel."""
        return self.component.itemsize * (2 if self.is_complex else 1)

    def decode(self, components: NDArray[Any]) -> NDArray[np.complex64]:
        """Stored components as samples. Integers are scaled to [-1, 1), as sigmf-python does."""
        values = components.astype(np.float32, copy=False)
        if self.component.kind != "f":
            values *= np.float32(2.0 ** (1 - 8 * self.component.itemsize))
        if self.component.kind == "u":
            values -= np.float32(1)
        return values.view(np.complex64) if self.is_complex else values.astype(np.complex64)


@cache
def parse_datatype(name: str) -> Datatype:
    """Reads a `core:datatype`. One that names no byte order is little-endian."""
    if not (match := _PATTERN.fullmatch(name.strip().lower())):
        raise ValueError(
            f"core:datatype is {name!r}; SigMF allows c or r, then f32, f64, i8, i16, i32, u8, "
            "u16 or u32, then _le or _be"
        )
    kind, number, order = match.groups()
    component = f"{'>' if order == 'b' else '<'}{number[0]}{int(number[1:]) // 8}"
    return Datatype(np.dtype(component), kind == "c")
