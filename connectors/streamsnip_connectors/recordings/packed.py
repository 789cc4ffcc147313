"""Compressed files and zip archives, unpacked into temporary files that only their owner can read."""

import bz2
import gzip
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from streamsnip.errors import InputError

MAX_UNPACKED_BYTES = 16 << 30
DAMAGE = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    lzma.LZMAError,
    zlib.error,
    EOFError,
    RuntimeError,
    KeyError,
    UnicodeError,
)
"""What the libraries raise on a packed file that is damaged or has a password."""

_BYTES_A_READ = 1 << 20
_PARTS_LISTED = 20
_ZIP_OPENING = b"PK\x03\x04"
_STREAMS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


def is_packed(opening: bytes) -> bool:
    return opening.startswith(_ZIP_OPENING) or any(re.match(magic, opening) for magic in _STREAMS)


def unpack(path: Path, opening: bytes, name: str, part: str | None, cleanup: ExitStack) -> Path:
    """The file inside, under its own name. A WFDB header comes with the files beside it."""
    folder = _folder(cleanup)
    with _explained(name):
        for magic, opened in _STREAMS.items():
            if re.match(magic, opening):
                return _copy(opened(path), folder / f"{path.stem.lstrip('.') or 'unpacked'}", name)
        with zipfile.ZipFile(path) as archive:
            check_unpacked_size(archive, name)
            # macOS adds a hidden twin of every file.
            members = [each for each in archive.namelist() if not re.search(r"(^|/)(\.[^./]|__MACOSX)|/$", each)]
            headers = [member for member in members if member.endswith(".hea")]
            chosen = PurePosixPath(chosen_part(members if part else headers or members, part, name))
            for member in map(PurePosixPath, members):
                if member == chosen or (chosen.suffix == ".hea" and member.parent == chosen.parent):
                    _copy(archive.open(str(member)), folder / member.name, name)
            return folder / chosen.name


def unpack_all(path: Path, name: str, cleanup: ExitStack) -> dict[str, Path]:
    folder = _folder(cleanup)
    with _explained(name), zipfile.ZipFile(path) as archive:
        check_unpacked_size(archive, name)
        members = enumerate(archive.namelist())
        return {member: _copy(archive.open(member), folder / str(number), name) for number, member in members}


def check_unpacked_size(archive: zipfile.ZipFile, name: str) -> None:
    _check_size(sum(member.file_size for member in archive.infolist()), name)


def chosen_part(parts: Sequence[str], choice: str | None, name: str) -> str:
    """The sheet or file that `--part` names, in any letter case and with or without its folder, or the only one."""
    wanted = None if choice is None else choice.strip().casefold()
    matches = [part for part in parts if part.casefold() == wanted] or [
        part
        for part in parts
        if wanted in (None, PurePosixPath(part).name.casefold(), PurePosixPath(part).stem.casefold())
    ]
    if len(matches) == 1:
        return matches[0]
    if not parts:
        raise InputError(f"{name} is empty")
    listing = ", ".join(map(repr, (matches or parts)[:_PARTS_LISTED])) + ", …" * (len(matches or parts) > _PARTS_LISTED)
    raise InputError(
        f"{name} has {'several parts' if matches else f'no part {choice!r}'}; pick one with --part: {listing}"
    )


def _folder(cleanup: ExitStack) -> Path:
    return Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="streamsnip-")))


def _copy(packed: IO[bytes], target: Path, name: str) -> Path:
    with packed, target.open("wb") as unpacked:
        while block := packed.read(_BYTES_A_READ):
            _check_size(unpacked.tell() + len(block), name)
            unpacked.write(block)
    return target


def _check_size(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB; unpack it first")


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise InputError(f"cannot unpack {name}: {error}") from error
