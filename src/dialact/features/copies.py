"""Copies and near-copies of a dialogue, known by their content.

A dialogue is the set of its shingles (Broder 1997): each run of four words, across its lines, without case or
punctuation. One dialogue copies another when most of its shingles are in it, so a lost line, a mended word, another
way of cutting lines and an excerpt make no difference.
"""

from collections.abc import Collection
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from xxhash import xxh3_64_hexdigest

from dialact.caching import cached_property
from dialact.corpus import Corpus, Floats, Ints
from dialact.features.keys import STEP, Keys
from dialact.features.tokens import Tokens, tokenise

_WIDTH = 4
_MIN_SHARED = 16
"""Fewer shingles prove nothing: different people have the same short exchange."""
_CONTAINMENT = 2 / 3
"""Each line weighs the same in it, so that one speaker's long script does not make two interviews one."""
_MAX_OWNERS = 8
"""A shingle that more dialogues have is boilerplate."""
_SKETCH_BITS, _DIGITS = 28, 7
"""So few bits that many phrases share each value, and none can be read back."""
_DIGEST = 13
"""The characters of a fingerprint that come before its sketch."""
_MIN_HITS = 3
_BLOCK = 1 << 16


def _words(texts: pl.Series) -> tuple[Keys, Ints]:
    """Their keys, and how many each text has."""
    blocks = (tokenise(texts.slice(first, _BLOCK).to_list(), False) for first in range(0, len(texts), _BLOCK))
    keys, lengths = zip(*((words.keys, words.lengths) for words in (each.where(each.is_word) for each in blocks)))
    return np.concatenate(keys), np.concatenate(lengths)


def _components(n: int, first: Ints, second: Ints) -> Ints:
    """For each node of a graph, the lowest node that it is connected to."""
    roots = np.arange(n)
    while (roots[first] != roots[second]).any():
        np.minimum.at(roots, np.maximum(roots[first], roots[second]), np.minimum(roots[first], roots[second]))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return roots


class _Shingles:
    """The distinct shingles of some stretches of rows, sorted by hash and then by their owner."""

    def __init__(self, words: Keys, lengths: Ints, starts: Ints) -> None:
        self.n_owners = len(starts) - 1
        rows = np.arange(len(lengths), dtype=np.int32).repeat(lengths)
        owners = np.arange(self.n_owners, dtype=np.uint64).repeat(np.diff(starts)).take(rows)
        n = max(len(words) - _WIDTH + 1, 0)
        packed = np.zeros(n, np.uint64)
        for k in range(_WIDTH):
            packed += words[k : k + n]
            packed *= np.uint64(STEP)
        inside = (owners[:n] == owners[_WIDTH - 1 :]).nonzero()[0]
        # Each shingle's place goes in the low bits of its hash, because sort is far faster than argsort.
        place_bits = np.uint64(len(words).bit_length())
        packed = packed.take(inside) >> place_bits << place_bits | inside.astype(np.uint64)
        packed.sort()
        hashes = packed >> place_bits << place_bits
        places = (packed - hashes).view(np.int64)
        owners = owners.view(np.int64).take(places)
        is_first = np.ones(len(hashes), np.bool_)
        is_first[1:] = (hashes[1:] != hashes[:-1]) | (owners[1:] != owners[:-1])
        self.hashes: Keys = hashes[is_first]
        self.owners: Ints = owners[is_first]
        self.weights: Floats = 1 / lengths.take(rows.take(places[is_first])).astype(np.float32)
        self.sizes: Ints = np.bincount(self.owners, minlength=self.n_owners)

    @cached_property
    def runs(self) -> tuple[Ints, Ints]:
        """Where each distinct hash starts, and how many owners it has."""
        firsts = np.append(0, (self.hashes[1:] != self.hashes[:-1]).nonzero()[0] + 1)[: len(self.hashes)]
        return firsts, np.diff(firsts, append=len(self.hashes))

    def originals(self) -> Ints:
        """For each owner, the first of those that it is joined to by copying."""
        sums = np.zeros(self.n_owners, np.uint64)
        np.add.at(sums, self.owners, self.hashes)
        long = (self.sizes >= _MIN_SHARED).nonzero()[0]
        _, firsts, inverse = np.unique(sums[long], return_index=True, return_inverse=True)
        n_owners = self.runs[1].repeat(self.runs[1])
        totals = np.bincount(self.owners, self.weights * (n_owners <= _MAX_OWNERS), self.n_owners)
        at = ((n_owners > 1) & (n_owners <= _MAX_OWNERS) & (self.sizes.take(self.owners) >= _MIN_SHARED)).nonzero()[0]
        hashes = self.hashes.take(at)
        same = [(gap, (hashes[gap:] == hashes[:-gap]).nonzero()[0]) for gap in range(1, _MAX_OWNERS)]
        left, right = (at.take(np.concatenate([i + gap * side for gap, i in same])) for side in (0, 1))
        pairs, pair, n_shared = np.unique(
            self.owners.take(left) * self.n_owners + self.owners.take(right), return_inverse=True, return_counts=True
        )
        one, other = np.divmod(pairs, self.n_owners)
        shares = [
            np.bincount(pair, self.weights.take(side)) / totals[owner] for side, owner in ((left, one), (right, other))
        ]
        near = (n_shared >= _MIN_SHARED) & (np.maximum(*shares) >= _CONTAINMENT)
        return _components(self.n_owners, np.append(one[near], long), np.append(other[near], long[firsts][inverse]))


