"""Progress, and stopping early."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

Progress = Callable[[str], None]


@dataclass
class Monitor:
    progress: Progress | None = None
    has_rules: bool = False
    """Set by a learner once stopping would leave something worth keeping."""
    stopped: bool = False

    def report(self, message: str) -> None:
        if self.progress:
            self.progress(message)

    @contextmanager
    def keeping_rules_on_interrupt(self) -> Iterator[None]:
        """Let Ctrl-C end a rule list after the current rule. A second Ctrl-C, or one before any rule, aborts."""

        def interrupt(*_: Any) -> None:
            if self.stopped or not self.has_rules:
                raise KeyboardInterrupt
            self.stopped = True

        main = threading.current_thread() is threading.main_thread()
        if not main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
