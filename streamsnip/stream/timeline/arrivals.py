"""A piece together with the record that it came in, and how one that has to wait is stored."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from streamsnip.messages import Rate
from streamsnip.stream.decoding import Piece
from streamsnip.stream.records import Inbound
from streamsnip.stream.state import Count, Micros, pack, pack_samples, unpack, unpack_samples

OVERHEAD = 700
"""Roughly the bytes of the Python objects behind one arrival."""

_MOST_SAMPLES = 100_000
_PIECE = TypeAdapter(tuple[Micros, Rate, str | None, str | None])
_ORIGINAL = TypeAdapter(tuple[Count | None, str, int, int, int])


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
        return pack(facts, pack_samples(piece.values))

    def packed_original(self) -> bytes:
        record = self.inbound
        key_size = None if record.key is None else len(record.key)
        facts = [key_size, record.topic, record.partition, record.offset, record.timestamp]
        return pack(facts, (record.key or b"") + (record.value or b""))

    @classmethod
    def restore(cls, source: str, channel: str, number: int, piece: bytes, original: bytes) -> Arrival:
        (facts, samples), (place, record) = unpack(piece), unpack(original)
        start, rate, unit, session = _PIECE.validate_python(facts)
        key_size, topic, partition, offset, sent = _ORIGINAL.validate_python(place)
        values = unpack_samples(samples, _MOST_SAMPLES)
        key, value = None if key_size is None else record[:key_size], record[key_size or 0 :]
        inbound = Inbound(key, value, topic, partition, offset, sent)
        return cls(Piece(source, channel, start, rate, values, unit, session), inbound, number)
