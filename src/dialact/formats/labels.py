"""Labels as people type them: one act in several spellings, and damaged ones."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from dialact.corpus import JOIN, Corpus, codes_in, joined
from dialact.formats.separators import MARKS, code_key, parting
from dialact.formats.source import counted, listed

_BETWEEN_CODES = re.compile("|".join(MARKS.values()))
_LEADING_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_MOST_COMPARED, _MANY = 300, 100_000
NO_LABEL = [
    *("", "n/a", "N/A", "N/a", "n/A", "NA", "<NA>", "nan", "NaN", "NULL", "null", "\\N"),
    *("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
]
"""What people, R, pandas, databases and spreadsheets write for nothing. `None` and Switchboard's `na` are acts."""
NONE_KEYS = frozenset(["none", "nocode", "no_code", "no-code", "nolabel", "no_label", "nothing"])
"""The keys of what people write, in a scheme with several codes a line, where no code applies."""


def tidy(name: str) -> str:
    """The name in composed letters with single spaces. A line break parts codes, as a semicolon does."""
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFC", name).splitlines())
    return "; ".join(filter(None, lines))


def label_key(label: str) -> str:
    """Equal for labels that differ only in letter case, spacing, the order of their codes or a number's zeros."""
    folded = unicodedata.normalize("NFKC", tidy(label)).casefold()
    codes = set(map(code_key, _BETWEEN_CODES.split(folded))) - {""}
    return ";".join(sorted(codes)) or folded


def commonest_spellings(counts: Mapping[str, int], key: Callable[[str], str]) -> dict[str, str]:
    """For each name, the commonest tidy spelling among those with its key."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    keys = {name: key(name) for name in counts}
    for name, n in counts.items():
        spellings[keys[name]][tidy(name)] += n
    best = {k: min(found, key=lambda name: (name.endswith(".0"), -found[name], name)) for k, found in spellings.items()}
    return {name: best[keys[name]] for name in counts}


def counts_of(column: pl.Series) -> dict[str, int]:
    counts = dict(column.rename("name").value_counts(parallel=len(column) > _MANY).iter_rows())
    counts.pop(None, None)
    return counts


def filled(name: str) -> pl.Expr:
    """The column's cells without the space around them, and null for those that stand for nothing."""
    cell = pl.col(name).str.strip_chars()
    return pl.when(~cell.is_in(NO_LABEL)).then(cell)


