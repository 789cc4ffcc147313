"""Settings of the whole process, for one that does nothing but run the loop."""

import gc
import sys

from streamsnip.daemon.heap import Heap

SWITCH_SECONDS = 0.0005
"""A worker needs the GIL for a moment between kernels, hundreds of times a summary. Python would let it wait 5 ms."""
YOUNG_OBJECTS = 20_000
"""More than a summary or a poll makes, so that theirs are freed before the collector has looked at them."""


def tune_process() -> None:
    """Call it once the imports are done, since what exists by then is never collected."""
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    Heap().keep_freed()
