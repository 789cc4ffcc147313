"""The messages in a text file: JSON, one a line or spread over many, or HL7."""

import codecs
import json
import re
from collections.abc import Iterator
from pathlib import Path

from streamsnip.basics.files import file_errors
from streamsnip.errors import InputError
from streamsnip_connectors.feeds import HL7_OPENING
from streamsnip_connectors.feeds.settings import FeedSettings

LONGEST_MESSAGE = 64 << 20
LARGEST_DOCUMENT = 256 << 20

Numbered = Iterator[tuple[int, bytes]]

# An array of objects, or an object that is indented. Neither has a message on each line.
_DOCUMENT_OPENING = re.compile(rb'\s*(?:\[\s*\{|\{\s*\n\s*")')
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")


def feed_of(path: Path, name: str, configured: FeedSettings | None) -> FeedSettings:
    """The settings to read the file's messages with. A file of HL7 needs none to be known as one."""
    feed = configured or FeedSettings()
    return FeedSettings(format="hl7") if feed.format != "hl7" and HL7_OPENING.match(_opening(path, name)) else feed


def numbered_messages(path: Path, name: str) -> Numbered:
    """Each message, with the line that it begins on. `name` is what errors call the file."""
    opening = _opening(path, name)
    if HL7_OPENING.match(opening):
        return _hl7_messages(path, name)
    return _objects(path, name) if _DOCUMENT_OPENING.match(opening) else _lines(path, name)


def _opening(path: Path, name: str) -> bytes:
    with file_errors("read", name), path.open("rb") as file:
        return file.read(4096).removeprefix(codecs.BOM_UTF8)


def _lines(path: Path, name: str) -> Numbered:
    # Latin-1 gives the bytes back as they were, and text mode knows HL7's line end, a bare carriage return.
    with file_errors("read", name), path.open(encoding="latin-1") as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_MESSAGE), ""), 1):
            _check_size(len(line), name, number)
            if content := line.encode("latin-1").removeprefix(codecs.BOM_UTF8).strip():
                yield number, content


def _hl7_messages(path: Path, name: str) -> Numbered:
    from streamsnip_connectors.feeds.hl7v2.messages import ENVELOPES, PADDING

    first, message = 0, bytearray()
    for number, line in _lines(path, name):
        segment = line.strip(PADDING)
        if segment.startswith(b"MSH") and message:
            yield first, bytes(message)
            message.clear()
        if segment and not segment.startswith(ENVELOPES):
            first = first if message else number
            message += segment + b"\r"
            _check_size(len(message), name, first)
    if message:
        yield first, bytes(message)


def _objects(path: Path, name: str) -> Numbered:
    with file_errors("read", name), path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        text = file.read(LARGEST_DOCUMENT)
    if len(text) == LARGEST_DOCUMENT:
        raise InputError(f"{name} is JSON of more than {LARGEST_DOCUMENT >> 20} MiB; save it with one message a line")
    scan, line, counted, end = json.JSONDecoder().raw_decode, 1, 0, 0
    while (start := _BETWEEN_OBJECTS.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            end = scan(text, start)[1]
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "it is too deep, or a number is too long")
            raise InputError(f"{name}, line {getattr(error, 'lineno', line)}: this is not JSON: {problem}") from None
        yield line, text[start:end].encode(errors="surrogateescape")


def _check_size(size: int, name: str, line: int) -> None:
    if size >= LONGEST_MESSAGE:
        raise InputError(f"{name}, line {line}: it is longer than {LONGEST_MESSAGE >> 20} MiB")
