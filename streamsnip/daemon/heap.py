"""Keeping freed memory for the next summary, and giving it back to the system every few seconds.

By itself glibc unmaps a summary's scratch arrays, so that the next one faults every page in again. But it holds on to
the holes that a window's first build leaves between other blocks: half as much again as the window needs.
"""

import ctypes
import platform
import time

RELEASE_EVERY = 10.0

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


class Heap:
    def __init__(self) -> None:
        self._glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
        self._released = float("-inf")

    def keep_freed(self) -> None:
        """For the whole process. Call it before starting threads."""
        if self._glibc:
            # A thread's own heap is unmapped whenever it is empty, whatever the thresholds say.
            self._glibc.mallopt(_M_ARENA_MAX, 1)
            self._glibc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)
            self._glibc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)

    def release_if_due(self) -> None:
        if self._glibc and time.monotonic() - self._released >= RELEASE_EVERY:
            self._glibc.malloc_trim(ctypes.c_size_t(0))
            self._released = time.monotonic()
