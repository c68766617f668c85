import numpy as np
import pytest

import splitwood as sw
from splitwood.table.cells import BLOCK, block_offsets, dense_cells
from splitwood.threads import Workers
from splitwood.tree.model import commonest
from splitwood.tree.walk import apply, predicted
from tests.naive.splits import shares_by_node
from tests.random_models import random_cells, random_model


@pytest.mark.parametrize("name", ["children_left", "children_right", "feature", "threshold"])
def test_editing_a_copied_array_fails(name):
    tree = sw.DecisionTreeClassifier().fit([[0.0], [1.0]], [0, 1]).tree_
    with pytest.raises(ValueError, match="read-only"):
        getattr(tree, name)[0] = -1


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("most_cached", [0, 2**30])
def test_walking_equals_asking_each_question(seed, missing, order, most_cached, monkeypatch):
    monkeypatch.setattr("splitwood.tree.walk._CACHED_BYTES", most_cached)
    model = random_model(seed, 40, missing=missing)
    tree, matrix = model.tree, np.asarray(random_cells(model), order=order)
    shares, numbers = shares_by_node(tree, matrix) * tree.is_leaf[:, None], np.arange(tree.node_count) ** 0.5
    np.testing.assert_allclose(predicted(tree, dense_cells(matrix), numbers), numbers @ shares)
    assert shares[apply(tree, dense_cells(matrix)), np.arange(len(matrix))].all()


@pytest.mark.parametrize("seed", range(3))
def test_only_divided_rows_are_marked_and_threads_share_them(seed, monkeypatch):
    monkeypatch.setattr("splitwood.threads._WORTH_A_THREAD", 10)
    model = random_model(seed, 12, missing="fractional")
    tree, matrix = model.tree, random_cells(model)
    shares = shares_by_node(tree, matrix) * tree.is_leaf[:, None]
    marked = apply(tree, dense_cells(matrix), marks_divided=True) == tree.node_count
    np.testing.assert_array_equal(marked, np.count_nonzero(shares, axis=0) > 1)
    assert 0 < marked.sum() < len(marked)
    with Workers(3) as workers:
        found = model.predict(dense_cells(matrix), workers)
    np.testing.assert_array_equal(found, model.target.classes[0][commonest(shares.T @ tree.value[:, 0])])


@pytest.mark.parametrize("order", "CF")
def test_each_cache_line_of_a_block_is_loaded_ahead(order):
    cells, columns = dense_cells(np.zeros((1024, 20), order=order)), np.arange(0, 20, 3)
    lines = {(cells.column_start[at] + row * cells.row_step) // 8 for at in columns for row in range(BLOCK)}
    offsets = block_offsets(cells, columns, 8 * BLOCK)
    assert len(offsets) <= 8 * BLOCK
    assert set(offsets // 8) == lines
    assert len(block_offsets(cells, columns, 8)) == 0


def test_a_collapsed_tree_stops_rows_at_the_closed_nodes():
    model = random_model(0, 40, missing="surrogate")
    tree, matrix = model.tree, random_cells(model)
    smaller = tree.collapsed(tree.depth == 2)
    stops = shares_by_node(tree, matrix)[(tree.depth == 2) | (tree.is_leaf & (tree.depth < 2))]
    np.testing.assert_array_equal(shares_by_node(smaller, matrix)[smaller.is_leaf], stops)


def test_the_methods_that_scripts_call_on_the_tree_itself():
    X = np.random.default_rng(0).random((50, 3))
    model = sw.DecisionTreeClassifier(max_depth=3).fit(X, X.sum(axis=1) > 1.5)
    np.testing.assert_array_equal(model.tree_.predict(X), model.predict_proba(X))
    np.testing.assert_array_equal(model.tree_.decision_path(X).toarray(), model.decision_path(X).toarray())
    np.testing.assert_array_equal(model.tree_.compute_feature_importances(), model.feature_importances_)