def first_label(columns: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    """Each row's first label in the named columns, or else its first cell, for `merge_labels` to judge."""
    if len(names) == 1:
        return columns[names[0]]
    return columns.select(pl.coalesce(*map(filled, names), *names)).to_series()


def renamed(column: pl.Series, new_names: Mapping[str, str | None]) -> pl.Series:
    changes = {old: new for old, new in new_names.items() if old != new}
    return column.replace(list(changes), pl.Series(list(changes.values()), dtype=pl.String)) if changes else column


def merge_note(spellings: Mapping[str, str], what: str) -> list[str]:
    merged = sorted({(tidy(old), new) for old, new in spellings.items() if tidy(old) != new})
    if not merged:
        return []
    examples = "; ".join(f"{listed([old])} as {listed([new])}" for old, new in merged[:3])
    return [f"Merged {counted(len(merged), 'spelling')} of {what}: {examples}{'; and more' * (len(merged) > 3)}."]


def speaker_key(name: str) -> str:
    folded = unicodedata.normalize("NFKC", tidy(name)).casefold()
    return folded.rstrip(":.") or folded


def merge_speakers(speakers: pl.Series) -> tuple[pl.Series, list[str]]:
    names = speakers.unique().to_list()
    are_distinct = len(set(map(speaker_key, names))) == len(names)
    spellings = commonest_spellings(dict.fromkeys(names, 1) if are_distinct else counts_of(speakers), speaker_key)
    # Among initials, NA is someone.
    are_initials = all(re.fullmatch("[A-Z]{2,3}|", name) for name in names) and len(names) > 1
    nobody = {name: "" for name in names if name in NO_LABEL and not are_initials}
    notes = merge_note(spellings, "speakers, differing only in letter case or a last mark")
    return renamed(speakers, spellings | nobody), notes


class ExactMap(dict[str, str | None]):
    """A label map whose labels match only as they are spelt."""


def mapped_acts(acts: Iterable[str], label_map: Mapping[str, str | None]) -> dict[str, str | None]:
    """Each act's name after the user's map, or None where the map uncodes it."""
    key = tidy if isinstance(label_map, ExactMap) else label_key
    # An act that the map leaves alone is spelt as the map spells it, so that it joins those renamed to it.
    spelt = {key(new): new for new in label_map.values() if new is not None}
    by_key = spelt | {key(old): new and spelt[key(new)] for old, new in label_map.items()}
    return {act: by_key.get(key(act), act) for act in acts}


def merged_names(
    counts: Mapping[str, int], label_map: Mapping[str, str | None], exact: bool
) -> tuple[dict[str, str | None], dict[str, int], list[str]]:
    """Each label's name after the user's map, in one spelling; the counts of those names; and notes."""
    key = tidy if exact else label_key
    mapped, notes = Counter[str](), []
    # Switchboard's tags in capitals have a real NA, and so has a scheme whose map names it.
    real = {*label_map, *["NA"] * ({"NY", "NN"} <= counts.keys())}
    blank = {label: None for label in counts if tidy(label) in NO_LABEL and tidy(label) not in real}
    targets = mapped_acts(counts, ExactMap(label_map) if exact else label_map) | blank
    for label, target in targets.items():
        if target is not None:
            mapped[target] += counts[label]
    spellings = commonest_spellings(mapped, key)
    if marks := sorted(label for label in blank if tidy(label).lower() not in ("", "n/a")):
        n_marked = counted(sum(counts[label] for label in marks), "row")
        notes.append(f"Read {listed(marks)} as uncoded, in {n_marked}. To keep one as an act, name it in --label-map.")
    if label_map:
        n_changed = sum(
            n for label, n in counts.items() if label not in blank and key(targets[label] or "") != key(label)
        )
        notes.append(f"The label map changed the act of {counted(n_changed, 'row')}.")
        present = {key(label) for label in counts}
        if unused := [old for old, new in label_map.items() if old != new and key(old) not in present]:
            notes.append(f"The label map renames {listed(unused)}, which the input does not have.")
    notes += merge_note(spellings, "labels, differing only in letter case, spacing or order")
    merged = Counter[str]()
    for label, n in mapped.items():
        merged[spellings[label]] += n
    return {label: target and spellings[target] for label, target in targets.items()}, merged, notes


def merge_labels(
    acts: pl.Series, label_map: Mapping[str, str | None], exact: bool
) -> tuple[pl.Series, dict[str, int], list[str]]:
    """`merged_names` for a column whose cells are one act each."""
    new_names, counts, notes = merged_names(counts_of(acts), label_map, exact)
    return renamed(acts, new_names), counts, notes


def one_spelling(sets: Mapping[str, Sequence[str] | None], counts: Mapping[str, int]) -> dict[str, str | None]:
    """Each cell's codes joined, in the order in which that set is most often written."""
    orders = Counter[tuple[str, ...]]()
    for cell, codes in sets.items():
        orders[tuple(codes or ())] += counts[cell]
    best = {frozenset(order): order for order in sorted(orders, key=lambda order: (-orders[order], order))[::-1]}
    return {cell: None if codes is None else joined(best[frozenset(codes)]) for cell, codes in sets.items()}


def _regrouped(codes: Sequence[str], by_key: Mapping[str, str]) -> list[str]:
    """The codes as `by_key` spells them. Neighbours that together make one of its names are that name."""
    found, first = [], 0
    while first < len(codes):
        ends = range(min(len(codes), first + 8), first, -1)
        end = next((end for end in ends if label_key(JOIN.join(codes[first:end])) in by_key), first + 1)
        found.append(by_key.get(label_key(JOIN.join(codes[first:end])), codes[first]))
        first = end
    return list(dict.fromkeys(found))


def respell(corpus: Corpus, acts: Iterable[str]) -> Corpus:
    """The corpus with its labels spelt and parted as in `acts`, such as a model's.

    If some of `acts` are themselves combinations of codes, every cell is one act.
    """
    known = dict.fromkeys(acts, 1)
    by_key = {label_key(act): act for act in reversed(known)}
    counts = counts_of(corpus.table["act"])
    if not corpus.several and counts.keys() <= known.keys():
        return corpus
    is_exact = isinstance(corpus.label_map, ExactMap) and not corpus.several
    if is_exact or parting(dict.fromkeys(known, 1_000)).parted:
        spellings = {label: by_key.get(label_key(label), label) for label in counts if label not in known}
        return replace(corpus.with_acts(renamed(corpus.table["act"], spellings)), several=False)
    new = {code: n for code, n in corpus.act_counts.items() if label_key(code) not in by_key}
    parts = parting(new, known).codes
    sets = {}
    for label in counts:
        codes = [part for code in codes_in(label, corpus.several) for part in parts.get(code, [code])]
        if corpus.several and (not codes or (len(codes) == 1 and label_key(codes[0]) in NONE_KEYS)):
            codes = [by_key[key] for key in (*map(label_key, codes), *sorted(NONE_KEYS)) if key in by_key][:1]
        sets[label] = codes if known.keys() >= set(codes) else _regrouped(codes, by_key)
    several = any(len(codes) != 1 for codes in sets.values())
    return replace(corpus.with_acts(renamed(corpus.table["act"], one_spelling(sets, counts))), several=several)


def _likeness(rare: str, common: str, is_much_rarer: bool) -> float:
    """From 0 to 1, how much `rare` looks like a damaged `common`. Both are in lower case."""
    if not (is_much_rarer or rare[:1].isdecimal()):
        return rare.rstrip(".") == common
    numbers = [match and match[0] for match in map(_LEADING_NUMBER.match, (rare, common))]
    if numbers[0] and numbers[1] and numbers[0] != numbers[1]:
        return 0
    if rare == numbers[0] == numbers[1] or rare.rstrip(".") == common:
        return 1
    if min(len(rare), len(common)) < 4 or not (is_much_rarer or (numbers[0] and numbers[1])):
        return 0
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(None, rare[:100], common[:100])
    # Under one number, labels may differ more than a slip of two letters.
    least = 0.8 if numbers[0] and numbers[1] else max(0.75, min(0.9, 1 - 2.01 / (len(rare) + len(common))))
    return ratio if matcher.quick_ratio() >= least and (ratio := matcher.ratio()) >= least else 0


def misspellings(counts: Mapping[str, int]) -> dict[str, str | None]:
    """Labels that look damaged, each with the label that it resembles, if any."""
    ranked = sorted(counts, key=lambda label: (-counts[label], label))[:_MOST_COMPARED]
    spelt = [label for label in ranked if any(map(str.isalnum, label))]
    are_words = sum(counts[label] for label in spelt if len(label) > 2) > 0.9 * sum(counts[label] for label in spelt)
    suspects: dict[str, str | None] = {}
    for position, label in enumerate(ranked):
        n, sound = counts[label], [other for other in ranked[:position] if other not in suspects]
        rarer_than = 10 * n if n > 2 else 2 * n
        scores = [_likeness(label.lower(), other.lower(), counts[other] >= rarer_than) for other in sound]
        if any(scores):
            suspects[label] = sound[scores.index(max(scores))]
        elif label not in spelt and (are_words or (spelt and set(label) <= set("-–—?"))):
            suspects[label] = None
    return suspects


def misspelling_note(counts: Mapping[str, int]) -> list[str]:
    suspects = [
        f"{listed([label])} ({counts[label]:,})" + (f" for {listed([meant])}" if meant else "")
        for label, meant in misspellings(counts).items()
    ]
    if not suspects:
        return []
    remedy = "To mend them, edit the file from `dialact inspect --write-label-map FILE` and pass it as --label-map."
    return [f"These labels may be misspelt: {'; '.join(suspects[:15])}{'; and more' * (len(suspects) > 15)}. {remedy}"]
