"""Runs the kernels' tasks on threads, and tells a caller how far they are."""

from collections.abc import Callable, Iterator, Sequence

from streamsnip.basics.arguments import whole_number
from streamsnip.jit.threads import map_on_threads, usable_cores

Progress = Callable[[int, int], None]

# The cost of a cell of the distance table in a profile, against one in a pair of segments.
PROFILE_COST = 3


class Runner:
    """Work is counted in columns of the distance table."""

    def __init__(self, threads: int | None = None, progress: Progress | None = None) -> None:
        self.threads = usable_cores() if threads is None else whole_number("threads", threads, 1)
        self._progress = progress
        self._done = self._expected = 0

    def expect(self, work: int) -> None:
        self._expected += work

    def run[Task](self, compute: Callable[[Task], None], tasks: Sequence[Task], work: int) -> None:
        for _ in map_on_threads(compute, tasks, self.threads):
            self._done += work // len(tasks)
            self._report(max(self._expected, self._done + 1))

    def map[Task, Result](self, compute: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
        """For work that is too brief to report."""
        return map_on_threads(compute, tasks, self.threads)

    def finish(self) -> None:
        self._done = max(self._expected, self._done + 1)
        self._report(self._done)

    def _report(self, total: int) -> None:
        if self._progress:
            self._progress(self._done, total)
