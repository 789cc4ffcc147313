"""Which streams each partition holds, as told to all instances through the sightings topic.

Producers choose a record's partition, so a bed can move to another one or arrive in two at once. The streams of one
partition cannot notice either. `whereabouts` draws the conclusions.
"""

import logging
from collections import defaultdict
from typing import Literal, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json

from streamsnip.stream.records import Kind, Outbound
from streamsnip.stream.transport import Sighted

log = logging.getLogger(__name__)

SHARED_CHUNKS = 3
"""Two partitions may have this many chunks' time in common: chunks overtake each other as a bed moves."""
ABANDONED_MILLISECONDS = 86_400_000
"""A sighting that was sent this much earlier than ours is of a partition that nobody tends."""

Standing = Literal["whole", "scattered", "split"]
"""Scattered: other channels of the bed arrive in another partition. Split: this very channel does."""


class Place(NamedTuple):
    source: str
    channel: str
    partition: int


_PLACE = TypeAdapter(Place)


class Sighting(BaseModel):
    """One stream in one partition. Its times are the signal's, in microseconds."""

    version: Literal[1] = 1
    session: str | None
    start: int
    """Of its earliest chunk here."""
    end: int
    """Of its last chunk."""
    span: int
    """Of its last chunk."""
    sent: int
    """The record timestamp of its last chunk, in milliseconds."""
    summarised: bool = False
    standing: Standing = "whole"


def sighting_record(place: Place, sighting: Sighting | None) -> Outbound:
    return Outbound(Kind.SIGHTING, to_json(place), to_json(sighting) if sighting else None)


Channels = dict[str, Sighting]


class Rival:
    """A bed as another partition has it, set against one of our streams of that bed."""

    def __init__(self, partition: int, channels: Channels) -> None:
        self.partition, self.channels = partition, channels
        streams = channels.values()
        self._bed = Sighting(
            session=None,
            start=min(stream.start for stream in streams),
            end=max(stream.end for stream in streams),
            span=max(stream.span for stream in streams),
            sent=max(stream.sent for stream in streams),
        )

    def standing_of(self, channel: str, ours: Sighting) -> Standing:
        if channel in self.channels and _concurrent(ours, self.channels[channel]):
            return "split"
        return "scattered" if _concurrent(ours, self._bed) else "whole"

    def succeeds(self, channel: str, ours: Sighting) -> bool:
        """Whether the channel, or else the bed, has gone on there since our last chunk."""
        if channel in self.channels:
            return _later(self.channels[channel], ours)
        return _later(self._bed, ours) and not _concurrent(ours, self._bed)

    def supersedes(self, channel: str, ours: Sighting) -> bool:
        """Whether the channel's current summary comes from there by now."""
        return channel in self.channels and self.channels[channel].summarised and self.succeeds(channel, ours)


def _concurrent(ours: Sighting, theirs: Sighting) -> bool:
    shared = min(ours.end, theirs.end) - max(ours.start, theirs.start)
    return shared > SHARED_CHUNKS * max(ours.span, theirs.span) and theirs.sent > ours.sent - ABANDONED_MILLISECONDS


def _later(one: Sighting, other: Sighting) -> bool:
    return (one.sent, one.end) > (other.sent, other.end)


class Sightings:
    """What is committed, and over that what this instance's own partitions have seen since."""

    def __init__(self) -> None:
        self._committed: dict[int, dict[str, Channels]] = defaultdict(dict)
        self._own: dict[int, dict[str, Channels]] = {}

    def note(self, news: Sighted) -> None:
        try:
            source, channel, partition = _PLACE.validate_json(news.key)
            sighting = Sighting.model_validate_json(news.value) if news.value else None
        except ValidationError:
            log.warning("passed over a sighting of an unknown format")
            return
        put(self._committed[partition], source, channel, sighting)

    def committed(self, partition: int) -> dict[str, Channels]:
        """By source."""
        return self._committed[partition]

    def own(self, partition: int) -> dict[str, Channels]:
        """An empty table by source, which stands for the partition until `disown`."""
        self._own[partition] = {}
        return self._own[partition]

    def disown(self, partition: int) -> None:
        self._own.pop(partition, None)

    def elsewhere(self, partition: int) -> dict[str, dict[int, Channels]]:
        """Of the sources in an own partition, those that other partitions have too."""
        ours = self._own[partition]
        found: dict[str, dict[int, Channels]] = defaultdict(dict)
        for other, sources in (self._committed | self._own).items():
            for source in sources.keys() & ours.keys() if other != partition else ():
                found[source][other] = sources[source]
        return found


def put(table: dict[str, Channels], source: str, channel: str, sighting: Sighting | None) -> None:
    """None removes the stream, and its source with the last one."""
    if sighting:
        table.setdefault(source, {})[channel] = sighting
    elif table.get(source, {}).pop(channel, None) and not table[source]:
        del table[source]
