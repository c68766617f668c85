import numpy as np
import pytest

from splitwood.table.cells import dense_cells
from splitwood.tree.divided import arrivals
from splitwood.tree.path import decision_path
from tests.random_models import MISSING_RULES, random_cells, random_model


@pytest.mark.parametrize("missing", MISSING_RULES)
@pytest.mark.parametrize("n_leaves", [1, 30])
@pytest.mark.parametrize("n_rows", [1, 100])
def test_a_node_holds_what_reaches_its_leaves(missing, n_leaves, n_rows):
    model = random_model(0, n_leaves, missing=missing)
    tree, cells = model.tree, dense_cells(random_cells(model, n_rows, gaps=0.15 * (n_rows > 1)))
    start, leaves, shares = arrivals(tree, cells, np.arange(n_rows))
    expected = np.zeros((n_rows, tree.node_count))
    expected[np.repeat(np.arange(n_rows), np.diff(start)), leaves] = shares
    for node in range(tree.node_count - 1, 0, -1):
        expected[:, tree.parent[node]] += expected[:, node]
    found = decision_path(tree, cells)
    np.testing.assert_allclose(found.toarray(), expected)
    assert found.has_canonical_format
    assert found.dtype.kind == ("f" if tree.divides else "i")
