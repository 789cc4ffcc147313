"""A piece together with the record that it came in, and how one that has to wait is stored."""

import zlib
from dataclasses import dataclass

import numpy as np

from streamsnip.stream.decoding import Piece
from streamsnip.stream.records import Inbound
from streamsnip.stream.state import pack, unpack

OVERHEAD = 700
"""Roughly the bytes of the Python objects behind one arrival."""


@dataclass(slots=True, eq=False)
class Arrival:
    piece: Piece
    inbound: Inbound
    number: int = 0
    """Counts the stream's arrivals."""
    frontier: int = 0
    """For a stray: the stream's own time when it came."""

    @property
    def nbytes(self) -> int:
        return OVERHEAD + self.piece.values.nbytes + len(self.inbound.value or b"")

    def packed_piece(self) -> bytes:
        piece = self.piece
        facts = [piece.start, piece.rate, piece.unit, piece.session]
        return pack(facts, zlib.compress(piece.values.astype("<f8").tobytes(), 1))

    def packed_original(self) -> bytes:
        record = self.inbound
        key_size = None if record.key is None else len(record.key)
        facts = [key_size, record.topic, record.partition, record.offset, record.timestamp]
        return pack(facts, (record.key or b"") + (record.value or b""))

    @classmethod
    def restore(cls, source: str, channel: str, number: int, piece: bytes, original: bytes) -> "Arrival":
        (start, rate, unit, session), samples = unpack(piece)
        (key_size, *place), record = unpack(original)
        values = np.frombuffer(zlib.decompress(samples), "<f8")
        inbound = Inbound(None if key_size is None else record[:key_size], record[key_size or 0 :], *place)
        return cls(Piece(source, channel, start, rate, values, unit, session), inbound, number)
