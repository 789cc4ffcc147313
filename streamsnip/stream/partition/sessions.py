"""Which session a source is in, and which ones are over. One rule holds for all feeds:

| A chunk of                                  | Is                                                            |
|---------------------------------------------|---------------------------------------------------------------|
| the current session, or of none             | used                                                          |
| a session never seen                        | the start of that session, which ends the current one         |
| a closed session, stamped in the past       | refused                                                       |
| a closed session, newer than all the others | held: refused if the current session goes on, else it is back |

After a discharge, having no session counts as a closed one too, and nothing is held, since that would store samples:
the chunks that may have been under way are refused, and the first one after them begins a session.
"""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field

from pydantic import BaseModel
from pydantic_core import to_json

from streamsnip.stream.decoding import Piece
from streamsnip.stream.records import Outbound
from streamsnip.stream.state import SESSIONS, Count, Micros, Name, Part, pack, source_record, unpack
from streamsnip.stream.timeline.arrivals import OVERHEAD, Arrival
from streamsnip.stream.timeline.placing import HELD_BYTES, WITNESSES
from streamsnip.stream.times import EARLIEST, SECOND

_REMEMBERED = 200
_DIGEST = "patient:"
# A former patient is remembered by one byte, which so many record numbers share that trying them singles out none.
_TAG_LENGTH, _PATIENTS_REMEMBERED = len(_DIGEST) + 2, 4
_OTHER_CLOCK = 300 * SECOND  # Times that disagree by more come from another device's clock, not from delay.


class _Facts(BaseModel):
    """The sessions record. Version 1 had only the first three fields."""

    current: str | None = None
    began: Micros = 0
    closed: list[str] = []
    opaque: str | None = None
    """What is published in place of `current`, if that stands for a patient."""
    former: list[tuple[str, Micros]] = []
    """In place of `closed`, where sessions stand for patients: each one's tag, and when the stay began."""
    discharged: tuple[Micros, int] | None = None
    """Until the next session begins: the start of the last chunk, and when the discharge was sent."""
    leap: tuple[str, int] | None = None
    """The session before, if the one after it began with a clock far ahead of its own, and by how much."""
    returning: list[tuple[str, bool, Count]] = []
    """For each held chunk: its channel, whether it names a patient, and the number of its original record."""


