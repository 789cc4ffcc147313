"""One bed or device: its sessions, its streams, and which of them a piece belongs to."""

from dataclasses import replace

import numpy as np

from streamsnip.stream.decoding import FASTEST_NUMERIC, Piece
from streamsnip.stream.partition.presence import StreamPresence
from streamsnip.stream.partition.sessions import Sessions
from streamsnip.stream.settings import StreamSettings
from streamsnip.stream.timeline.arrivals import Arrival


class SourceStreams:
    def __init__(self, name: str, settings: StreamSettings) -> None:
        self.name = name
        self.sessions = Sessions(name)
        self.streams: dict[str, StreamPresence] = {}
        self._settings = settings

    @property
    def newest(self) -> int:
        """The start of the latest among its streams' last chunks."""
        return max((presence.last.start for presence in self.streams.values()), default=0)

    @property
    def last_sent(self) -> int:
        return max((presence.last.sent for presence in self.streams.values()), default=0)

    def leap_to(self, arrival: Arrival) -> int:
        """How much further the arrival's time has moved on than its send time has; 0 if that is not known."""
        sent = arrival.inbound.timestamp
        return (
            arrival.piece.start - self.newest - (sent - self.last_sent) * 1000 if min(sent, self.last_sent) > 0 else 0
        )

    def in_order(self) -> list[StreamPresence]:
        """In an order that a restart does not change."""
        return [presence for _, presence in sorted(self.streams.items())]

    def as_published(self, piece: Piece) -> Piece:
        """A piece of the current session, with the channel, rate, session and samples that its stream goes by."""
        namesake = self.streams.get(piece.channel)
        if namesake:
            piece = piece.on_grid_of(namesake.last.rate)
        if piece.rate <= FASTEST_NUMERIC:
            # Monitors give one name to a waveform and to the number that they derive from it, such as RESP.
            channel = f"{piece.channel} (numeric)"
            if channel in self.streams or (namesake and namesake.last.rate > FASTEST_NUMERIC):
                piece = replace(piece, channel=channel)
        if piece.names_patient:
            piece = replace(piece, session=piece.session and self.sessions.published, names_patient=False)
        presence = self.streams.get(piece.channel)
        if invalid := (presence.settings if presence else self._settings.for_channel(piece.channel)).invalid:
            piece = replace(piece, values=np.where(np.isin(piece.values, invalid), np.nan, piece.values))
        return piece
