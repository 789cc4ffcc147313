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
from streamsnip_connectors.recordings.recording import Hints, Recording

STANDARD_INPUT = "-"

_READER_BY_OPENING = {
    b"\x93NUMPY": "numpy_files",
    b"PAR1": "parquet",
    b"\xffBIOSEMI": "edf",
}
_READER_BY_SUFFIX = {
    ".edf": "edf",
    ".bdf": "edf",
    ".npy": "numpy_files",
    ".npz": "numpy_files",
    ".parquet": "parquet",
    ".jsonl": "chunk_lines",
    ".ndjson": "chunk_lines",
    ".json": "chunk_lines",
    ".hl7": "chunk_lines",
}
_ADVICE_BY_SUFFIX = {
    ".xlsx": "save the sheet as CSV",
    ".xls": "save the sheet as CSV",
    ".ods": "save the sheet as CSV",
    ".dat": "a WFDB signal file needs its .hea file beside it",
    ".mat": "a MATLAB file is read only as part of a WFDB record, with its .hea file beside it",
}
_EDF_OPENING = re.compile(rb"0 {7}.{160}(\d\d\.){2}..(\d\d\.){2}")
_MESSAGES_OPENING = re.compile(rb"(\xef\xbb\xbf)?\s*((\[\s*)?\{|(MSH|FHS|BHS)\|)")
_GZIP_OPENING = b"\x1f\x8b"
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
            recording: Recording = import_module(f"{__package__}.{self.reader}").read(self.path, self.name, hints)
        return recording


def open_recording(path: str | Path, hints: Hints | None = None) -> Recording:
    """Open a file of any supported format, or standard input for `-`. A WFDB record needs no extension."""
    with ExitStack() as cleanup:
        recording = locate(path, cleanup).open(hints or Hints())
        recording.resources.push(cleanup.pop_all())
        return recording


def locate(path: str | Path, cleanup: ExitStack) -> Located:
    """Find out what `path` is. A copy made of standard input lasts until `cleanup` closes."""
    name = "standard input" if str(path) == STANDARD_INPUT else str(path)
    with file_errors("read", name):
        file = Path(path)
        if str(path) == STANDARD_INPUT or file.is_fifo():
            file = _saved_copy(file, cleanup)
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


def _reader_of(path: Path, name: str) -> str:
    with path.open("rb") as file:
        opening = file.read(256)
    if _EDF_OPENING.match(opening):
        return "edf"
    if _MESSAGES_OPENING.match(opening):
        return "chunk_lines"
    if opening.startswith(_GZIP_OPENING):
        from streamsnip_connectors.capture import is_capture

        if not is_capture(path):
            raise InputError(f"{name} is compressed; unpack it, or pipe it in: zcat FILE | streamsnip find -")
        return "chunk_lines"
    by_opening = (reader for magic, reader in _READER_BY_OPENING.items() if opening.startswith(magic))
    if reader := _READER_BY_SUFFIX.get(path.suffix.lower()) or next(by_opening, None):
        return reader
    if path.suffix.lower() in _ADVICE_BY_SUFFIX and b"\0" in opening:
        raise InputError(f"{name} cannot be read as it is: {_ADVICE_BY_SUFFIX[path.suffix.lower()]}")
    return "delimited"
