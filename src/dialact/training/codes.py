"""The recipes for several codes on a line. The codes share the tokens, the index and the folds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from dialact import parallel
from dialact.corpus import NO_CODE, Bools, Corpus, Floats, Ints
from dialact.errors import DialactError
from dialact.learn.monitor import Monitor
from dialact.learn.weights.one_vs_rest import OneVsRest, best_thresholds, platt
from dialact.metrics.odds import logit, sigmoid
from dialact.model import Model
from dialact.options.training import TrainOptions, flag
from dialact.rulebook.book import Rulebook
from dialact.rulebook.codes import chosen_sets, negation
from dialact.rulebook.stages import Pass, Threshold
from dialact.rules import Template, WeightedRule
from dialact.training import recipes
from dialact.training.encoder_stage import Blend
from dialact.training.lexicon import fit_lexicon
from dialact.training.preparation import Preparation
from dialact.training.readability import worth_of
from dialact.training.template_sets import reads_acts, reads_ahead
from dialact.training.weighted import MIN_TO_TUNE, N_FOLDS, index_of

MAX_CODES = 200
_ONE_CODE_ONLY = ("initial", "predict_next", "balance", "then_list", "recycle")


def check_options(corpus: Corpus, options: TrainOptions) -> None:
    for name in (name for name in _ONE_CODE_ONLY if getattr(options, name) != getattr(TrainOptions, name)):
        raise DialactError(
            f"{flag(name)} is for one code a line, and these lines have several. Drop it, or keep each cell whole "
            "with --exact-labels."
        )
    if not 0 < len(corpus.act_counts) <= MAX_CODES:
        raise DialactError(f"the lines have {len(corpus.act_counts):,} codes, and training takes 1 to {MAX_CODES}.")


def yes_or_no(corpus: Corpus, code: str) -> Corpus:
    """The corpus with the two acts of the code's own model."""
    acts = pl.Series([negation(code), code]).gather(corpus.code_matrix([code])[:, 0].astype(np.intp))
    return replace(corpus.with_acts(acts.set(corpus.table["act"].is_null(), None)), several=False, label_map={})


def _blank(prepared: Preparation, code: str) -> Model:
    corpus = prepared.data.corpus
    n = corpus.act_counts.get(code, 0)
    counts = {negation(code): corpus.n_labelled - n, code: n}
    return Model(
        act_counts=counts, initial=negation(code), lexicon=prepared.blank.lexicon, features=prepared.blank.features
    )


def _folds(prepared: Preparation) -> list[Ints]:
    return prepared.data.folds(N_FOLDS, prepared.options.seed, MIN_TO_TUNE)


def _passes(
    prepared: Preparation, templates: Sequence[Template], codes: Sequence[str], base: Floats, budget: int | None
) -> tuple[list[list[WeightedRule]], Floats]:
    """Each code's rules to add to `base`, not yet calibrated, and the held-out scores that result."""
    data, options = prepared.data, prepared.options
    index = index_of(data, templates, prepared.start, options, with_bias=False)
    regression = OneVsRest.over(index, data.targets(codes), base, options.seed, budget)
    regression = replace(regression, worth=worth_of(index)[regression.instances])
    folds = _folds(prepared)
    blind = [data.targets(codes, fold) for fold in range(len(folds)) if data.taught]
    fit, scores = regression.cross_fit((data.gold >= 0).nonzero()[0], folds, blind)
    weights, (ids, columns) = fit.weights, np.divmod(fit.cells, fit.weights.shape[1])
    spelled, rules = index.spell(regression.instances[ids]), []
    for k, code in enumerate(codes):
        used = ids[columns == k]
        found = zip(weights[used, k].tolist(), regression.instances[used].tolist(), regression.counts[used].tolist())
        rules.append([WeightedRule(((code, weight),), spelled[instance], n) for weight, instance, n in found])
    return rules, scores


def _scaled(rules: Sequence[WeightedRule], slope: float) -> list[WeightedRule]:
    scaled = ((rule, round(rule.weights[0][1] * slope, 2)) for rule in rules)
    return [WeightedRule(((rule.weights[0][0], weight),), *rule[1:]) for rule, weight in scaled if weight]


