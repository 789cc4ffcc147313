"""MATLAB's files up to version 7. Those of version 7.3 are HDF5."""

import faulthandler
import math
import os
import warnings
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from streamsnip.errors import InputError
from streamsnip_connectors.recordings.formats.arrays import Array, read_arrays
from streamsnip_connectors.recordings.recording import MAX_SAMPLES_AT_ONCE, Hints, Recording


def read(path: Path, name: str, hints: Hints) -> Recording:
    try:
        if _crashes(path, name):
            raise InputError(f"{name} is not a readable MATLAB file: it is damaged, or too large for the memory")
        variables = _load(path, name)
    except InputError:
        raise
    except (
        MatReadError,
        ValueError,
        TypeError,
        IndexError,
        ArithmeticError,
        UnboundLocalError,
        NotImplementedError,
        zlib.error,
    ) as error:
        raise InputError(f"{name} is not a readable MATLAB file: {error}") from error
    arrays = list(_arrays(variables))
    if not arrays:
        raise InputError(f"{name} has no arrays of numbers; save a table or timetable with writetable, as CSV")
    return read_arrays(name, arrays, hints)


def _load(path: Path, name: str) -> Any:
    with path.open("rb") as file:
        if sum(math.prod(shape) for _, shape, _ in whosmat(file)) > MAX_SAMPLES_AT_ONCE:
            raise InputError(f"{name} holds more than {MAX_SAMPLES_AT_ONCE:,} values; save it with -v7.3")
        return loadmat(file, simplify_cells=True)


def _crashes(path: Path, name: str) -> bool:
    """SciPy trusts a file's type codes, and a wrong one can end the process. So a copy of the process tries first."""
    if not hasattr(os, "fork"):
        return False
    with warnings.catch_warnings(action="ignore"):  # of other threads, whose locks the copy never takes
        if not (copy := os.fork()):
            try:
                faulthandler.disable()
                _load(path, name)
            finally:
                os._exit(0)
    return os.WIFSIGNALED(os.waitpid(copy, 0)[1])


def _arrays(variables: Mapping[str, Any], folder: str = "") -> Iterator[Array]:
    for title, value in variables.items():
        if isinstance(value, Mapping):
            yield from _arrays(value, f"{folder}{title}/")
        elif isinstance(value, np.ndarray | float | int) and not title.startswith("__"):
            array = np.asarray(value)
            if array.dtype.kind in "biuf":
                yield Array(folder + title, array.shape, array.dtype, array.__getitem__)
