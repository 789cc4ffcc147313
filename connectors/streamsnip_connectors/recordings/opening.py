"""Picks the reader for a file. Each reader is imported only when it is needed."""

import re
import shutil
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.packed import is_packed, unpack
from streamsnip_connectors.recordings.recording import Hints, Recording

STANDARD_INPUT = "-"

_READER_BY_OPENING = {
    b"\x93NUMPY": "numpy_files",
    b"PAR1": "parquet",
    b"\xffBIOSEMI": "edf",
    b"\x89HDF": "hdf5",
    b"MATLAB 7.3": "hdf5",
    b"MATLAB 5.0": "matlab",
}
_READER_BY_SUFFIX = {
    ".edf": "edf",
    ".bdf": "edf",
    ".npy": "numpy_files",
    ".npz": "numpy_files",
    ".parquet": "parquet",
    ".xlsx": "workbooks",
    ".xlsm": "workbooks",
    ".mat": "matlab",
    ".h5": "hdf5",
    ".hdf5": "hdf5",
    ".jsonl": "chunk_lines",
    ".ndjson": "chunk_lines",
    ".json": "chunk_lines",
    ".hl7": "chunk_lines",
}
_ADVICE_BY_SUFFIX = {
    ".xls": "save the sheet as .xlsx or CSV",
    ".ods": "save the sheet as .xlsx or CSV",
    ".dat": "a WFDB signal file needs its .hea file beside it",
}
_FORMATS = "export it as CSV, EDF, WFDB, Parquet, NumPy, MATLAB, HDF5 or Excel"
_UTF16_OPENING = re.compile(rb"\xff\xfe|\xfe\xff|([\t-~]\0){8}|(\0[\t-~]){8}")
_EDF_OPENING = re.compile(rb"0[ \0]{7}.{160}(\d\d\.){2}..(\d\d\.){2}")
_MESSAGES_OPENING = re.compile(rb"(\xef\xbb\xbf)?\s*((\[\s*)?\{|(MSH|FHS|BHS)\|)")
_WFDB_SUFFIXES = (".hea", ".dat", ".mat", ".atr")


@dataclass(frozen=True)
class Located:
    """A file on disk, what messages call it, and the module that reads it."""

    path: Path
    name: str
    reader: str

    @property
    def holds_messages(self) -> bool:
        return self.reader == "chunk_lines"

    def open(self, hints: Hints) -> Recording:
        with file_errors("read", self.name):
            module = self.reader if self.holds_messages else f"formats.{self.reader}"
            recording: Recording = import_module(f"{__package__}.{module}").read(self.path, self.name, hints)
        return recording


def open_recording(path: str | Path, hints: Hints | None = None) -> Recording:
    """Open a file of any supported format, or standard input for `-`. A WFDB record needs no extension."""
    with ExitStack() as cleanup:
        recording = locate(path, cleanup, hints.part if hints else None).open(hints or Hints())
        recording.resources.push(cleanup.pop_all())
        return recording


def locate(path: str | Path, cleanup: ExitStack, part: str | None = None) -> Located:
    """Find out what `path` is. What is unpacked, or copied from standard input, lasts until `cleanup` closes."""
    name = "standard input" if str(path) == STANDARD_INPUT else str(path)
    with file_errors("read", name):
        file = Path(path)
        if str(path) == STANDARD_INPUT or file.is_fifo():
            file = _saved_copy(file, cleanup)
        if file.is_file() and _is_packed_recording(file):
            file = unpack(file, _opening(file), name, part, cleanup)
        header = _wfdb_header(file)
        return Located(header, name, "wfdb_records") if header else Located(file, name, _reader_of(file, name))


def _saved_copy(pipe: Path, cleanup: ExitStack) -> Path:
    """Readers look at a file more than once, which a pipe does not allow."""
    source = sys.stdin.buffer if str(pipe) == STANDARD_INPUT else cleanup.enter_context(pipe.open("rb"))
    copy = cleanup.enter_context(tempfile.NamedTemporaryFile(prefix="streamsnip-"))  # noqa: SIM115
    shutil.copyfileobj(source, copy)
    copy.flush()
    return Path(copy.name)


def _wfdb_header(path: Path) -> Path | None:
    if path.suffix.lower() in _WFDB_SUFFIXES:
        candidates = [path.with_suffix(".hea")]
    elif path.is_dir():
        candidates = [path / f"{path.name}.hea"]
    else:
        candidates = [] if path.exists() else [Path(f"{path}.hea")]
    return next((header for header in candidates if header.is_file()), None)


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def _is_packed_recording(path: Path) -> bool:
    """Workbooks and NumPy's archives are zip files too, and a capture is read as it is."""
    if path.suffix.lower() in (".npz", ".xlsx", ".xlsm", *_ADVICE_BY_SUFFIX) or not is_packed(_opening(path)):
        return False
    from streamsnip_connectors.capture import is_capture

    return not is_capture(path)


def _reader_of(path: Path, name: str) -> str:
    opening, suffix = _opening(path), path.suffix.lower()
    if _EDF_OPENING.match(opening):
        return "edf"
    if _MESSAGES_OPENING.match(opening) or (opening.startswith(b"\x1f\x8b") and not _is_packed_recording(path)):
        return "chunk_lines"
    by_opening = (reader for magic, reader in _READER_BY_OPENING.items() if opening.startswith(magic))
    if reader := next(by_opening, None) or _READER_BY_SUFFIX.get(suffix):
        return reader
    if b"\0" in opening and not _UTF16_OPENING.match(opening):
        raise InputError(
            f"{name} is a binary file that cannot be read as it is: {_ADVICE_BY_SUFFIX.get(suffix, _FORMATS)}"
        )
    return "delimited"
