"""The ways out for the result of a study: the terminal, JSON or a table in a file."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from dialact.cli.shared import note, notes, print_json
from dialact.options.reading import ReadOptions
from dialact.options.training import TrainOptions

if TYPE_CHECKING:
    import polars as pl

TablePath = Annotated[
    Path | None, Parameter(name=["--output", "-o"], help="Write a table, such as a .csv or .xlsx file.")
]
Folds = Annotated[int, Parameter(help="How many parts of the dialogues to hold out in turn.")]
GroupBy = Annotated[
    tuple[str, ...], Parameter(help="Group by dialogue, speaker, file or any column. Repeat it to cross them.")
]


def inputs_of(reading: ReadOptions, training: TrainOptions | None = None) -> list[Any]:
    """The files that options name, which no output may replace."""
    own = training or TrainOptions()
    return [
        reading.label_map,
        own.templates,
        own.rules,
        own.language,
        own.cues,
        own.recycle,
        *own.classes,
        *own.unlabelled,
    ]


def check_output(output: Path | None, inputs: Iterable[Any]) -> None:
    """Refuse a bad name before the work, not after it."""
    from dialact.formats import writing

    if output:
        writing.refuse_overwrite(output, inputs)
        writing.check_table_name(output)


def save(table: "pl.DataFrame", output: Path) -> None:
    from dialact.formats import write_table

    write_table(table, output)
    note(f"Wrote {output}.")


def show(result: Any, view: Callable[[Any], str], output: Path | None, as_json: bool) -> None:
    """`result` has `table()`, `to_dict()` and `warnings`."""
    if as_json:
        notes(result.warnings)
        print_json(result.to_dict())
    else:
        print(view(result))
    if output:
        save(result.table(), output)
