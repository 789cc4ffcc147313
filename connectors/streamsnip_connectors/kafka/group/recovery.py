"""Finding where a newly assigned partition was left, on a thread of its own so that the live ones carry on."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue

from kafka import TopicPartition
from kafka.errors import KafkaTimeoutError

from streamsnip_connectors.kafka.connection import KafkaUnavailable, explained
from streamsnip_connectors.kafka.group.background import Background
from streamsnip_connectors.kafka.group.changelog import State, StateLost, length, read_state, state_consumer
from streamsnip_connectors.kafka.group.ownership import CommittedOffset, GroupOptions, Ownership, fetch_committed
from streamsnip_connectors.kafka.group.sightings import SightingReader
from streamsnip_connectors.kafka.settings import KafkaSettings

log = logging.getLogger(__name__)

OFFSET_SECONDS = 1.0


@dataclass(frozen=True)
class Recovered:
    ownership: Ownership
    offset: int
    state: State = field(default_factory=dict)
    leftovers: list[bytes] | None = None
    """Set when the partition starts afresh: the keys of old state, which must go so that it never mixes with new."""
    damage: str | None = None


class Recovery:
    def __init__(self, settings: KafkaSettings, options: GroupOptions, sightings: SightingReader, count: int) -> None:
        """`count` is the number of input partitions at the daemon's start."""
        self._settings, self._options, self._sightings, self._count = settings, options, sightings, count
        self._wanted: SimpleQueue[Ownership] = SimpleQueue()
        self._done: SimpleQueue[Recovered] = SimpleQueue()
        self._consumer = state_consumer(settings)
        self._thread = Background("recovery", self._step, lambda: self._consumer.close(timeout_ms=1000))
        self._thread.start()

    def request(self, ownership: Ownership) -> None:
        self._wanted.put(ownership)

    def finished(self) -> Iterator[Recovered]:
        self._thread.check()
        while not self._done.empty():
            if not (recovered := self._done.get()).ownership.revoked:
                yield recovered

    def close(self) -> None:
        self._thread.stop()

    def _step(self) -> None:
        with suppress(Empty):
            ownership = self._wanted.get(timeout=0.1)
            try:
                with explained(self._settings, f"restore partition {ownership.partition}"):
                    self._attempt(ownership)
            except KafkaUnavailable:
                self._wanted.put(ownership)
                raise

    def _attempt(self, ownership: Ownership) -> None:
        if ownership.revoked:
            return
        partition = TopicPartition(self._settings.topics.input, ownership.partition)
        try:
            ownership.committed = fetch_committed(self._consumer, partition, OFFSET_SECONDS)
            eldest = ownership.committed or fetch_committed(
                self._consumer, partition._replace(partition=0), OFFSET_SECONDS
            )
        except KafkaTimeoutError:
            # The last owner's transaction is still open. Other partitions need not wait for it.
            self._wanted.put(ownership)
            return
        ownership.first_count = (eldest and eldest.first_count) or self._count
        sighted = self._end(self._sightings.partition)
        if ownership.committed is None:
            start = "beginning" if ownership.partition >= ownership.first_count else self._options.start
            recovered = self._afresh(ownership, self._first_offset(partition, start), "the group had no offset there")
        else:
            recovered = self._resumed(ownership, ownership.committed, partition)
        while self._still_wanted(ownership):
            if self._sightings.reaches(sighted, 0.25):
                self._done.put(recovered)
                return
            sighted = min(sighted, self._end(self._sightings.partition))  # The topic may have been deleted since.

    def _resumed(self, ownership: Ownership, committed: CommittedOffset, partition: TopicPartition) -> Recovered:
        place, offset, state_end = {"partition": ownership.partition}, committed.offset, committed.state_end
        oldest = self._oldest(partition)
        if oldest > offset:
            log.error("input was deleted before it could be read", extra=place | {"records": oldest - offset})
        elif offset > self._end(partition) and offset > length(self._settings, partition):
            log.error("the input ends before the committed offset, so it is read from its start", extra=place)
            offset = oldest
        if state_end is None:
            log.warning("the offset was set by another tool, so the windows start empty", extra=place)
            return self._afresh(ownership, offset, "another tool set the group's offsets")
        try:
            state = self._read(ownership, state_end)
            # Compaction never moves the start of a partition; only a purge does.
            purged = self._oldest(TopicPartition(self._settings.topics.state, ownership.partition))
            if purged >= state_end > 0:
                raise StateLost
        except StateLost:
            log.error("the state topic has lost its records, so the windows start empty", extra=place)
            return self._afresh(ownership, offset, "the state topic was deleted or purged")
        ownership.state_end = state_end
        return Recovered(ownership, offset, state, damage="part of the state topic was purged" if purged else None)

    def _afresh(self, ownership: Ownership, offset: int, damage: str) -> Recovered:
        return Recovered(ownership, offset, leftovers=list(self._read(ownership, None)), damage=damage)

    def _read(self, ownership: Ownership, end: int | None) -> State:
        wanted = partial(self._still_wanted, ownership)
        return read_state(self._consumer, self._settings, ownership.partition, end, wanted)

    def _still_wanted(self, ownership: Ownership) -> bool:
        return not ownership.revoked and not self._thread.stopping.is_set()

    def _oldest(self, partition: TopicPartition) -> int:
        return int(self._consumer.beginning_offsets([partition])[partition])

    def _end(self, partition: TopicPartition) -> int:
        return int(self._consumer.end_offsets([partition])[partition])

    def _first_offset(self, partition: TopicPartition, start: str | float) -> int:
        if start == "beginning":
            return self._oldest(partition)
        # The end is asked for first, so that a record that arrives between the two questions is not skipped.
        end = self._end(partition)
        if isinstance(start, str):
            return end
        found = self._consumer.offsets_for_times({partition: max(0, time.time() - start) * 1000})[partition]
        return min(end, found.offset) if found else end
