"""Files that already hold messages: captures, JSON and HL7. They are replayed as they are, bad messages too."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from streamsnip.errors import InputError
from streamsnip.stream.decoding import Piece
from streamsnip.stream.times import SECOND, to_datetime
from streamsnip_connectors.capture import Capture
from streamsnip_connectors.feeds import FeedDecoder
from streamsnip_connectors.kafka.record import Incomplete
from streamsnip_connectors.message_files import numbered_messages
from streamsnip_connectors.recordings.spans import seconds_to
from streamsnip_connectors.replay.sending import Sending

_LONGEST_PAUSE = 60 * SECOND


def captured(capture: Capture) -> Iterator[Sending]:
    """Timed by when the records were sent."""
    first = None
    for record in capture:
        first = record.timestamp if first is None else first
        at = (record.timestamp - first) / 1000
        # The daemon refused it whole, so its beginning must not be read as a message.
        value = None if isinstance(record.value, Incomplete) else record.value
        yield Sending(at, record.key, value, record.offset, record.partition, record.timestamp, record.headers)


def from_text(path: Path, name: str, decoder: FeedDecoder) -> Iterator[Sending]:
    """Keyed by source, and timed by each stream's own clock. Its jumps and long pauses are not waited out."""
    clocks: dict[tuple[str, str], tuple[int, float]] = {}
    now = 0.0
    for number, line in numbered_messages(path, name):
        parts = decoder.parts_in(line, None)
        for piece in [part for part in parts if isinstance(part, Piece)][:1]:
            stream, span = (piece.source, piece.channel), piece.end - piece.start
            end, at = clocks.get(stream, (piece.end, now))
            step = piece.end - end if abs(piece.end - end) <= max(_LONGEST_PAUSE, 2 * span) else span
            clocks[stream] = piece.end, at + step / SECOND
            now = max(now, at + step / SECOND)
        yield Sending(now, parts[0].source.encode() if parts else None, line, offset=number)


def selected(
    sendings: Iterable[Sending], decoder: FeedDecoder, channels: Collection[str], start: str | None, stop: str | None
) -> Iterator[Sending]:
    """The whole messages that begin in the span and hold one of the channels."""
    wanted = {channel.strip().casefold() for channel in channels}
    seen: set[str] = set()
    matched: set[str] = set()
    span: list[float] = []
    skipped = None
    for sending in sendings:
        pieces = decoder.pieces_in(sending.value, sending.key)
        seen.update(piece.channel for piece in pieces)
        chosen = [piece for piece in pieces if not wanted or wanted & _names_of(piece)]
        matched.update(*map(_names_of, chosen))
        if pieces and not span:
            origin = pieces[0].start
            for place, option, otherwise in ((start, "--from", "-inf"), (stop, "--to", "inf")):
                seconds = seconds_to(place, to_datetime(origin), option) if place else float(otherwise)
                span.append(origin + seconds * SECOND)
        if any(span[0] <= piece.start < span[1] for piece in chosen):
            skipped = sending.at if skipped is None else skipped
            sending.at -= skipped
            yield sending
    if absent := wanted - matched:
        raise InputError(f"no message has the channel {min(absent)!r}; there are {', '.join(map(repr, sorted(seen)))}")
    if skipped is None:
        raise InputError("no message begins between --from and --to")


def _names_of(piece: Piece) -> set[str]:
    """`abp` picks that channel of every bed, and `bed-1/abp`, as `find` lists it, that of one."""
    return {piece.channel.casefold(), f"{piece.source}/{piece.channel}".casefold()}
