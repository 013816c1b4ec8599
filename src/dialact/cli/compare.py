"""`dialact compare`."""

from dataclasses import asdict
from pathlib import Path

import dialact
from dialact.cli.results import Folds, TablePath, check_output, inputs_of, show
from dialact.cli.shared import DEFAULT_READING, AsJson, Reading, Training, progress_line, read_data
from dialact.options.study import System
from dialact.options.training import TrainOptions


def compare(
    data: list[Path], /, *, system: tuple[System, ...] = (), folds: Folds = 5, output: TablePath = None,
    as_json: AsJson = False, training: Training = None, reading: Reading = DEFAULT_READING,
) -> None:  # fmt: skip
    """Cross-validate dialact's methods and other systems on the same folds, and test the differences.

    Parameters
    ----------
    data
        Files or folders of coded dialogues.
    system
        A system to run. Repeat it for several. Default: all. Each is tested against --method.
    """
    from dialact.report import study_text

    check_output(output, [*data, *inputs_of(reading, training)])
    corpus, options = read_data(data, reading), asdict(training or TrainOptions())
    with progress_line() as progress:
        result = dialact.compare(corpus, systems=system, folds=folds, progress=progress, **options)
    show(result, study_text.comparison, output, as_json)
