"""Parameters and output that several commands share."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from dialact.options.reading import ReadOptions
from dialact.options.training import TrainOptions

if TYPE_CHECKING:
    from dialact.corpus import Corpus
    from dialact.model import Model

Reading = Annotated[ReadOptions, Parameter(name="*", group="Reading")]
Training = Annotated[TrainOptions | None, Parameter(name="*", group="Training")]
ModelPath = Annotated[Path | None, Parameter(name=["--model", "-m"], help="Model file. Default: the built-in model.")]
AsJson = Annotated[bool, Parameter(name="--json", help="Print one JSON object.")]
DEFAULT_READING = ReadOptions()


def note(message: str) -> None:
    print(message, file=sys.stderr)


def notes(messages: Iterable[str]) -> None:
    for message in messages:
        note(f"Note: {message}")


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, ensure_ascii=False, allow_nan=False))


def read_data(paths: list[Path], reading: ReadOptions, model: "Model | None" = None) -> "Corpus":
    """Read the files, and say what was read."""
    from dialact import formats

    corpus = formats.read(paths, remembered=model.roles if model else None, **asdict(reading))
    notes(corpus.notes)
    note(
        f"Read {len(corpus):,} utterances in {corpus.n_dialogues:,} dialogue{'s' * (corpus.n_dialogues != 1)}; "
        f"{corpus.n_labelled:,} are coded, with {len(corpus.act_counts):,} acts."
    )
    return corpus


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Shows progress on one line of a terminal, or as a line every few seconds in a log. Announces compiling."""
    from dialact.learn.compiled import on_first_compile

    on_terminal, shown_at = sys.stderr.isatty(), -1e9
    clear = "\r\033[K" * on_terminal

    def show(message: str) -> None:
        nonlocal shown_at
        if on_terminal or time.monotonic() - shown_at > 2:
            print(clear + message, end="" if on_terminal else "\n", file=sys.stderr, flush=True)
            shown_at = time.monotonic()

    try:
        with on_first_compile(lambda: note(f"{clear}Compiling the learner for this computer; later runs skip this.")):
            yield show
    finally:
        print(clear, end="", file=sys.stderr)
