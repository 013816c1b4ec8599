import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.tree import DecisionTreeClassifier

from dialact.study import tree


@pytest.mark.parametrize("seed", range(4))
def test_one_tree_pruned_gives_each_of_scikit_learns(seed):
    random = np.random.default_rng(seed)
    answers = random.random((3000, 25)) < random.uniform(0.05, 0.5, 25)
    acts = (answers @ random.normal(size=(25, 5)) + random.gumbel(size=(3000, 5)) / 2).argmax(1)
    nodes, sizes = tree.grow(csr_matrix(answers), acts, 5, 1.5), set()
    for cost in (3.01, 6.01, 24.01):
        theirs = DecisionTreeClassifier(ccp_alpha=cost / 3000, min_impurity_decrease=cost / 6000).fit(answers, acts)
        counts = tree.leaf_counts(tree.pruned(nodes, cost / 2, cost), csr_matrix(answers))
        assert np.allclose(counts / counts.sum(1, keepdims=True), theirs.predict_proba(answers))
        sizes.add(theirs.get_n_leaves())
    assert len(sizes) == 3
