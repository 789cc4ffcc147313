"""The lines of a JSON Lines file, as bytes."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError

LONGEST_LINE = 64 << 20


def numbered_lines(path: Path, name: str) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number. `name` is what messages call the file."""
    with file_errors("read", name), path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
            if len(line) == LONGEST_LINE:
                raise InputError(f"{name}, line {number}: it is longer than {LONGEST_LINE >> 20} MiB")
            if content := line.removeprefix(codecs.BOM_UTF8).strip():
                yield number, content
