"""One way to spread independent work over threads, processes or a Dask cluster."""

import operator
import os
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from dialact.errors import DialactError

Item = TypeVar("Item")
Result = TypeVar("Result")

owns_machine = ContextVar("owns_machine", default=False)
"""The command sets this. A library's caller may have other uses for the cores."""
_ALONE = 0.5
"""Seconds of work before more workers are worth starting."""
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def run(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int | None = None,
    scheduler: str | None = None,
    holds_gil: bool = False,
) -> Iterator[Result]:
    """`function` of each item, in the order of the items, whatever does the work.

    For a cluster, or the processes that `holds_gil` asks for, the function and the items must pickle. What they share
    belongs in the function, as in a `functools.partial`, which is sent to each worker once.
    """
    if scheduler:
        return _on_cluster(function, items, scheduler)
    if jobs is None and owns_machine.get():
        return _as_machine_allows(function, items, holds_gil)
    if jobs in (None, 1):
        return map(function, items)
    from joblib import Parallel, delayed, effective_n_jobs

    if holds_gil:
        from dialact.processes import in_processes

        items = list(items)
        return in_processes(function, items, min(effective_n_jobs(jobs), max(len(items), 1)))
    # The kernels release the GIL, and threads need no copy of the corpus.
    return Parallel(jobs, backend="threading", return_as="generator")(map(delayed(function), items))


def _memory() -> tuple[int, int]:
    """In bytes: the most that this process has held, and what the machine has to spare."""
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    spare = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2 - peak]
    with suppress(OSError):
        if available := re.search(r"MemAvailable:\s*(\d+)", Path("/proc/meminfo").read_text("ascii")):
            spare = [int(available[1]) * 1024]
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            spare.append(int(Path(limit).read_text("ascii")) - peak)
    return peak, max(min(spare), 0)


def _n_affordable() -> int:
    """A core for each worker, and for each after the first, half as much memory again as this process has needed."""
    from joblib import cpu_count

    try:
        peak, spare = _memory()
    except ImportError:  # Windows.
        return 1
    return min(cpu_count(), 1 + int(spare / (1.5 * peak)))


def _as_machine_allows(function: Callable[[Item], Result], items: Iterable[Item], holds_gil: bool) -> Iterator[Result]:
    """The first items are worked on alone. That finishes small jobs, and shows how much memory an item takes."""
    left, start = deque(items), time.monotonic()
    while left:
        yield function(left.popleft())
        if len(left) > 1 and time.monotonic() - start >= _ALONE:
            yield from run(function, left, _n_affordable(), holds_gil=holds_gil)
            return


def _holding(function: Callable[[Item], Result]) -> Callable[[Item], Result]:
    return function


def _on_cluster(function: Callable[[Item], Result], items: Iterable[Item], scheduler: str) -> Iterator[Result]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise DialactError("--scheduler needs Dask. In dialact's folder, run: pip install '.[dask]'") from error
    try:
        client = Client(scheduler, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise DialactError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        # A task, not scattered data, so that the scheduler can make it again when a worker dies.
        shared = client.submit(_holding, function, pure=False)
        futures = [client.submit(operator.call, shared, item, pure=False) for item in items][::-1]
        try:
            while futures:
                yield futures.pop().result()
        except KilledWorker as error:
            raise DialactError("several workers died on the same task. Give the workers more memory.") from error


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A product's last bits depend on how many threads share it, and a model must not."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield
