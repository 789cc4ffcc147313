"""Users' series and labels, checked and put into one form."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]

LARGEST_VALUE = 1e100
_CLASSES_LISTED = 12


def as_series(given: Any) -> list[Floats]:
    """One array a series, NaN where a value is missing. Missing values at the end are padding, and are dropped."""
    if hasattr(given, "collect_schema") and hasattr(given, "collect"):
        raise InputError("series is a lazy frame; pass series.collect()")
    if hasattr(given, "columns") and hasattr(given, "to_numpy"):
        given = given.to_numpy(na_value=np.nan) if hasattr(given, "iloc") else given.to_numpy()
        if given.shape[1] == 1 and given.dtype == object and any(np.ndim(cell) for cell in given[:, 0]):
            given = [[] if cell is None else cell for cell in given[:, 0]]  # One column of lists.
    if not isinstance(given, Iterable) or isinstance(given, str | bytes | Mapping):
        raise InputError("series must be a list of series, or a table with one series a row")
    rows = [_as_row(row, index) for index, row in enumerate(given)]
    if not rows:
        raise InputError("there are no series")
    values = _widened(np.concatenate(rows))
    values[~np.isfinite(values)] = np.nan
    stops = np.cumsum([len(row) for row in rows])
    if (huge := np.abs(values) > LARGEST_VALUE).any():
        index = np.searchsorted(stops, huge.argmax(), side="right")
        raise InputError(f"series {index} has a value beyond ±{LARGEST_VALUE:g}")
    return [_unpadded(values[stop - len(row) : stop]) for row, stop in zip(rows, stops.tolist(), strict=True)]


def _as_row(row: Any, index: int) -> NDArray[Any]:
    try:
        if np.ma.isMaskedArray(row):
            row = np.where(np.ma.getmaskarray(row), np.nan, row.data)
        values = np.asarray(row)
        if values.dtype.kind not in "biufO":
            raise TypeError
        values = values if values.dtype == np.float32 else values.astype(np.float64, copy=False)
    except TypeError, ValueError:
        raise InputError(f"series {index} holds something other than real numbers") from None
    if values.ndim == 0:
        raise InputError(f"series {index} is a single value; give a list of series, or a table with one series a row")
    if values.size != max(values.shape):
        raise InputError(f"series {index} has the shape {values.shape}; mine one channel at a time")
    return values.ravel()


def _widened(values: NDArray[Any]) -> Floats:
    """As float64. A float32 36.6 becomes 36.6, not 36.599998, which would split ties."""
    wide = values.astype(np.float64)
    if values.dtype == np.float32:
        for decimals in range(5):
            rounded = wide.round(decimals)
            if np.array_equal(rounded.astype(np.float32), values, equal_nan=True):
                return rounded
    return wide


def _unpadded(values: Floats) -> Floats:
    if len(values) and math.isnan(values[-1]):
        return values[: np.flatnonzero(~np.isnan(values)).max(initial=-1) + 1]
    return values


def label_text(label: Any) -> str:
    """One spelling for 1, 1.0 and "1.000e+00", and one for each accent. A missing label is the empty string."""
    text = "" if label is None else (label.decode(errors="replace") if isinstance(label, bytes) else str(label)).strip()
    number = _as_number(text)
    if number is None:
        return "" if text == "<NA>" else unicodedata.normalize("NFC", text)
    return "" if math.isnan(number) else f"{number + 0.0:.15g}"


def as_labels(labels: Any, count: int) -> list[str]:
    """The labels as text. Words that differ only in letter case are one class."""
    if hasattr(labels, "columns") and getattr(labels, "shape", (0, 0))[1] == 1:
        labels = labels.to_numpy()[:, 0]
    if (
        hasattr(labels, "columns")
        or not isinstance(labels, Iterable)
        or isinstance(labels, str | Mapping)
        or getattr(labels, "ndim", 1) != 1
    ):
        raise InputError("labels must be a flat list, with one label a series")
    texts = [label_text(label) for label in labels]
    if len(texts) != count:
        raise InputError(f"there are {count:,} series but {len(texts):,} labels")
    if "" in texts:
        raise InputError(f"series {texts.index('')} has no label")
    spellings = {text.casefold(): text for text in sorted(set(texts))}
    return [spellings[text.casefold()] for text in texts]


def two_classes(labels: list[str], positive: str | None) -> tuple[tuple[str, str], Mask]:
    """The names of class 0 and class 1, and which series are of class 1: `positive`, or else the larger label."""
    present = _in_order(labels)
    if len(present) < 2:
        raise InputError(f"every series has the label {present[0]!r}; mining needs two classes")
    if positive is None and len(present) > 2:
        raise InputError(
            f"there are {len(present):,} classes: {describe_classes(labels)}. Pick one against the rest with "
            "--positive LABEL (positive= in Python), or check that the labels are read from the right column"
        )
    chosen = [label for label in present if label.casefold() == label_text(positive or present[-1]).casefold()]
    if not chosen:
        raise InputError(f"no series has the label {positive!r}; the classes are {describe_classes(labels)}")
    present.remove(chosen[0])
    rest = present[0] if len(present) == 1 else f"not {chosen[0]}"
    return (rest, chosen[0]), np.array([label == chosen[0] for label in labels])


def describe_classes(labels: list[str]) -> str:
    sizes, present = Counter(labels), _in_order(labels)
    listed = ", ".join(f"{label[:40]!r} ({sizes[label]:,} series)" for label in present[:_CLASSES_LISTED])
    return listed + (", …" if len(present) > _CLASSES_LISTED else "")


def _in_order(labels: list[str]) -> list[str]:
    distinct = set(labels)
    return sorted(distinct, key=str.casefold if None in map(_as_number, distinct) else float)


def _as_number(text: str) -> float | None:
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None
