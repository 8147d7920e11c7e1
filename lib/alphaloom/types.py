"""Names for the kinds of NumPy array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # float32 cells and float64 sums mix freely
Flags = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]
