"""Keeping freed memory for the next summary, and giving it back to the system every few seconds.

glibc keeps what is freed for the thread that allocated it. A window is built by one pool of workers and kept up by the
other, so the daemon would hold on to the room of its first build for good: half as much again as the window needs.
"""

import ctypes
import platform
import time

RELEASE_EVERY = 10.0

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class Heap:
    def __init__(self) -> None:
        self._glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
        self._released = float("-inf")

    def keep_freed(self) -> None:
        """For the whole process. Otherwise each summary's scratch arrays are mapped anew, a fault for every page."""
        if self._glibc:
            self._glibc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)
            self._glibc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)

    def release_if_due(self) -> None:
        if self._glibc and time.monotonic() - self._released >= RELEASE_EVERY:
            self._glibc.malloc_trim(ctypes.c_size_t(0))
            self._released = time.monotonic()
