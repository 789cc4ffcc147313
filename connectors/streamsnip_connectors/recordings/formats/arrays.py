"""A recording from named arrays, as NumPy, MATLAB and HDF5 files hold them. Arrays of one length are one table."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.arrays import Samples
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.recording import MAX_CHANNELS, Channel, Hints, Recording
from streamsnip_connectors.recordings.tabular.channels import ColumnRecording
from streamsnip_connectors.recordings.tabular.typed_columns import VALUES_A_BATCH, Batch, typed_source
from streamsnip_connectors.tables.titles import bare

_RATE_NAMES = {"fs", "sr", "rate", "srate", "sfreq", "samplerate", "samplingrate", "samplingfrequency"}


@dataclass(frozen=True)
class Array:
    """`title` is a path like `bed/ABP` where arrays are nested. `part` takes an index as an array would."""

    title: str
    shape: tuple[int, ...]
    dtype: np.dtype
    part: Callable[[tuple[Any, ...]], Any]
    rate: float | None = None
    unit: str | None = None

    @property
    def folder(self) -> str:
        return self.title.rpartition("/")[0]


@dataclass(frozen=True)
class _Series:
    array: Array
    title: str
    read: Callable[[int, int], NDArray[Any]]


def as_rate(title: str, value: Any) -> float | None:
    """The rate, if this is a single number with a name like `fs`."""
    number = np.asarray(value)
    if bare(title).removesuffix("hz") in _RATE_NAMES and number.size == 1 and number.dtype.kind in "iuf":
        return float(number.item()) if 0 < number.item() < np.inf else None
    return None


def read_arrays(name: str, arrays: Sequence[Array], hints: Hints) -> Recording:
    signals = [array for array in arrays if max(array.shape, default=0) > 1 and min(array.shape) > 0]
    tables: defaultdict[tuple[str, int, float | None], list[_Series]] = defaultdict(list)
    for array in signals:
        if sum(size > 1 for size in array.shape) <= 2 and np.prod(array.shape) <= MAX_CHANNELS * max(array.shape):
            tables[array.folder, max(array.shape), array.rate] += _series(array)
        elif len(signals) == 1:
            raise InputError(
                f"{name} holds an array of shape {array.shape}; a recording is one signal, or a table of a few"
            )
    if sum(map(len, tables.values())) > MAX_CHANNELS:
        raise InputError(f"{name} holds more than {MAX_CHANNELS:,} signals")
    rates = {
        array.folder: rate
        for array in arrays
        if np.prod(array.shape) == 1
        and (rate := as_rate(array.title.rpartition("/")[2], array.part((0,) * len(array.shape))))
    }
    longest = max((length for _, length, _ in tables), default=0)
    openers = []
    for (folder, length, rate), series in tables.items():
        # A rate for the whole file cannot be that of arrays of different lengths.
        rivals = max(other for place, other, _ in tables if place == folder) if folder in rates else longest
        stated = rate or (rates.get(folder) or rates.get("") if length == rivals else None)
        openers.append((series, partial(_table, name, series, length, stated, hints)))
    return openers[0][1]() if len(openers) == 1 else _Joined(name, openers, hints)


def _series(array: Array) -> list[_Series]:
    """Time runs along the longest side, and down the rows of a square."""
    along = int(np.argmax(array.shape))

    def read(index: tuple[int, ...], field: str | None, within: tuple[int, ...], start: int, stop: int) -> NDArray[Any]:
        values = array.part((*index[:along], slice(start, stop), *index[along:]))
        return np.array(values if field is None else values[field][:, *within])

    across = list(np.ndindex(*array.shape[:along], *array.shape[along + 1 :]))
    series = []
    for field in array.dtype.names or [None]:
        title = field or array.title.rpartition("/")[2]
        for number, index in enumerate(across, 1):
            numbered = f"{title} {number}" if title and len(across) > 1 else title
            inner = list(np.ndindex(array.dtype[field].shape)) if field else [()]
            for place, within in enumerate(inner, 1):
                name = f"{numbered} {place}" if len(inner) > 1 else numbered
                series.append(_Series(array, name, partial(read, index, field, within)))
    return series


def _table(name: str, series: list[_Series], length: int, rate: float | None, hints: Hints) -> Recording:
    def batches() -> Iterator[Batch]:
        size = max(1000, VALUES_A_BATCH // len(series))
        return ([each.read(start, min(start + size, length)) for each in series] for start in range(0, length, size))

    def stored(place: int, start: int, stop: int) -> Samples:
        return series[place].read(start, stop).astype(np.float64)

    source = typed_source(name, [each.title for each in series], batches)
    columns = [
        replace(column, unit=each.array.unit or column.unit)
        for column, each in zip(source.columns, series, strict=True)
    ]
    return ColumnRecording(replace(source, columns=columns, rate=rate, stored=(length, stored)), hints)


class _Joined(Recording):
    """The channels of several tables. One that cannot be read spoils no other."""

    def __init__(
        self, name: str, tables: Sequence[tuple[list[_Series], Callable[[], Recording]]], hints: Hints
    ) -> None:
        self._parts: dict[int, tuple[Recording, Channel]] = {}
        channels: list[Channel] = []
        nested = len({series[0].array.folder for series, _ in tables}) > 1
        with ExitStack() as cleanup:
            for series, opened in tables:
                folder = f"{series[0].array.folder}/".lstrip("/") * nested
                try:
                    table = cleanup.enter_context(opened())
                except InputError as error:
                    if series[0].array.dtype.kind not in "OSU":
                        channels.append(
                            Channel(len(channels), folder + series[0].title, None, None, None, 0, refusal=str(error))
                        )
                    continue
                for channel in table.channels:
                    self._parts[len(channels)] = table, channel
                    alias = channel.name if folder else channel.alias
                    channels.append(replace(channel, index=len(channels), name=folder + channel.name, alias=alias))
            super().__init__(name, channels, hints)
            self.resources.push(cleanup.pop_all())

    def _read(self, channel: Channel, start: int, stop: int) -> Samples:
        table, own = self._parts[channel.index]
        return table.read(own, start, stop)
