"""How kernels are compiled. Numba's cache misses edits to a callee in another file, so a kernel calls only its own."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F, **flags: Any) -> F:
    """Compile on first use, release the GIL, and keep the result on disk where some folder allows it."""
    try:
        return cast(F, numba.njit(function, nogil=True, cache=True, error_model="numpy", **flags))
    except RuntimeError:  # No writable cache folder.
        return cast(F, numba.njit(function, nogil=True, error_model="numpy", **flags))


def vector_kernel(function: F) -> F:
    """A kernel whose floating-point loops may be reordered for SIMD."""
    return kernel(function, fastmath=True)


def inline(function: F) -> F:
    """A helper of kernels. Inlining spares the reference counting of its array arguments."""
    return cast(F, numba.njit(function, inline="always", error_model="numpy"))