@dataclass
class _Returning:
    """The held chunks of a closed session."""

    arrivals: list[Arrival] = field(default_factory=list)
    records: dict[Name, bytes] = field(default_factory=dict)
    spans: defaultdict[str, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    """By channel and start, so that a repeat counts once."""
    nbytes: int = 0
    original: int = 0
    """The number of the newest original record, which all the pieces of one message share."""

    def add(self, arrival: Arrival) -> None:
        number, piece = len(self.arrivals), arrival.piece
        self.records[Part.HELD, number] = arrival.packed_piece()
        if number and arrival.inbound == self.arrivals[-1].inbound:
            self.nbytes += OVERHEAD + piece.values.nbytes
        else:
            self.nbytes += arrival.nbytes
            self.original, self.records[Part.ORIGINAL, number] = number, arrival.packed_original()
        self.spans[piece.channel][piece.start] = piece.end - piece.start
        self.arrivals.append(arrival)


class Sessions:
    def __init__(self, source: str) -> None:
        self._source = source
        self._facts = _Facts()
        self._returning = _Returning()
        self._stored: dict[Name, bytes] = {}

    @property
    def published(self) -> str | None:
        return self._facts.opaque or self._facts.current

    @property
    def discharge_sent(self) -> int | None:
        """When the discharge was sent, if no session has begun since."""
        return self._facts.discharged[1] if self._facts.discharged else None

    def is_current(self, piece: Piece) -> bool:
        return not self._facts.discharged and (piece.session is None or _identity(piece) == self._facts.current)

    def is_called(self, session: str) -> bool:
        """Whether this is the current session, as it is published or as the feed names it."""
        return session == self.published or _digest(session) == self._facts.current

    def exposes(self, piece: Piece) -> bool:
        """Whether the current session is the piece's patient, under the very reference that must not be published."""
        return piece.names_patient and piece.session is not None and piece.session == self._facts.current

    def is_closed(self, piece: Piece) -> bool:
        """For a piece that is not of the current session."""
        if piece.session is None or piece.session in self._facts.closed:
            return True
        # A new patient may have the same tag, and must not be locked out by a clock that was reset.
        own = _remembered(_identity(piece))
        return any(tag == own and piece.start > began - _OTHER_CLOCK for tag, began in self._facts.former)

    def is_late(self, piece: Piece, newest: int, under_way: float) -> bool:
        """For a piece of a closed session. `newest` is the start of the source's newest chunk.

        At a discharge, up to `under_way` seconds of signal are taken to have been sent but not yet received.
        """
        if self._facts.discharged:
            newest = self._facts.discharged[0] + round(under_way * SECOND)
        behind = newest - piece.start
        if self._facts.leap and self._facts.leap[0] == _remembered(_identity(piece)):
            behind -= self._facts.leap[1]
        return behind >= 0 and (piece.session is not None or behind < _OTHER_CLOCK)

    def opposes(self, piece: Piece) -> bool:
        """Whether the piece shows that the held chunks' session has not come back to stay."""
        held = self._returning.arrivals
        return bool(held) and piece.session not in (None, held[0].piece.session)

    def hold(self, arrival: Arrival, seconds: float) -> bool:
        """Returns whether the session has stayed: one channel has that many seconds held, or no more fits."""
        returning, piece = self._returning, arrival.piece
        returning.add(arrival)
        self._facts.returning.append((piece.channel, piece.names_patient, returning.original))
        spans = returning.spans[piece.channel]
        return returning.nbytes > HELD_BYTES or (len(spans) >= WITNESSES and sum(spans.values()) >= seconds * SECOND)

    def take_held(self) -> list[Arrival]:
        held, self._returning, self._facts.returning = self._returning.arrivals, _Returning(), []
        return held

    def begin(self, piece: Piece, leap: int) -> None:
        """`leap` is how much further the piece's time has moved on from the chunk before than the send time has."""
        facts, before = self._facts, self._facts.opaque
        facts.leap = (_remembered(facts.current), leap) if facts.current and leap > _OTHER_CLOCK else None
        self._close_current()
        facts.closed = [name for name in facts.closed if name != piece.session]
        facts.current, facts.began, facts.discharged = piece.session, piece.start, None
        if piece.names_patient and piece.session:
            self.conceal(before)

    def conceal(self, before: str | None = None) -> None:
        """The sessions are patients' references: keep only a digest of the current one, and publish an opaque name.

        That name is made only of what is published anyway, so no guess at the patient can be checked against it.
        """
        facts = self._facts
        facts.current = facts.current and _digest(facts.current)
        earlier = [(_remembered(_digest(name)), EARLIEST) for name in facts.closed]
        facts.closed, facts.former = [], [*facts.former, *earlier][-_PATIENTS_REMEMBERED:]
        if facts.leap and not facts.leap[0].startswith(_DIGEST):
            facts.leap = _remembered(_digest(facts.leap[0])), facts.leap[1]
        facts.opaque = hashlib.blake2b(to_json([self._source, facts.began, before]), digest_size=8).hexdigest()

    def discharge(self, newest: int, sent: int) -> None:
        self._close_current()
        self._facts.discharged = newest, sent

    def forget(self) -> None:
        self._facts = _Facts()

    def changed_state(self) -> list[Outbound]:
        """The records that bring the changelog up to date."""
        facts, stored = self._facts, self._stored
        known = facts.current or facts.closed or facts.former or facts.discharged
        self._stored = records = ({SESSIONS: pack(facts)} if known else {}) | self._returning.records
        changed = [name for name in stored | records if records.get(name) != stored.get(name)]
        return [source_record(self._source, name, records.get(name)) for name in changed]

    def restore(self, records: dict[Name, bytes]) -> None:
        """If this raises, the source has no session, and `changed_state` deletes the records."""
        self._stored = records
        facts = _Facts.model_validate(unpack(records[SESSIONS])[0])
        returning = _Returning()
        for number, (channel, names_patient, original) in enumerate(facts.returning):
            packed = records[Part.HELD, number], records[Part.ORIGINAL, original]
            arrival = Arrival.restore(self._source, channel, 0, *packed)
            arrival.piece.names_patient = names_patient
            returning.add(arrival)
        self._facts, self._returning = facts, returning

    def _close_current(self) -> None:
        facts = self._facts
        if facts.current and facts.opaque:
            facts.former = [*facts.former, (_remembered(facts.current), facts.began)][-_PATIENTS_REMEMBERED:]
        elif facts.current is not None:
            facts.closed = [*facts.closed, facts.current][-_REMEMBERED:]
        facts.current = facts.opaque = None


def _identity(piece: Piece) -> str | None:
    """The session as the changelog knows it while it lasts."""
    return _digest(piece.session) if piece.names_patient and piece.session else piece.session


def _remembered(identity: str | None) -> str:
    """The session as the changelog knows it once it is over, which goes on after the patient's samples are gone."""
    return identity[:_TAG_LENGTH] if identity and identity.startswith(_DIGEST) else identity or ""


def _digest(reference: str) -> str:
    return _DIGEST + hashlib.blake2b(reference.encode(errors="replace"), digest_size=12).hexdigest()
