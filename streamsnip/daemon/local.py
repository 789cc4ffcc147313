"""The daemon's loop with no broker: records from any iterable, and messages to a callback."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable
from functools import partial

from streamsnip.daemon.loop import Loop
from streamsnip.daemon.memory import fitted
from streamsnip.daemon.workers import Workers
from streamsnip.stream.decoding import Decoder, decode_chunk
from streamsnip.stream.partition.capacity import Capacity
from streamsnip.stream.partition.partition import PartitionStreams
from streamsnip.stream.records import Inbound, Outbound
from streamsnip.stream.settings import StreamSettings
from streamsnip.stream.transport import Assigned, CaughtUp, Checkpoint, Ended, Notice, Records, size_of

READ_AHEAD_BYTES = 1 << 20
SPACING_SECONDS = 0.05
TICK_SECONDS = 0.5


def run_local(
    records: Iterable[Inbound],
    publish: Callable[[Outbound], None],
    settings: StreamSettings,
    *,
    decoder: Decoder = decode_chunk,
    workers: int | None = None,
    ticks: bool = False,
    finish: bool = True,
    stop: threading.Event | None = None,
) -> None:
    """Run until the records end or `stop` is set. `publish` gets summaries, events and dead letters, in input order.

    `records` is read on a thread of its own, so it may sleep to pace itself. If it raises, what came before is
    published first. With `ticks`, streams fall silent by the wall clock, measured from their records' timestamps.
    Without `finish`, chunks that wait for an overdue one stay held at the end, as they would in a live daemon.
    """
    new_streams = partial(PartitionStreams, settings, Capacity(fitted(settings.limits)), decoder=decoder)
    source = _IterableSource(records, ticks, finish)
    try:
        with Loop(source, _CallbackSink(publish), new_streams, Workers(workers), SPACING_SECONDS) as loop:
            while not loop.ended and not (stop and stop.is_set()):
                loop.turn()
    finally:
        source.close()
    if source.error:
        raise source.error


class _IterableSource:
    """All records make one partition, so that the order of the output does not depend on timing."""

    def __init__(self, records: Iterable[Inbound], ticks: bool, finish: bool) -> None:
        self._ticks, self._ticked, self._finish = ticks, time.time(), finish
        self._changed = threading.Condition()
        self._read: deque[Inbound] = deque()
        self._read_bytes = 0
        self._assigned = self._exhausted = self._closed = False
        self.error: BaseException | None = None
        threading.Thread(target=self._read_all, args=(records,), name="records", daemon=True).start()

    def poll(self, timeout: float, paused: Collection[int]) -> list[Notice]:
        if not self._assigned:
            self._assigned = True
            return [Assigned(0)]
        if paused or self._closed:
            return []
        with self._changed:
            self._changed.wait_for(lambda: self._read or self._exhausted, timeout)
            notices: list[Notice] = [Records(0, self._read)] if self._read else []
            keeping_up = self._read_bytes < READ_AHEAD_BYTES
            self._read, self._read_bytes, self._closed = deque(), 0, self._exhausted
            self._changed.notify()
        if self._closed:
            notices.append(Ended(0, self._finish))
        elif self._ticks and keeping_up and time.time() - self._ticked >= TICK_SECONDS:
            self._ticked = time.time()
            notices.append(CaughtUp(0, self._ticked))
        return notices

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _read_all(self, records: Iterable[Inbound]) -> None:
        try:
            for record in records:
                with self._changed:
                    while self._read_bytes >= READ_AHEAD_BYTES and not self._closed:
                        self._changed.wait()
                    if self._closed:
                        return
                    self._read.append(record)
                    self._read_bytes += size_of(record)
                    self._changed.notify()
        except BaseException as error:
            self.error = error
        finally:
            with self._changed:
                self._exhausted = True
                self._changed.notify()


class _CallbackSink:
    waiting_bytes = 0

    def __init__(self, publish: Callable[[Outbound], None]) -> None:
        self._publish = publish

    def commit(self, checkpoint: Checkpoint) -> None:
        for record in checkpoint.outbound:
            if not record.kind.compacted:
                self._publish(record)
