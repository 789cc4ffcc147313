"""Changes to whose chunks they are and when. A message that is no valid chunk passes through unchanged."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic_core import from_json

from streamsnip.errors import InputError
from streamsnip.messages import LONGEST_NAME
from streamsnip.stream.decoding import Piece
from streamsnip.stream.times import to_datetime
from streamsnip_connectors.feeds import FeedDecoder, unframed
from streamsnip_connectors.replay.sending import Sending

Sendings = Iterable[Sending]


def opened(sendings: Sendings, decoder: FeedDecoder) -> Iterator[Sending]:
    """With the fields of saved chunks and discharges ready for editing."""
    for sending in sendings:
        if isinstance(sending.content, bytes):
            value = sending.content
            for part in decoder.parts_in(value, sending.key):
                with suppress(OverflowError):
                    start = {"start": to_datetime(part.start)} if isinstance(part, Piece) else {}
                    sending.content = from_json(unframed(value)) | start
        yield sending


def with_source(sendings: Sendings, source: str) -> Iterator[Sending]:
    first = None
    for sending in sendings:
        if isinstance(sending.content, dict):
            own = sending.content["source"]
            first = first or own
            if own != first:
                raise InputError(f"--source would mix the file's sources {first!r} and {own!r}; leave it out")
            sending = sending.with_fields(source=source)
        yield sending


def with_session(sendings: Sendings, session: str) -> Iterator[Sending]:
    """A chunk that has a session keeps it after the new one, so that a change of patient is still one."""
    for sending in sendings:
        if isinstance(sending.content, dict) and ("start" in sending.content or sending.content.get("session")):
            own = sending.content.get("session")
            sending = sending.with_fields(
                session=f"{session}-{own[len(session) + 1 - LONGEST_NAME :]}" if own else session
            )
        yield sending


def fanned_out(sendings: Sendings, beds: int) -> Iterator[Sending]:
    """Each chunk once for every bed: from `source-01`, `source-02` and so on."""
    suffixes = [f"-{number:0{len(str(beds))}}" for number in range(1, beds + 1)]
    for sending in sendings:
        if isinstance(sending.content, dict):
            source = sending.content["source"]
            yield from (sending.with_fields(source=source + suffix) for suffix in suffixes)
        else:
            yield sending


def shifted_to_now(sendings: Sendings) -> Iterator[Sending]:
    """With the first chunk starting now, and the others as far from it as they were."""
    shift = None
    for sending in sendings:
        if isinstance(sending.content, dict) and "start" in sending.content:
            if shift is None:
                shift = datetime.now(UTC).replace(microsecond=0) - sending.content["start"]
            sending = shifted(sending, shift)
        yield sending


def shifted(sending: Sending, shift: timedelta) -> Sending:
    if isinstance(sending.content, dict) and "start" in sending.content:
        with suppress(OverflowError):  # a chunk stamped at the end of the calendar stays as absurd as it is
            return sending.with_fields(start=sending.content["start"] + shift)
    return sending
