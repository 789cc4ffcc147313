"""Which dead letters would count if they were sent again, under the settings as they now are.

A window never takes samples behind its newest, and a run of old ones would look like a clock that was set back, which
closes it. So what is too late must not be sent. The input topic says how far each stream has come, or will have come
by the time the daemon reaches a record that is sent now.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from streamsnip.stream.decoding import Piece, decode_within_limits
from streamsnip.stream.records import Cause, Inbound, Rejected
from streamsnip.stream.settings import StreamSettings
from streamsnip_connectors.feeds import FeedDecoder
from streamsnip_connectors.kafka.record import Incomplete, Record
from streamsnip_connectors.recordings.spool import Shelf

Verdict = Literal["in time", "too late", "still refused", "already sent"]

_LATE_ALREADY = (Cause.LATE, Cause.STRAY_TIME, Cause.CLOSED_SESSION)
_RECENT = timedelta(minutes=2)


@dataclass(slots=True)
class DeadLetter:
    record: Record
    """As it was in the input topic, but without its value."""
    shelved: slice
    fingerprint: int
    """The hash of its value."""
    verdict: Verdict = "in time"
    why: str = ""
    source: str | None = None
    session: str | None = None
    middles: tuple[tuple[str, int], ...] = ()
    """Each piece's channel, and the time of its middle."""


class DeadLetters:
    def __init__(self, topic: str, decoder: FeedDecoder, settings: StreamSettings) -> None:
        self._topic, self._decoder, self._settings = topic, decoder, settings
        self._shelf = Shelf()
        self._places: set[tuple[int, int]] = set()
        self.letters: list[DeadLetter] = []

    def read(self, records: Iterable[Record], sources: Collection[str], causes: Collection[str]) -> None:
        """Take the dead letters of these sources and causes, or of all."""
        for record in records:
            facts = {name: (content or b"").decode(errors="replace") for name, content in record.headers}
            numbers = facts.get("partition", ""), facts.get("offset", "")
            if facts.get("topic") != self._topic or not all(map(str.isdecimal, numbers)):
                continue
            partition, offset = map(int, numbers)
            known = (partition, offset) in self._places  # A record of several pieces can be refused for each.
            self._places.add((partition, offset))
            if known or (causes and facts.get("cause") not in causes):
                continue
            if not sources or self._decoder.is_from(sources, record.value, record.key):
                original = Record(self._topic, partition, offset, record.timestamp, record.key, None)
                letter = DeadLetter(original, self._shelf.put(record.value or b""), hash(record.value))
                self._decode(letter, record.value, facts)
                self.letters.append(letter)
        self.letters.sort(key=lambda letter: (letter.record.partition, letter.record.offset))

    def judge(self, read_input: Callable[[timedelta | Literal["beginning"]], Iterable[Record]]) -> None:
        """Mark those that must not be sent. For a live feed the last minutes settle it, and the rest is not read."""
        for start in (_RECENT, "beginning"):
            if waiting := [letter for letter in self.letters if letter.verdict == "in time"]:
                self._judge(waiting, read_input(start))

    def record_of(self, letter: DeadLetter) -> Record:
        return letter.record._replace(value=self._shelf.get(letter.shelved))

    def close(self) -> None:
        self._shelf.close()

    def _decode(self, letter: DeadLetter, value: bytes | None, facts: dict[str, str]) -> None:
        try:
            if "truncated" in facts or isinstance(value, Incomplete):
                raise Rejected(Cause.TOO_LARGE, "only its beginning was kept")
            parts = decode_within_limits(self._decoder, Inbound(letter.record.key, value), self._settings)
        except Rejected as rejected:
            letter.verdict, letter.why = "still refused", rejected.detail
            return
        pieces = [part for part in parts if isinstance(part, Piece)]
        letter.source = parts[0].source if parts else None
        letter.session = pieces[0].session if pieces else None
        letter.middles = tuple((piece.channel, (piece.start + piece.end) // 2) for piece in pieces)
        if (refusal := getattr(parts, "refusal", None)) and refusal == (facts.get("cause"), facts.get("detail")):
            letter.verdict, letter.why = "still refused", refusal[1]
        elif not parts:
            letter.verdict, letter.why = "still refused", "it holds no samples that the settings use"
        elif facts.get("cause") in _LATE_ALREADY:
            letter.verdict, letter.why = "too late", "it was out of its stream's time when it first came"

    def _judge(self, waiting: list[DeadLetter], records: Iterable[Record]) -> None:
        keys = {letter.record.key or (letter.source or "").encode() for letter in waiting}
        own = {letter.fingerprint for letter in waiting}
        ends: dict[tuple[str | None, str], int] = {}
        newest: dict[str | None, tuple[Record, str | None, bool]] = {}
        taken: set[int] = set()  # hashes of the values that were not refused
        for record in records:
            if (record.key and record.key not in keys) or (record.partition, record.offset) in self._places:
                continue
            if (value := hash(record.value)) in own:
                taken.add(value)
            for part in self._decoder.parts_in(record.value, record.key):
                newest[part.source] = record._replace(value=None), part.session, isinstance(part, Piece)
                if isinstance(part, Piece):
                    ends[part.source, part.channel] = part.end
        for letter in waiting:
            if letter.source not in newest:
                continue
            last, session, has_samples = newest[letter.source]
            since = last.partition != letter.record.partition or last.offset > letter.record.offset
            if letter.fingerprint in taken:
                letter.verdict = "already sent"
            elif any(middle < ends.get((letter.source, channel), middle) for channel, middle in letter.middles):
                letter.verdict, letter.why = "too late", "its stream has gone on"
            elif since and not (letter.middles and has_samples and session == letter.session):
                letter.verdict, letter.why = "too late", "its session is over, or another has begun"
