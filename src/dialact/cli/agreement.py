"""`dialact agreement`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import dialact
from dialact.cli.results import GroupBy, TablePath, check_output, inputs_of, show
from dialact.cli.shared import DEFAULT_READING, AsJson, Reading, notes


def agreement(
    data: list[Path], /, *, coder: tuple[str, ...] = (), by: GroupBy = (),
    model: Annotated[Path | None, Parameter(name=["--model", "-m"])] = None, output: TablePath = None,
    as_json: AsJson = False, reading: Reading = DEFAULT_READING,
) -> None:  # fmt: skip
    """Measure agreement between coders, and between each coder and a model.

    Parameters
    ----------
    data
        Tables with a column or a row for each coder, or else a file or folder for each coder.
    coder
        A column that holds one coder's acts. Repeat it for each coder.
    model
        A model to set beside each coder.
    """
    from dialact.report import study_text

    check_output(output, [*data, model, *inputs_of(reading)])
    result = dialact.agreement(
        data, coders=coder, by=by, model=dialact.load(model) if model else None, **asdict(reading)
    )
    notes(result.notes)
    show(result, study_text.agreement, output, as_json)
