"""What the report's script shows, as columns of JSON."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from dialact import features
from dialact.corpus import JOIN, codes_in
from dialact.features.frame import factorise
from dialact.model.explain import Explanation, Span
from dialact.model.explain.explanation import N_LINES
from dialact.report.contents import Contents
from dialact.report.redaction import redacted
from dialact.rulebook.scheme import renamed_acts
from dialact.rules import Rule, english, format_rule
from dialact.study.by_act import ONE_PAGE, ByAct, sayer, size_of, view_of
from dialact.study.excerpts import Excerpts
from dialact.study.groups import dialogue_names
from dialact.study.rule_use import Trial, claims, quoted_words, use_in

_MAX_WEIGHTS, _N_LINES_BY_ACT = 2, 3
_N_EXPLAINED = 100
"""Of the most confident errors, and as many of the least confident utterances."""
_CONTEXT_ONLY = -2


def _numbered(noun: str, n: int) -> list[str]:
    return [f"{noun} {number}" for number in range(1, n + 1)]


def _marks(why: Explanation) -> Iterable[Span]:
    if why.codes:
        return (span for code, own in why.codes.items() if own.act == code for span in _marks(own))
    reasons: Any = [why.decider] if why.decider else why.evidence[:N_LINES] or why.reasons
    return (span for reason in reasons for span in reason.spans)


class PageData:
    def __init__(self, contents: Contents, with_text: bool) -> None:
        self._contents, self._with_text, model = contents, with_text, contents.model
        self._trial = Trial(model, contents.corpus)
        self._shown = model.rules if with_text else redacted(model, contents.corpus)
        # The model's own wording names its cues, which no redaction has seen.
        self._wording = model.wording if with_text else features.wording

    @cached_property
    def by_act(self) -> ByAct:
        model = self._contents.model
        top = _N_LINES_BY_ACT if size_of(model) > ONE_PAGE else None
        return view_of(model, self._trial, sayer(self._shown, self._wording), top=top)

    @cached_property
    def explanations(self) -> list[dict[str, Any]]:
        contents, rows = self._contents, self._contents.explained
        by_doubt = np.nan_to_num(contents.confidence[rows]).argsort(kind="stable")
        by_doubt = by_doubt[~contents.is_skipped[rows[by_doubt]]]
        errors = by_doubt[(contents.is_coded & ~contents.is_right)[rows[by_doubt]]][::-1]
        chosen = np.union1d(by_doubt[:_N_EXPLAINED], errors[:_N_EXPLAINED]).tolist() if self._with_text else []
        return [
            {
                "row": int(rows[why.row]),
                "spans": [(int(rows[row]), start, end) for row, start, end in _marks(why)],
                "lines": why.to_text(N_LINES).split("\n")[1:],
            }
            for why in map(contents.explainer.explain, chosen)
        ]

    def _rules(self, acts: list[str]) -> dict[str, Any]:
        model, corpus, use = self._contents.model, self._trial.corpus, use_in(self._trial, 1)
        id_of, claimed = {act: i for i, act in enumerate(acts)}, claims(model)
        ids = {act: id_of.get(new, -1) for act, new in renamed_acts(model, corpus.label_map).items()}
        # An example would tie a rule's words to a speaker.
        examples = use.examples[:, :, 0].tolist() if self._with_text else []
        matches = ((position, row) for position, rows in enumerate(examples) for row in rows if row >= 0)
        excerpts, lexicon = Excerpts(model, corpus).of(matches), model.lexicon
        has_classes = any(condition.reads_classes for condition in model.conditions)
        classed = (word for words in lexicon.classes.values() for word in words if has_classes)
        return {
            "english": [english.describe(rule, self._wording, _MAX_WEIGHTS) for rule in self._shown],
            "notation": list(map(format_rule, self._shown)),
            "quoted": [[*filter(None, map(quoted_words, rule.conditions))] for rule in self._shown],
            "classes": [(word, lexicon.classed(word)) for word in classed if self._with_text],
            "ordinalEndings": list(lexicon.grammar.get("ordinal_ending", ())),
            "act": [ids[act] for act, _ in claimed],
            "source": [ids.get(rule.source or "", -1) if isinstance(rule, Rule) else -1 for rule in model.rules],
            "isFor": [int(is_for) for _, is_for in claimed],
            "nMatches": use.n_matches.tolist(),
            "nCoded": use.n_coded.tolist(),
            "nRight": use.n_right.tolist(),
            "examples": [[excerpts.get((position, row)) for row in rows] for position, rows in enumerate(examples)],
        }

    def packed(self) -> str:
        """Base64 cannot end the element that holds it, whatever users wrote."""
        contents, with_text = self._contents, self._with_text
        corpus, labels = contents.corpus, contents.labels
        if corpus.several:
            coded, labels = (sets.str.split(JOIN).list.sort().list.join(JOIN) for sets in (corpus.table["act"], labels))
            corpus = corpus.with_acts(coded)
        given = [*corpus.act_counts, *renamed_acts(contents.model, corpus.label_map).values()]
        given += sorted(corpus.with_acts(labels).act_counts)
        codes = list(filter(None, dict.fromkeys(given)))
        acts = list(dict.fromkeys([*codes, *pl.concat([corpus.table["act"], labels]).drop_nulls().unique().sort()]))
        id_of, speakers = {act: i for i, act in enumerate(codes)}, factorise(corpus.table["speaker"].to_list())
        data = {
            "acts": acts,
            "nCodes": len(codes),
            "codesOf": [
                [id_of[one] for one in (codes_in(act) if corpus.several else [act]) if one in id_of] for act in acts
            ],
            "dialogues": dialogue_names(corpus).to_list() if with_text else _numbered("Dialogue", corpus.n_dialogues),
            "starts": corpus.starts.tolist(),
            "speakers": speakers[1] if with_text else _numbered("Speaker", len(speakers[1])),
            "speaker": speakers[0].tolist(),
            "text": corpus.table["text"].to_list() if with_text else None,
            "coded": corpus.act_ids(acts).tolist(),
            "predicted": np.where(contents.is_skipped, _CONTEXT_ONLY, corpus.with_acts(labels).act_ids(acts)).tolist(),
            "confidence": np.rint(100 * np.nan_to_num(contents.confidence)).astype(int).tolist(),
            "rules": self._rules(acts),
            "exemplars": [view.exemplar.excerpt if view.exemplar and with_text else None for view in self.by_act.acts],
            "explanations": self.explanations,
            "nExplained": _N_EXPLAINED,
        }
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        return b64encode(gzip.compress(text.encode(), mtime=0)).decode()