def weighted_codes(prepared: Preparation, codes: Sequence[str]) -> tuple[list[Rulebook], Floats]:
    """One regression for all codes. Calibration goes into the weights, and the first rule is the intercept."""
    corpus, options = prepared.data.corpus, prepared.options
    coded, truth = prepared.data.is_human, prepared.data.targets(codes) > 0.5
    sets = [[t for t in prepared.first_templates if not reads_acts(t)]]
    if options.context == "revise":
        sets.append([t for t in prepared.templates if reads_ahead(t) and not reads_acts(t)])
    limits = {name: most for name in ("max_rules", "max_weights") if (most := getattr(options, name)) is not None}
    for name in (name for name, most in limits.items() if most < len(codes)):
        raise DialactError(f"{flag(name)} must be {len(codes)} or more, because each code needs one.")
    most = min(limits.values(), default=None)
    prior = logit((truth[coded].sum(0) + 0.5) / (coded.sum() + 1))
    scores, learned = np.tile(prior, (len(corpus), 1)), list[list[list[WeightedRule]]]()
    for number, templates in enumerate(sets):
        prepared.monitor.report(f"Learning the weights of {len(codes)} codes")
        spare = most and most - len(codes) - sum(len(r) for rules in learned for r in rules)
        rules, scores = _passes(prepared, templates, codes, scores, spare and spare * (4 + number) // (3 + len(sets)))
        learned.append(rules)
    blend = Blend(prepared) if options.encoder else None
    slopes, shifts = blend.several_codes(scores, truth) if blend else platt(scores[coded], truth[coded])
    chances = sigmoid(slopes * scores + shifts)
    thresholds = best_thresholds(chances[coded], truth[coded])
    books: list[Rulebook] = []
    for k, code in enumerate(codes):
        intercept = WeightedRule(((code, round(float(slopes[k] * prior[k] + shifts[k]), 2)),), (), int(coded.sum()))
        first, *later = (_scaled(rules[k], float(slopes[k])) for rules in learned)
        passes = [Pass(tuple(rules)) for rules in ([intercept, *first], *later) if rules]
        opening = (passes[0], *(blend.stages[k : k + 1] if blend else ()))
        stages = (*opening, *passes[1:], Threshold(float(thresholds[k])))
        books.append(replace(_blank(prepared, code), stages=stages, revise_from=len(opening) if passes[1:] else None))
    return books, chances


def of_one_code(prepared: Preparation, model: Model) -> Preparation:
    """The preparation for a code's own model, over the same tokens."""
    corpus, frame = yes_or_no(prepared.data.corpus, model.acts[1]), model.frame_for(prepared.data.frame)
    data = replace(prepared.data, corpus=corpus, frame=frame, acts=model.acts, gold=corpus.act_ids(model.acts))
    start = np.zeros(len(corpus), np.int16)
    return replace(prepared, data=data, blank=replace(model, stages=(), revise_from=None), start=start, hand_written=())


def _listed(prepared: Preparation, code: str, held: Ints, fold: int = -1) -> Model:
    """The code's list or committee, learned without the rows `held`."""
    gold = np.where(prepared.data.gold >= 0, prepared.data.targets([code], fold)[:, 0] > 0.5, -1).astype(np.int32)
    prepared = of_one_code(prepared, _blank(prepared, code))
    data, blank = replace(prepared.data, gold=gold), prepared.blank
    data.gold[held] = -1
    lexicon = fit_lexicon(data, prepared.templates, prepared.options, replace(blank.lexicon, signals=(), pairs={}))
    data, blank = replace(data, frame=data.frame.with_lexicon(lexicon)), replace(blank, lexicon=lexicon)
    return recipes.without_empty_stages(recipes.lists_of(replace(prepared, data=data, blank=blank)))


def listed_code(prepared: Preparation, code: str) -> tuple[Rulebook, Floats]:
    """A list seeks the fewest errors, which misses a rare code. So held-out confidences set its threshold too."""
    frame, book, folds = prepared.data.frame, _listed(prepared, code, np.empty(0, np.intp)), _folds(prepared)
    chances = np.zeros(len(frame))
    folds = [held[prepared.data.is_human[held]] for held in folds]
    others = [_listed(prepared, code, held, fold) for fold, held in enumerate(folds)]
    if not folds:  # Its own lines must do. Uncalibrated, a list with so few counts has about even odds for any code.
        folds, others = [(prepared.data.gold >= 0).nonzero()[0]], [book]
    scores = np.concatenate([logit(m.run(m.frame_for(frame)).belief[held, 1:]) for m, held in zip(others, folds)])
    truth = prepared.data.targets([code])[np.concatenate(folds)] > 0.5
    slope, shift = (round(float(numbers[0]), 3) for numbers in platt(scores, truth))
    threshold = float(best_thresholds(sigmoid(slope * scores + shift), truth)[0])
    chances[np.concatenate(folds)] = sigmoid(slope * scores + shift)[:, 0]
    return replace(book, stages=(*book.stages, Threshold(threshold, (slope, shift)))), chances


def _set_platt(model: Model, chances: Floats, truth: Bools) -> tuple[float, ...]:
    """Codes are not independent, so the product of their held-out chances needs a calibration of its own."""
    if len(truth) < MIN_TO_TUNE:
        return ()
    given, product = chosen_sets(
        chances >= model.thresholds, chances, model.thresholds, np.full(truth.shape, truth.any(1).all())
    )
    found = platt(logit(product)[:, None], (given == truth).all(1, keepdims=True))
    return tuple(round(float(numbers[0]), 3) for numbers in found)


def several_codes(prepared: Preparation) -> Model:
    options, corpus = prepared.options, prepared.data.corpus
    codes = [code for code in prepared.blank.acts if code in corpus.act_counts or prepared.data.taught]
    if options.method == "weighted":
        books, chances = weighted_codes(prepared, codes)
    else:
        alone = replace(prepared, options=replace(options, jobs=1, scheduler=None), monitor=Monitor())
        books, chances = [], np.zeros((len(corpus), len(codes)))
        for book, own in parallel.run(partial(listed_code, alone), codes, options.jobs, options.scheduler):
            chances[:, len(books)] = own
            books.append(book)
            prepared.monitor.report(f"Learned {len(books)} of {len(codes)} codes")
    counts = {code: corpus.act_counts.get(code, 0) for code in codes}
    counts[NO_CODE] = int((corpus.table["act"] == NO_CODE).sum())
    model = replace(prepared.blank, codes=tuple(books), act_counts=counts, initial="")
    coded = corpus.table["act"].is_not_null().to_numpy()
    model = replace(model, set_platt=_set_platt(model, chances[coded], corpus.code_matrix(codes)[coded]))
    return model.with_rules(prepared.hand_written)
