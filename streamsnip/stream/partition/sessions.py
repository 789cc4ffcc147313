"""Which session a source is in, and which ones are over."""

from dataclasses import asdict, dataclass, field

from streamsnip.stream.decoding import Piece
from streamsnip.stream.records import Cause, Rejected
from streamsnip.stream.state import pack, unpack
from streamsnip.stream.times import SECOND

_REMEMBERED = 200
_SHORTEST_ABSENCE = 300 * SECOND


@dataclass
class Sessions:
    current: str | None = None
    began: int = 0
    closed: list[str] = field(default_factory=list)

    def enter(self, piece: Piece) -> None:
        """Make the piece's session the current one, or raise `Rejected` if it is over."""
        if piece.session in self.closed:
            if not (piece.names_patient and piece.start >= self.began + _SHORTEST_ABSENCE):
                raise Rejected(Cause.CLOSED_SESSION, "its session is over: the source has begun a newer one")
            self.closed.remove(piece.session)
        if self.current is not None:
            self.closed = [*self.closed, self.current][-_REMEMBERED:]
        self.current, self.began = piece.session, piece.start

    def packed(self) -> bytes:
        return pack(asdict(self))

    @classmethod
    def restore(cls, value: bytes) -> "Sessions":
        return cls(**unpack(value)[0])
