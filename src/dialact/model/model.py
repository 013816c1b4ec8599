"""A trained or hand-written model, and what users do with it."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from dialact import __version__, formats, segment
from dialact.corpus import Corpus, Ints
from dialact.display import Block, Displayed
from dialact.errors import DialactError
from dialact.files import read_text
from dialact.formats.codes import shaped, spread
from dialact.memory import keep_freed_memory, without_collecting
from dialact.metrics.scores import Evaluation, score
from dialact.model.explain import Explainer
from dialact.model.explain.explanation import Explanations
from dialact.model.familiarity import Familiarity, overlap_warnings
from dialact.model.prediction import Prediction
from dialact.model.views import model_blocks, rules_table
from dialact.options.keywords import EvaluateCall, ExplainCall, ModelReadCall, TagCall, method_keywords
from dialact.options.tagging import TagOptions
from dialact.outputs import write_output
from dialact.rulebook.book import MAX_ACTS, Rulebook
from dialact.rulebook.live import Live
from dialact.rulebook.scheme import check_same_scheme, renamed_acts
from dialact.rulebook.storage import read_fields, write_text
from dialact.rulebook.uncoded_roles import skipping_notices

BUILT_IN = Path(__file__).parent / "english.rules"
_BATCH = 32_768
_FEW_STEPS = 100
"""Each step costs some Python time for each batch. With few, smaller batches pay, because they stay in the cache."""


class UnfamiliarInput(UserWarning):
    """The input differs from the model's training data in a way that costs accuracy."""


