"""Takes orders from the job topic, and runs the jobs one after another.

The topics are the only state. A request's offset is committed once its ending is on the result topic, so after a
restart the unfinished ones are read again. An id that has an ending there is never run again, and a daemon that has
been replaced can publish nothing, so each job ends once.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from streamsnip.daemon.jobs import reports
from streamsnip.daemon.jobs.orders import BadOrder, read_order
from streamsnip.daemon.jobs.paths import archive_under
from streamsnip.daemon.jobs.process import JobProcess
from streamsnip.daemon.jobs.reports import Report
from streamsnip.daemon.jobs.settings import JobSettings
from streamsnip.errors import InputError
from streamsnip.job_messages import ENDINGS, JobCancellation, JobOrder, JobRequest

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2.0
_STOP_SECONDS = 5.0


class JobQueue(Protocol):
    """The two topics. Of all daemons, one at a time gets the orders. After an error a queue is not used again."""

    def poll(self, timeout: float) -> list[tuple[int, bytes | None]]:
        """The next orders with their offsets. Raises if another daemon has taken over."""

    def take_over(self) -> set[str]:
        """Stop every earlier queue from publishing. Returns the ids of the jobs with an ending on the result topic."""

    def publish(self, job: str, status: str, value: bytes) -> None:
        """Returns once the report is stored. Raises if another daemon has taken over."""

    def commit(self, offset: int) -> None:
        """Orders before `offset` need not be read again."""


class _Waiting(NamedTuple):
    offset: int
    request: JobRequest


class JobService:
    """`command` starts a job's process. Both `start` and `stop` return promptly, whatever the broker does."""

    def __init__(
        self,
        settings: JobSettings,
        root: Path,
        connect: Callable[[], AbstractContextManager[JobQueue]],
        command: Sequence[str],
    ) -> None:
        self._settings, self._root, self._connect, self._command = settings, root, connect, command
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="jobs", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """A running job is dropped, and starts again with the next daemon."""
        self._stopping.set()
        self._thread.join(_STOP_SECONDS)

    def _serve(self) -> None:
        while not self._stopping.is_set():
            try:
                with self._connect() as queue:
                    _Shift(self._settings, self._root, queue, self._command).work(self._stopping)
            except Exception as error:  # Whatever befalls the jobs, the live summaries go on.
                log.warning("jobs are interrupted; trying again", extra={"cause": error})
                self._stopping.wait(_RETRY_SECONDS)


class _Shift:
    """The work on one connection."""

    def __init__(self, settings: JobSettings, root: Path, queue: JobQueue, command: Sequence[str]) -> None:
        self._settings, self._root, self._queue, self._command = settings, root, queue, command
        self._unfinished: dict[str, _Waiting] = {}
        self._ended: set[str] = set()
        self._running: JobProcess | None = None
        self._read_up_to = self._committed = 0

    def work(self, stopping: threading.Event) -> None:
        try:
            while not stopping.is_set():
                self._turn()
        finally:
            if self._running:
                self._running.stop()

    def _turn(self) -> None:
        orders = self._queue.poll(0.1)
        if orders and not self._read_up_to:
            self._ended = self._queue.take_over()  # Getting orders shows that it is this daemon's turn.
        for offset, value in orders:
            self._obey(read_order(value, offset), offset)
            self._read_up_to = offset + 1
        for report in self._running.reports() if self._running else ():
            self._publish(report)

        oldest = next(iter(self._unfinished.values()), None)
        if (settled := oldest.offset if oldest else self._read_up_to) > self._committed:
            self._queue.commit(settled)
            self._committed = settled
        if oldest and not orders and not self._running:  # Orders first: they may hold its cancellation.
            log.info("job started", extra={"job": oldest.request.id})
            self._running = JobProcess(self._command, oldest.request, self._settings)

    def _obey(self, order: JobOrder | BadOrder, offset: int) -> None:
        if isinstance(order, JobCancellation):
            if order.id in self._unfinished:
                self._publish(reports.cancelled(order.id))
        elif order.id in self._unfinished or order.id in self._ended:
            log.info("job id repeated, and ignored", extra={"job": order.id})
        elif isinstance(order, BadOrder):
            self._publish(reports.failure(order.id, "bad_request", order.problem))
        elif len(self._unfinished) >= self._settings.waiting:
            detail = f"{len(self._unfinished):,} jobs are unfinished (jobs.waiting); send it later, with a new id"
            self._publish(reports.failure(order.id, "too_many_jobs", detail))
        else:
            self._accept(order, offset)

    def _accept(self, request: JobRequest, offset: int) -> None:
        try:
            archive_under(self._root, request.archive)
        except InputError as error:
            self._publish(reports.failure(request.id, "bad_request", str(error)))
        else:
            self._unfinished[request.id] = _Waiting(offset, request)
            self._publish(reports.accepted(request))

    def _publish(self, report: Report) -> None:
        ending = report.status in ENDINGS
        if ending and self._running and self._running.job == report.job:
            self._running.stop()
            self._running = None
        self._queue.publish(*report)
        if ending:
            log.info("job ended", extra={"job": report.job, "status": report.status})
            self._ended.add(report.job)
            self._unfinished.pop(report.job, None)
