"""The tables and labelled arrays of NumPy, pandas, Polars and xarray, taken apart without importing any of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from streamsnip.errors import InputError


def columns_of(table: Any) -> dict[str, Any] | None:
    """The columns of a frame, a data set or a mapping by name, with the table's times if it has any. Else None."""
    if hasattr(table, "get_columns"):
        return _polars_columns(table.get_columns())
    if hasattr(table, "data_vars") or isinstance(table, Mapping):
        columns = list(table.items())
    elif hasattr(table, "iloc") and table.ndim == 2:
        times = [name for name, dtype in table.dtypes.items() if dtype.kind in "mM" or hasattr(dtype, "freq")]
        columns = list((table.set_index(times[0]) if times and times_of(table) is None else table).items())
    else:
        return None
    named = {str(name): values for name, values in columns}
    if len(named) < len(columns):
        raise InputError("two columns have the same name; give each its own")
    return named


def channels_of(values: Any) -> dict[str, Any]:
    """Each channel by name. Those of an array of samples × channels are "0", "1" and so on."""
    if hasattr(values, "dims") and getattr(values, "ndim", 0) == 2 and values.shape[0] != 1:
        timed = [name for name, index in values.indexes.items() if index.dtype.kind in "mM"]
        values = values.transpose(*timed[:1], ...).to_pandas()
    if isinstance(values, list | tuple) and len(values) and isinstance(values[0], list | tuple | np.ndarray):
        try:
            values = np.array(values, np.float64)
        except TypeError, ValueError:
            raise InputError("values must be equally long rows of numbers; pass channels as a mapping") from None
    if getattr(values, "ndim", 0) == 2 and values.shape[1] > values.shape[0] > 1:
        raise InputError(f"values must be samples × channels, not of shape {values.shape}: transpose them")
    if (columns := columns_of(values)) is not None:
        return columns
    if getattr(values, "ndim", 0) == 2 and values.shape[0] != 1:
        return {str(place): values[:, place] for place in range(values.shape[1])}
    return {"0": values}


def times_of(values: Any) -> Any:
    """The pandas index of times or of elapsed times that `values` has, or None. A period counts from its start."""
    indexes: Any = values.indexes.values() if hasattr(values, "dims") else [getattr(values, "index", None)]
    for index in indexes:
        times = index.to_timestamp() if hasattr(index, "to_timestamp") else index
        if getattr(getattr(times, "dtype", None), "kind", "") in ("m", "M") and len(times) > 1:
            return times
    return None


def _polars_columns(columns: list[Any]) -> dict[str, Any]:
    """Polars has no index, so the first column of times stands for one."""
    signals = {column.name: column.to_numpy() for column in columns if not column.dtype.is_temporal()}
    times = next((column for column in columns if column.dtype.is_temporal()), None)
    if times is None:
        return signals
    import pandas as pd

    index: Any = pd.Index(times.to_numpy())
    if zone := getattr(times.dtype, "time_zone", None):
        index = index.tz_localize("UTC").tz_convert(zone)
    return {name: pd.Series(values, index) for name, values in signals.items()}
