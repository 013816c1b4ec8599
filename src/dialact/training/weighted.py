"""Weighted rules, pass by pass.

A later pass must learn from acts and scores as flawed as those of new dialogues, so it is given each utterance's
scores from weights that were fitted without that utterance's fold. The same scores calibrate the probabilities.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from dialact.corpus import Floats, Ints
from dialact.index.instances import Shape
from dialact.learn.instance_index import InstanceIndex
from dialact.learn.lists.exact import MAX_BYTES, count_instances, too_large
from dialact.learn.lists.plan import canonical
from dialact.learn.monitor import Monitor
from dialact.learn.weights.regression import (
    CORRECTING_PASS,
    FIRST_PASS,
    Hyperparameters,
    Regression,
    Schedule,
    calibrate,
    judged_rows,
)
from dialact.options.training import TrainOptions
from dialact.rulebook.stages import Pass
from dialact.rules import Template, WeightedRule
from dialact.training.few_codes import FEW, cautious_scale
from dialact.training.problem import TrainingData
from dialact.training.readability import worth_of

N_FOLDS = 3
_LATER_SHARE = 0.12
"""The share of `max_rules` or `max_weights` that each later pass may use."""
MIN_TO_TUNE = 30
_UNTUNED = Hyperparameters(0.75, 12)
_TAUGHT = {FIRST_PASS: Hyperparameters(1.5, 6), CORRECTING_PASS: Hyperparameters(6, 3)}
"""A teacher's labels cannot tune, and the few coded lines beside them tune worse than this."""
_MANY, _N_FOLDS_ON_MANY = 5_000, 2
_ON_MANY = {FIRST_PASS: Hyperparameters(3, 3), CORRECTING_PASS: Hyperparameters(24, 4)}
"""With so many coded rows, tuning does no better than this, nor do more folds."""
_FINAL_INVERSE_TEMPERATURE = 0.98
"""Cross-validation found the calibrated scores slightly overconfident on all six corpora. This removes the mean gap."""
_BALANCE = 0.5
"""Balancing raises an act's odds by this power of its rarity."""


@dataclass(frozen=True)
class Draft:
    """A pass before its weights are scaled and rounded."""

    conditions: list[Shape]
    weights: Floats
    n_matches: list[int]
    setting: Hyperparameters

    def finished(self, acts: Sequence[str]) -> Pass:
        hundredths = np.rint(self.weights * 100)
        rules, columns = hundredths.nonzero()
        values = hundredths[rules, columns].astype(np.float64) / 100
        order = np.lexsort((-values, rules))
        cells = list(zip([acts[column] for column in columns[order].tolist()], values[order].tolist()))
        bounds = rules.searchsorted(np.arange(len(hundredths) + 1)).tolist()
        spans = zip(bounds, bounds[1:], self.conditions, self.n_matches)
        return Pass(tuple([WeightedRule(tuple(cells[a:b]), conditions, n) for a, b, conditions, n in spans if a < b]))


class Blending(Protocol):
    """Another source of scores, which is weighed against the rules'."""

    def one_code(self, scores: Floats, n_passes: int) -> tuple[float, Floats]:
        """From the held-out scores of so many passes, the factor for their weights, and the scores of both together."""

    def scale(self, factor: float) -> None: ...


def record_settings(settings: Sequence[Hyperparameters]) -> dict[str, str]:
    return {name: "+".join(f"{each[i]:g}" for each in settings) for i, name in enumerate(("penalties", "epochs"))}


def recorded_settings(record: Mapping[str, str]) -> dict[int, Hyperparameters]:
    """What each pass was tuned to, if a model's header still says so."""
    if "taught" in record:
        return {}
    try:
        found = list(
            map(Hyperparameters, map(float, record["penalties"].split("+")), map(int, record["epochs"].split("+")))
        )
    except (KeyError, ValueError):
        return {}
    return {n: setting for n, setting in enumerate(found) if 0 < setting.n_epochs < 100 and 0 < setting.penalty < 1000}


def index_of(
    data: TrainingData, templates: Sequence[Template], acts: Ints, options: TrainOptions, with_bias: bool = True
) -> InstanceIndex:
    view, coded = data.view(acts), data.gold >= 0
    shapes = sorted(dict.fromkeys([(), *(canonical(template.conditions) for template in templates)]), key=len)
    if (n_bytes := 12 * sum(count_instances(view, shapes)) + 4 * len(shapes) * len(coded)) > MAX_BYTES:
        raise too_large(n_bytes)
    min_count = options.min_score or min(2, int(coded.sum()))
    return InstanceIndex(view, shapes[not with_bias :], coded.astype(np.int32), min_count)


