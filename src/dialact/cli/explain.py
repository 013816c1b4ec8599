"""`dialact explain`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import dialact
from dialact.cli.parameters import DEFAULT_PARALLEL, DEFAULT_READING, AsJson, Inputs, ModelPath, Reading
from dialact.cli.shared import json_text, note, notes, read_data, refuse_unused
from dialact.errors import DialactError
from dialact.options.parallel import ParallelOptions
from dialact.parallel import run

if TYPE_CHECKING:
    from dialact.corpus import Corpus, Ints
    from dialact.model import Model, Prediction
    from dialact.model.explain import Explainer

_N_REASONS = 5


@dataclass
class _Writer:
    """Gives the output for some of `rows`. Each process has an explainer of its own."""

    model: "Model"
    corpus: "Corpus"
    rows: "Ints"
    n_lines: int | None
    """0 for every rule, and `None` for JSON."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Writer, (self.model, self.corpus, self.rows, self.n_lines)

    @cached_property
    def explainer(self) -> "Explainer":
        from dialact.model.explain import Explainer

        return Explainer(self.model, self.corpus, self.rows.tolist())

    def __call__(self, rows: "Ints") -> str:
        from dialact.rules.english import shown

        parts, explain, n_lines = [], self.explainer.explain, self.n_lines or None
        for row, (dialogue, coded) in zip(rows.tolist(), self.corpus.table["dialogue", "act"][rows].iter_rows()):
            found = explain(row, n_lines)
            if self.n_lines is None:
                parts.append(
                    json_text({"utterance": row + 1, "dialogue": dialogue, "coded_act": coded} | found.to_dict())
                )
            else:
                heading = shown(f"Utterance {row + 1}, in {dialogue}" + (f", coded {coded}" if coded else ""))
                parts.append(f"{heading}\n{found.to_text(n_lines)}\n")
        return (", " if self.n_lines is None else "\n").join(parts)


def _chosen(
    corpus: "Corpus",
    prediction: "Prediction",
    numbers: tuple[int, ...],
    containing: str,
    wrong: bool,
    n_least: int | None,
) -> "Ints":
    import numpy as np
    import polars as pl

    from dialact.metrics.matching import are_right

    for number in (number for number in numbers if not 1 <= number <= len(corpus)):
        raise DialactError(f"--utterance must be between 1 and {len(corpus)}, not {number}.")
    if wrong and not corpus.n_labelled:
        raise DialactError("--wrong needs coded acts, and this input has none. Name the act column with --act.")
    kept = corpus.table["text"].str.to_lowercase().str.contains(containing.lower(), literal=True)
    if wrong:
        kept &= corpus.table["act"].is_not_null() & pl.Series(~are_right(corpus, prediction.labels))
    if prediction.is_skipped is not None and not numbers:
        kept &= ~prediction.is_skipped
    rows = np.array(numbers) - 1 if numbers else np.arange(len(corpus))
    rows = rows[kept.to_numpy()[rows]]
    return rows[prediction.confidence[rows].argsort(kind="stable")[:n_least]] if n_least else rows


def explain(
    inputs: Inputs, /, *, model: ModelPath = None, utterance: tuple[int, ...] = (), containing: str = "",
    wrong: bool = False, least_confident: int | None = None, reasons: int | None = None,
    as_json: AsJson = False, reading: Reading = DEFAULT_READING,
    parallel: Annotated[ParallelOptions, Parameter(name="*", group="Large files")] = DEFAULT_PARALLEL,
) -> None:  # fmt: skip
    """Show the evidence for each utterance's act, with the matched words in brackets.

    Parameters
    ----------
    utterance
        Only this utterance, counted from 1 over all the input. Repeat it for several.
    containing
        Only utterances that contain this text.
    wrong
        Only utterances whose coded act differs from the model's.
    least_confident
        Only this many, the least confident first.
    reasons
        How many lines of evidence to show. Default: 5. 0 shows every rule, and every member of a committee.
    """
    if as_json and reasons:
        refuse_unused(["reasons"], "has no effect on JSON, which always has them all. Drop it.")
    reasons = _N_REASONS if reasons is None else reasons
    if reasons < 0 or (least_confident is not None and least_confident < 1):
        raise DialactError("--reasons must be 0 or more." if reasons < 0 else "--least-confident must be 1 or more.")
    loaded = dialact.load(model)
    corpus = loaded.respelled(read_data(inputs, reading, loaded))
    predict = loaded.predict_beside_codes if wrong else loaded.predict
    prediction = predict(corpus)
    notes(prediction.notices)
    rows = _chosen(corpus, prediction, utterance, containing, wrong, least_confident)
    if not len(rows):
        note("No utterance fits.")
    # A batch at a time, because the explanations of a large corpus are far larger than it.
    print('{"explanations": [' * as_json, end="")
    writer = _Writer(loaded, replace(corpus, sources=()), rows, None if as_json else reasons)
    for i, text in enumerate(run(writer, writer.explainer.batches(rows), parallel.jobs, parallel.scheduler, True)):
        print((", " if as_json else "\n") * (i > 0) + text, end="")
    print("]}\n" * as_json, end="")
