"""One job's process. `streamsnip.daemon.jobs.process` starts it, and describes how the two talk."""

import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from streamsnip.daemon.jobs import reports
from streamsnip.daemon.jobs.paths import archive_under, check_links
from streamsnip.daemon.jobs.process import Assignment
from streamsnip.daemon.jobs.reports import Report
from streamsnip.errors import StreamsnipError

_NICENESS = 10
_PROGRESS_SECONDS = 2.0

Send = Callable[[Report], None]


def main() -> None:
    _give_way()
    assignment = Assignment.model_validate_json(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_the_daemon, daemon=True).start()
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Whatever a library prints is no report.

    def send(report: Report) -> None:
        output.write(report.status.encode() + b" " + report.value + b"\n")
        output.flush()

    job = assignment.request.id
    try:
        _work(assignment, send)
    except StreamsnipError as error:
        send(reports.failure(job, "bad_input" if isinstance(error, ValueError) else "fault", str(error)))
    except MemoryError:
        send(reports.failure(job, "memory_limit", "the machine has too little memory for it"))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]  # The error's own text could quote samples.
        send(reports.failure(job, "fault", f"{type(error).__name__} in {Path(place.filename).name}:{place.lineno}"))


def _give_way() -> None:
    """Live summaries come first for the processor and for memory."""
    os.nice(_NICENESS)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _end_with_the_daemon() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _work(assignment: Assignment, send: Send) -> None:
    request, settings = assignment.request, assignment.settings
    send(reports.progress(request.id, 0.0, None))

    from streamsnip.shapelets.mining import mine
    from streamsnip_connectors.archives import read_archive

    assert settings.root
    layout = request.layout
    if layout.labels_file:
        layout = replace(layout, labels_file=str(archive_under(settings.root, layout.labels_file)))
    path = archive_under(settings.root, request.archive)
    check_links(settings.root, path, request.archive)
    archive = read_archive(path, layout, name=request.archive)
    send(reports.read(request.id, archive.account))
    result = mine(
        archive.series,
        archive.labels,
        request.parameters,
        threads=settings.threads,
        cluster=settings.scheduler,
        progress=_Progress(request.id, send),
        **archive.details,
    )
    for report in reports.of_result(request.id, result):
        send(report)


class _Progress:
    """The pace is taken from the end of the first block on, since that one includes starting up."""

    def __init__(self, job: str, send: Send) -> None:
        self._job, self._send = job, send
        self._first: tuple[float, int] | None = None
        self._due = 0.0

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        if self._first is None:
            self._first, self._due = (now, done), now + _PROGRESS_SECONDS
        elif now >= self._due:
            seconds_left = (total - done) * (now - self._first[0]) / (done - self._first[1])
            self._send(reports.progress(self._job, done / total, round(seconds_left, 1)))
            self._due = now + _PROGRESS_SECONDS


if __name__ == "__main__":
    main()
