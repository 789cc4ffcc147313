"""The daemon's sink: checkpoints go into transactions, on a thread of their own. `ownership` has the theory."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from kafka import ConsumerGroupMetadata, TopicPartition, errors

from streamsnip.stream.records import Outbound
from streamsnip.stream.transport import RECORD_OVERHEAD, Checkpoint, size_of
from streamsnip_connectors.kafka.connection import KafkaRefused, KafkaUnavailable, explained
from streamsnip_connectors.kafka.group.background import Background
from streamsnip_connectors.kafka.group.ownership import (
    CommittedOffset,
    GroupOptions,
    Ownership,
    fetch_committed,
    group_consumer,
)
from streamsnip_connectors.kafka.group.transactions import Transactions
from streamsnip_connectors.kafka.settings import KafkaSettings

log = logging.getLogger(__name__)

TRANSACTION_BYTES = 4 << 20
"""A transaction takes no further checkpoint once it is this large, and does not wait for `commit_every`."""
LONGEST_TIMEOUT = 600.0
OFFSET_SECONDS = 5.0

_HOPELESS = (errors.AuthorizationError, errors.MessageSizeTooLargeError, errors.InvalidRecordError)


@dataclass(eq=False)
class _Ledger:
    """A partition's checkpoints that are not known to be committed, each with its size."""

    ownership: Ownership
    queue: deque[tuple[Checkpoint, int]] = field(default_factory=deque)
    verified: ConsumerGroupMetadata | None = None
    """The membership under which Kafka was last seen to hold `ownership.committed`."""
    sent: int = 0
    """How many of the queue were in the last transaction."""
    attempted: CommittedOffset | None = None
    """What Kafka holds if that transaction went through."""


