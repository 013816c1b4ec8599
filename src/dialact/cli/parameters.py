"""Parameters that several commands share."""

from dataclasses import fields, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

from cyclopts import Group, Parameter

from dialact.options.parallel import ParallelOptions
from dialact.options.reading import ReadOptions
from dialact.options.training import GROUPS, TRAITS, TrainOptions

if TYPE_CHECKING:
    _Grouped = TrainOptions
else:
    # The same options under their headings.
    _groups = {name: Group(name, sort_key=place) for place, name in enumerate(GROUPS)}
    _types = {option.name: option.type for option in fields(TrainOptions)}
    _types |= {name: Path | None for name, kind in _types.items() if get_args(kind)[:1] == (Path,)}
    _types |= {name: tuple[Path, ...] for name in TRAITS if TRAITS[name].names == "dialogues"}
    _fields = [
        (name, Annotated[kind, Parameter(group=_groups[TRAITS[name].group])], getattr(TrainOptions, name))
        for name, kind in _types.items()
    ]
    _Grouped = make_dataclass("Training", _fields, bases=(TrainOptions,), frozen=True, kw_only=True)
    _Grouped.__module__ = __name__  # cyclopts does not look inside a class of the standard library.

Reading = Annotated[ReadOptions, Parameter(name="*", group=Group("Reading", sort_key=0.5))]
Training = Annotated[_Grouped | None, Parameter(name="*")]
OptionalModel = Annotated[Path | None, Parameter(name=["--model", "-m"])]
ModelPath = Annotated[OptionalModel, Parameter(help="Model file. Default: the built-in model.")]
AsJson = Annotated[bool, Parameter(name="--json", help="Print one JSON object.")]
Force = Annotated[bool, Parameter(help="Replace an output that may hold someone's work. An input is never replaced.")]
DEFAULT_READING, DEFAULT_PARALLEL = ReadOptions(), ParallelOptions()
TablePath = Annotated[
    Path | None, Parameter(name=["--output", "-o"], help="Write a table, such as a .csv or .xlsx file.")
]
Folds = Annotated[int | None, Parameter(help="How many parts of the dialogues to hold out in turn. Default: 5.")]
GroupBy = Annotated[
    tuple[str, ...], Parameter(help="Group by dialogue, speaker, file or any column. Repeat it to cross them.")
]
Ratio = Annotated[
    tuple[str, ...], Parameter(help="Add a ratio of acts, such as reflection/question or a+b/c. Repeat it for several.")
]
Contrast = Annotated[
    str | None, Parameter(help="Test the differences between the values of this column, within each group of --by.")
]
Inputs = Annotated[list[Path], Parameter(help="Files or folders.")]
Coded = Annotated[list[Path], Parameter(help="Files or folders of coded dialogues.")]
