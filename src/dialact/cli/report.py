"""`dialact report`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import dialact
from dialact.cli.results import Folds, inputs_of
from dialact.cli.shared import DEFAULT_READING, Reading, Training, note, notes, progress_line, read_data
from dialact.options.training import TrainOptions


def report(
    data: list[Path], /, *, model: Annotated[Path | None, Parameter(name=["--model", "-m"])] = None,
    output: Annotated[Path, Parameter(name=["--output", "-o"])] = Path("report.html"), folds: Folds = 5,
    no_text: bool = False, training: Training = None, reading: Reading = DEFAULT_READING,
) -> None:  # fmt: skip
    """Write one HTML file with scores, confusions, curves, rules, timelines and a methods paragraph.

    Parameters
    ----------
    data
        Files or folders of dialogues.
    model
        The model to report on. Without one, the training options are cross-validated on the data.
    output
        The file to write.
    no_text
        Leave out what was said, and the names of dialogues and speakers. Rules still quote words and names.
    """
    from dialact.formats import refuse_overwrite

    refuse_overwrite(output, [*data, model, *inputs_of(reading, training)])
    loaded, options = dialact.load(model) if model else None, asdict(training or TrainOptions())
    corpus = read_data(data, reading, loaded)
    with progress_line() as progress:
        warnings = dialact.write_report(
            corpus, output, model=loaded, folds=folds, with_text=not no_text, progress=progress, **options
        )
    notes(warnings)
    note(f"Wrote {output}." + " It holds the transcripts; --no-text leaves them out." * (not no_text))
