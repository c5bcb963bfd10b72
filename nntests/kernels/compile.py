"""How every kernel is compiled: lazily, without the GIL, and cached where that is possible.

Only speed rests on Numba's private names. Without them, or with a cache that cannot be used, the
kernels are compiled again in each process. Nothing here touches anyone else's Numba code.
"""

import gc
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import numba

try:
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys
except ImportError:
    FunctionCache = object

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's cache watches a kernel's own file only. It names its entries after the function, so
# putting all the sources' checksum in that name makes it notice an edited callee too.
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))
_OPTIONS = {"nogil": True, "error_model": "numpy"}
# Sums may be reordered so that they vectorise. Infinities and NaN keep their meaning.
_REORDERED = {"reassoc", "contract", "nsz"}


class _Cache(FunctionCache):
    """Loads code without first importing Numba's compiler, which takes a third of start-up.

    A damaged entry is compiled again, and a failed write costs only the next start.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return self._load(signature, context)
        except Exception:  # A cut or garbled pickle can raise anything.
            with suppress(Exception):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)

    def _load(self, signature: Any, context: Any) -> Any:
        return self._load_overload(signature, context)


class _CacheWithRuntime(_Cache):
    """Code that allocates calls Numba's runtime, which must be there before it is loaded."""

    def _load(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return super()._load(signature, context)


def _supported(**options: bool) -> dict[str, bool]:
    """Those of some undocumented options that this Numba still has."""
    known = getattr(getattr(numba.core, "cpu", None), "CPUTargetOptions", None)
    return {name: value for name, value in options.items() if hasattr(known, name)}


def _without_collecting(compile_: Callable[[Any], Any], signature: Any) -> Any:
    """Compiling makes many objects and little garbage, so collecting wastes a sixth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return compile_(signature)
    finally:
        if was_enabled:
            gc.enable()


def _disabled(*arguments: Any) -> NoReturn:
    raise RuntimeError(
        "NUMBA_DISABLE_JIT is set, but nntests has loops that only run when compiled; unset it."
    )


def _cached(function: Function, cache: type[_Cache], **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return cast(Function, _disabled)
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    compiled = numba.njit(**_OPTIONS, **_supported(no_cfunc_wrapper=True), **options)(function)
    compiled.compile = partial(_without_collecting, compiled.compile)
    # No directory is writable, or Numba keeps its cache in another way.
    with suppress(RuntimeError, TypeError, AttributeError):
        compiled._cache = cache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile on first call. Kernels are serial: `run_tasks` spreads them over cores."""
    return _cached(function, _CacheWithRuntime, fastmath=_REORDERED)


def bare_kernel(function: Function) -> Function:
    """A kernel without Numba's runtime, so it allocates nothing and writes to its arguments.

    It compiles and loads several times faster. Only its `inlined` helpers may reorder sums.
    """
    options = _supported(_nrt=False, no_rewrites=True)
    cache = _Cache if "_nrt" in options else _CacheWithRuntime
    return _cached(function, cache, fastmath={"contract"}, **options)


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it. It cannot allocate arrays.

    Without Numba's runtime it counts no references, which would cost more than its own work.
    """
    options = _supported(
        forceinline=True, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )
    return cast(Function, numba.njit(fastmath=_REORDERED, **options, **_OPTIONS)(function))
