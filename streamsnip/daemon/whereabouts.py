"""What one partition does about its streams being in other partitions too, or having vanished from its state.

| Elsewhere                                              | The stream | So                                        |
|--------------------------------------------------------|------------|-------------------------------------------|
| The same channel, over the same signal time            | is split   | an event; its summaries are withheld      |
| Other channels of the bed, over the same signal time   | scattered  | an event                                  |
| The channel or the bed goes on, and here it has ceased | has moved  | its window is closed; it is never silent  |

A split ends when one side has ceased, and so has moved. Sightings go into the partition's own batches, so those that
are committed name just the streams of its committed state.
"""

import logging
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from streamsnip.daemon.sightings import Channels, Place, Rival, Sighting, Sightings, Standing, put, sighting_record
from streamsnip.messages import stream_key
from streamsnip.stream.analysis.publishing import Publisher
from streamsnip.stream.records import Kind, Outbound
from streamsnip.stream.times import SECOND

if TYPE_CHECKING:
    from streamsnip.stream.decoding import Piece
    from streamsnip.stream.partition.partition import PartitionStreams

log = logging.getLogger(__name__)

CEASED_SECONDS = 10.0
CEASED_CHUNKS = 2.5
"""More than the two of a channel whose chunks alternate between partitions, and less than the three of silence."""
REFRESH_SECONDS = 30
"""How far a published sighting may fall behind, unless its bed is in another partition too."""

_DETAILS: dict[Standing, str] = {
    "split": "it arrives in partitions {} and {}, so neither window is whole and its summaries are withheld",
    "scattered": "its bed arrives in partitions {} and {}, so a new session in one closes no window in the other",
}
_ADVICE = "; key every record by its source, and give all producers the same partitioner"

Name = tuple[str, str]


