"""Which session a source is in, and which ones are over. One rule holds for all feeds:

| A chunk of                                  | Is                                                            |
|---------------------------------------------|---------------------------------------------------------------|
| the current session, or of none             | used                                                          |
| a session never seen                        | the start of that session, which ends the current one         |
| a closed session, stamped in the past       | refused                                                       |
| a closed session, newer than all the others | held: refused if the current session goes on, else it is back |

After a discharge, having no session counts as a closed one too.
"""

import hashlib

from pydantic import BaseModel
from pydantic_core import to_json

from streamsnip.stream.decoding import Piece
from streamsnip.stream.records import Outbound
from streamsnip.stream.state import SESSIONS, Count, Name, Part, pack, source_record, unpack
from streamsnip.stream.timeline.arrivals import OVERHEAD, Arrival
from streamsnip.stream.timeline.placing import HELD_BYTES, WITNESSES
from streamsnip.stream.times import SECOND, Micros

_REMEMBERED = 200
_LATE_WITHOUT_SESSION = 300 * SECOND  # Any earlier, and it is rather the next device, whose clock is behind.


class _Facts(BaseModel):
    """The sessions record. Version 1 had only the first three fields."""

    current: str | None = None
    began: Micros = 0
    closed: list[str] = []
    opaque: str | None = None
    """What is published in place of `current`, if that stands for a patient."""
    discharged: tuple[Micros, int] | None = None
    """Until the next session begins: the start of the last chunk, and when the discharge was sent."""
    returning: list[tuple[str, bool, Count]] = []
    """For each held chunk: its channel, whether it names a patient, and the number of its original record."""


class Sessions:
    def __init__(self, source: str) -> None:
        self._source = source
        self._facts = _Facts()
        self._returning: list[Arrival] = []
        self._held: dict[Name, bytes] = {}
        self._stored: dict[Name, bytes] = {}

    @property
    def published(self) -> str | None:
        return self._facts.opaque or self._facts.current

    @property
    def discharge_sent(self) -> int | None:
        """When the discharge was sent, if no session has begun since."""
        return self._facts.discharged[1] if self._facts.discharged else None

    @property
    def holding(self) -> bool:
        return bool(self._returning)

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
        return piece.session is None or not {piece.session, _identity(piece)}.isdisjoint(self._facts.closed)

    def is_late(self, piece: Piece, newest: int) -> bool:
        """For a piece of a closed session. `newest` is the start of the source's newest chunk."""
        behind = (self._facts.discharged[0] if self._facts.discharged else newest) - piece.start
        return behind >= 0 and (piece.session is not None or behind < _LATE_WITHOUT_SESSION)

    def opposes(self, piece: Piece) -> bool:
        """Whether the piece shows that the held chunks' session has not come back to stay."""
        return self.holding and piece.session not in (None, self._returning[0].piece.session)

    def hold(self, arrival: Arrival) -> None:
        number, piece, facts = len(self._returning), arrival.piece, self._facts
        self._held[Part.HELD, number] = arrival.packed_piece()
        if number and arrival.inbound == self._returning[-1].inbound:
            original = facts.returning[-1][2]
        else:
            original, self._held[Part.ORIGINAL, number] = number, arrival.packed_original()
        self._returning.append(arrival)
        facts.returning.append((piece.channel, piece.names_patient, original))

    def has_stayed(self, seconds: float) -> bool:
        """Whether the newest held chunk's channel has sent enough signal, or no more can be held."""
        channel = self._returning[-1].piece.channel
        spans = {a.piece.start: a.piece.end - a.piece.start for a in self._returning if a.piece.channel == channel}
        size = sum(map(len, self._held.values())) + sum(OVERHEAD + a.piece.values.nbytes for a in self._returning)
        return size > HELD_BYTES or (len(spans) >= WITNESSES and sum(spans.values()) >= seconds * SECOND)

    def take_held(self) -> list[Arrival]:
        held, self._returning, self._held, self._facts.returning = self._returning, [], {}, []
        return held

    def begin(self, piece: Piece) -> None:
        before = self.published
        self._close_current()
        facts = self._facts
        facts.closed = [name for name in facts.closed if name not in (piece.session, _identity(piece))]
        facts.current, facts.began, facts.discharged = _identity(piece), piece.start, None
        if piece.names_patient and piece.session:
            facts.opaque = self._opaque(before)

    def conceal(self, piece: Piece) -> None:
        """Go on with the session that `exposes` the piece's patient, under an opaque name."""
        self._facts.current, self._facts.opaque = _identity(piece), self._opaque(None)

    def discharge(self, newest: int, sent: int) -> None:
        self._close_current()
        self._facts.discharged = newest, sent

    def forget(self) -> None:
        self._facts = _Facts()

    def changed_state(self) -> list[Outbound]:
        """The records that bring the changelog up to date."""
        facts, stored = self._facts, self._stored
        known = facts.current or facts.closed or facts.discharged
        self._stored = records = ({SESSIONS: pack(facts)} if known else {}) | self._held
        changed = [name for name in stored | records if records.get(name) != stored.get(name)]
        return [source_record(self._source, name, records.get(name)) for name in changed]

    def restore(self, records: dict[Name, bytes]) -> None:
        """If this raises, the source has no session, and `changed_state` deletes the records."""
        self._stored = records
        facts = _Facts.model_validate(unpack(records[SESSIONS])[0])
        returning = []
        for number, (channel, names_patient, original) in enumerate(facts.returning):
            packed = records[Part.HELD, number], records[Part.ORIGINAL, original]
            returning.append(Arrival.restore(self._source, channel, 0, *packed))
            returning[-1].piece.names_patient = names_patient
        self._facts, self._returning = facts, returning
        self._held = {name: value for name, value in records.items() if name != SESSIONS and returning}

    def _close_current(self) -> None:
        facts = self._facts
        if facts.current is not None:
            facts.closed = [*facts.closed, facts.current][-_REMEMBERED:]
        facts.current = facts.opaque = None

    def _opaque(self, before: str | None) -> str:
        """Made only of what is published anyway, so that no guess at the patient can be checked against it."""
        return hashlib.blake2b(to_json([self._source, self._facts.began, before]), digest_size=8).hexdigest()


def _identity(piece: Piece) -> str | None:
    """The session as the changelog remembers it, which goes on for a while after the patient's samples are gone."""
    return _digest(piece.session) if piece.names_patient and piece.session else piece.session


def _digest(reference: str) -> str:
    return "patient:" + hashlib.blake2b(reference.encode(errors="replace"), digest_size=12).hexdigest()
