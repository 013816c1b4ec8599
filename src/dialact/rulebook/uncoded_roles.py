"""The roles that a study does not code, such as the students where only the teacher's moves count."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from dialact.corpus import Bools, Corpus
from dialact.features.speakers import is_role, role_of
from dialact.features.tokens import normalise
from dialact.formats import names
from dialact.formats.source import listed

Uncoded = Mapping[str, tuple[str, ...]]
"""For the speaker or another column of roles: roles as `role_of` gives them, or whole labels."""
SPEAKER = "speaker"
_CHANCE = 0.01
_MIN_SHARE, _MANY = 0.1, 20
_USUAL = 0.8
_NEGLECT = 0.25
"""Scattered lines are seldom a fair sample: review's orders may offer a role's at only this part of the usual rate."""


def is_uncoded(label: str, roles: tuple[str, ...]) -> bool:
    return role_of(label) in roles or normalise(label.strip(), keep_case=False) in roles


def _labels(corpus: Corpus, column: str) -> pl.Series | None:
    found = corpus.table[SPEAKER] if column == SPEAKER else corpus.column(column)
    return None if found is None else found.fill_null("")


def uncoded_rows(uncoded: Uncoded, corpus: Corpus) -> Bools:
    found = np.zeros(len(corpus), np.bool_)
    for column, roles in uncoded.items():
        if (labels := _labels(corpus, column)) is not None:
            found |= labels.is_in([label for label in labels.unique() if is_uncoded(label, roles)]).to_numpy()
    return found


def still_uncoded(uncoded: Uncoded, corpus: Corpus) -> Uncoded:
    """Less the roles of which `corpus` has a coded line."""
    is_coded = corpus.table["act"].is_not_null().to_numpy()
    kept = {
        column: tuple(role for role in roles if not uncoded_rows({column: (role,)}, corpus)[is_coded].any())
        for column, roles in uncoded.items()
    }
    return {column: roles for column, roles in kept.items() if roles}


def described(uncoded: Uncoded) -> str:
    return " or ".join(f"{column} is {listed(roles)}" for column, roles in uncoded.items())


def skipping_notices(uncoded: Uncoded, corpus: Corpus, is_skipped: Bools) -> Iterator[str]:
    if corpus.is_context is None and is_skipped.all():
        yield (
            f"no line gets a code, because training coded no line whose {described(uncoded)}. If the roles here are "
            "named otherwise, use --rename-speaker; to choose the lines yourself, --only."
        )


def _passed_over(lines: pl.DataFrame, key: str) -> pl.DataFrame:
    """The values of `key` that coders went past too often for it to be chance, and never coded."""
    by_key = lines.group_by(key).agg(
        n=pl.col("inside").sum(), coded=pl.col("coded").sum(), dialogues=pl.col("dialogue").filter("inside").n_unique()
    )
    others = by_key.filter(pl.col("coded") > 0)
    share = int(others["coded"].sum()) / int(others["n"].sum())
    missed = 1 - share * max(share, _NEGLECT)
    never = by_key.filter(pl.col("coded") == 0, pl.col("n") > 1, pl.col(key) != "", missed ** pl.col("n") < _CHANCE)
    return never.filter(pl.col("n") >= min(_MIN_SHARE * int(by_key["n"].sum()), _MANY))


def find_uncoded(corpus: Corpus) -> dict[str, tuple[str, ...]]:
    """Only the lines that coders have got to count, so a file that is partly coded shows no such role."""
    if corpus.n_labelled in (0, len(corpus)):
        return {}
    lines = pl.DataFrame({"dialogue": corpus.rejoined().dialogue_of_row, "coded": corpus.table["act"].is_not_null()})
    coded = pl.col("coded")
    # Coders have also got to a lone first or last line.
    is_reached = (coded | coded.tail(2).any()).cum_max(reverse=True) & (coded | coded.head(2).any()).cum_max()
    lines = lines.with_columns(inside=is_reached.over("dialogue"))
    n_dialogues = lines.filter("coded")["dialogue"].n_unique()
    others = [name for name in corpus.columns.columns if name not in corpus.roles.get(SPEAKER, ())]
    for column in (*(name for name in others if names.rank(name, SPEAKER) is not None), SPEAKER):
        labels = _labels(corpus, column)
        assert labels is not None
        known = labels.unique().to_list()
        table = lines.with_columns(
            role=labels.replace_strict(known, list(map(role_of, known))),
            label=labels.replace_strict(known, [normalise(x.strip(), False) if is_role(x) else "" for x in known]),
        )
        roles = _passed_over(table, "role")["role"].to_list()
        # Speaker 2 is a role of its own if nearly every dialogue has one. Teacher 2 in one lesson is a new teacher.
        seats = _passed_over(table.filter(~pl.col("role").is_in(roles)), "label")
        roles += seats.filter(pl.col("dialogues") >= max(_USUAL * n_dialogues, 2))["label"].to_list()
        if roles:
            return {column: tuple(sorted(roles))}
    return {}
