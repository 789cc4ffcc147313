"""Spreads calls of GIL-free kernels over the cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor


def usable_cores() -> int:
    """The cores that this process may run on, or NUMBA_NUM_THREADS where that is set."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("NUMBA_NUM_THREADS", allowed))


def map_on_threads[Task, Result](
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int | None
) -> Iterator[Result]:
    """`map`, in order, on up to `threads` threads (None: one a core). An error or Ctrl-C drops the tasks not begun."""
    workers = min(threads or usable_cores(), len(tasks))
    if workers <= 1:
        yield from map(work, tasks)
        return
    with ThreadPoolExecutor(workers) as pool:
        yield from pool.map(work, tasks)
