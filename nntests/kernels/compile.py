"""How every kernel is compiled: lazily, without the GIL, and cached where that is possible."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's cache watches a kernel's own file only. It names its entries after the function, so
# putting all the sources' checksum in that name makes it notice an edited callee too.
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))
# Sums may be reordered so that they vectorise. Infinities and NaN keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile on first call. Kernels are serial: `run_tasks` spreads them over cores."""
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No directory is writable.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it. It cannot allocate arrays.

    Without Numba's runtime it counts no references, which would cost more than its own work.
    """
    options = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(no_cfunc_wrapper=True, **options, **_OPTIONS)(function))
