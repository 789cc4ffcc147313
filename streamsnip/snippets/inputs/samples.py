"""Users' values as the float64 array that the core works on."""

from typing import Any

import numpy as np

from streamsnip.errors import InputError

MAX_MAGNITUDE = 1e100  # sums of squares must not overflow


def as_samples(values: Any, name: str = "values") -> np.ndarray:
    """A new one-dimensional array, with NaN for whatever is missing: None, NA, ±inf or a masked entry."""
    dtype: Any = getattr(values, "dtype", None)
    if getattr(dtype, "kind", "f") in "cmM" or (hasattr(dtype, "is_temporal") and dtype.is_temporal()):
        raise InputError(f"{name} must be real numbers, not {dtype}")
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        elif hasattr(values, "isna"):
            values = values.where(~values.isna()).to_numpy(na_value=np.nan, dtype=np.float64)
        samples = np.array(values, dtype=np.float64, order="C")
    except TypeError, ValueError, OverflowError:
        # The library's message would quote the samples.
        raise InputError(f"{name} must be a sequence of numbers, with NaN or None for a missing one") from None
    if samples.ndim == 2 and 1 in samples.shape:
        samples = samples.ravel()
    if samples.ndim != 1:
        raise InputError(f"{name} must be one-dimensional, not of shape {samples.shape}: pass one channel at a time")
    beyond = np.flatnonzero((samples > MAX_MAGNITUDE) | (samples < -MAX_MAGNITUDE))  # `abs` would be a whole copy
    if len(beyond):
        absurd = beyond[np.isfinite(samples[beyond])]
        if len(absurd):
            raise InputError(f"{name}[{absurd[0]}] is beyond ±{MAX_MAGNITUDE:g}; use NaN for a missing sample")
        samples[beyond] = np.nan
    return samples
