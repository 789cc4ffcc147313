"""NumPy's .npy and .npz files. Arrays of Python objects are refused, since loading one can run code."""

import math
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from streamsnip.errors import InputError
from streamsnip_connectors.recordings.formats.arrays import Array, read_arrays
from streamsnip_connectors.recordings.packed import unpack_all
from streamsnip_connectors.recordings.recording import Hints, Recording


def read(path: Path, name: str, hints: Hints) -> Recording:
    with ExitStack() as cleanup:
        files = unpack_all(path, name, cleanup) if path.suffix.lower() == ".npz" else {"": path}
        arrays = [_array(title.removesuffix(".npy"), file, name) for title, file in files.items()]
        recording = read_arrays(name, arrays, hints)
        recording.resources.push(cleanup.pop_all())
        return recording


def _array(title: str, path: Path, name: str) -> Array:
    formats = np.lib.format
    try:
        with path.open("rb") as file:
            is_first_version = formats.read_magic(file) == (1, 0)
            read_header = formats.read_array_header_1_0 if is_first_version else formats.read_array_header_2_0
            shape, _, dtype = read_header(file)
            offset = file.tell()
        if dtype.hasobject:
            raise ValueError("it holds Python objects")
        if path.stat().st_size < offset + math.prod(shape) * dtype.itemsize:
            raise ValueError("it is cut off")
    except (ValueError, EOFError) as error:
        raise InputError(f"{name} is not a NumPy file of plain numbers: {error}") from error

    def part(index: tuple[Any, ...]) -> Any:
        span = next((each for each in index if isinstance(each, slice)), None)
        if span and math.prod(shape) == max(shape):  # one signal needs no map, which a limit on memory may refuse
            return np.fromfile(path, dtype, span.stop - span.start, offset=offset + span.start * dtype.itemsize)
        # Mapping the file anew for each part lets go of the pages that were read.
        return formats.open_memmap(path, mode="r")[index]

    return Array(title, shape, dtype, part)
