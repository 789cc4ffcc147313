"""A daemon that has failed must exit, so that it is restarted and its partitions are taken over.

Once memory has run out or a client's I/O thread has died, closing that client can wait for ever.
"""

import faulthandler
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from streamsnip.errors import StreamsnipError

CLOSING_SECONDS = 20.0


@contextmanager
def ending_for_sure(stop: threading.Event, stop_timeout: float) -> Iterator[None]:
    """If the block fails, or any thread dies during it, the process exits with 1: in good order if it can."""
    died: list[str] = []
    report = threading.excepthook

    def on_death(death: threading.ExceptHookArgs) -> None:
        _exit_within(stop_timeout + CLOSING_SECONDS)
        died.append(death.thread.name if death.thread else "unknown")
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
    if died:
        raise StreamsnipError(f"the thread {died[0]} has died; the log has the cause")


def _exit_within(seconds: float) -> None:
    """The timer runs outside Python, and prints where each thread hangs: only files, lines and functions."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=2)
