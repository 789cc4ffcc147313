"""From the bytes of an input record to samples. Other feeds' decoders build on the helpers here."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import ValidationError

from streamsnip.basics.arrays import Samples
from streamsnip.basics.validation import problems_of
from streamsnip.messages import Chunk, Discharge, tidy_name
from streamsnip.stream.records import Cause, Inbound, Rejected
from streamsnip.stream.settings import StreamSettings
from streamsnip.stream.times import EARLIEST, LATEST, SECOND, span, to_micros

FASTEST_NUMERIC = 2.0
"""Up to this rate a channel is a numeric, such as a heart rate. Above it, it is a waveform."""

_MOST_SUMMARIES_A_CHUNK = 1000
_LONGEST_SPARSE_PIECE = 100_000
_LONGEST_DISCHARGE = 8192
_DISCHARGE = re.compile(rb'"schema"\s*:\s*"streamsnip\.discharge')


@dataclass(slots=True)
class Piece:
    """A decoded chunk, whatever feed it came from. `start` is in microseconds, and NaN is a missing sample."""

    source: str
    channel: str
    start: int
    rate: float
    values: Samples
    unit: str | None = None
    session: str | None = None
    names_patient: bool = False
    """Whether `session` is the patient's own reference, in whose place an opaque value must be published."""
    rate_inferred: bool = False
    """Whether the rate was read off the samples' own times, so that the stream's may be a multiple of it."""
    end: int = field(init=False)

    def __post_init__(self) -> None:
        self.source, self.channel = tidy_name(self.source), tidy_name(self.channel)
        self.unit, self.session = tidy_name(self.unit or "") or None, tidy_name(self.session or "") or None
        self.end = self.start + span(len(self.values), self.rate)

    def on_grid_of(self, rate: float) -> Piece:
        """At the stream's `rate`, with the samples in between missing, if the piece may be a sparse stretch of it."""
        step = round(rate / self.rate) if self.rate_inferred else 1
        size = (len(self.values) - 1) * step + 1
        if step < 2 or size > _LONGEST_SPARSE_PIECE or not math.isclose(rate, step * self.rate, rel_tol=1e-6):
            return self
        values = np.full(size, np.nan)
        values[::step] = self.values
        return replace(self, rate=rate, values=values)


@dataclass(slots=True)
class Ending:
    """A decoded discharge: the source's session is over."""

    source: str
    session: str | None = None
    """Only if it is this one, as it is published or as the pieces name it."""

    def __post_init__(self) -> None:
        self.source, self.session = tidy_name(self.source), self.session and tidy_name(self.session)


class PartlyRead(list[Piece | Ending]):
    """The pieces that a record gave although another part of it was refused."""

    def __init__(self, pieces: Sequence[Piece | Ending], refusal: Rejected) -> None:
        super().__init__(pieces)
        self.refusal = refusal.cause, refusal.detail


Decoder = Callable[[bytes, bytes | None], Sequence[Piece | Ending]]
"""Gives the pieces in one record's value and key, or raises `Rejected` if there are none."""


def decode_chunk(value: bytes, key: bytes | None = None, model: type[Chunk] = Chunk) -> list[Piece]:
    """The decoder of streamsnip's own JSON chunk."""
    try:
        chunk = model.model_validate_json(value, strict=True)
    except ValidationError as error:
        raise rejection(error) from None
    values = np.array(chunk.values, dtype=np.float64)
    return [Piece(chunk.source, chunk.channel, to_micros(chunk.start), chunk.rate, values, chunk.unit, chunk.session)]


def decode_discharge(value: bytes) -> Ending | None:
    """The discharge that `value` is, if it says that it is one. It may come among the messages of any feed."""
    if len(value) > _LONGEST_DISCHARGE or b"streamsnip.discharge" not in value or not _DISCHARGE.search(value):
        return None
    try:
        discharge = Discharge.model_validate_json(value, strict=True)
    except ValidationError as error:
        raise rejection(error) from None
    return Ending(discharge.source, discharge.session)


def decode_within_limits(decoder: Decoder, inbound: Inbound, settings: StreamSettings) -> Sequence[Piece | Ending]:
    """The record's pieces, if all of them are fit to take in."""
    if not inbound.value:
        raise Rejected(Cause.MALFORMED, "the message is empty")
    limits = settings.limits
    size = len(inbound.value) + len(inbound.key or b"")
    if size > limits.message_bytes:
        raise Rejected(Cause.TOO_LARGE, f"it has {size:,} bytes; limits.message_bytes is {limits.message_bytes:,}")
    ending = decode_discharge(inbound.value)
    pieces = [ending] if ending else decoder(inbound.value, inbound.key)
    # Producers spread such records over the partitions, each of which would summarise its share as the whole stream.
    # Partition 0 is spared, since it may be the topic's only one.
    if inbound.key is None and inbound.partition > 0:
        raise Rejected(Cause.INVALID, "it has no key, which scatters a stream over the partitions; key it by source")
    for piece in pieces:
        if isinstance(piece, Ending):
            continue
        if not (piece.source and piece.channel):
            raise Rejected(Cause.INVALID, f"{'channel' if piece.source else 'source'}: is blank")
        if (count := len(piece.values)) > limits.chunk_samples:
            raise Rejected(
                Cause.TOO_LARGE, f"it has {count:,} samples; limits.chunk_samples is {limits.chunk_samples:,}"
            )
        if not EARLIEST <= piece.start <= piece.end <= LATEST:
            raise Rejected(Cause.INVALID, "its samples do not lie between the years 100 and 9900")
        if count > _MOST_SUMMARIES_A_CHUNK:
            channel = settings.for_channel(piece.channel).at_rate(piece.rate)
            if piece.end - piece.start > _MOST_SUMMARIES_A_CHUNK * max(channel.every, channel.length) * SECOND:
                raise Rejected(Cause.TOO_LARGE, f"it spans more than {_MOST_SUMMARIES_A_CHUNK:,} summaries")
    return pieces


def rejection(error: ValidationError) -> Rejected:
    """Name the first thing that is wrong, without quoting the input."""
    first = problems_of(error)[0]
    if first.kind == "json_invalid":
        return Rejected(Cause.MALFORMED, first.message)
    problem = first.describe("the message").replace(str(10**100), "1e100")
    hint = "; write a missing sample as null" if first.kind == "finite_number" and "value" in problem else ""
    return Rejected(Cause.INVALID, problem + hint)
