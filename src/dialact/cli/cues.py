"""`dialact cues` and `dialact classes`: lists for the user to prune and train with."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from dialact.cli.shared import DEFAULT_READING, Reading, note, read_data
from dialact.errors import DialactError
from dialact.options.training import CueMethod

Output = Annotated[Path | None, Parameter(name=["--output", "-o"], help="A new file to write the list to.")]


def _deliver(text: str, output: Path | None, flag: str) -> None:
    from dialact.files import atomic_write

    if not output:
        print(text, end="")
        return
    if output.exists() and output.stat().st_size:
        raise DialactError("exists already, and may hold your edits. Delete it or choose another name.", output)
    with atomic_write(output) as file:
        file.write(text.encode())
    note(f"Wrote {output}. Delete the lines that you do not want, then train with {flag} {output}")


def cues(
    data: list[Path], /, *, output: Output = None, by: CueMethod = "cooccurrence", min_count: int = 5,
    keep_case: bool = False, reading: Reading = DEFAULT_READING,
) -> None:  # fmt: skip
    """List the phrases of one to three words that signal acts, as CSV.

    Parameters
    ----------
    data
        Files or folders of coded dialogues.
    by
        Choose phrases that often occur with one act, or whose acts have a low entropy.
    min_count
        How many utterances a phrase needs.
    keep_case
        Tell capital letters from small ones.
    """
    from dialact import find_cues, formats

    _deliver(formats.csv_text(find_cues(read_data(data, reading), by, min_count, keep_case)), output, "--cues")


def classes(data: list[Path], /, *, output: Output = None, reading: Reading = DEFAULT_READING) -> None:
    """Propose classes of words that have the same words around them.

    Parameters
    ----------
    data
        Files or folders of dialogues, coded or not.
    """
    from dialact.features import Frame, Lexicon
    from dialact.training.associations import propose_classes
    from dialact.training.problem import is_private

    corpus = read_data(data, reading)
    proposed = propose_classes(Frame.of(corpus, Lexicon()), is_private(corpus))
    if not proposed:
        raise DialactError("no words are frequent and alike enough to form a class. Give more dialogues.")
    _deliver("".join(f"{name}: {' '.join(words)}\n" for name, words in proposed.items()), output, "--classes")
