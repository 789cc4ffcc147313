"""One job's process, as the daemon sees it: reports come out, and it is killed at a limit.

The child reads an `Assignment` as one line, and writes each report as a line `status json`. It ends when its standard
input closes, so it cannot outlive a daemon that was killed.
"""

import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from queue import Empty, Full, Queue

import psutil
from pydantic import BaseModel

from streamsnip.basics.durations import format_duration
from streamsnip.daemon.jobs import reports
from streamsnip.daemon.jobs.reports import Report
from streamsnip.daemon.jobs.settings import JobSettings
from streamsnip.job_messages import ENDINGS, JobRequest

_WATCH_SECONDS = 0.02
_REPORTS_WAITING = 8  # Past these, the child waits for the broker.


class Assignment(BaseModel):
    request: JobRequest
    settings: JobSettings


class JobProcess:
    def __init__(self, command: Sequence[str], request: JobRequest, settings: JobSettings) -> None:
        self.job, self._settings = request.id, settings
        self._reports: Queue[Report] = Queue(_REPORTS_WAITING)
        self._stopping = threading.Event()
        self._overrun: Report | None = None
        # A signal meant for the daemon must not fail the job. The child inherits this thread's mask, which keeps
        # systemd's SIGTERM from it, and its own process group keeps Ctrl-C away. Its errors could quote samples.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        self._child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, process_group=0
        )
        assignment = Assignment(request=request, settings=settings).model_dump_json().encode()
        self._threads = [
            threading.Thread(target=self._relay, args=(assignment,), name="job-relay", daemon=True),
            threading.Thread(target=self._watch, name="job-watch", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def reports(self) -> Iterator[Report]:
        """Those that are ready. The last of all is always an ending."""
        with suppress(Empty):
            for _ in range(_REPORTS_WAITING):
                yield self._reports.get_nowait()

    def stop(self) -> None:
        self._stopping.set()
        self._child.kill()
        for thread in self._threads:
            thread.join()
        with suppress(BrokenPipeError), self._child:  # Closes the pipes, and reaps the child.
            pass

    def _relay(self, assignment: bytes) -> None:
        assert self._child.stdin
        assert self._child.stdout
        with suppress(BrokenPipeError):
            self._child.stdin.write(assignment + b"\n")
            self._child.stdin.flush()
        for line in self._child.stdout:
            if line.endswith(b"\n"):
                status, _, value = line[:-1].partition(b" ")
                self._put(Report(self.job, status.decode(), value))
                if status.decode() in ENDINGS:
                    return
        code = self._child.wait()
        how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        self._put(self._overrun or reports.failure(self.job, "fault", f"the job's process {how}"))

    def _put(self, report: Report) -> None:
        while not self._stopping.is_set():
            with suppress(Full):
                return self._reports.put(report, timeout=0.1)
        return None

    def _watch(self) -> None:
        seconds, memory = self._settings.time_limit, self._settings.memory_limit
        deadline = time.monotonic() + seconds
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self._child.pid)
            while not self._overrun and not self._stopping.wait(_WATCH_SECONDS):
                if time.monotonic() > deadline:
                    detail = f"it ran for more than {format_duration(seconds)} (jobs.time_limit)"
                    self._overrun = reports.failure(self.job, "time_limit", detail)
                elif process.memory_info().rss > memory:
                    detail = f"it needed more than {memory.human_readable()} (jobs.memory_limit)"
                    self._overrun = reports.failure(self.job, "memory_limit", detail)
            self._child.kill()