class Copies:
    """What the content of a corpus says about its dialogues. Get one from `copies_in`."""

    def __init__(self, corpus: Corpus, words: Tokens | None) -> None:
        self._table, self._starts = corpus.table.select("text", "source"), corpus.starts
        keys, self._lengths = (words.keys, words.lengths) if words else _words(self._table["text"])
        self._shingles = _Shingles(keys, self._lengths, corpus.starts)
        self.line_keys: Keys = np.diff(np.append(np.uint64(0), keys.cumsum())[np.append(0, self._lengths.cumsum())])
        """Equal for utterances with the same words."""

    @property
    def n_words(self) -> Ints:
        return np.add.reduceat(self._lengths, self._starts[:-1])

    @cached_property
    def originals(self) -> Ints:
        """For each dialogue, the first dialogue that it is a copy of, or else itself.

        A dialogue that is too short to tell by itself is a copy when its whole file is one.
        """
        originals, sources = self._shingles.originals(), self._table["source"].to_numpy()
        cuts = np.concatenate([[0], (sources[1:] != sources[:-1]).nonzero()[0] + 1, [len(sources)]])
        short = (self._shingles.sizes < _MIN_SHARED).nonzero()[0]
        if len(short) and len(cuts) > 2:
            files = cuts.searchsorted(self._starts[short], "right") - 1
            family = _Shingles(*_words(self._table["text"]), cuts).originals()[files]
            content = np.add.reduceat(self.line_keys, self._starts[:-1])[short]
            table = pl.DataFrame({"dialogue": short, "file": files, "family": family, "content": content})
            table = table.with_columns(repeat=pl.int_range(pl.len()).over("file", "content"))
            originals[short] = table.select(pl.col("dialogue").min().over("family", "content", "repeat")).to_series()
        return originals

    def shares_in(self, others: Ints) -> Floats:
        """How much of each dialogue is in the one that `others` names for it, which must be a copy of it."""
        shingles = self._shingles
        keys = shingles.hashes + others.take(shingles.owners).astype(np.uint64)
        is_shared = np.isin(keys, keys[others.take(shingles.owners) == shingles.owners])
        shared, totals = (np.bincount(shingles.owners, shingles.weights * mask, len(others)) for mask in (is_shared, 1))
        return np.where(totals > 0, shared / np.maximum(totals, 1e-9), 1)

    @cached_property
    def _digests(self) -> list[str]:
        texts = self._table["text"].to_list()
        joined = ("\n".join(texts[first:end]) for first, end in pairwise(self._starts.tolist()))
        return [f"h{xxh3_64_hexdigest(text.encode())}"[:_DIGEST] for text in joined]

    @cached_property
    def _values(self) -> Ints:
        return (self._shingles.hashes >> np.uint64(64 - _SKETCH_BITS)).view(np.int64)

    def fingerprints(self) -> list[str]:
        """For each dialogue a hash of its text and, if it is long enough, a bottom-k sketch of its own shingles."""
        shingles, (firsts, n_owners) = self._shingles, self._shingles.runs
        groups = self.originals.take(shingles.owners)
        at = np.empty(0, np.intp)
        if len(firsts):
            is_own = np.minimum.reduceat(groups, firsts) == np.maximum.reduceat(groups, firsts)
            # Hashes are uniform, so a dialogue's lowest are all under a bound that its size gives.
            n_own = np.bincount(shingles.owners, is_own_shingle := is_own.repeat(n_owners), shingles.n_owners)
            bounds = (4 * _MIN_SHARED << _SKETCH_BITS) / np.maximum(n_own, 1) * (n_own >= _MIN_SHARED)
            at = (is_own_shingle & (self._values < bounds.take(shingles.owners))).nonzero()[0]
        at = at[shingles.owners[at].argsort(kind="stable")]
        ends, values = np.bincount(shingles.owners[at], minlength=shingles.n_owners).cumsum(), self._values[at].tolist()
        sketches = (values[first:end][:_MIN_SHARED] for first, end in pairwise([0, *ends.tolist()]))
        return [
            digest + "".join([f"{value:0{_DIGITS}x}" for value in sketch])
            for digest, sketch in zip(self._digests, sketches)
        ]

    def matches(self, fingerprints: Collection[str]) -> pl.DataFrame:
        """Each `dialogue` with each `fingerprint` that was made from it, a part of it or a near-copy."""
        stored = pl.DataFrame({"fingerprint": sorted(fingerprints)}, {"fingerprint": pl.String})
        digests = pl.DataFrame({"digest": self._digests, "is_short": self._shingles.sizes < _MIN_SHARED})
        exact = digests.with_row_index("dialogue").join(
            stored.with_columns(digest=pl.col("fingerprint").str.head(_DIGEST)), on="digest"
        )
        n_short, n_equal = (table.filter("is_short")["digest"].n_unique() for table in (digests, exact))
        if n_equal <= _CONTAINMENT * min(n_short, len(stored)):  # A few equal short lines are chance.
            exact = exact.filter(~pl.col("is_short"))

        digits = pl.col("fingerprint").str.slice(_DIGEST).str.extract_all(f"[0-9a-f]{{{_DIGITS}}}")
        sketches = stored.with_columns(value=digits).explode("value").drop_nulls()
        sketches = sketches.with_columns(pl.col("value").str.to_integer(base=16))
        sketches = sketches.with_columns(top=pl.col("value").max().over("fingerprint"))
        owners = self._shingles.owners
        present = pl.DataFrame({"dialogue": owners, "value": self._values}).filter(
            self._shingles.sizes[owners] >= _MIN_SHARED
        )
        hits = present.join(sketches, on="value").group_by("dialogue", "fingerprint", "top").len()
        hits = hits.filter(pl.col("len") >= _MIN_HITS)
        # An excerpt has only some of the sketch, but nearly all its shingles under the sketch's top are in it.
        ordered = np.sort(owners << _SKETCH_BITS | self._values) if hits.height else owners
        lowest = hits["dialogue"].to_numpy() << _SKETCH_BITS
        n_under = ordered.searchsorted(lowest | hits["top"].to_numpy(), "right") - ordered.searchsorted(lowest)
        near = hits.filter(hits["len"].to_numpy() >= 0.6 * np.minimum(n_under, _MIN_SHARED))
        both = (table.select(pl.col("dialogue").cast(pl.Int64), "fingerprint") for table in (exact, near))
        return pl.concat(both).unique()


def has_sketch(fingerprint: str) -> bool:
    return len(fingerprint) > _DIGEST


_KNOWN: WeakKeyDictionary[Corpus, Copies] = WeakKeyDictionary()


def copies_in(corpus: Corpus, words: Tokens | None = None) -> Copies:
    """Worked out once for each corpus. `words` are its words in lower case, if they are at hand."""
    if corpus not in _KNOWN:
        _KNOWN[corpus] = Copies(corpus, words)
    return _KNOWN[corpus]


def independent_groups(corpus: Corpus, words: Tokens | None = None) -> Ints:
    """For each dialogue, a number that its copies share, and so do the other parts of the same conversation."""
    whole = corpus.rejoined()
    groups = copies_in(whole, words).originals[whole.dialogue_of_row[corpus.starts[:-1]]]
    # The parts of one conversation that has lost its order are all that there is to hold out.
    return groups if whole is corpus or groups.any() else np.arange(corpus.n_dialogues)
