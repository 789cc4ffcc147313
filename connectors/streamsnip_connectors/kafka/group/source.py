"""The daemon's source: a member of the consumer group, which reads each partition once it has been recovered.

There is no rebalance listener. kafka-python changes the assignment only inside `poll`, so it is compared afterwards,
on this thread; and a listener is not told of every loss (not of one that comes while the member is rejoining).
"""

import logging
import time
from collections.abc import Collection, Iterator
from typing import Any

from kafka import ConsumerGroupMetadata, TopicPartition
from kafka.structs import MemberState

from streamsnip.stream.records import Cause, Inbound, Kind, Outbound
from streamsnip.stream.transport import Assigned, CaughtUp, Checkpoint, Notice, Records, Revoked, Unreadable
from streamsnip_connectors.kafka.connection import (
    KafkaUnavailable,
    cooperative_consumer,
    explained,
    patiently,
    poll_as_member,
)
from streamsnip_connectors.kafka.group.ownership import GroupOptions, Ownership
from streamsnip_connectors.kafka.group.recovery import Recovery
from streamsnip_connectors.kafka.group.sightings import SightingReader
from streamsnip_connectors.kafka.group.sink import KafkaSink
from streamsnip_connectors.kafka.group.upkeep import Upkeep
from streamsnip_connectors.kafka.group.watermarks import Watermarks
from streamsnip_connectors.kafka.record import Incomplete
from streamsnip_connectors.kafka.settings import KafkaSettings

log = logging.getLogger(__name__)

JOINING_SECONDS = 0.3
"""kafka-python throws away a join that completes between two polls and starts another, so polls are long meanwhile."""
RECOVERING_SECONDS = 0.02
"""A poll does not end when a partition has been recovered, so polls are short meanwhile."""
FINDING_SECONDS = 15.0
"""About the longest that the group takes to start reading a new partition."""


