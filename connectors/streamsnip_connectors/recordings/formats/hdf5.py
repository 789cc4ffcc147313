"""HDF5 files, and MATLAB's of version 7.3: a channel for each dataset of numbers."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from streamsnip.basics.extras import import_extra
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.formats.arrays import Array, as_rate, read_arrays
from streamsnip_connectors.recordings.recording import Hints, Recording
from streamsnip_connectors.tables.titles import bare, names_units

_CALIBRATIONS = {"scale", "scalefactor", "gain", "conversion", "offset", "addoffset", "baseline"}


def read(path: Path, name: str, hints: Hints) -> Recording:
    h5py = import_extra("h5py", "hdf5")
    arrays = []

    def add(title: str, node: Any) -> None:
        # MATLAB keeps text as numbers, and the contents of cells under #refs#.
        is_data = isinstance(node, h5py.Dataset) and node.shape is not None and not title.startswith("#")
        if is_data and node.dtype.kind in "biufV" and _text(node.attrs.get("MATLAB_class")) != "char":
            arrays.append(
                Array(title, node.shape, node.dtype, lambda index: part(node, index), _rate(node), _unit(node))
            )

    def part(dataset: Any, index: tuple[Any, ...]) -> Any:
        try:
            return dataset[index]
        except OSError as error:
            raise InputError(f"{name}: cannot read {dataset.name}: {error}") from error

    with ExitStack() as cleanup:
        try:
            cleanup.enter_context(h5py.File(path, "r")).visititems(add)
        except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"{name} is not a readable HDF5 file: {error}") from error
        recording = read_arrays(name, arrays, hints)
        recording.resources.push(cleanup.pop_all())
        return recording


def _rate(node: Any) -> float | None:
    """An attribute of the dataset, or else of the nearest group above it."""
    rate = next(filter(None, (as_rate(key, node.attrs[key]) for key in node.attrs)), None)
    return rate if rate or node.name == "/" else _rate(node.parent)


def _unit(dataset: Any) -> str | None:
    """HDF5 has no rule for calibration, so stored counts are not given the unit that they would have after one."""
    if any(bare(key) in _CALIBRATIONS for key in dataset.attrs):
        return None
    return next((_text(dataset.attrs[key]) for key in dataset.attrs if names_units(key)), None)


def _text(value: Any) -> str | None:
    return value.decode(errors="replace") if isinstance(value, bytes) else value if isinstance(value, str) else None
