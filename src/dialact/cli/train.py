"""`dialact train` and `dialact update`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from dialact.cli.shared import DEFAULT_READING, AsJson, Reading, Training, note, print_json, progress_line, read_data
from dialact.errors import DialactError
from dialact.options.training import TrainOptions

if TYPE_CHECKING:
    from dialact.corpus import Corpus
    from dialact.model import Model

Output = Annotated[Path | None, Parameter(name=["--output", "-o"], help="Where to save the model.")]
Test = Annotated[tuple[Path, ...], Parameter(help="Held-out coded dialogues to score the model on.")]


def _check_output(output: Path | None, corpus: "Corpus", others: list[object]) -> None:
    """Fail before the work, not after it."""
    from dialact import formats

    if output:
        inputs = [source.path for source in corpus.sources] + others
        formats.refuse_overwrite(
            output, [Path(path) for path in inputs if isinstance(path, str | Path) and Path(path).exists()]
        )
        if output.is_dir() or not output.resolve().parent.is_dir():
            raise DialactError("cannot be written. Name a file in a folder that exists.", output)


def _check_edits_survive(output: Path | None, kept: "Model | None") -> None:
    """Rules that a person added to an earlier model at this path must not be lost."""
    from dialact import load
    from dialact.model.difference import rule_changes

    try:
        earlier = load(output) if output and output.exists() else None
    except DialactError:
        return
    lost = earlier and (rule_changes(earlier, kept).removed if kept else earlier.rules)
    if n_lost := sum(rule.is_hand_written for rule in lost or ()):
        raise DialactError(
            f"holds {n_lost} hand-written rule{'s' * (n_lost > 1)} that this model would replace. Choose another name, "
            "delete the file, or keep the rules with 'dialact update'.",
            output,
        )


def _finish(
    model: "Model", output: Path | None, held_out: "Corpus | None", as_json: bool, text: str, **more: int
) -> None:
    from dialact.report import terminal

    if model.training.get("interrupted"):
        note("Interrupted: keeping the rules learned so far.")
    if output:
        model.save(output)
    result = model.evaluate(held_out) if held_out else None
    if as_json:
        test = {"test": result.to_dict()} if result else {}
        print_json(
            {"n_rules": len(model.rules), "acts": dict(model.act_counts), "settings": model.settings, **more, **test}
        )
    else:
        print(text + (f"\n\nOn the held-out dialogues:\n{terminal.evaluation(result, brief=True)}" if result else ""))
    note(f"Saved the model as {output}." if output else "The model was not saved. Add -o MODEL to keep it.")


def train(
    data: list[Path], /, *, output: Output = None, test: Test = (), as_json: AsJson = False,
    training: Training = None, reading: Reading = DEFAULT_READING,
) -> None:  # fmt: skip
    """Learn rules from coded dialogues.

    Parameters
    ----------
    data
        Files or folders of coded dialogues.
    """
    import dialact
    from dialact.report import terminal

    options = training or TrainOptions()
    corpus = read_data(data, reading)
    held_out = read_data(list(test), reading) if test else None
    files = [options.rules, options.templates, options.cues, options.language, *options.classes, *options.unlabelled]
    _check_output(output, corpus, [*files, *test])
    _check_edits_survive(output, dialact.load(options.rules, options.feature) if options.rules else None)
    with progress_line() as progress:
        model = dialact.train(corpus, progress=progress, **asdict(options))
    _finish(model, output, held_out, as_json, terminal.first_rules(model))


def update(
    data: list[Path], /, *, model: Annotated[Path, Parameter(name=["--model", "-m"])], output: Output = None,
    test: Test = (), as_json: AsJson = False, training: Training = None, reading: Reading = DEFAULT_READING,
) -> None:  # fmt: skip
    """Refine a model with more coded dialogues, keep its hand-written rules, and show what changed.

    Parameters
    ----------
    data
        The new coded dialogues, best together with the earlier ones.
    model
        The model to refine. It keeps its training options unless you give others.
    """
    import dialact
    from dialact.model.difference import rule_changes
    from dialact.report import terminal

    old = dialact.load(model)
    corpus = read_data(data, reading, old)
    held_out = read_data(list(test), reading, old) if test else None
    _check_output(output, corpus, list(test))
    _check_edits_survive(output, old)
    options, defaults = asdict(training or TrainOptions()), asdict(TrainOptions())
    given = {name: value for name, value in options.items() if value != defaults[name] and name != "method"}
    with progress_line() as progress:
        new = dialact.update(old, corpus, progress=progress, **given)
    found = rule_changes(old, new)
    counts = {"n_added": len(found.added), "n_removed": len(found.removed), "n_reweighted": len(found.reweighted)}
    _finish(new, output, held_out, as_json, terminal.changes(found, 10), **counts)