class KafkaSink:
    def __init__(
        self,
        settings: KafkaSettings,
        options: GroupOptions,
        published: Callable[[Sequence[Outbound]], None],
        aborted: Callable[[], None],
    ) -> None:
        self._settings, self._options = settings, options
        self._published, self._aborted = published, aborted
        self._lock = threading.Condition()
        self._ledgers: dict[int, _Ledger] = {}
        self._membership: ConsumerGroupMetadata | None = None
        self.waiting_bytes = 0
        self._timeout = options.transaction_timeout
        self._unsettled = False
        self._transactions = Transactions(settings, self._timeout)
        self._consumer = group_consumer(settings)
        self._thread = Background("commits", self._step, self._disconnect)
        self._thread.start()

    def regroup(self, membership: ConsumerGroupMetadata | None, keep: Collection[Ownership]) -> None:
        """Commit under `membership`, or hold back while it is None. Only the queues of `keep` are kept."""
        with self._lock:
            for partition in [number for number, ledger in self._ledgers.items() if ledger.ownership not in keep]:
                self.waiting_bytes -= sum(size for _, size in self._ledgers.pop(partition).queue)
            self._membership = membership
            self._lock.notify()

    def admit(self, ownership: Ownership) -> None:
        with self._lock:
            self._ledgers[ownership.partition] = _Ledger(ownership)

    def commit(self, checkpoint: Checkpoint) -> None:
        size = RECORD_OVERHEAD + sum(map(size_of, checkpoint.outbound))
        with self._lock:
            self._ledgers[checkpoint.partition].queue.append((checkpoint, size))
            self.waiting_bytes += size
            self._lock.notify()

    def check(self) -> None:
        self._thread.check()

    def close(self) -> None:
        self._thread.stop()

    def _step(self) -> None:
        if self._unsettled or self._transactions.timeout != self._timeout:
            self._reopen()
        with self._lock:
            membership = self._membership
            ledgers = [ledger for ledger in self._ledgers.values() if ledger.queue and not ledger.ownership.outdated]
            if not (membership and ledgers):
                self._lock.wait(0.1)
                return
        started = time.monotonic()
        if ledgers := [ledger for ledger in ledgers if self._verify(ledger, membership) and ledger.queue]:
            self._transact(ledgers, membership)
        while self.waiting_bytes < TRANSACTION_BYTES and not self._thread.stopping.is_set():
            if (rest := started + self._options.commit_every - time.monotonic()) <= 0:
                break
            self._thread.stopping.wait(min(rest, 0.05))

    def _reopen(self) -> None:
        self._unsettled = True
        try:
            self._transactions.reopen(self._timeout)
        except errors.KafkaError as error:
            self._timeout = self._options.transaction_timeout  # The broker may not allow a longer one.
            raise self._explain(error) from error
        self._unsettled = False

    def _verify(self, ledger: _Ledger, membership: ConsumerGroupMetadata) -> bool:
        """Whether the ledger's queue follows on from what is committed."""
        ownership = ledger.ownership
        if ledger.verified != membership:
            partition = TopicPartition(self._settings.topics.input, ownership.partition)
            with explained(self._settings, "read the group's offsets"):
                found = fetch_committed(self._consumer, partition, OFFSET_SECONDS)
            if ledger.attempted and found == ledger.attempted:
                self._confirm(ledger)
            ownership.outdated = found != ownership.committed
            ledger.verified = membership
        return not ownership.outdated

    def _transact(self, ledgers: list[_Ledger], membership: ConsumerGroupMetadata) -> None:
        taken, started = self._take(ledgers), time.monotonic()
        try:
            self._transactions.begin(max(ledger.ownership.partition for ledger in taken))
            ends = self._transactions.send(
                {ledger.ownership.partition: _merged(batch) for ledger, batch in taken.items()}
            )
            committing = {}
            for ledger, batch in taken.items():
                ownership = ledger.ownership
                state_end = ends.get(ownership.partition, ownership.state_end)
                committing[ownership.partition] = CommittedOffset.new(
                    batch[-1].offset, state_end, ownership.first_count
                )
                ledger.sent, ledger.attempted = len(batch), committing[ownership.partition]
            self._transactions.commit(committing, membership)
        except (errors.KafkaError, KafkaUnavailable) as error:
            self._give_up(list(taken), time.monotonic() - started)
            raise self._explain(error) from error
        self._timeout = self._options.transaction_timeout
        for ledger in taken:
            self._confirm(ledger)

    def _take(self, ledgers: list[_Ledger]) -> dict[_Ledger, list[Checkpoint]]:
        """Partitions that get a turn go to the back of the line, so that a backlog starves no other."""
        taken: dict[_Ledger, list[Checkpoint]] = {}
        total = 0
        with self._lock:
            for ledger in ledgers:
                for checkpoint, size in ledger.queue:
                    if total < TRANSACTION_BYTES:
                        taken.setdefault(ledger, []).append(checkpoint)
                        total += size
                if ledger in taken and self._holds(ledger):
                    self._ledgers[ledger.ownership.partition] = self._ledgers.pop(ledger.ownership.partition)
        return taken

    def _confirm(self, ledger: _Ledger) -> None:
        assert ledger.attempted
        ledger.ownership.committed, ledger.ownership.state_end = ledger.attempted, ledger.attempted.state_end or 0
        ledger.attempted = None
        with self._lock:
            held = self._holds(ledger)
            done = [ledger.queue.popleft() for _ in range(ledger.sent)]
            self.waiting_bytes -= sum(size for _, size in done) if held else 0
        for checkpoint, _ in done:
            self._published(checkpoint.outbound)

    def _holds(self, ledger: _Ledger) -> bool:
        return self._ledgers.get(ledger.ownership.partition) is ledger

    def _give_up(self, ledgers: list[_Ledger], seconds: float) -> None:
        """The outcome is unknown until a new producer has settled it and the offsets have been read."""
        self._unsettled = True
        self._aborted()
        for ledger in ledgers:
            ledger.verified = None
        if seconds >= self._timeout:
            # One checkpoint can be too large for the usual timeout, and it cannot be split.
            self._timeout = min(2 * self._timeout, LONGEST_TIMEOUT)

    def _explain(self, error: Exception) -> Exception:
        """Most errors that are fatal to a producer, such as being fenced, are mended by making a new one."""
        cause = next((cause for cause in (error, *error.args) if isinstance(cause, _HOPELESS)), None)
        if cause and not (isinstance(cause, errors.MessageSizeTooLargeError) and self._transactions.learn_limit()):
            return KafkaRefused(f"cannot publish to Kafka at {self._settings.bootstrap}: {cause}")
        return KafkaUnavailable(f"a transaction failed: {error}")

    def _disconnect(self) -> None:
        self._transactions.close()
        self._consumer.close(timeout_ms=1000)


def _merged(checkpoints: list[Checkpoint]) -> list[Outbound]:
    """All their messages, and only the last value of each key of a compacted topic."""
    records = [record for checkpoint in checkpoints for record in checkpoint.outbound]
    last = {(record.kind, record.key): record for record in records if record.kind.compacted}
    return [record for record in records if not record.kind.compacted or last[record.kind, record.key] is record]
