"""One partition's way through the daemon: waiting records, then its streams, then a batch on the workers.

A queue has at most one batch running, and each batch becomes one checkpoint. Queues never wait for each other.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from streamsnip.daemon.rush import Rushes
from streamsnip.daemon.whereabouts import Whereabouts
from streamsnip.daemon.workers import Work, Workers
from streamsnip.stream.records import Inbound, dead_letter
from streamsnip.stream.transport import CaughtUp, Checkpoint, Ended, Unreadable, size_of

if TYPE_CHECKING:
    from streamsnip.stream.partition.batch import Batch, Job
    from streamsnip.stream.partition.partition import PartitionStreams

WAITING_BYTES = 2 << 20
"""A partition is paused while this much of its input waits."""
KEEPING_UP_SECONDS = 3
"""With longer between its batches, a partition has no time to work ahead."""


@dataclass(frozen=True)
class _Running:
    batch: Batch
    work: list[Work]
    offset: int


class PartitionQueue:
    def __init__(self, partition: int, offset: int, streams: PartitionStreams, whereabouts: Whereabouts) -> None:
        self._partition, self._streams, self.whereabouts = partition, streams, whereabouts
        self._waiting: deque[Inbound | CaughtUp | Ended] = deque()
        self._waiting_bytes = 0
        self._accepted = self._taken = offset
        self._taken_at = float("-inf")
        self._running: _Running | None = None
        self._ended = False

    @property
    def crowded(self) -> bool:
        return self._waiting_bytes >= WAITING_BYTES

    @property
    def waiting_records(self) -> int:
        return len(self._waiting) - bool(self._waiting and not isinstance(self._waiting[-1], Inbound))

    @property
    def busy(self) -> bool:
        return self._running is not None

    @property
    def can_accept(self) -> bool:
        return bool(self._waiting) and not self._streams.full

    @property
    def done(self) -> bool:
        """Whether the input has ended and all of it has become checkpoints."""
        return self._ended and self.idle

    @property
    def idle(self) -> bool:
        return not self.busy and not self._has_work

    @property
    def _has_work(self) -> bool:
        return self._streams.pending or self._streams.full or self._accepted != self._taken

    def add(self, records: Iterable[Inbound]) -> None:
        self._drop_stale_tick()
        for record in records:
            self._waiting.append(record)
            self._waiting_bytes += size_of(record)

    def mark(self, notice: CaughtUp | Ended) -> None:
        self._drop_stale_tick()
        self._waiting.append(notice)

    def accept(self) -> None:
        """Give the streams what they have room for, also while a batch runs."""
        while self.can_accept:
            match self._waiting.popleft():
                case Inbound() as record:
                    self._waiting_bytes -= size_of(record)
                    if isinstance(record, Unreadable):
                        self._streams.emit(dead_letter(record, record.cause, record.detail))
                    else:
                        self.whereabouts.saw(self._streams.accept(record), record.timestamp)
                    self._accepted = record.offset + 1
                case CaughtUp(time=time, settled=settled):
                    self.whereabouts.tick(time)
                    if settled:
                        self._streams.tick(time)
                case Ended(finish=finish):
                    if finish:
                        self._streams.finish()
                    self._ended = True

    def start(self, workers: Workers, now: float, spacing: float, rushes: Rushes | None = None) -> None:
        """Begin the next batch, if the last is over and either `spacing` seconds have passed or no more fits."""
        behind = self._streams.full
        if self.busy or not self._has_work or not (behind or self._ended or now - self._taken_at >= spacing):
            return
        self.whereabouts.publish()
        batch = self._streams.take()
        live: list[Job] = []
        slow: list[Job] = []
        for job in batch.jobs:
            (slow if behind or job.cold else live).append(job)
        if rushes and now - self._taken_at < spacing + KEEPING_UP_SECONDS:
            rushes.plan(live, now)
        work = [workers.submit(live, live=True), workers.submit(slow, live=False)]
        self._running = _Running(batch, work, self._accepted)
        self._taken, self._taken_at = self._accepted, now

    def collect(self) -> Checkpoint | None:
        """The running batch's checkpoint, once all its jobs have ended."""
        running = self._running
        if running is None or not all(work.finished() for work in running.work):
            return None
        self._running = None
        return Checkpoint(self._partition, running.offset, self.whereabouts.sound(running.batch.outbound()))

    def close(self) -> None:
        for work in self._running.work if self._running else ():
            work.cancel()
        self._streams.close()
        self.whereabouts.close()

    def _drop_stale_tick(self) -> None:
        """A tick that is still waiting when more comes belongs to a queue that is behind."""
        if self._waiting and isinstance(self._waiting[-1], CaughtUp):
            self._waiting.pop()
