"""dialact's methods beside other systems, on the same folds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import product
from typing import Any, get_args

import numpy as np
import polars as pl

from dialact import formats, parallel
from dialact.display import Displayed
from dialact.errors import DialactError, suggest
from dialact.learn.monitor import Monitor, Progress
from dialact.metrics.inference import Difference, difference, holm
from dialact.metrics.scores import score
from dialact.model.verbs import verb
from dialact.options.keywords import CompareCall
from dialact.options.study import System
from dialact.options.training import Method, TrainOptions, flag
from dialact.study.baselines import Baselines, tag_codes
from dialact.study.crossval import Split, split
from dialact.training import fit
from dialact.training.problem import check_trainable

SYSTEMS: tuple[str, ...] = get_args(System)
_SEES_CODES = "act-ngrams is told the coded acts before each utterance and reads no words. No other system sees a code."
_BY_CODE = "each other system answers yes or no for each code, at the odds that give it the best held-out F1."


@dataclass(frozen=True)
class SystemScore:
    system: str
    accuracy: float
    accuracy_interval: tuple[float, float]
    kappa: float | None
    macro_f1: float
    against_reference: Difference | None = None
    adjusted_p_value: float | None = None
    """By Holm's method, over all the systems that are tested against the reference."""


@dataclass(frozen=True)
class Comparison(Displayed):
    systems: list[SystemScore]
    """The reference first."""
    reference: str
    n_folds: int
    n_utterances: int
    n_dialogues: int
    resampled: str
    warnings: tuple[str, ...]
    measure: str = "accuracy"
    """What the differences are of. With several codes it is macro-F1, and accuracy is that of whole sets."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def table(self) -> pl.DataFrame:
        def row(s: SystemScore) -> tuple[object, ...]:
            gap = s.against_reference
            test = (gap.difference, *gap.interval, gap.p_value) if gap else (None,) * 4
            return s.system, s.accuracy, *s.accuracy_interval, s.kappa, s.macro_f1, *test, s.adjusted_p_value

        names = "system accuracy low high kappa macro_f1 difference difference_low difference_high p p_holm"
        return pl.DataFrame(list(map(row, self.systems)), names.split(), orient="row")


def _answers(folds: Split, options: TrainOptions, task: tuple[int, Sequence[str]]) -> pl.DataFrame:
    """A fold's labels, from one of dialact's methods or from other systems, which share their models."""
    fold, systems = task
    training, held_out = folds.training(fold), folds.held_out(fold)
    if systems[0] in get_args(Method):
        return fit(training, options.for_method(systems[0])).predict(held_out).labels.to_frame(systems[0])
    if folds.corpus.several:
        return tag_codes(training, held_out, systems, options.seed)
    baselines = Baselines(training, held_out, options.seed)
    return pl.DataFrame({system: baselines.tag(system) for system in systems})


@verb(CompareCall)
def compare(
    data: Any, *, systems: Sequence[str] = (), folds: int = 5, progress: Progress | None = None, **options: Any
) -> Comparison:
    """Cross-validate `systems` (default: all), and test each against the method that the training `options` choose.

    If that method is not among them, the first of `systems` is the reference.
    """
    names = list(dict.fromkeys([systems] if isinstance(systems, str) else systems or SYSTEMS))
    for name in set(names) - set(SYSTEMS):
        raise DialactError(f"there is no system {name!r}.{suggest(name, SYSTEMS)} Choose from {', '.join(SYSTEMS)}.")
    methods = [name for name in names if name in get_args(Method)]
    wanted, monitor = TrainOptions.of(options, methods=methods), Monitor(progress)
    for name in sorted(options.keys() - {"seed", "jobs", "scheduler"}) if not methods else ():
        raise DialactError(f"{flag(name)} is for dialact's methods, and --system names none. Drop it.")
    if options.get("method") not in (None, *methods):
        raise DialactError(f"--method {wanted.method} is not among the systems. Add --system {wanted.method}.")
    names.sort(key=lambda name: name != wanted.method)
    parts = split(formats.read(data), folds, wanted.seed)
    corpus, others = parts.corpus, [name for name in names if name not in methods]
    for own in (wanted, *map(wanted.for_method, methods)):
        check_trainable(corpus, own)
    # One queue for all systems, so that no core waits for a system's last fold.
    groups = [[name] for name in names if name in methods]
    groups[1:] = [*[others] * bool(others), *groups[:0:-1]]  # The quickest goes last.
    work, tasks = (
        partial(_answers, parts, replace(wanted, jobs=1, scheduler=None)),
        product(range(parts.n_folds), groups),
    )
    answers, labels = list[pl.DataFrame](), dict[str, pl.Series]()
    # Much of this work holds the GIL. But another process would lack a caller's own features, and an encoder's vectors.
    in_processes = parallel.owns_machine.get() and not (wanted.teacher or wanted.encoder)
    for answer in parallel.run(work, tasks, wanted.jobs, wanted.scheduler, in_processes):
        answers.append(answer)
        if len(answers) % len(groups) == 0:
            monitor.report(f"Finished fold {len(answers) // len(groups)} of {parts.n_folds}")
    for first in range(len(groups)):
        labels |= pl.concat(answers[first :: len(groups)])[parts.order].to_dict()

    results = [score(corpus, labels[name], np.ones(len(corpus)), "") for name in names]
    tests = [difference(corpus, labels[name], labels[names[0]]) for name in names[1:]]
    verdicts = [(None, None), *zip(tests, holm([test.p_value for test in tests]))]
    return Comparison(
        systems=[
            SystemScore(name, result.accuracy, result.accuracy_interval, result.kappa, result.macro_f1, *verdict)
            for name, result, verdict in zip(names, results, verdicts)
        ],
        reference=names[0],
        n_folds=parts.n_folds,
        n_utterances=results[0].n_utterances,
        n_dialogues=results[0].n_dialogues,
        resampled=results[0].resampled,
        warnings=(
            *parts.warnings,
            *[_SEES_CODES] * ("act-ngrams" in names),
            *[_BY_CODE] * bool(corpus.several and others),
        ),
        measure="macro-F1" if corpus.several else "accuracy",
    )