def learn_pass(
    data: TrainingData, templates: Sequence[Template], acts: Ints, base: Floats | None, options: TrainOptions,
    max_rules: int | None, setting: Hyperparameters | None = None, schedule: Schedule = CORRECTING_PASS,
    max_weights: int | None = None,
) -> tuple[Draft, Floats]:  # fmt: skip
    """Weights to add to `base` when the rows have `acts`, and the held-out scores that result."""
    index, coded = index_of(data, templates, acts, options), data.gold >= 0
    start = np.zeros((len(coded), len(data.acts)), np.float32) if base is None else base
    regression = Regression.over(index, data.gold, start, schedule, options.seed, max_rules)
    regression = replace(regression, max_weights=max_weights, worth=worth_of(index)[regression.instances])
    del index.starts, index.ids  # The regression has them by row, and they are a fifth of the memory.

    rows = coded.nonzero()[0]
    # The errors of two folds mirror each other, which misleads a third stage that learns from them.
    has_third = options.context == "revise" or options.then_list
    folds = data.folds(N_FOLDS if len(rows) < _MANY or has_third else _N_FOLDS_ON_MANY, options.seed, MIN_TO_TUNE)
    if data.taught:
        setting = _TAUGHT[schedule] if data.taught.n_labelled else setting or _UNTUNED
    elif len(rows) >= _MANY:
        setting = _ON_MANY[schedule]
    setting = setting or (
        regression.tune(np.concatenate(folds[1:]), folds[0]) if folds and not regression.selects else _UNTUNED
    )
    fit, scores = regression.cross_fit(rows, folds, setting, data.golds())
    kept = fit.ranked()
    instances = regression.instances[kept]
    spelled = index.spell(instances)
    conditions = [spelled[instance] for instance in instances.tolist()]
    draft = Draft(conditions, fit.weights[kept, : len(data.acts)], index.counts[instances].tolist(), setting)
    return draft, scores


def _budget(most: int | None, n_spent: int, n_later: int) -> int | None:
    return None if most is None else max(most - int(most * _LATER_SHARE) * n_later - n_spent, 0)


def learn_passes(
    data: TrainingData, passes: Sequence[Sequence[Template]], acts: Ints, options: TrainOptions, monitor: Monitor,
    settings: Mapping[int, Hyperparameters], blend: Blending | None = None,
) -> tuple[list[Pass], Ints, list[Hyperparameters]]:  # fmt: skip
    """A pass for each set of templates, the held-out acts after the last, and the settings that were chosen."""
    drafts: list[Draft] = []
    scores, coded, applied = None, data.gold >= 0, 1.0
    is_cautious = bool(data.taught) or coded.sum() < FEW

    def scaled(factor: float) -> list[Draft]:
        return [replace(draft, weights=draft.weights * np.float32(factor)) for draft in drafts]

    for number, templates in enumerate(passes):
        monitor.report(f"Learning the weights of pass {number + 1} of {len(passes)}")
        n_rules = options.balance + sum(len(draft.conditions) for draft in drafts)
        n_weights = options.balance * len(data.acts) + sum(int(np.count_nonzero(d.weights)) for d in drafts)
        n_later, schedule = len(passes) - number - 1, CORRECTING_PASS if number else FIRST_PASS
        rules, weights = _budget(options.max_rules, n_rules, n_later), _budget(options.max_weights, n_weights, n_later)
        draft, scores = learn_pass(
            data, templates, acts, scores, options, rules, settings.get(number), schedule, weights
        )
        drafts.append(draft)
        if coded.sum() >= MIN_TO_TUNE:  # With a teacher this only serves the next pass, and is redone below.
            judged = judged_rows(coded.nonzero()[0])
            scale = calibrate(scores[judged], data.gold[judged])[0] * (1 if n_later else _FINAL_INVERSE_TEMPERATURE)
            scores *= np.float32(scale)
            drafts, applied = scaled(scale), applied * scale
            if blend and number and not is_cautious:
                blend.scale(scale)
        if blend and not number and not is_cautious:  # Later passes then read better acts for the neighbours.
            factor, scores = blend.one_code(scores, 1)
            drafts = scaled(factor)
        acts = scores.argmax(1)
    if scores is not None and is_cautious:
        is_held_out = bool(data.taught.folds) if data.taught else coded.sum() >= MIN_TO_TUNE
        drafts = scaled(scale := cautious_scale(data, scores, applied, is_held_out))
        if blend:
            factor, scores = blend.one_code(scores * np.float32(scale), len(passes))
            drafts, acts = scaled(factor), scores.argmax(1)
    learned = [draft.finished(data.acts) for draft in drafts]
    if options.balance and options.max_rules != 0:
        counts = np.bincount(data.gold[coded], minlength=len(data.acts)) + 5
        boost = Draft([()], _BALANCE * np.log(counts.max() / counts)[None], [int(coded.sum())], _UNTUNED)
        added = (rule._replace(comment="favours rare acts") for rule in boost.finished(data.acts).rules)
        learned[-1] = Pass((*learned[-1].rules, *added))
    return learned, acts, [draft.setting for draft in drafts]
