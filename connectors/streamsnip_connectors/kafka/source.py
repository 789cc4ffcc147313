"""The daemon's source: a member of the consumer group, which reads each partition once it has been recovered.

There is no rebalance listener. kafka-python changes the assignment only inside `poll`, so it is compared afterwards,
on this thread; and a listener is not told of every loss (not of one that comes while the member is rejoining).
"""

import logging
from collections.abc import Collection, Iterator

from kafka import ConsumerGroupMetadata, TopicPartition
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.structs import MemberState

from streamsnip.stream.records import Inbound, Kind, Outbound
from streamsnip.stream.transport import Assigned, CaughtUp, Checkpoint, Notice, Records, Revoked
from streamsnip_connectors.kafka.connection import KafkaUnavailable, explained, poll_as_member
from streamsnip_connectors.kafka.ownership import GroupOptions, Ownership, group_consumer
from streamsnip_connectors.kafka.recovery import Recovery
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.sink import KafkaSink
from streamsnip_connectors.kafka.watermarks import Watermarks

log = logging.getLogger(__name__)

JOINING_SECONDS = 0.3
"""kafka-python throws away a join that completes between two polls and starts another, so polls are long meanwhile."""


class KafkaSource:
    """`settle` is for how many seconds after an outage of the broker no partition counts as caught up.

    Producers, too, need time to come back after an outage, and their beds are not silent.
    """

    def __init__(self, settings: KafkaSettings, options: GroupOptions, sink: KafkaSink, settle: float) -> None:
        self._settings, self._sink, self._settle = settings, sink, settle
        self._topic = settings.topics.input
        self._membership: ConsumerGroupMetadata | None = None
        self._ownerships: dict[int, Ownership] = {}
        self._next: dict[int, int] = {}
        """The next offset of each recovered partition."""
        self._ticked: dict[int, float] = {}
        self._consumer = group_consumer(
            settings,
            partition_assignment_strategy=[CooperativeStickyAssignor],
            session_timeout_ms=round(options.session_timeout * 1000),
            heartbeat_interval_ms=round(min(1, options.session_timeout / 5) * 1000),
            metadata_max_age_ms=30_000,
            # Some waiting at the broker saves a round trip, and its Python, for each single chunk.
            fetch_min_bytes=64 << 10,
            fetch_max_wait_ms=100,
            fetch_max_bytes=16 << 20,
            max_poll_records=2000,
        )
        self._consumer.subscribe([self._topic])
        with explained(settings, f"read {self._topic}"):
            # Loads the topic's metadata. A group's first leader would otherwise assign nothing, and rebalance again.
            self._consumer.end_offsets([TopicPartition(self._topic, 0)])
        self._recovery = Recovery(settings, options)
        self._watermarks = Watermarks(settings)

    @property
    def owned(self) -> int:
        return len(self._ownerships)

    @property
    def recovering(self) -> int:
        return len(self._ownerships) - len(self._next)

    @property
    def waiting_for(self) -> str | None:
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
        self._pause(paused)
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
        return [*notices, *self._restart_outdated(), *self._recovered(), *self._caught_up()]

    def close(self) -> None:
        """Leave the group, so that the others take over at once."""
        self._consumer.close(autocommit=False, timeout_ms=2000)
        self._recovery.close()
        self._watermarks.close()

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
        for (topic, number), records in fetched.items():
            if number in self._next and records:
                self._next[number] = records[-1].offset + 1
                yield Records(number, [Inbound(r.key, r.value, topic, number, r.offset, r.timestamp) for r in records])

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
        for number in [number for number, ownership in self._ownerships.items() if ownership.outdated]:
            log.warning("another instance has committed in the meantime; restoring", extra={"partition": number})
            self._release(number)
            self._take_on(number)
            self._regroup(self._membership)
            yield Revoked(number)

    def _take_on(self, number: int) -> None:
        self._ownerships[number] = Ownership(number)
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
            yield Assigned(number, offset, recovered.state.items())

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
                if mark.contact >= self._settle:
                    yield CaughtUp(number, mark.time)
