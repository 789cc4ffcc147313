"""The changelog's format.

A key is a JSON array: `["sessions", source]`, `[part, source, number]` or `[part, source, channel, number]`. A value is
a version byte, a line of JSON, and raw bytes. Nothing in it is ever executed.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from pydantic_core import from_json, to_json

from streamsnip.basics.arrays import Samples
from streamsnip.errors import StreamsnipError
from streamsnip.stream.records import Kind, Outbound
from streamsnip.stream.times import EARLIEST, LATEST, SECOND

VERSION = 2
"""Version 2 only added parts and fields, so the same code reads version 1."""


class Part(StrEnum):
    SESSIONS = "sessions"
    """A source's current and closed sessions."""
    CURSOR = "cursor"
    """Where a stream stands, and the samples that do not fill a block yet."""
    BLOCK = "block"
    """A few seconds of a stream's samples. Written once, deleted once."""
    HELD = "held"
    """A chunk that is waiting for its place."""
    ORIGINAL = "original"
    """The record that a held chunk came in, in case it has to be dead-lettered."""
    EXEMPLAR = "exemplar"
    """The example by which a pattern is recognised, so that it keeps its name."""
    CACHE = "cache"
    """Work that could be done again. Nothing about such a record may stop a restore."""


_PARTS = {part.value: part for part in Part}

Name = tuple[Part, int]
"""Tells apart the records of one stream, or of one source."""

SESSIONS: Name = (Part.SESSIONS, 0)

Count = Annotated[int, Field(ge=0, lt=2**62)]
Micros = Annotated[int, Field(ge=EARLIEST - 86_400 * SECOND, le=LATEST + 86_400 * SECOND)]
"""What a stored signal time must be."""


def pack(facts: object, blob: bytes = b"") -> bytes:
    return b"%c%b\n%b" % (VERSION, to_json(facts), blob)


def unpack(value: bytes) -> tuple[Any, bytes]:
    facts, _, blob = value[1:].partition(b"\n")
    return from_json(facts), blob


def blob_of(value: bytes) -> bytes:
    """The raw bytes alone, whatever comes before them."""
    return value[1:].partition(b"\n")[2]


def pack_samples(samples: Samples) -> bytes:
    packer = zlib.compressobj(1, wbits=12, memLevel=5)  # Setting up the usual tables would take longer than the work.
    return packer.compress(samples.astype("<f8").tobytes()) + packer.flush()


def unpack_samples(packed: bytes, most: int) -> Samples:
    unpacker = zlib.decompressobj()
    samples = unpacker.decompress(packed, 8 * most + 1)
    if not unpacker.eof:
        raise ValueError("the samples are cut off, or too many")
    return np.frombuffer(samples, "<f8")


def source_record(source: str, name: Name, value: bytes | None) -> Outbound:
    return Outbound(Kind.STATE, to_json([name[0], source] if name == SESSIONS else [name[0], source, name[1]]), value)


def stream_record(source: str, channel: str, name: Name, value: bytes | None) -> Outbound:
    return Outbound(Kind.STATE, to_json([name[0], source, channel, name[1]]), value)


@dataclass
class Changelog:
    """The newest value of every key that has one."""

    sources: dict[str, dict[Name, bytes]] = field(default_factory=lambda: defaultdict(dict))
    streams: dict[tuple[str, str], dict[Name, bytes]] = field(default_factory=lambda: defaultdict(dict))

    @classmethod
    def read(cls, records: Iterable[tuple[bytes | None, bytes | None]]) -> Changelog:
        newest: dict[bytes | None, bytes] = {}
        for key, value in records:
            if value is None:
                newest.pop(key, None)
            else:
                newest[key] = value
        changelog = cls()
        for key, value in newest.items():
            changelog._add(key, value)
        return changelog

    def _add(self, key: bytes | None, value: bytes) -> None:
        try:
            parts = from_json(key or b"")
        except ValueError:
            parts = None
        if isinstance(parts, list) and value and value[0] > VERSION and parts[:1] != [Part.CACHE]:
            raise StreamsnipError(
                f"the state topic holds state of version {value[0]}, and this streamsnip reads up to version "
                f"{VERSION}; run the newer streamsnip that wrote it, or use a new state topic and group"
            )
        match parts:
            case [Part.SESSIONS, str(source)]:
                self.sources[source][SESSIONS] = value
            case [Part.HELD | Part.ORIGINAL as part, str(source), int(number)]:
                self.sources[source][Part(part), number] = value
            case [str(part), str(source), str(channel), int(number)] if part in _PARTS:
                self.streams[source, channel][_PARTS[part], number] = value
            case _:
                raise StreamsnipError("the state topic holds a record that streamsnip did not write; give it its own")
