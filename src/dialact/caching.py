"""A `cached_property` for objects that threads fill side by side.

Before Python 3.12, that of `functools` holds one lock for all objects of a class, so threads take turns.
"""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property:
        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self.compute = compute

        def __get__(self, instance: Any, _: type | None = None) -> Any:
            return (
                self if instance is None else vars(instance).setdefault(self.compute.__name__, self.compute(instance))
            )
