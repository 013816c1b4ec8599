"""Where independent work runs."""

from dataclasses import dataclass

from dialact.errors import DialactError


@dataclass(frozen=True, kw_only=True)
class ParallelOptions:
    jobs: int | None = None
    """Folds, committee members, files or batches to work on at once; -1 is one for each core. Results do not depend on
    it. Default: in the command, as many as the cores and the memory allow; in Python, 1."""
    scheduler: str | None = None
    """Address of a Dask scheduler, to run that work on its cluster."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise DialactError(f"--jobs must be 1 or more, or -1 for every core, not {self.jobs}.")
