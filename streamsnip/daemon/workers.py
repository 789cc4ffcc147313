"""The threads that compute summaries. The kernels release the GIL, so they use all cores."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from streamsnip.jit.threads import usable_cores


class Work:
    """Jobs that threads take one at a time. Most only store a chunk, which costs less than a future of its own."""

    def __init__(self, jobs: Iterable[Callable[[], object]]) -> None:
        self.waiting = deque(jobs)
        self.futures: list[Future[None]] = []

    def finished(self) -> bool:
        """Whether every job has ended. If one has failed, this raises its error."""
        if not all(future.done() for future in self.futures):
            return False
        for future in self.futures:
            future.result()
        return True

    def cancel(self) -> None:
        """Drop the jobs that have not begun."""
        self.waiting.clear()


class Workers:
    """Two pools, so that a live summary never queues behind the rebuilding of windows or a backlog."""

    def __init__(self, threads: int | None = None, timed: Callable[[float], None] = lambda seconds: None) -> None:
        self.threads = threads or usable_cores()
        self._live = ThreadPoolExecutor(self.threads, "live")
        self._catching_up = ThreadPoolExecutor(self.threads, "catching-up")
        self._timed = timed
        self._finished = threading.Event()

    def submit(self, jobs: Iterable[Callable[[], object]], *, live: bool) -> Work:
        """A pool begins all of these before any that come later."""
        work, pool = Work(jobs), self._live if live else self._catching_up
        work.futures = [pool.submit(self._run, work) for _ in range(min(self.threads, len(work.waiting)))]
        for future in work.futures:
            future.add_done_callback(lambda _: self._wake_if_over(work))
        return work

    def wait(self, timeout: float) -> None:
        """Return once some work has finished since the last call, or after `timeout` seconds."""
        self._finished.wait(timeout)
        self._finished.clear()

    def close(self) -> None:
        """Drop the work that has not begun."""
        for pool in (self._live, self._catching_up):
            pool.shutdown(wait=False, cancel_futures=True)

    def _wake_if_over(self, work: Work) -> None:
        if all(future.done() for future in work.futures):
            self._finished.set()

    def _run(self, work: Work) -> None:
        while True:
            try:
                job = work.waiting.popleft()
            except IndexError:
                return
            started = time.perf_counter()
            job()
            self._timed(time.perf_counter() - started)