class KafkaSource:
    """`settle` is for how many seconds after an outage of the broker, or new partitions, no bed counts as silent.

    Producers need time to come back after an outage, and a bed that has moved to a new partition to be found there.
    """

    def __init__(self, settings: KafkaSettings, options: GroupOptions, sink: KafkaSink, settle: float) -> None:
        self._settings, self._sink, self._settle = settings, sink, settle
        self._topic = settings.topics.input
        self._membership: ConsumerGroupMetadata | None = None
        self._ownerships: dict[int, Ownership] = {}
        self._next: dict[int, int] = {}
        """The next offset of each recovered partition."""
        self._ticked: dict[int, float] = {}
        self._consumer = cooperative_consumer(
            settings,
            settings.group,
            session_timeout_ms=round(options.session_timeout * 1000),
            heartbeat_interval_ms=round(min(1, options.session_timeout / 5) * 1000),
            metadata_max_age_ms=5000,
            # Some waiting at the broker saves a round trip, and its Python, for each single chunk.
            fetch_min_bytes=64 << 10,
            fetch_max_wait_ms=200,
            fetch_max_bytes=16 << 20,
            max_poll_records=2000,
        )
        self._consumer.subscribe([self._topic])
        patiently(self._load_metadata)
        self._upkeep, self._replaced = Upkeep(settings), 0
        self._sightings = SightingReader(settings)
        self._recovery = Recovery(settings, options, self._sightings, self._upkeep.first_count)
        self._watermarks = Watermarks(settings)

    @property
    def topic_risks(self) -> int:
        return self._upkeep.risks

    @property
    def owned(self) -> int:
        return len(self._ownerships)

    @property
    def recovering(self) -> int:
        return len(self._ownerships) - len(self._next)

    @property
    def waiting_for(self) -> str | None:
        if self._upkeep.trouble:
            return self._upkeep.trouble
        if not self._watermarks.connected:
            return "waiting for Kafka"
        if self._membership is None:
            return "joining the group"
        return "recovering" if self.recovering else None

    @property
    def lag(self) -> dict[int, int]:
        """The records of each recovered partition that have not been delivered."""
        marks = self._watermarks.latest
        return {number: max(0, marks[number].offset - at) for number, at in self._next.items() if number in marks}

    def poll(self, timeout: float, paused: Collection[int]) -> list[Notice]:
        self._sink.check()
        self._upkeep.check()
        self._pause(paused)
        timeout = min(timeout, RECOVERING_SECONDS) if self.recovering else timeout
        fetched = self._fetch(timeout if self._membership else JOINING_SECONDS)
        if self._membership and not self._stable_membership():
            self._regroup(None)
            self._fetch(JOINING_SECONDS)
        notices: list[Notice] = []
        if (membership := self._stable_membership()) is None:
            self._regroup(None)
            return notices
        if membership == self._membership:
            notices += self._records(fetched)
        else:
            notices += self._rebalance(membership)
        notices += self._restart_outdated()
        recovered = list(self._recovered())  # The sightings that it has waited for must come before it.
        return [*notices, *self._sightings.news(), *recovered, *self._caught_up()]

    def close(self) -> None:
        """Leave the group, so that the others take over at once."""
        self._consumer.close(autocommit=False, timeout_ms=2000)
        for part in (self._recovery, self._watermarks, self._sightings, self._upkeep):
            part.close()

    def _load_metadata(self) -> None:
        """A group's first leader would otherwise assign nothing, and rebalance again."""
        with explained(self._settings, f"read {self._topic}"):
            self._consumer.end_offsets([TopicPartition(self._topic, 0)])

    def _fetch(self, timeout: float) -> dict[TopicPartition, list]:
        try:
            with explained(self._settings, f"read {self._topic} as group {self._settings.group}"):
                return poll_as_member(self._consumer, timeout)
        except KafkaUnavailable as error:
            log.warning("will try again", extra={"task": "input", "error": error})
            self._regroup(None)  # The failed poll may have moved positions, which are set again on regrouping.
            return {}

    def _stable_membership(self) -> ConsumerGroupMetadata | None:
        membership = self._consumer.group_metadata()
        return membership if membership.state == MemberState.STABLE else None

    def _pause(self, paused: Collection[int]) -> None:
        assigned = self._consumer.assignment()
        wanted = {each for each in assigned if each.partition in paused or each.partition not in self._next}
        if wanted != self._consumer.paused():
            self._consumer.pause(*wanted)
            self._consumer.resume(*assigned - wanted)

    def _records(self, fetched: dict[TopicPartition, list]) -> Iterator[Records]:
        for (_, number), records in fetched.items():
            if number in self._next and records:
                self._next[number] = records[-1].offset + 1
                yield Records(number, [_inbound(record) for record in records])

    def _rebalance(self, membership: ConsumerGroupMetadata) -> list[Revoked]:
        """What was fetched around a rebalance is dropped, since a partition may have been lost, regained and reset."""
        assigned = {each.partition for each in self._consumer.assignment()}
        gone, new = sorted(self._ownerships.keys() - assigned), sorted(assigned - self._ownerships.keys())
        notices = [Revoked(number) for number in gone if self._release(number)]
        for number in new:
            self._take_on(number)
        for number in assigned:
            self._consumer.seek(TopicPartition(self._topic, number), self._next.get(number, 0))
        self._regroup(membership)
        self._watermarks.partitions = frozenset(assigned)
        log.info("joined the group", extra={"generation": membership.generation_id, "gained": new, "lost": gone})
        return notices

    def _restart_outdated(self) -> Iterator[Revoked]:
        replacements = self._upkeep.replaced
        replaced, self._replaced = self._replaced != replacements, replacements
        for number in [number for number, ownership in self._ownerships.items() if ownership.outdated or replaced]:
            why = "a topic has been replaced" if replaced else "another instance has committed in the meantime"
            log.warning(f"{why}; restoring", extra={"partition": number})
            given = self._release(number)
            self._take_on(number, "the input or the state topic was deleted" if replaced else None)
            self._regroup(self._membership)
            if given:
                yield Revoked(number)

    def _take_on(self, number: int, damage: str | None = None) -> None:
        self._ownerships[number] = Ownership(number, damage=damage)
        self._recovery.request(self._ownerships[number])

    def _release(self, number: int) -> bool:
        """Returns whether the loop had been given the partition."""
        self._ownerships.pop(number).revoked = True
        return self._next.pop(number, None) is not None

    def _regroup(self, membership: ConsumerGroupMetadata | None) -> None:
        self._membership = membership
        self._sink.regroup(membership, self._ownerships.values())

    def _recovered(self) -> Iterator[Assigned]:
        for recovered in self._recovery.finished():
            number, offset = recovered.ownership.partition, recovered.offset
            self._sink.admit(recovered.ownership)
            if recovered.leftovers is not None:
                # Committed even with no input, or a later start would count one window back anew and skip records.
                tombstones = [Outbound(Kind.STATE, key, None) for key in recovered.leftovers]
                self._sink.commit(Checkpoint(number, offset, tombstones))
            self._consumer.seek(TopicPartition(self._topic, number), offset)
            self._next[number] = offset
            log.info("recovered", extra={"partition": number, "offset": offset, "state_records": len(recovered.state)})
            yield Assigned(number, offset, recovered.state.items(), recovered.ownership.damage or recovered.damage)

    def _caught_up(self) -> Iterator[CaughtUp]:
        for number, mark in self._watermarks.latest.items():
            if number not in self._next or self._ticked.get(number) == mark.time:
                continue
            if self._next[number] < mark.offset:
                # The position also moves over transaction markers and aborted records, which are never delivered.
                position = self._consumer.position(TopicPartition(self._topic, number), timeout_ms=0)
                self._next[number] = position or self._next[number]
            if self._next[number] >= mark.offset:
                self._ticked[number] = mark.time
                since_growth = time.monotonic() - self._upkeep.grown - FINDING_SECONDS
                yield CaughtUp(number, mark.time, min(mark.contact, since_growth) >= self._settle)


def _inbound(record: Any) -> Inbound:
    fields = record.key, record.value, record.topic, record.partition, record.offset, record.timestamp
    if isinstance(value := record.value, Incomplete):
        return Unreadable(*fields, Cause.TOO_LARGE if value.size else Cause.MALFORMED, value.why)
    return Inbound(*fields)
