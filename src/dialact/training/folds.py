"""Splitting a corpus into folds."""

import heapq

import numpy as np

from dialact.corpus import Corpus, Ints


def assign_folds(corpus: Corpus, n_folds: int, seed: int = 0) -> Ints:
    """Each dialogue's fold. In random order, each goes to the fold that has the fewest coded utterances so far."""
    coded = corpus.table["act"].is_not_null().to_numpy()
    sizes = np.bincount(corpus.dialogue_of_row[coded], minlength=corpus.n_dialogues).tolist()
    folds, heap = np.zeros(corpus.n_dialogues, np.intp), [(0, fold) for fold in range(n_folds)]
    for dialogue in np.random.default_rng(seed).permutation(corpus.n_dialogues).tolist():
        size, fold = heap[0]
        folds[dialogue] = fold
        heapq.heapreplace(heap, (size + sizes[dialogue], fold))
    return folds


def tuning_folds(corpus: Corpus, n_folds: int, seed: int) -> list[Ints]:
    """The coded rows of each fold: whole dialogues if they split evenly enough, and otherwise stretches of rows.

    These folds only steer training; no reported score comes from them.
    """
    rows = corpus.table["act"].is_not_null().arg_true().to_numpy().astype(np.intp)
    fold_of_row = assign_folds(corpus, n_folds, seed)[corpus.dialogue_of_row[rows]]
    folds = [rows[fold_of_row == fold] for fold in range(n_folds)]
    return folds if min(map(len, folds)) > len(rows) / n_folds / 2 else np.array_split(rows, min(n_folds, len(rows)))
