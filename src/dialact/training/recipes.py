"""A recipe for each method, from prepared data to a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from dialact import __version__
from dialact.errors import DialactError
from dialact.features import lookup
from dialact.learn.weights.regression import Hyperparameters
from dialact.model import Model
from dialact.options.training import TrainOptions
from dialact.rulebook.stage import Stage
from dialact.rulebook.stages import Committee, Pass, RuleList
from dialact.rulebook.uncoded_roles import find_uncoded
from dialact.rules import Template
from dialact.training import lists, weighted
from dialact.training.encoder_stage import Blend
from dialact.training.lists import Run
from dialact.training.preparation import Preparation, list_templates
from dialact.training.tally import seen_entries, sizes_of
from dialact.training.template_sets import built_in, reads_acts, reads_ahead

_FORECAST_RULES = 10_000
"""No one reads these rules, so a limit takes the place of pruning."""


def _reads_own_act_only(template: Template) -> bool:
    return all(c.feature == "da" and c.offsets == (0,) for c in template.conditions if lookup(c.feature).reads_acts)


def weighted_rules(prepared: Preparation, tuned: Mapping[int, Hyperparameters]) -> Model:
    """A pass over the words, a pass over the neighbours' acts, and then the user's rules."""
    options, first = prepared.options, prepared.first_templates
    opening = [t for t in first if not reads_acts(t) or (options.initial != "majority" and _reads_own_act_only(t))]
    passes = [opening, *filter(None, [[t for t in first if reads_acts(t)]])]
    revise_from = len(passes) if options.context == "revise" else None
    if revise_from:
        passes.append([t for t in prepared.templates if reads_ahead(t) or reads_acts(t)])
    blend = Blend(prepared) if options.encoder else None
    learned, acts, chosen = weighted.learn_passes(
        prepared.data, passes, prepared.start, options, prepared.monitor, tuned, blend
    )
    stages: list[Stage] = [*learned]
    if blend:
        stages.insert(min(blend.n_passes, revise_from or len(stages)), blend.stages[0])
        revise_from = revise_from and revise_from + 1
    if options.then_list:
        n_spent = sum(len(stage.rules) for stage in learned)
        stages.append(lists.list_from(prepared, acts, list_templates(options, prepared.data.corpus), n_spent))
    stages.append(RuleList(tuple(prepared.hand_written)))
    record = {**prepared.blank.training, **weighted.record_settings(chosen)}
    return replace(prepared.blank, stages=tuple(stages), revise_from=revise_from, training=record)


def _with_revisions(prepared: Preparation, model: Model, n_spent: int) -> Model:
    """With `--context revise`, a second list corrects the first answers."""
    if prepared.options.context != "revise":
        return model
    revising = lists.list_from(prepared, model.run(prepared.data.frame).acts[:-1], prepared.templates, n_spent)
    return replace(model, stages=(*model.stages, revising), revise_from=1)


def rule_list(prepared: Preparation, begun: Run) -> Model:
    """One list, which goes on from the rules in `begun`."""
    run = lists.extend(prepared, begun, prepared.first_templates, lists.limits_of(prepared), prepared.monitor)
    rules, untouched = lists.count(prepared.data, run, prepared.start)
    model = replace(prepared.blank, stages=(RuleList(rules),), initial_counts=untouched)
    return _with_revisions(prepared, model, len(run.rules) - len(begun.rules))


def committee(prepared: Preparation, begun: Sequence[Run]) -> Model:
    """A member for each of `begun`."""
    counted = [lists.count(prepared.data, run, prepared.start) for run in lists.members(prepared, begun)]
    stage = Committee(tuple(RuleList(rules) for rules, _ in counted))
    return _with_revisions(prepared, replace(prepared.blank, stages=(stage,), initial_counts=counted[0][1]), 0)


def _forecast(prepared: Preparation, model: Model) -> Pass:
    """Weights that predict each utterance's successor from its first answer and those before it."""
    data = prepared.data.untaught()
    acts = replace(model, stages=model.stages[: model.revise_from], revise_from=None).run(data.frame).acts[:-1]
    gold = np.append(data.gold, -1).take(data.frame.shifted(1))
    if (gold < 0).all():
        raise DialactError("--predict-next needs a coded utterance that follows another in its dialogue.")
    corpus = data.corpus.with_acts([data.acts[act] if act >= 0 else None for act in gold.tolist()])
    data, options = (
        replace(data, corpus=corpus, gold=gold),
        TrainOptions(seed=prepared.options.seed, max_rules=_FORECAST_RULES),
    )
    return weighted.learn_passes(data, [built_in("next")], acts, options, prepared.monitor, {})[0][0]


def without_empty_stages(model: Model) -> Model:
    is_kept = [bool(stage.rules) or stage.holds is type(None) for stage in model.stages]
    revise_from = model.revise_from and sum(is_kept[: model.revise_from])
    stages = tuple(compress(model.stages, is_kept))
    return replace(model, stages=stages, revise_from=revise_from if revise_from != len(stages) else None)


def finish(prepared: Preparation, model: Model) -> Model:
    """Add the forecast and the record of training."""
    corpus, is_stopped, model = prepared.data.corpus, prepared.monitor.stopped, without_empty_stages(model)
    if prepared.options.predict_next and not is_stopped:
        model = replace(model, forecast=_forecast(prepared, model))
    record = {"dialact": __version__, **prepared.options.record(), **model.training, **sizes_of(corpus)}
    record |= {"interrupted": "yes"} if is_stopped else {}
    profile = model.familiarity.profile(prepared.data.frame)
    return replace(model, training=record, profile=profile, seen=seen_entries(corpus), uncoded=find_uncoded(corpus))


def lists_of(prepared: Preparation) -> Model:
    """A list or a committee, which starts from the user's rules."""
    options, begun = prepared.options, lists.replay(prepared.data, prepared.hand_written, prepared.start)
    return rule_list(prepared, begun) if options.method == "list" else committee(prepared, [begun] * options.members)
