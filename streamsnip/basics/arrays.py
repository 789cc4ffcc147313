"""The array in which a signal's values are held."""

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float64]
"""NaN is a missing sample."""
