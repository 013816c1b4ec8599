"""Keeping the allocator and the garbage collector out of the way of bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np


@contextmanager
def without_collecting() -> Iterator[None]:
    """For work that makes many objects and no cycles. Searching them again and again makes time grow too fast."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@cache
def keep_freed_memory() -> None:
    """glibc gives freed memory back at once, and faulting it in again takes up to 40% of tagging's time.

    Once a large block has been freed, it keeps twice as much: see the dynamic mmap threshold in mallopt(3).
    """
    np.empty(30 << 20, np.uint8)  # Never touched, so it takes no memory.
