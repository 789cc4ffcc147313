"""How streamsnip's Numba code is compiled: once, to a cache on disk, and with a word to whoever is waiting."""

import gc
import hashlib
import logging
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from numba import config, njit, types
from numba.core import caching, codegen, compiler, event

logger = logging.getLogger("streamsnip")

# No fast-math: results must not depend on how the compiler orders sums. Division by zero gives inf, with no branch.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_LOCATORS = ",".join(f"{__name__}.{name}" for name in ("_WhereTold", "_BesideTheSource", "_InTheUsersCache"))


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile a function that Python calls. It releases the GIL, so plain threads spread it over the cores."""
    dispatcher = njit(nogil=True, **_OPTIONS, **options)(function)
    theirs, config.CACHE_LOCATOR_CLASSES = config.CACHE_LOCATOR_CLASSES, _LOCATORS
    try:
        dispatcher.enable_caching()
        dispatcher._cache._cache_file.__class__ = _NamedBySignature
    except RuntimeError:
        _say_once("streamsnip can write no cache, so it compiles at every start. Set NUMBA_CACHE_DIR to avoid that.")
    finally:
        config.CACHE_LOCATOR_CLASSES = theirs
    return cast(Function, dispatcher)


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that is handed all its memory. It and its steps are spared the cost of counting references."""
    return kernel(function, _nrt=False)


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It is inlined into them, and cached with them."""
    dispatcher: Any = step_by_constants(function)
    # Numba would compile it and all below it once more for each constant argument, even a counter's first value.
    typed = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, keywords: typed(tuple(map(types.unliteral, args)), keywords)
    return cast(Function, dispatcher)


def step_by_constants[Function: Callable[..., Any]](function: Function) -> Function:
    """A step that has to know its constant arguments while it is compiled."""
    inlined = njit(forceinline=True, no_cpython_wrapper=True, pipeline_class=_StepCompiler, **_OPTIONS)
    return cast(Function, inlined(function))


class _StepLibrary(codegen.JITCodeLibrary):
    """Numba would optimise a step and make machine code of it, and do both again in each caller up to the kernel."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """Once it is final, only asked for to put an address into the machine code."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _StepCompiler(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        super().__init__(typing, target, _StepLibrary(target.codegen(), "step"), *others)


class _NamedBySignature(caching.IndexDataCacheFile):
    """Numba numbers a kernel's files, so two processes that save at once can file one's code under the other's name."""

    def save(self, key: tuple, data: object) -> None:
        signature_and_processor = hashlib.sha256(repr(key[:2]).encode()).hexdigest()[:16]
        name = f"{self._index_name.removesuffix('.nbi')}.{signature_and_processor}.nbc"
        self._save_data(name, data)
        self._save_index(self._load_index() | {key: name})


class _StampedByImports:
    """Numba's own stamp is of the kernel's file alone, and would keep running an old copy of an inlined step."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)  # type: ignore[call-arg]
        self._module = function.__module__

    def get_source_stamp(self) -> str:
        return _fingerprint(self._module)


class _WhereTold(_StampedByImports, caching.UserProvidedCacheLocator): ...


class _BesideTheSource(_StampedByImports, caching.InTreeCacheLocator): ...


class _InTheUsersCache(_StampedByImports, caching.UserWideCacheLocator): ...


@cache
def _fingerprint(module: str) -> str:
    """Of a module's source, and of all in its package that it imports from, directly or not."""
    names = [module]
    for name in names:
        imports = re.findall(rf"(?m)^from ({module.partition('.')[0]}\.\S+) import", _source(name))
        names += [each for each in dict.fromkeys(imports) if each not in names]
    return hashlib.sha256("".join(map(_source, names)).encode()).hexdigest()


@cache
def _source(module: str) -> str:
    return Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")


class _WhileCompiling(event.Listener):
    """Says why there is a wait, and shortens it by pausing the garbage collector."""

    _depth, _paused = 0, False  # Numba compiles on one thread at a time

    def on_start(self, compilation: Any) -> None:
        self._depth += 1
        if compilation.data["dispatcher"].py_func.__module__.startswith("streamsnip."):
            _say_once("Compiling streamsnip's kernels for this processor. This happens once and takes some seconds.")
            self._paused |= gc.isenabled()
            gc.disable()

    def on_end(self, compilation: Any) -> None:
        self._depth -= 1
        if self._paused and not self._depth:
            self._paused = False
            gc.enable()


event.register("numba:compile", _WhileCompiling())


@cache
def _say_once(message: str) -> None:
    logger.warning(message)
