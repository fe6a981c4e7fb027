"""Turns a recording into a grey spectrogram image."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csrd.errors import InputError
from csrd.export.boxes import View
from csrd.export.spectrogram import Stft, fit_stft, spectrogram
from csrd.recording.reader import Recording

_TINY = float(np.finfo(np.float32).tiny)
_FLOOR_TILE_PX = 16


@dataclass(frozen=True)
class ImageOptions:
    """The size of an image, and the levels above the noise floor that are black and white."""

    width: int = 512
    height: int = 512
    black_db: float = -10.0
    white_db: float = 70.0

    def __post_init__(self) -> None:
        if min(self.width, self.height) < _FLOOR_TILE_PX:
            raise InputError(
                f"the image is {self.width}x{self.height}; each side must be at least "
                f"{_FLOOR_TILE_PX} pixels"
            )
        if not self.black_db < self.white_db:
            raise InputError(f"black_db is {self.black_db}; it must be below {self.white_db}")


class Rendering(NamedTuple):
    """An image, and all that is needed to read seconds, hertz and power from it."""

    pixels: NDArray[np.uint8]
    view: View
    stft: Stft
    noise_floor_dbfs: float


def render(recording: Recording, options: ImageOptions) -> Rendering:
    """Draws the whole length of a recording's first channel, cropped to its monitored band."""
    view = View(
        options.width,
        options.height,
        0,
        recording.sample_count,
        *recording.band_hz,
        recording.sample_rate_hz,
    )
    stft = fit_stft(view)
    with np.errstate(over="ignore", invalid="ignore"):
        power = spectrogram(recording, view, stft)
    if not np.isfinite(power.max()):
        raise InputError(
            f"{recording.name}: its samples are NaN, infinite or too large to square; "
            "is core:datatype right?"
        )
    floor_db = recording.noise_power_dbfs
    if floor_db is None:
        floor_db = _estimate_floor_db(power)
    return Rendering(_grey(power, floor_db, options), view, stft, floor_db)


def _estimate_floor_db(power: NDArray[np.float32]) -> float:
    """The level of the quietest fifth of the image, in tiles that average the speckle away."""
    side = _FLOOR_TILE_PX
    rows, columns = (size // side for size in power.shape)
    tiles = power[: rows * side, : columns * side].reshape(rows, side, columns, side)
    means = tiles.mean(axis=(1, 3), dtype=np.float64)
    heard = means[means > _TINY]  # Digital silence is not noise.
    return round(10 * math.log10(np.quantile(heard, 0.2)), 2) if heard.size else 0.0


def _grey(power: NDArray[np.float32], floor_db: float, options: ImageOptions) -> NDArray[np.uint8]:
    levels_per_db = 255 / (options.white_db - options.black_db)
    levels = np.log(np.maximum(power, _TINY, out=power), out=power)
    levels *= levels_per_db * 10 / math.log(10)
    levels += 0.5 - levels_per_db * (floor_db + options.black_db)
    return levels.clip(0, 255, out=levels).astype(np.uint8)
