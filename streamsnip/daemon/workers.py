"""The threads that compute summaries. The kernels release the GIL, so they use all cores."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from streamsnip.jit.threads import usable_cores


class Workers:
    """Two pools, so that a live summary never queues behind the rebuilding of windows or a backlog."""

    def __init__(self, threads: int | None = None, timed: Callable[[float], None] = lambda seconds: None) -> None:
        threads = threads or usable_cores()
        self._live = ThreadPoolExecutor(threads, "live")
        self._catching_up = ThreadPoolExecutor(threads, "catching-up")
        self._timed = timed
        self._finished = threading.Event()

    def submit(self, job: Callable[[], object], *, live: bool) -> Future[None]:
        future = (self._live if live else self._catching_up).submit(self._run, job)
        future.add_done_callback(lambda _: self._finished.set())
        return future

    def wait(self, timeout: float) -> None:
        """Return once a job has finished since the last call, or after `timeout` seconds."""
        self._finished.wait(timeout)
        self._finished.clear()

    def close(self) -> None:
        """Drop the jobs that have not begun."""
        for pool in (self._live, self._catching_up):
            pool.shutdown(wait=False, cancel_futures=True)

    def _run(self, job: Callable[[], object]) -> None:
        started = time.perf_counter()
        job()
        self._timed(time.perf_counter() - started)
