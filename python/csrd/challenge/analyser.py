"""Blind analysis of one signal in white noise."""

from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Analysis(NamedTuple):
    """What was found, at unit sample rate. NaN stands for an unknown value."""

    modulation: str
    symbol_rate: float
    carrier_offset: float
    rolloff: float
    snr_db: float
    confidence: float


def analyse(samples: NDArray[np.complexfloating[Any, Any]]) -> Analysis:
    """The modulation and parameters of the one signal in `samples`."""
    return Analysis("unknown", nan, nan, nan, nan, nan)
