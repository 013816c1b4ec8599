"""Child processes, for work that holds the GIL or that may have to be stopped.

joblib's workers outlive a parent that is killed, and leave the parent idle while they load.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from itertools import islice
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from dialact.errors import DialactError

Item = TypeVar("Item")
Result = TypeVar("Result")


class WorkerDied(DialactError):
    pass


class Child:
    """Is sent a function, and then items to call it on. It ends with this process, however that ends."""

    def __init__(self, stderr: int | None = None) -> None:
        # -P keeps the user's folder off the path of imports. Pipes keep the transcript off the disk.
        command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        self._process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr)

    def ask(self, message: object) -> Any:
        pickled = pickle.dumps(message)
        try:
            pickle.dump(pickled, self._process.stdin)
            self._process.stdin.flush()
            result, error = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise WorkerDied(
                "a worker process died, perhaps for lack of memory. Run again with fewer --jobs."
            ) from None
        if error:
            raise error
        return result

    def stop(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


def in_processes(function: Callable[[Item], Result], items: Iterable[Item], jobs: int) -> Iterator[Result]:
    """`function` of each item, in order. This process starts at once, and each child joins in when it has loaded."""
    idle: SimpleQueue[Callable[[Item], Result]] = SimpleQueue()
    idle.put(function)

    def join_in(child: Child) -> None:
        with suppress(WorkerDied):  # Its first item reports that.
            child.ask(function)
        idle.put(child.ask)

    def work(item: Item) -> Result:
        worker = idle.get()
        try:
            return worker(item)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _ in range(jobs - 1):
            stack.callback((child := Child()).stop)
            Thread(target=join_in, args=[child], daemon=True).start()
        pool, left = ThreadPoolExecutor(jobs), iter(items)
        stack.callback(pool.shutdown, cancel_futures=True)
        # Items are handed out only while results are asked for, so that a slow reader does not pile them up.
        ordered, running = deque[Future[Result]](), set[Future[Result]]()
        while True:
            ordered += (new := [pool.submit(work, item) for item in islice(left, 2 * jobs - len(running))])
            if not ordered:
                return
            running = wait(running.union(new), 0 if ordered[0].done() else None, FIRST_COMPLETED).not_done
            while ordered and ordered[0].done():
                yield ordered.popleft().result()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports Ctrl-C.
    messages, answers = SimpleQueue[bytes](), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What the function prints is no answer.
    pipe = os.fdopen(os.dup(0), "rb")  # Not `sys.stdin`, whose lock Python needs at exit.

    def listen() -> None:
        with suppress(Exception):
            while True:
                messages.put(pickle.load(pipe))
        os._exit(1)

    Thread(target=listen, daemon=True).start()
    function = pickle.loads(messages.get())
    answer: tuple[object, Exception | None] = None, None
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        try:
            answer = function(pickle.loads(messages.get())), None
        except Exception as error:
            answer = None, error


if __name__ == "__main__":
    _serve()
