"""A CART classification tree (Breiman and others 1984) over yes-or-no questions, with the Gini impurity.

A node counts only its smaller child and subtracts that, and one tree serves every strength of pruning. On sparse
questions this is many times faster than scikit-learn's trees, which the tests compare it with.
"""

from typing import Any, NamedTuple

import numpy as np

from dialact.corpus import Bools, Floats, Ints, spans


class Node(NamedTuple):
    counts: Floats
    """Of each act, among its training rows."""
    question: int = -1
    gain: float = 0.0
    """The impurity, in rows, that asking it removes."""
    yes: int = 0
    """That child's number. The other child's is one more."""


def _answered_yes(by_question: Any, question: int) -> Bools:
    found = np.zeros(by_question.shape[0], np.bool_)
    found[by_question.indices[by_question.indptr[question] : by_question.indptr[question + 1]]] = True
    return found


def grow(answers: Any, acts: Ints, n_acts: int, least_gain: float) -> list[Node]:
    """`answers` is a CSR matrix with a column for each question. A child comes after its parent."""
    by_question = answers.tocsc()

    def table_of(rows: Ints) -> tuple[Ints, Floats]:
        """The questions that some of `rows` say yes to, and for each, the acts of those rows."""
        lengths = answers.indptr[rows + 1] - answers.indptr[rows]
        questions, at = np.unique(answers.indices[spans(answers.indptr[rows], lengths)], return_inverse=True)
        cells = np.bincount(at * n_acts + acts[rows].repeat(lengths), minlength=len(questions) * n_acts)
        return questions, cells.astype(np.float64).reshape(-1, n_acts)

    def leaf(rows: Ints) -> Node:
        return Node(np.bincount(acts[rows], minlength=n_acts).astype(np.float64))

    nodes = [leaf(rows := np.arange(len(acts)))]
    stack = [(0, rows, *table_of(rows))]
    while stack:
        number, rows, questions, table = stack.pop()
        counts = nodes[number].counts
        n_yes, squares, whole = table @ np.ones(n_acts), np.einsum("ij,ij->i", table, table), counts @ counts
        purity = squares / np.maximum(n_yes, 1)
        purity += (whole - 2 * (table @ counts) + squares) / np.maximum(len(rows) - n_yes, 1)
        if (gain := purity.max(initial=0) - whole / len(rows)) < least_gain:
            continue
        nodes[number] = Node(counts, question := int(questions[purity.argmax()]), gain, len(nodes))
        is_yes = _answered_yes(by_question, question)[rows]
        children = rows[is_yes], rows[~is_yes]
        small, large = sorted(enumerate(children, len(nodes)), key=lambda child: len(child[1]))
        nodes += map(leaf, children)
        asked, own = table_of(small[1])
        table[questions.searchsorted(asked)] -= own
        if 2 * np.count_nonzero(is_asked := n_yes > 0) < len(is_asked):
            questions, table = questions[is_asked], table[is_asked]
        stack += (*large, questions, table), (*small, asked, own)
    return nodes


def pruned(nodes: list[Node], least_gain: float, cost: float) -> list[Node]:
    """Without the questions that gain too little, and then the branches that gain under `cost` for each added leaf."""
    profits = [0.0] * len(nodes)
    for number, node in reversed(list(enumerate(nodes))):
        if node.question >= 0 and node.gain >= least_gain:
            profits[number] = max(node.gain - cost + profits[node.yes] + profits[node.yes + 1], 0)
    return [node if profit else Node(node.counts) for node, profit in zip(nodes, profits)]


def leaf_counts(nodes: list[Node], answers: Any) -> Floats:
    """For each row of `answers`, the counts of the leaf that it reaches."""
    by_question, found = answers.tocsc(), np.empty((answers.shape[0], len(nodes[0].counts)))
    stack = [(nodes[0], np.arange(len(found)))]
    while stack:
        node, rows = stack.pop()
        if node.question < 0 or not len(rows):
            found[rows] = node.counts
        else:
            is_yes = _answered_yes(by_question, node.question)[rows]
            stack += (nodes[node.yes], rows[is_yes]), (nodes[node.yes + 1], rows[~is_yes])
    return found