def batches(corpus: Corpus, shrink: int = 1) -> Iterator[Corpus]:
    """Runs of whole dialogues, small enough that the work on one stays in bounded memory."""
    firsts = corpus.starts.searchsorted(np.arange(0, len(corpus), _BATCH // shrink))
    cuts = sorted({*firsts.tolist(), corpus.n_dialogues})
    if len(cuts) <= 2:
        yield corpus
    else:
        yield from (corpus.select(np.arange(first, end)) for first, end in pairwise(cuts))


def input_order(corpus: Corpus) -> Ints:
    """For each row of the input, its utterance, or -1 where it has no text."""
    parts = corpus.table.select("source", "row").with_row_index().partition_by("source", as_dict=True)
    found = (
        spread(corpus.sources[number], own["row"].to_numpy(), own.select("index"))[0]["index"]
        for (number,), own in sorted(parts.items())
    )
    return pl.concat(found).cast(pl.Int64).fill_null(-1).to_numpy()


def _has_rows_of(data: Any, corpus: Corpus) -> bool:
    return isinstance(data, Corpus) and len(data) == len(corpus)


class Model(Rulebook, Displayed):
    """Rules that tag dialogues. Get one from `dialact.train` or `dialact.load`.

    Wherever a method takes `data`, it takes a corpus or anything that `dialact.read` does, and its keywords.
    """

    def __repr__(self) -> str:
        return f"<Model: {len(self.rules)} rules, {len(self.acts)} acts>"

    def _blocks(self) -> Iterator[Block]:
        return model_blocks(self, self.settings)

    def table(self) -> pl.DataFrame:
        """A row for each rule: its number, its notation and its English."""
        return rules_table(self)

    @classmethod
    def from_text(cls, text: str, path: str | PathLike[str] | None = None, features: Sequence[str] = ()) -> Self:
        """A model from the text of a model file or of bare rules, which may read the columns `features`."""
        model = cls(**read_fields(text, path, features))
        if len(model.acts) > MAX_ACTS:
            raise DialactError(f"names {len(model.acts)} acts, and the limit is {MAX_ACTS}.", path)
        return model

    def to_text(self) -> str:
        return write_text(self)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Only `force` replaces a file that holds someone's work."""
        with write_output(Path(path), force=force) as file:
            file.write(self.to_text().encode())

    @property
    def settings(self) -> str:
        """One line that records how the model was made."""
        return " ".join(f"{name}={value}" for name, value in (self.training or {"dialact": __version__}).items())

    @method_keywords(ModelReadCall)
    def read(self, data: Any, **options: Any) -> Corpus:
        """Like `dialact.read`, but prefers the columns that the model was trained with."""
        return self.in_units(formats.read(data, remembered=self.roles, **options))

    def in_units(self, corpus: Corpus) -> Corpus:
        """The corpus, with the rows cut that `split` asked to have cut into acts."""
        return segment.in_units(corpus, self)

    def respelled(self, data: Any) -> Corpus:
        """The data, with their labels spelt as the model's predictions are."""
        corpus = self.read(data)
        corpus = replace(corpus, several=True) if self.codes and not corpus.several else corpus
        corpus = formats.respell(corpus, renamed_acts(self, corpus.label_map).values())
        return replace(corpus, several=True) if self.codes and not corpus.several else corpus

    @cached_property
    def familiarity(self) -> Familiarity:
        return Familiarity(self)

    @method_keywords(TagCall)
    def predict(self, data: Any, **options: Any) -> Prediction:
        """The acts as arrays, row for row with what `tag` gives; for a corpus, with its table. See `tag`."""
        wanted, reading = TagOptions.parted(options)
        corpus = self.read(data, **reading)
        model, parts, notices = self.for_corpus(corpus), list[Any](), list[str]()
        names = renamed_acts(model, corpus.label_map)
        keep_freed_memory()
        for batch in batches(corpus, 4 if self.first_steps[-1] < _FEW_STEPS else 1):
            frame = model.frame(batch).bounded()
            if not parts:
                notices += self.familiarity.notices(corpus, frame)
            states = [part.run(part.frame_for(frame)) for part in model.parts]
            parts.append(model.code_sets(states) if self.codes else Prediction.of(states[0], wanted, names))
        if self.codes:
            given, chances, confidence = map(np.concatenate, zip(*parts))
            prediction = Prediction.of_codes(given, chances, confidence, wanted, names)
        else:
            prediction = Prediction.joined(parts)
        if (is_skipped := self.skipped(corpus)).any():
            prediction = prediction.skipping(is_skipped)
            notices += skipping_notices(self.uncoded, corpus, is_skipped)
        prediction = replace(prediction, notices=tuple(notices))
        return prediction if _has_rows_of(data, corpus) else prediction.spread(input_order(corpus))

    def predict_beside_codes(self, corpus: Corpus) -> Prediction:
        """For a respelled corpus whose codes are to be compared or counted with the predictions."""
        prediction = self.predict(corpus)
        known = prediction.codes or prediction.names
        check_same_scheme(corpus.table["act"], prediction.labels, known, corpus.several)
        return prediction

    @method_keywords(TagCall)
    def tag(self, data: Any, **options: Any) -> Any:
        """The input's rows with `predicted_act` and `confidence` added: in pandas for pandas, and else in polars."""
        wanted, reading = TagOptions.parted(options)
        corpus = self.read(data, **reading)
        prediction = self.predict(corpus, **asdict(wanted))
        for notice in prediction.notices:
            warnings.warn(notice, UnfamiliarInput, stacklevel=2)
        added = prediction.columns(wanted.min_confidence)
        return formats.given_back(data, corpus, shaped(added, prediction.codes, self.acts, self.roles, corpus))

    @method_keywords(EvaluateCall)
    def evaluate(self, data: Any, *, split: Literal["acts"] | None = None, **options: Any) -> Evaluation:
        """With `split`, also join each turn's rows, and score how the model cuts and tags them again."""
        corpus = self.respelled(self.read(data, **options))
        prediction = self.predict_beside_codes(corpus)
        cautions = [*overlap_warnings(self, corpus), *prediction.notices]
        counts = Counter[str]()
        for act, new in renamed_acts(self, corpus.label_map).items():
            counts[new] += self.act_counts.get(act, 0) * bool(new)
        majority = counts.most_common(1)[0][0] if counts.total() else next(iter(corpus.act_counts), "")
        labels, confidence, chances = prediction.labels, prediction.confidence, prediction.probabilities
        result = score(corpus, labels, confidence, majority, self.settings, cautions, prediction.codes, chances)
        return result if split is None else replace(result, units=segment.score_units(corpus, self, split))

    @method_keywords(ExplainCall)
    @without_collecting()
    def explain(self, data: Any, rows: Iterable[int] | None = None, **options: Any) -> Explanations:
        """Why each utterance, or each of `rows`, gets its act. Rows are those of `predict`, counted from 0."""
        corpus = self.read(data, **options)
        rows = None if rows is None else list(rows)
        explainer = Explainer(self, corpus, range(len(corpus)) if rows is None else rows)
        if _has_rows_of(data, corpus) or np.array_equal(origins := input_order(corpus), np.arange(len(corpus))):
            return Explanations(map(explainer.explain, range(len(corpus)) if rows is None else rows))
        spoken = (origins >= 0).nonzero()[0]
        places = dict(zip(origins[spoken[::-1]].tolist(), spoken[::-1].tolist()))
        wanted = spoken.tolist() if rows is None else list(rows)
        for row in (row for row in wanted if not 0 <= row < len(origins) or origins[row] < 0):
            raise DialactError(f"there is no utterance in row {row}: the rows are 0 to {len(origins) - 1}.")
        return Explanations(explainer.explain(origins[row]).moved(places) for row in wanted)

    def live(self) -> Live:
        """Start a dialogue to be tagged one utterance at a time."""
        return Live(self)


def load(path: str | PathLike[str] | None = None, features: Sequence[str] = ()) -> Model:
    """Open a model file, or bare rules that may read the columns `features`. With no path, open the built-in model."""
    if path is None:
        return Model.from_text(BUILT_IN.read_text("utf-8"), "the built-in model")
    return Model.from_text(read_text(Path(path)), path, features)
