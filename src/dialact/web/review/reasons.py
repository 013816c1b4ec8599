"""Why the model suggests an act, and what a rule would change, as JSON for the page."""

from collections.abc import Sequence

import polars as pl

from dialact.model.explain import Explanation, Reason, Span
from dialact.rules import Rule
from dialact.web.review.own_rules import for_model
from dialact.web.review.scheme import Scheme
from dialact.web.review.session import Session
from dialact.web.review.trainer import is_kept
from dialact.web.review.views import Json, marked, shown_part

_LINES, _LINES_FOR_CODE = 5, 3
_MOST_EXAMPLES = 8
_LONGEST_EXAMPLE = 300


def _replacements(explanation: Explanation) -> list[Reason]:
    """Of a committee, only one winning member's."""
    winners = {(o.stage, next(v.member for v in o.votes if v.act == o.act)) for o in explanation.outcomes if o.votes}
    replacements = (reason for reason in explanation.reasons if reason.kind == "replacement")
    return [reason for reason in replacements if not reason.member or (reason.stage, reason.member) in winners]


def _part(explanation: Explanation, scheme: Scheme, n_lines: int) -> tuple[Json, list[Span]]:
    """The evidence for one act or code, or else the rules that overrode it; and the words that those rest on."""
    replacements, evidence = _replacements(explanation), () if explanation.decider else explanation.evidence
    lines: list[Json] = [{"effect": each.effect, "text": each.about} for each in evidence[:n_lines]]
    if rest := evidence[n_lines:]:
        lines.append({"effect": sum(each.effect for each in rest), "text": "all other evidence"})
    lines += ({"effect": None, "text": reason.english} for reason in replacements)
    act, rival, code = (
        name and (scheme.now(name) or name) for name in (explanation.act, explanation.runner_up, explanation.code)
    )
    if code:
        heading = {"act": code, "is_given": explanation.act == explanation.code, "rival": None}
    else:
        heading = {"act": act, "is_given": True, "rival": rival if evidence else None}
    remark = (
        explanation.verdict_of_decider if explanation.decider else "" if lines else "no rule changed the initial act"
    )
    spans = [span for each in evidence[:n_lines] for span in each.spans]
    spans += (span for reason in replacements for span in reason.spans)
    return heading | {"reasons": lines, "remark": remark}, spans if heading["is_given"] else []


def reasons(session: Session, line: int) -> Json:
    """With several codes, a part for each that is given, and one for the nearest miss."""
    with session.lock:
        units, suggestions, scheme = session.units, session.suggestions, session.scheme
        row = units.row_of(line, "path", "line")
        if session.ledger.is_blind[row] or not session.suggested[row]:
            return {"parts": [], "marked": {}, "probabilities": []}
    explanation = suggestions.explainer.explain(row, _LINES)
    n_lines = _LINES_FOR_CODE if explanation.codes else _LINES
    parts = [_part(each, scheme, n_lines) for each in explanation.codes.values() or [explanation]]
    spans, chances = [span for _, own in parts for span in own], dict[str, float]()
    # A rule that overrides the weights says nothing of the other acts' chances.
    for name, chance in {} if explanation.decider else explanation.probabilities.items():
        chances[scheme.now(name)] = chances.get(scheme.now(name), 0) + chance
    texts = {at: units.corpus.table["text"][at] for at in {row, *(span.row for span in spans)}}
    return {
        "parts": [part for part, _ in parts],
        "marked": {
            units.id_of(at): marked(text, [span for span in spans if span.row == at], *shown_part(text, at, row))
            for at, text in texts.items()
        },
        "probabilities": list(chances.items()),
    }


def trial(session: Session, rules: Sequence[Rule]) -> Json:
    """What the rules would fix, break and change. The sample is left out, or rules could be tuned to it."""
    with session.lock:
        units, suggestions, scheme, before = session.units, session.suggestions, session.scheme, session.suggested
        known, is_held_out = session.ledger.teaching_acts(), session.ledger.is_held_out
        runnable, is_old = for_model(rules, scheme, suggestions.learned), is_kept(session, list(rules))
    table = (
        units.corpus.table.select("text")
        .with_columns(before=before, after=scheme.spelt(suggestions.after(runnable)), known=known)
        .with_row_index("row")
        .filter(pl.Series(~is_held_out) & pl.col("before").ne_missing(pl.col("after")))
    )
    was_right, is_right = (pl.col("known").eq_missing(pl.col(name)) for name in ("before", "after"))
    if suggestions.model.codes:
        # A rule changes one code, so it is judged on that code, and not on the line's whole set.
        def n_wrong(name: str) -> pl.Series:
            pairs = table.select(pl.col("known").fill_null(pl.col(name)), name).iter_rows()
            return pl.Series([len(set(scheme.codes(a)) ^ set(scheme.codes(b))) for a, b in pairs], dtype=pl.Int64)

        gain = pl.lit(n_wrong("before") - n_wrong("after"))
        was_right, is_right = gain < 0, gain > 0
    is_known = pl.col("known").is_not_null()
    kinds = {
        "fixes": is_known & is_right,
        "breaks": is_known & was_right,
        "still_wrong": is_known & ~is_right & ~was_right,
        "unchecked": ~is_known,
    }
    found: Json = {"english": [suggestions.model.describe(rule) for rule in rules], "is_kept": is_old}
    for kind, test in kinds.items():
        lines = table.filter(test)
        examples = [
            line | {"id": units.id_of(line["row"]), "pieces": marked(line.pop("text"), [], 0, _LONGEST_EXAMPLE)}
            for line in lines.head(_MOST_EXAMPLES).to_dicts()
        ]
        found[kind] = {"n": lines.height, "examples": examples}
    return found
