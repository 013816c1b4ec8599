"""`dialact counts`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import dialact
from dialact.cli.results import Folds, GroupBy, TablePath, check_output, inputs_of, save, show
from dialact.cli.shared import DEFAULT_READING, AsJson, Reading, Training, notes, print_json, progress_line, read_data
from dialact.errors import DialactError
from dialact.options.study import Layout
from dialact.options.training import TrainOptions


def counts(
    data: list[Path], /, *, by: GroupBy = (), model: Annotated[Path | None, Parameter(name=["--model", "-m"])] = None,
    layout: Layout = "long", transitions: bool = False, check: bool = False, folds: Folds = 5,
    output: TablePath = None, as_json: AsJson = False, training: Training = None, reading: Reading = DEFAULT_READING,
) -> None:  # fmt: skip
    """Count acts by group, count transitions between acts, or check how far predicted counts can be trusted.

    Parameters
    ----------
    data
        Files or folders. Coded acts count as they are.
    model
        A model that supplies the missing acts. Without one, a `predicted_act` column does.
    layout
        A row for each group and act, or a row for each group with the acts' counts or rates side by side.
    transitions
        Count how often each act directly follows each other.
    check
        Cross-validate the training options, and set each dialogue's predicted counts against its coded ones.
    """
    from dialact import formats
    from dialact.report import study_text
    from dialact.study.counts import filled

    if check and (by or model or transitions or layout != "long"):
        raise DialactError(
            "--check trains its own models and counts by dialogue. Drop -m, --by, --layout and --transitions."
        )
    if not check and (training or TrainOptions()) != TrainOptions():
        raise DialactError("training options are for --check. To count with a model, train it and give it with -m.")
    if transitions and layout != "long":
        raise DialactError("--transitions has the long layout only. Drop --layout.")
    check_output(output, [*data, model, *inputs_of(reading, training)])
    loaded = dialact.load(model) if model else None
    corpus = read_data(data, reading, loaded)
    if check:
        with progress_line() as progress:
            result = dialact.check_counts(corpus, folds=folds, progress=progress, **asdict(training or TrainOptions()))
        show(result, study_text.tracking, output, as_json)
        return

    acts = filled(corpus, loaded)
    notes(acts.remarks)
    table = acts.transitions(by) if transitions else acts.counts(by, layout)
    if output:
        save(table, output)
    if as_json:
        print_json({"rows": table.to_dicts(), "notes": acts.remarks})
    elif not output and sys.stdout.isatty():
        print(study_text.frame(table))
    elif not output:
        print(formats.csv_text(table), end="")
