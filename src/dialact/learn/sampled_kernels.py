"""Drawing and scoring candidates for Monte Carlo search.

A candidate is a row of integers: template, source, its context acts, target, then its static instances. Unused places
hold -1. `parts[t]` lists a template's shapes and `readers[t, d]` the state columns of its act condition `d`.
"""

from dialact.corpus import Bools, Floats, Ints
from dialact.learn.compiled import inline, kernel


@kernel
def draw(
    rows: Ints, templates: Ints, dice: Floats, state: Ints, gold: Ints, starts: Ints, ids: Ints,
    parts: Ints, readers: Ints, any_source: Bools, constraints: Ints, drawn: Ints,
) -> int:  # fmt: skip
    """Fill `drawn` with an instance of `templates[i]` that corrects `rows[i]`, where there is one. Returns how many."""
    depth = readers.shape[1]
    n = 0
    for i in range(len(rows)):
        row, t, chance = rows[i], templates[i], dice[i]
        drawn[n, 0], drawn[n, 1], drawn[n, depth + 2] = t, -1 if any_source[t] else state[row, -1], gold[row]
        valid = True
        for d in range(depth):
            width = 0
            while width < readers.shape[2] and readers[t, d, width] >= 0:
                width += 1
            drawn[n, 2 + d] = state[row, readers[t, d, int(chance * width)]] if width else -1
            chance = chance * max(width, 1) % 1.0  # What is left of a uniform number is again uniform.
        for p in range(parts.shape[1]):
            drawn[n, depth + 3 + p] = -1
            if parts[t, p] >= 0:
                first = starts[parts[t, p], row]
                width = starts[parts[t, p], row + 1] - first
                valid &= width > 0
                if width:
                    drawn[n, depth + 3 + p] = ids[first + int(chance * width)]
                    chance = chance * width % 1.0
        for p in range(depth + 2):
            fixed, twin = constraints[t, p, 0], constraints[t, p, 1]
            valid &= (fixed < 0 or drawn[n, 1 + p] == fixed) and (twin < 0 or drawn[n, 1 + p] == drawn[n, 1 + twin])
        n += valid
    return n


@kernel
def group(state: Ints, gold: Ints, weights: Ints, n_acts: int, group_starts: Ints, grouped: Ints) -> None:
    """List the coded rows by (correct act, current act)."""
    for i in range(len(group_starts)):
        group_starts[i] = 0
    for row in range(len(gold)):
        if weights[row]:
            group_starts[gold[row] * n_acts + state[row, -1] + 2] += 1
    for i in range(1, len(group_starts)):
        group_starts[i] += group_starts[i - 1]
    for row in range(len(gold)):
        if weights[row]:
            grouped[group_starts[gold[row] * n_acts + state[row, -1] + 1]] = row
            group_starts[gold[row] * n_acts + state[row, -1] + 1] += 1


@inline
def _holds(
    candidates: Ints, c: int, row: int, state: Ints, starts: Ints, ids: Ints, parts: Ints, readers: Ints
) -> bool:
    t, depth = candidates[c, 0], readers.shape[1]
    found = True
    d = 0
    while found and d < depth and readers[t, d, 0] >= 0:
        found = False
        for k in range(readers.shape[2]):
            found |= readers[t, d, k] >= 0 and state[row, readers[t, d, k]] == candidates[c, 2 + d]
        d += 1
    p = 0
    while found and p < parts.shape[1] and parts[t, p] >= 0:
        found = False
        for i in range(starts[parts[t, p], row], starts[parts[t, p], row + 1]):
            found |= ids[i] == candidates[c, depth + 3 + p]
        p += 1
    return found


@kernel
def score(
    candidates: Ints, floor: int, min_precision: float, state: Ints, gold: Ints, weights: Ints,
    starts: Ints, ids: Ints, row_starts: Ints, rows: Ints, group_starts: Ints, grouped: Ints, n_acts: int,
    parts: Ints, readers: Ints, scores: Ints,
) -> None:  # fmt: skip
    """Each candidate's fixes minus breaks on the whole corpus; 0 if that is under `floor` or it is too imprecise.

    Fixes are counted first, then breaks until the floor is crossed. Each count scans the shorter of two lists: the rows
    of the candidate's rarest instance, or the rows with the right pair of correct and current act.
    """
    depth = readers.shape[1]
    for c in range(len(candidates)):
        source, target = candidates[c, 1], candidates[c, depth + 2]
        first, end = 0, len(rows) + len(grouped) + 1
        for p in range(depth + 3, candidates.shape[1]):
            instance = candidates[c, p]
            if instance >= 0 and row_starts[instance + 1] - row_starts[instance] < end - first:
                first, end = row_starts[instance], row_starts[instance + 1]
        fixes = breaks = 0
        for breaking in range(2):
            if source >= 0:
                pair = (source if breaking else target) * n_acts + source
                low, high = group_starts[pair], group_starts[pair + 1]
            else:
                low = 0 if breaking else group_starts[target * n_acts]
                high = group_starts[n_acts * n_acts if breaking else (target + 1) * n_acts]
            by_instance = end - first < high - low
            for i in range(first if by_instance else low, end if by_instance else high):
                row = rows[i] if by_instance else grouped[i]
                act = state[row, -1]
                if act == target or (source >= 0 and act != source) or gold[row] != (act if breaking else target):
                    continue
                if _holds(candidates, c, row, state, starts, ids, parts, readers):
                    if not breaking:
                        fixes += weights[row]
                        continue
                    breaks += weights[row]
                    if fixes - breaks < floor:
                        break
            if fixes < floor:
                break
        scores[c] = fixes - breaks if fixes - breaks >= floor and fixes / (fixes + breaks) >= min_precision else 0
