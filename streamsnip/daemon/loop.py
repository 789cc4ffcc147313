"""The loop that joins a source, the streams and a sink. A replayed file and Kafka both run it.

Memory is bounded by pressure that travels backwards: a sink that is behind starts no batches, so the streams fill up,
so records wait in their queues, so the source pauses those partitions. The source is polled all the while.
"""

import math
import time
from collections.abc import Callable
from typing import Self

from streamsnip.daemon.heap import Heap
from streamsnip.daemon.partition_queue import PartitionQueue
from streamsnip.daemon.rush import Rushes
from streamsnip.daemon.sightings import Sightings
from streamsnip.daemon.whereabouts import Whereabouts
from streamsnip.daemon.workers import Workers
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.transport import Assigned, Notice, Records, Revoked, Sighted, Sink, Source

UNPUBLISHED_BYTES = 16 << 20
"""No batch starts while this much waits in the sink."""
PAUSE_SECONDS = 0.05
IDLE_SECONDS = 0.2


class Loop:
    """Call `turn` again and again.

    `spacing` is the least time between a partition's batches when it is not behind. `silent_after` is the shortest of
    any channel: a stream that has moved to another partition is closed before that. `rushes` is for input that comes
    in real time.
    """

    def __init__(
        self,
        source: Source,
        sink: Sink,
        new_streams: Callable[[], PartitionStreams],
        workers: Workers,
        spacing: float,
        silent_after: float = math.inf,
        rushes: Rushes | None = None,
    ) -> None:
        self._source, self._sink, self._new_streams = source, sink, new_streams
        self._workers, self._spacing, self._silent_after = workers, spacing, silent_after
        self._heap, self._rushes = Heap(), rushes
        self._sightings = Sightings()
        self.queues: dict[int, PartitionQueue] = {}
        self.received = 0

    @property
    def ended(self) -> bool:
        return bool(self.queues) and all(queue.done for queue in self.queues.values())

    def turn(self) -> None:
        self._listen(paused={partition for partition, queue in self.queues.items() if queue.crowded})
        for queue in self.queues.values():
            queue.accept()
            self._hand_over(queue)
            if self._sink.waiting_bytes < UNPUBLISHED_BYTES:
                queue.start(self._workers, time.monotonic(), self._spacing, self._rushes)
                self._hand_over(queue)
        self._heap.release_if_due()

    def drain(self, timeout: float) -> bool:
        """Publish the batches that are running, and start no more. Returns whether that was done in time."""
        deadline = time.monotonic() + timeout
        while self._sink.waiting_bytes or any(queue.busy for queue in self.queues.values()):
            if time.monotonic() > deadline:
                return False
            self._workers.wait(PAUSE_SECONDS)
            self._note(self._source.poll(0, set(self.queues)))
            for queue in self.queues.values():
                self._hand_over(queue)
        return True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._workers.close()
        for queue in self.queues.values():
            queue.close()

    def _listen(self, paused: set[int]) -> None:
        """Wait for whichever can move the queues on: nothing, a batch's end, or the source."""
        queues = self.queues.values()
        if any(queue.can_accept for queue in queues):
            self._note(self._source.poll(0, paused))
        elif any(queue.busy for queue in queues):
            if not (notices := self._source.poll(0, paused)):
                self._workers.wait(PAUSE_SECONDS)
            self._note(notices)
        else:
            idle = all(queue.idle for queue in queues)
            self._note(self._source.poll(IDLE_SECONDS if idle else PAUSE_SECONDS, paused))

    def _note(self, notices: list[Notice]) -> None:
        for notice in notices:
            match notice:
                case Assigned():
                    self.queues[notice.partition] = self._restored(notice)
                case Sighted():
                    self._sightings.note(notice)
                case Revoked():
                    self.queues.pop(notice.partition).close()
                case Records():
                    self.received += len(notice.records)
                    self.queues[notice.partition].add(notice.records)
                case _:
                    self.queues[notice.partition].mark(notice)

    def _restored(self, assigned: Assigned) -> PartitionQueue:
        streams = self._new_streams()
        streams.restore(assigned.state)
        whereabouts = Whereabouts(assigned.partition, streams, self._sightings, self._silent_after)
        whereabouts.restored(assigned.damage)
        return PartitionQueue(assigned.partition, assigned.offset, streams, whereabouts)

    def _hand_over(self, queue: PartitionQueue) -> None:
        if checkpoint := queue.collect():
            self._sink.commit(checkpoint)
