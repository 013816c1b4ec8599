"""What a model learns from besides its coded lines: uncoded ones, and a codebook's examples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from dialact import segment
from dialact.corpus import Bools, Corpus, Floats, Ints, spans
from dialact.encode import PRESETS, open_encoder
from dialact.errors import DialactError
from dialact.features import FeatureFrame, Lexicon
from dialact.formats.codebook import Entry
from dialact.learn.monitor import Monitor
from dialact.model import Model
from dialact.options.training import TrainOptions
from dialact.parallel import one_blas_thread
from dialact.rulebook.uncoded_roles import find_uncoded, uncoded_rows
from dialact.training.folds import tuning_folds
from dialact.training.preparation import Preparation, prepare
from dialact.training.problem import Taught, TrainingData
from dialact.training.tally import seen_entries, sizes_of
from dialact.training.teaching.examples import entries_for, examples_in
from dialact.training.weighted import N_FOLDS

MAX_CODED = 3000
"""Past this many coded lines, the built-in model has next to nothing to add."""
MIN_CODED, MIN_UNCODED = 12, 200
_MAX_UNCODED, _MAX_UNCODED_BY_ENCODER = 10_000, 20_000
_MIN_GAIN = 0.005
_STRETCH = 200


def read_unlabelled(corpus: Corpus, options: TrainOptions) -> Corpus:
    sources: Any = options.unlabelled
    found = segment.read(sources[0] if len(sources) == 1 else list(sources), remembered=corpus.roles)
    if corpus.is_context is not None and found.is_context is None:
        raise DialactError(
            "--only chose the lines to code, and --unlabelled was read without it. Give those files with the coded "
            "ones, or in Python read them with the same `only`."
        )
    return replace(found.with_acts([None] * len(found)), several=False)


def _open_rows(corpus: Corpus, coded: Corpus) -> Bools:
    """The lines that a coder might yet code."""
    is_open = corpus.table["act"].is_null().to_numpy() & ~uncoded_rows(find_uncoded(coded), corpus)
    return is_open if corpus.is_context is None else corpus.table["act"].is_null().to_numpy() & ~corpus.is_context


def _sampled(corpus: Corpus, is_open: Bools, most: int, seed: int) -> Bools:
    """About `most` of the open lines, in random stretches."""
    firsts = np.union1d(corpus.starts[:-1], np.arange(0, len(corpus), _STRETCH))
    order = np.random.default_rng(seed).permutation(len(firsts))
    kept = order[: np.add.reduceat(is_open.astype(np.intp), firsts)[order].cumsum().searchsorted(most) + 1]
    is_kept = np.zeros(len(corpus), np.bool_)
    is_kept[spans(firsts[kept], np.diff(firsts, append=len(corpus))[kept])] = True
    return is_kept & is_open


def _encoder_name(options: TrainOptions) -> Any:
    return options.teacher or getattr(options, "encoder", None)


@dataclass(frozen=True)
class Course:
    """Make one with `of`, train on what `prepared` gives, and pass the model through `recorded`."""

    given: Corpus
    options: TrainOptions
    corpus: Corpus
    """The coded dialogues, those with lines to be taught, and last the examples. Only people's codes are in it."""
    uncoded: Ints
    """The rows for the teacher."""
    examples: Corpus | None = None
    entries: Sequence[Entry] = ()

    @classmethod
    def of(cls, given: Corpus, options: TrainOptions) -> "Course":
        corpus, uncoded = cls._material(given, options)
        if options.teacher and not len(uncoded):
            raise DialactError(
                "--teacher labels uncoded lines for the rules to learn from, and there are none. Add uncoded "
                "transcripts to the data or with --unlabelled, a few thousand lines if you can, or use --encoder."
            )
        if not options.codebook:
            return cls(given, options, corpus, uncoded)
        entries = entries_for(given, options.codebook)
        examples = examples_in(entries, given)
        corpus = corpus.followed_by(examples.with_acts([None] * len(examples))) if len(examples) else corpus
        return cls(given, options, corpus, uncoded, examples if len(examples) else None, entries)

    @classmethod
    def for_update(cls, given: Corpus, options: TrainOptions, model: Model, has_earlier: bool) -> "Course":
        """Only an update that learns afresh is taught: by the model's teacher, if that is a preset and has work."""
        if not has_earlier:
            return cls(given, options, given, np.empty(0, np.intp))
        if "teacher" not in options.given and (name := model.training.get("teacher")) in PRESETS:
            taught = replace(options, teacher=name)
            options = taught if len(cls._material(given, taught)[1]) else options
        return cls.of(given, options)

    @staticmethod
    def _material(given: Corpus, options: TrainOptions) -> tuple[Corpus, Ints]:
        """Unless teaching was asked for, it is for weighted rules on few English lines among many uncoded ones."""
        nothing, n_coded = (given, np.empty(0, np.intp)), given.n_labelled
        is_small = n_coded <= MAX_CODED
        is_asked = options.teacher or options.unlabelled or (is_small and (options.codebook or _encoder_name(options)))
        least = 1 if is_asked else max(MIN_UNCODED, n_coded // 2)
        if not is_asked and not (is_small and n_coded >= MIN_CODED and options.method == "weighted"):
            return nothing
        corpus = given.followed_by(read_unlabelled(given, options)) if options.unlabelled else given
        if len(corpus) - n_coded < least or (is_open := _open_rows(corpus, given)).sum() < least:
            return nothing
        if options.weak == "weighted":
            most = max(_MAX_UNCODED_BY_ENCODER if options.teacher else _MAX_UNCODED, n_coded)
            is_open = _sampled(corpus, is_open, most, options.seed)
        dialogues = np.unique(corpus.dialogue_of_row[is_open | corpus.table["act"].is_not_null().to_numpy()])
        corpus, uncoded = corpus.select(dialogues), is_open[corpus.rows_of(dialogues)].nonzero()[0]
        if not is_asked:
            from dialact.model.likeness import is_english  # SciPy is slow to load.

            sample = corpus.table[uncoded[:: len(uncoded) // 1000 + 1]]
            if not is_english(FeatureFrame.of(Corpus(sample, np.array([0, len(sample)])), Lexicon())):
                return nothing
        return corpus, uncoded

    def prepared(self, monitor: Monitor, earlier: Model | None = None) -> Preparation:
        codes = list(self.examples.act_counts) if self.examples else []
        if not len(self.uncoded) and not codes:
            return prepare(self.given, self.options, monitor, earlier)
        return prepare(
            self.corpus, self.options, monitor, earlier, codes, lambda data, start: self._taught(data, start, monitor)
        )

    def _folds(self, example_rows: Ints) -> list[Ints]:
        """Of coded lines. While those are too few to judge by, the examples are held out too, each code's in turn."""
        n_coded = self.corpus.n_labelled
        if n_coded >= MIN_CODED or (n_coded >= N_FOLDS and not self.examples):
            return tuning_folds(self.corpus, N_FOLDS, self.options.seed)
        rows = np.concatenate([self.corpus.table["act"].is_not_null().arg_true().to_numpy(), example_rows])
        return [rows[fold::N_FOLDS] for fold in range(N_FOLDS)] if len(rows) >= N_FOLDS else []

    def _encoded(self, monitor: Monitor) -> Floats | None:
        """Only the lines that the teacher reads are encoded. The others get the mean of those."""
        if not (name := _encoder_name(self.options)):
            return None
        encoder, is_read = open_encoder(name), self.corpus.table["act"].is_not_null().to_numpy().copy()
        is_read[self.uncoded] = is_read[len(is_read) - len(self.examples or ()) :] = True
        is_read |= np.roll(is_read, 1) | np.roll(is_read, -1)
        found = encoder.vectors(self.corpus.table["text"].filter(pl.Series(is_read)).to_list(), monitor.report)
        vectors = np.tile(found.mean(0, np.float32), (len(is_read), 1))
        vectors[is_read] = found
        return vectors

    def _taught(self, data: TrainingData, start: Ints, monitor: Monitor) -> TrainingData:
        from dialact.training.teaching.kernel import Kernel
        from dialact.training.teaching.teacher import teach

        corpus, options, uncoded = self.corpus, self.options, self.uncoded
        example_rows = np.arange(len(corpus) - len(self.examples or ()), len(corpus))
        truth, gold = corpus.code_matrix(data.acts).astype(np.float32), data.gold.copy()
        if self.examples:
            truth[example_rows], gold[example_rows] = (
                self.examples.code_matrix(data.acts),
                self.examples.act_ids(data.acts),
            )
        folds = self._folds(example_rows)
        targets = [truth[:0]] * (len(folds) + 1)
        if options.weak != "weighted":
            from dialact.training.papers import weak

            labels = weak.label(corpus, options, monitor)
            uncoded = uncoded[labels.table["act"].is_not_null().to_numpy()[uncoded]]
            targets = [labels.code_matrix(data.acts)[uncoded].astype(np.float32)] * len(targets)
        elif len(uncoded):
            encoded = self._encoded(monitor)
            monitor.report(f"Labelling {len(uncoded):,} uncoded lines")
            # How a sum is shared among threads changes its last digits.
            with one_blas_thread():
                spoken = np.union1d(uncoded, (data.gold >= 0).nonzero()[0])
                kernel = Kernel.of(corpus, data.frame, encoded, spoken, len(example_rows))
                verdict = teach(replace(data, gold=gold), kernel, truth, folds, uncoded, start, options)
            must_help = options.method == "weighted" and not options.teacher and corpus.n_labelled >= MIN_CODED
            if verdict.gain >= _MIN_GAIN or not must_help:
                targets = verdict.targets
            else:
                monitor.report("The uncoded lines did not help on held-out codes, so the rules do without them")
                uncoded = uncoded[:0]
        rows = np.concatenate([uncoded, example_rows])
        if not len(rows):
            return data
        targets = [np.concatenate([labels, truth[example_rows]]) for labels in targets]
        gold[rows] = targets[-1].argmax(1)
        return replace(data, gold=gold, taught=Taught(rows, folds, targets, len(uncoded)))

    def recorded(self, model: Model, prepared: Preparation) -> Model:
        """The model, with the codebook's definitions and with a record of the data as they were given."""
        definitions = {entry.code: entry.definition for entry in self.entries if entry.definition}
        model = replace(model, definitions={**model.definitions, **definitions}) if definitions else model
        if prepared.data.corpus is self.given:
            return model
        taught, record = prepared.data.taught, {**model.training, **sizes_of(self.given)}
        record |= {"taught": str(taught.n_labelled)} if taught and taught.n_labelled else {}
        return replace(model, training=record, seen=seen_entries(self.given), uncoded=find_uncoded(self.given))
