"""Finding where a newly assigned partition was left, on a thread of its own so that the live ones carry on."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from kafka import TopicPartition
from kafka.errors import KafkaTimeoutError

from streamsnip_connectors.kafka.background import Background
from streamsnip_connectors.kafka.changelog import State, StateLost, read_state, state_consumer
from streamsnip_connectors.kafka.connection import KafkaUnavailable, explained
from streamsnip_connectors.kafka.ownership import GroupOptions, Ownership, fetch_committed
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


class Recovery:
    def __init__(self, settings: KafkaSettings, options: GroupOptions) -> None:
        self._settings, self._options = settings, options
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
        except KafkaTimeoutError:
            # The last owner's transaction is still open. Other partitions need not wait for it.
            self._wanted.put(ownership)
            return
        if ownership.committed is None:
            recovered = self._afresh(ownership, self._first_offset(partition))
        else:
            recovered = self._resumed(ownership, ownership.committed.offset, ownership.committed.state_end, partition)
        if not self._thread.stopping.is_set():
            self._done.put(recovered)

    def _resumed(
        self, ownership: Ownership, offset: int, state_end: int | None, partition: TopicPartition
    ) -> Recovered:
        place = {"partition": ownership.partition}
        oldest = self._consumer.beginning_offsets([partition])[partition]
        if oldest > offset:
            log.error("input was deleted before it could be read", extra=place | {"records": oldest - offset})
        if state_end is None:
            log.warning("the offset was set by another tool, so the windows start empty", extra=place)
            return self._afresh(ownership, offset)
        try:
            state = self._read(ownership, state_end)
        except StateLost:
            log.error("the state topic has lost its records, so the windows start empty", extra=place)
            return self._afresh(ownership, offset)
        ownership.state_end = state_end
        return Recovered(ownership, offset, state)

    def _afresh(self, ownership: Ownership, offset: int) -> Recovered:
        return Recovered(ownership, offset, leftovers=list(self._read(ownership, None)))

    def _read(self, ownership: Ownership, end: int | None) -> State:
        def wanted() -> bool:
            return not ownership.revoked and not self._thread.stopping.is_set()

        return read_state(self._consumer, self._settings, ownership.partition, end, wanted)

    def _first_offset(self, partition: TopicPartition) -> int:
        start = self._options.start
        if start == "beginning":
            return int(self._consumer.beginning_offsets([partition])[partition])
        # The end is asked for first, so that a record that arrives between the two questions is not skipped.
        end = int(self._consumer.end_offsets([partition])[partition])
        if start == "end":
            return end
        found = self._consumer.offsets_for_times({partition: max(0, time.time() - start) * 1000})[partition]
        return min(end, found.offset) if found else end
