"""How kernels are compiled. Numba's cache misses edits to a callee in another file, so a kernel calls only its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])


_CHECKED = (0, 68)
"""The latest Numba with which `_QuickCache` is known to work. Later ones get the plain cache."""


class _QuickCache(FunctionCache):
    """Numba sets up its whole compiler before it loads anything, which takes a fifth of a small training command.

    Machine code needs only the runtime, and a compilation sets the compiler up by itself.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: F) -> F:
    """Compile on first use, release the GIL, and keep the result on disk where some folder allows it."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(over="ignore")(function)  # Hashes are meant to wrap around.
    try:
        compiled: Any = numba.njit(function, nogil=True, cache=True, error_model="numpy")
    except RuntimeError:  # No writable cache folder.
        return cast(F, numba.njit(function, nogil=True, error_model="numpy"))
    if numba.version_info.short <= _CHECKED:
        compiled._cache = _QuickCache(function)
    return cast(F, compiled)


def inline(function: F) -> F:
    """A helper of kernels. Inlining spares the reference counting of its array arguments."""
    return cast(F, numba.njit(function, inline="always", error_model="numpy"))


@contextmanager
def on_first_compile(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if a kernel has to be compiled, rather than loaded from the cache."""
    pending = [announce]

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            while pending:
                pending.pop()()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
