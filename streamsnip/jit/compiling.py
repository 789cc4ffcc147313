"""How streamsnip's Numba code is compiled: once, to a cache on disk, and with a word to whoever is waiting."""

import hashlib
import inspect
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger("streamsnip")

# No fast-math: results must not depend on how the compiler orders sums. Division by zero gives inf, with no branch.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It releases the GIL, so plain threads spread it over the cores."""
    dispatcher = njit(nogil=True, **_OPTIONS, **options)(function)
    try:
        dispatcher._cache = _FolderCache(function)
    except RuntimeError:
        _say_once("streamsnip can write no cache, so it compiles at every start. Set NUMBA_CACHE_DIR to avoid that.")
    return cast(Function, dispatcher)


def lean_kernel(function: Function) -> Function:
    """A kernel that is handed all its memory. It and its steps are spared the cost of counting references."""
    return kernel(function, _nrt=False)


def step(function: Function) -> Function:
    """Compile a function that only kernels call. It is inlined into them, and cached with them."""
    return cast(Function, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


class _FolderCache(FunctionCache):
    """Numba's cache, made to expire when any source that a kernel may inline changes, not only the kernel's file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _fingerprint(Path(inspect.getfile(function)).parent)

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = super().load_overload(signature, context)
        if compiled is None:
            _say_once("Compiling streamsnip's kernels for this processor. This happens once and takes some seconds.")
        return compiled


@cache
def _fingerprint(folder: Path) -> str:
    sources = [path.read_bytes() for path in (Path(__file__).with_name("simd.py"), *sorted(folder.glob("*.py")))]
    compiled = [source for source in sources if b"streamsnip.jit.compiling" in source or b"numba" in source]
    return hashlib.sha256(b"".join(compiled)).hexdigest()


@cache
def _say_once(message: str) -> None:
    logger.warning(message)