class Whereabouts:
    """Call it from the thread that feeds `streams`."""

    def __init__(self, partition: int, streams: PartitionStreams, sightings: Sightings, silent_after: float) -> None:
        self._partition, self._streams, self._sightings = partition, streams, sightings
        self._ceased_after = min(CEASED_SECONDS, silent_after / 2)
        self._own = sightings.own(partition)
        self._published: dict[Name, Sighting] = {}
        self._erased: set[Name] = set()
        self._changed: set[Name] = set()
        self._ticked: dict[Name, float] = {}
        """The time of the first tick after each stream's last chunk."""
        self._unsummarised: dict[bytes, Name] = {}
        self._shared: set[bytes] = set()
        """The keys that another partition had too, as of the last batch."""
        self._leaving: dict[bytes, Standing] = {}
        """The keys that go on in another partition, and whose closing here has yet to come out of a batch."""

    @property
    def split(self) -> int:
        """How many of the streams are split or scattered."""
        return sum(sighting.standing != "whole" for _, sighting in _each(self._own))

    def restored(self, damage: str | None) -> None:
        """`damage` says why the state that the streams were given may lack some of them."""
        held = self._streams.names()
        lost = [each for each in _each(self._sightings.committed(self._partition)) if each[0] not in held]
        if damage and lost:
            log.error("windows were lost", extra={"partition": self._partition, "streams": len(lost), "cause": damage})
            for name, last in lost:
                detail = f"the window was lost because {damage}"
                event = Publisher(*name).event("window_closed", last.session, last.end, detail, reason="state_lost")
                self._streams.emit(event)
        self.publish()

    def saw(self, pieces: Iterable[Piece], sent: int) -> None:
        for piece in pieces:
            name, span = (piece.source, piece.channel), piece.end - piece.start
            if sighting := self._own.get(piece.source, {}).get(piece.channel):
                sighting.session, sighting.start = piece.session, min(sighting.start, piece.start)
                sighting.end, sighting.span, sighting.sent = piece.end, span, sent if sent > 0 else sighting.sent
            else:
                self._add(name, Sighting(session=piece.session, start=piece.start, end=piece.end, span=span, sent=sent))
            self._changed.add(name)
            self._ticked.pop(name, None)

    def tick(self, now: float) -> None:
        """Close the streams that have moved. Call it only while caught up, and before the streams' own tick."""
        for name, ours, rivals in self._contested():
            waited = now - self._ticked.setdefault(name, now)
            ceased = waited >= max(self._ceased_after, CEASED_CHUNKS * ours.span / SECOND)
            if ceased and any(rival.succeeds(name[1], ours) for rival in rivals):
                log.info("a stream has moved", extra={"stream": "/".join(name), "partition": self._partition})
                self._streams.close_moved(*name)
                if any(name[1] in rival.channels for rival in rivals):
                    self._leaving[stream_key(*name)] = ours.standing
        self.publish()

    def publish(self) -> None:
        """Put what the other partitions should know into the next batch."""
        self._follow_streams()
        contested = {name: rivals for name, _, rivals in self._contested()}
        for name, ours in _each(self._own):
            self._judge(name, ours, contested.get(name, ()))
            if name in self._changed and (name in contested or _behind(self._published.get(name), ours)):
                self._changed.remove(name)
                self._published[name] = ours.model_copy()
                self._streams.emit(sighting_record(Place(*name, self._partition), ours))

    def sound(self, outbound: Iterable[Outbound]) -> list[Outbound]:
        """A batch's records, less those that a split or a move has made untrue by now."""
        withheld = {key for key, standing in self._leaving.items() if standing == "split"}
        superseded, shared = set(self._leaving), set()
        for name, ours, rivals in self._contested():
            if any(name[1] in rival.channels for rival in rivals):
                shared.add(stream_key(*name))
            if any(rival.standing_of(name[1], ours) == "split" for rival in rivals):
                withheld.add(stream_key(*name))
            elif any(rival.supersedes(name[1], ours) for rival in rivals):
                superseded.add(stream_key(*name))
        # The summary of a window that has moved here is ours to remove, so that this cannot overtake our first one.
        inherited, self._shared = (self._shared - shared) & self._unsummarised.keys(), shared
        kept = [Outbound(Kind.CURRENT, key, None) for key in sorted(inherited)]
        for record in outbound:
            if record.label == "window_closed":
                self._leaving.pop(record.key or b"", None)
            if record.key in withheld and (record.kind is Kind.SUMMARY or record.label == "change"):
                continue
            if record.kind is Kind.CURRENT:
                if record.key in superseded:
                    continue
                if record.key in withheld:
                    record = Outbound(Kind.CURRENT, record.key, None)  # It may have displaced the split's tombstone.
            if record.kind is Kind.SUMMARY and (first := self._unsummarised.pop(record.key or b"", None)):
                self._own[first[0]][first[1]].summarised = True
                self._changed.add(first)
            kept.append(record)
        return kept

    def close(self) -> None:
        self._sightings.disown(self._partition)

    def _add(self, name: Name, sighting: Sighting) -> None:
        put(self._own, *name, sighting)
        if not sighting.summarised:
            self._unsummarised[stream_key(*name)] = name

    def _follow_streams(self) -> None:
        """Take over the committed sightings of the streams that are here, and erase those of all others."""
        held, committed = self._streams.names(), dict(_each(self._sightings.committed(self._partition)))
        known = {name for name, _ in _each(self._own)}
        self._erased &= committed.keys()
        for name in sorted((committed.keys() & held) - known - self._erased):
            self._published[name] = committed[name]
            self._add(name, committed[name].model_copy())
        for name in sorted((known | (committed.keys() - self._erased)) - held):
            put(self._own, *name, None)
            self._erased.add(name)
            self._changed.discard(name)
            self._published.pop(name, None)
            self._ticked.pop(name, None)
            self._unsummarised.pop(stream_key(*name), None)
            self._streams.emit(sighting_record(Place(*name, self._partition), None))

    def _contested(self) -> list[tuple[Name, Sighting, list[Rival]]]:
        contested = []
        for source, others in sorted(self._sightings.elsewhere(self._partition).items()):
            rivals = [Rival(partition, channels) for partition, channels in sorted(others.items())]
            contested += [((source, channel), ours, rivals) for channel, ours in self._own[source].items()]
        return contested

    def _judge(self, name: Name, ours: Sighting, rivals: Iterable[Rival]) -> None:
        found = {rival.standing_of(name[1], ours): rival.partition for rival in rivals}
        standing: Standing = next((worst for worst in _DETAILS if worst in found), "whole")
        if standing == ours.standing:
            return
        ours.standing = standing
        self._changed.add(name)
        if standing != "whole":
            detail = _DETAILS[standing].format(self._partition, found[standing]) + _ADVICE
            self._streams.emit(Publisher(*name).event("split", ours.session, ours.end, detail))
        if standing == "split":
            self._streams.emit(Outbound(Kind.CURRENT, stream_key(*name), None))


def _each(table: dict[str, Channels]) -> Iterator[tuple[Name, Sighting]]:
    for source, channels in table.items():
        for channel, sighting in channels.items():
            yield (source, channel), sighting


def _behind(published: Sighting | None, ours: Sighting) -> bool:
    return (
        published is None
        or (published.session, published.summarised, published.standing)
        != (ours.session, ours.summarised, ours.standing)
        or abs(ours.end - published.end) >= REFRESH_SECONDS * SECOND
    )
