"""A daemon that has failed must exit, so that it is restarted and its partitions are taken over.

Once memory has run out on a client's I/O thread, using or closing that client can wait for ever.
"""

import faulthandler
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from streamsnip.errors import StreamsnipError

CLOSING_SECONDS = 20.0


@contextmanager
def ending_for_sure(stop: threading.Event, stop_timeout: float) -> Iterator[None]:
    """If the block fails, or any thread runs out of memory, the process exits with 1: in good order if it can."""
    exhausted, report = threading.Event(), threading.excepthook

    def on_death(death: threading.ExceptHookArgs) -> None:
        if issubclass(death.exc_type, MemoryError):
            _exit_within(stop_timeout + CLOSING_SECONDS)
            exhausted.set()
            stop.set()
        report(death)

    threading.excepthook = on_death
    try:
        yield
    except BaseException:
        _exit_within(CLOSING_SECONDS)
        raise
    finally:
        threading.excepthook = report
    if exhausted.is_set():
        raise StreamsnipError("memory has run out; lower streams.limits.memory, or give the daemon more")


def _exit_within(seconds: float) -> None:
    """The timer runs outside Python, and prints where each thread hangs: only files, lines and functions."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=2)
