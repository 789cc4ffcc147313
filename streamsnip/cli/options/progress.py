"""A progress bar that shows only on a terminal, and only once a run has taken a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE_SECONDS = 1.0
_LAYOUT = "{desc} {percentage:3.0f}% |{bar}| {elapsed} so far, {remaining} left"


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float, float], None]]:
    """Gives a function to call with the work done and the total."""
    due = time.monotonic() + _PATIENCE_SECONDS
    bar = None

    def show(done: float, total: float) -> None:
        nonlocal bar
        if bar is None:
            if time.monotonic() < due or not sys.stderr.isatty():
                return
            from tqdm import tqdm

            bar = cleanup.enter_context(
                tqdm(desc=description, total=total, initial=done, leave=False, bar_format=_LAYOUT)
            )
        bar.total = total
        bar.update(done - bar.n)

    with ExitStack() as cleanup:
        yield show
