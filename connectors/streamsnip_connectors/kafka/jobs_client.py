"""Sending mining jobs to the daemon, and waiting for them."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from pydantic import ValidationError

from streamsnip.errors import InputError, StreamsnipError
from streamsnip.job_messages import (
    ENDINGS,
    JobAccepted,
    JobCancellation,
    JobCancelled,
    JobFailure,
    JobOrder,
    JobPart,
    JobReport,
    JobRequest,
    JobResult,
    read_report,
)
from streamsnip.shapelets.results import ShapeletResult
from streamsnip_connectors.kafka.reader import Reader
from streamsnip_connectors.kafka.record import Record
from streamsnip_connectors.kafka.settings import KafkaSettings
from streamsnip_connectors.kafka.topics import ensure_topics
from streamsnip_connectors.kafka.writer import Writer


class JobClient:
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings

    def submit(self, request: JobRequest) -> None:
        """Safe to repeat: the daemon runs an id once."""
        ensure_topics(self._settings, ["jobs", "results"])
        self._send(request)

    def cancel(self, job: str) -> None:
        """Ask for a job to be stopped. Raises if it is unknown, or has ended."""
        topics = self._settings.topics
        with Reader(self._settings, [topics.jobs, topics.results], "beginning") as reader:
            records = [record for record in reader.backlog() if record.key == job.encode()]
        if not records:
            raise InputError(f"there is no job {job!r} on {topics.jobs}")
        for report in (_read(record) for record in records if record.topic == topics.results):
            if report.status in ENDINGS:
                raise InputError(f"job {job} has already ended, with the status {report.status}")
        self._send(JobCancellation(id=job))

    def wait(
        self, request: JobRequest, timeout: float | None = None, on_report: Callable[[JobReport], None] | None = None
    ) -> ShapeletResult:
        """The whole result, also of a job that ended earlier. Raises if it failed or was cancelled."""
        parts = {}
        for report in self.reports(request.id, timeout):
            if isinstance(report, JobAccepted) and report.request != request:
                raise InputError(f"the id {request.id} belongs to an earlier job with other settings; choose a new one")
            if on_report:
                on_report(report)
            if isinstance(report, JobPart):
                parts[report.part] = report.shapelets
            elif isinstance(report, JobFailure):
                raise StreamsnipError(f"job {request.id} failed: {report.detail}")
            elif isinstance(report, JobCancelled):
                raise StreamsnipError(f"job {request.id} was cancelled")
            elif isinstance(report, JobResult):
                numbers = range(1, report.parts + 1)
                if not all(number in parts for number in numbers):
                    raise StreamsnipError(f"parts of the result of job {request.id} have expired from the topic")
                shapelets = report.result.shapelets + [shapelet for number in numbers for shapelet in parts[number]]
                return replace(report.result, shapelets=shapelets)
        raise StreamsnipError(f"job {request.id} has not ended in time; it goes on, and can be waited for again")

    def reports(self, job: str, timeout: float | None = None) -> Iterator[JobReport]:
        """A job's reports from its first on, until it ends or `timeout` seconds pass."""
        deadline = None if timeout is None else time.monotonic() + timeout
        with Reader(self._settings, [self._settings.topics.results], "beginning") as reader:
            while deadline is None or time.monotonic() < deadline:
                for report in (_read(record) for record in reader.poll(0.2) if record.key == job.encode()):
                    yield report
                    if report.status in ENDINGS:
                        return

    def _send(self, order: JobOrder) -> None:
        with Writer(self._settings) as writer:
            writer.send(self._settings.topics.jobs, order.to_bytes(), key=order.id.encode())


def _read(record: Record) -> JobReport:
    try:
        return read_report(record.value or b"")
    except ValidationError:
        raise StreamsnipError(
            f"{record.topic}, offset {record.offset}: not a job report that this streamsnip can read; is it older "
            "than the daemon?"
        ) from None
