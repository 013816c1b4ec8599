"""Work that holds the GIL, shared between this process and others."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from dialact.errors import DialactError

Item = TypeVar("Item")
Result = TypeVar("Result")

_function: Callable[[Any], Any]
"""In a child process, what it does with each item."""


def _end_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _start() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports Ctrl-C.
    Thread(target=_end_with_parent, daemon=True).start()


def _receive(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function


def _call(item: Any) -> Any:
    return _function(item)


def _ask(child: ProcessPoolExecutor, ready: Future[None], item: Any) -> Any:
    try:
        ready.result()
        return child.submit(_call, item).result()
    except BrokenExecutor as error:
        raise DialactError("a worker process died, perhaps for lack of memory. Run again with fewer --jobs.") from error


def in_processes(function: Callable[[Item], Result], items: Iterable[Item], jobs: int) -> Iterator[Result]:
    """`function` of each item, in order. This process starts at once, and each child joins in when it has loaded."""
    idle: SimpleQueue[Callable[[Item], Result]] = SimpleQueue()
    idle.put(function)

    def join_in(child: ProcessPoolExecutor, ready: Future[None]) -> None:
        idle.put(partial(_ask, child, ready))

    def work(item: Item) -> Result:
        worker = idle.get()
        try:
            return worker(item)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _ in range(jobs - 1):
            child = stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start))
            child.submit(_receive, function).add_done_callback(partial(join_in, child))
        yield from stack.enter_context(ThreadPoolExecutor(jobs)).map(work, items)
