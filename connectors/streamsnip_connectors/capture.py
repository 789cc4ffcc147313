"""The file that `streamsnip record` writes: every record of a topic, byte for byte, with its place and send time.

It is gzip-compressed JSON Lines, so `zcat` shows it. The first line names the format, its version and the topic;
each further line is a record, and a last line marks a clean end. Bytes are written as text with the `surrogateescape`
convention: a byte that is not part of valid UTF-8 is a lone surrogate, \\udc80 to \\udcff.
"""

import gzip
import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError
from streamsnip_connectors.kafka.record import Incomplete, Record

FORMAT = "streamsnip.capture"
VERSION = 1
LONGEST_LINE = 256 << 20

_OPENING = json.dumps({"format": FORMAT})[:-1].encode()
_END = {"end": True}


class CaptureWriter:
    """Creates `path`, readable by its owner alone since it holds patient data. An existing file is never replaced."""

    def __init__(self, path: Path, topic: str, partitions: int) -> None:
        with file_errors("create", path):
            self._file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        # Level 1: recording must keep up with a whole ward, and higher levels gain little on digits.
        self._gzip = gzip.GzipFile("", "wb", 1, self._file, mtime=0)
        self.count = 0
        self._line({"format": FORMAT, "version": VERSION, "topic": topic, "partitions": partitions})
        self.flush()

    def write(self, record: Record) -> None:
        line: dict[str, Any] = {
            "partition": record.partition,
            "offset": record.offset,
            "timestamp": record.timestamp,
            "key": _text(record.key),
            "headers": [(name, _text(content)) for name, content in record.headers],
            "value": _text(record.value),
        }
        if isinstance(record.value, Incomplete):
            line["incomplete"] = [record.value.why, record.value.size]
        self._line(line)
        self.count += 1

    def flush(self) -> None:
        """Everything written so far stays readable, whatever happens to the process or the machine."""
        self._gzip.flush()
        os.fsync(self._file.fileno())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: object, *exception: object) -> None:
        with self._file, self._gzip:
            if exception_type is None:
                self._line(_END)

    def _line(self, content: dict[str, Any]) -> None:
        self._gzip.write(json.dumps(content).encode() + b"\n")


class Capture:
    """A capture's records, in recorded order and in bounded memory. It can be iterated more than once.

    A file that was cut off gives every whole record before the cut, and `complete` is then False.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.complete: bool | None = None
        """None until the records have been read to the end."""
        line = next(self._lines(), b"")
        if not line.startswith(_OPENING):
            raise InputError(f"{path} is not a capture made by `streamsnip record`, or was cut off in its first line")
        try:
            header = json.loads(line)
            newer = header["version"] > VERSION
            if not newer:
                self.topic, self.partitions = str(header["topic"]), int(header["partitions"])
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"{path}, line 1: the capture's header is damaged") from error
        if newer:
            raise InputError(
                f"{path} is a capture of version {header['version']}, and this streamsnip reads up to {VERSION}; "
                "upgrade streamsnip"
            )

    def __iter__(self) -> Iterator[Record]:
        lines, ended = self._lines(), False
        next(lines)
        for number, line in enumerate(lines, 2):
            try:
                if ended:
                    raise ValueError("a line after the end")
                content = json.loads(line)
                ended = content == _END
                record = None if ended else self._record(content)
            except ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError:
                raise InputError(f"{self.path}, line {number}: this is not a captured record") from None
            if record:
                yield record
        self.complete = ended

    def _record(self, line: dict[str, Any]) -> Record:
        place = (int(line["partition"]), int(line["offset"]), int(line["timestamp"]))
        if not (0 <= place[0] < 2**31 and all(abs(number) < 2**63 for number in place)):
            raise ValueError("beyond Kafka's numbers")
        headers = [(str(name), _bytes(content)) for name, content in line["headers"]]
        value = _bytes(line["value"])
        if "incomplete" in line:
            why, size = line["incomplete"]
            value = Incomplete(value or b"", str(why), int(size))
        return Record(self.topic, *place, _bytes(line["key"]), value, headers)

    def _lines(self) -> Iterator[bytes]:
        with file_errors("read", self.path), gzip.open(self.path) as file:
            try:
                while (line := file.readline(LONGEST_LINE)).endswith(b"\n"):
                    yield line
            except EOFError:
                return
            except (gzip.BadGzipFile, zlib.error) as error:
                raise InputError(f"{self.path} is damaged, or is not a capture: {error}") from error
        if len(line) == LONGEST_LINE:
            raise InputError(f"{self.path} has a line of more than {LONGEST_LINE >> 20} MiB")


def is_capture(path: Path | str) -> bool:
    """Whether `path` is a file that starts like a capture, whatever its name and version."""
    try:
        if not Path(path).is_file():  # Looking into a pipe would use up its start.
            return False
        with gzip.open(path) as file:
            return file.read1(len(_OPENING)) == _OPENING
    except OSError, EOFError, zlib.error:
        return False


def _text(content: bytes | None) -> str | None:
    return None if content is None else content.decode(errors="surrogateescape")


def _bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode(errors="surrogateescape")
