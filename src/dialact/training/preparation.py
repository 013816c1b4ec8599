"""What every method needs before it learns: checked data, its lexicon, the templates and the user's rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dialact.corpus import JOIN, NO_CODE, Corpus, Ints
from dialact.errors import DialactError
from dialact.features import Lexicon
from dialact.index.privacy import OPEN, Privacy
from dialact.learn.lists.plan import generalise
from dialact.learn.monitor import Monitor
from dialact.model import Model, load
from dialact.options.training import TrainOptions
from dialact.rulebook.scheme import record_of
from dialact.rules import Rule, Template
from dialact.training.lexicon import fit_lexicon
from dialact.training.problem import TrainingData, check_trainable
from dialact.training.template_sets import check_options_apply, reads_ahead, templates_for

_SLACK = 5
"""In parts, features are worked out twice, so training holds this many times as much text as tagging does.
A committee's members would each work them out again."""


@dataclass(frozen=True)
class Preparation:
    data: TrainingData
    options: TrainOptions
    monitor: Monitor
    blank: Model
    """The model without its stages."""
    start: Ints
    """The acts before any rule."""
    templates: Sequence[Template]
    hand_written: Sequence[Rule]
    recycled: Sequence[Rule]

    @property
    def first_templates(self) -> list[Template]:
        """The templates of the first answer."""
        context = self.options.context
        if not (found := [template for template in self.templates if context == "both" or not reads_ahead(template)]):
            raise DialactError(f"every template reads later utterances, which --context {context} forbids.")
        return found


def _replacement_rules(path: Path | str | None, flag: str, options: TrainOptions) -> tuple[Model | None, list[Rule]]:
    model = load(path, options.feature) if path else None
    rules = [rule for rule in (model.rules if model else ()) if isinstance(rule, Rule)]
    if model and len(rules) < len(model.rules):
        raise DialactError(f"holds weighted rules, and {flag} takes replacement rules such as da:A>B.", path)
    return model, rules


def list_templates(options: TrainOptions, corpus: Corpus) -> list[Template]:
    """Those of a list that follows weighted rules."""
    return [t for t in templates_for(options, False, corpus) if options.context != "past" or not reads_ahead(t)]


def prepare(
    corpus: Corpus, options: TrainOptions, monitor: Monitor, earlier: Model | None = None, codes: Sequence[str] = (),
    teach: Callable[[TrainingData, Ints], TrainingData] | None = None,
) -> Preparation:  # fmt: skip
    """`earlier` is a model whose acts and lexicon the new one must keep.

    `teach` adds labels to the data, given the acts before any rule. Beside the corpus's acts it may use `codes`.
    """
    check_trainable(corpus, options)
    users_model, hand_written = _replacement_rules(options.rules, "--rules", options)
    recycled_model, recycled = _replacement_rules(options.recycle, "--recycle", options)
    recycled = [rule for rule in recycled if options.context == "both" or not reads_ahead(generalise(rule))]
    kept = earlier or users_model or recycled_model

    counts = {**(earlier.act_counts if earlier else {}), **corpus.act_counts}
    if corpus.several:
        counts.pop(NO_CODE, None)
    named = [*(earlier.acts if earlier else ()), *codes, *(rule.target for rule in hand_written if not corpus.several)]
    blank = Model(
        act_counts={**counts, **{act: 0 for act in named if act and act not in counts}},
        initial=earlier.initial if earlier and earlier.initial else next(iter([*counts, *codes]), ""),
        initial_column=None if options.initial == "majority" else options.initial,
        lexicon=Lexicon(options.keep_case),
        features=tuple(dict.fromkeys([*options.feature, *(kept.features if kept else ())])),
        roles=corpus.roles,
        training=record_of(corpus.label_map),
    ).for_corpus(corpus)
    frame = blank.frame(corpus)
    frame = frame.bounded(_SLACK) if options.method != "committee" and not teach else frame
    privacy = OPEN if options.keep_rare_words else Privacy.of(corpus, frame)
    # With several codes, each has a model of its own, and here a coded row has its first.
    firsts = corpus.with_acts(corpus.table["act"].str.split(JOIN).list.first()) if corpus.several else corpus
    gold = np.maximum(firsts.act_ids(blank.acts), np.where(corpus.table["act"].is_null(), -1, 0).astype(np.int32))
    data = TrainingData(corpus, frame, blank.acts, gold, privacy)

    templates = templates_for(options, options.method == "weighted", corpus)
    in_use = [*templates, *map(generalise, hand_written + recycled)]
    in_use += list_templates(options, corpus) if options.then_list else ()
    if not earlier:
        check_options_apply(options, in_use)
    data = teach(data, blank.start(frame).acts[:-1]) if teach else data
    lexicon = fit_lexicon(data, in_use, options, kept.lexicon if kept else Lexicon())
    data, blank = replace(data, frame=frame.with_lexicon(lexicon)), replace(blank, lexicon=lexicon)
    start = blank.start(data.frame).acts[:-1]
    return Preparation(data, options, monitor, blank, start, templates, hand_written, recycled)
