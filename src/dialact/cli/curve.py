"""`dialact curve`."""

from dataclasses import asdict
from pathlib import Path

import dialact
from dialact.cli.results import Folds, TablePath, check_output, inputs_of, show
from dialact.cli.shared import DEFAULT_READING, AsJson, Reading, Training, progress_line, read_data
from dialact.options.training import TrainOptions


def curve(
    data: list[Path], /, *, folds: Folds = 5, output: TablePath = None, as_json: AsJson = False,
    training: Training = None, reading: Reading = DEFAULT_READING,
) -> None:  # fmt: skip
    """Cross-validate on ever more of the data, to see whether coding more dialogues will help.

    Parameters
    ----------
    data
        Files or folders of coded dialogues.
    """
    from dialact.report import study_text

    check_output(output, [*data, *inputs_of(reading, training)])
    corpus = read_data(data, reading)
    with progress_line() as progress:
        result = dialact.learning_curve(corpus, folds=folds, progress=progress, **asdict(training or TrainOptions()))
    show(result, study_text.curve, output, as_json)
