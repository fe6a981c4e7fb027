"""Array types. Frames are right-handed, in metres, with x forward, y left and z up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Mask = NDArray[np.bool_]
