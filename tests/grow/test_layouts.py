"""Every form that a column can take gives the same tree."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

import splitwood as sw
from splitwood import threads
from splitwood.grow import layout, memory, memory_batch
from splitwood.grow.binning import Bins, exact_bounds, quantile_bounds
from splitwood.split.records import COLUMN
from splitwood.table.cells import dense_cells
from splitwood.threads import ONE_THREAD
from tests.tables import assert_same_tree, mixed_table, target_for, tree_for

CRITERIA = [("gini", 2), ("entropy", 5), ("squared_error", 0), ("absolute_error", 0), ("poisson", 0)]


def few_values(n_classes, n_rows=3000, gaps=0.05):
    random = np.random.default_rng(n_classes)
    X = random.integers(0, [2, 7, 25, 200, 12], (n_rows, 5)) * [1, -0.5, 1e9, 0.1, 1] + [0, 1, 0, -7, 0]
    signal = X[:, 0] + X[:, 1] / 2 + np.sin(X[:, 3] / 3) + X[:, 4] % 3 + random.normal(size=n_rows)
    X[random.random(X.shape) < gaps] = np.nan
    if n_classes:
        return X, np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / n_classes), signal)
    return X, np.exp(signal / 3)


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize(("criterion", "n_classes"), CRITERIA)
def test_histograms_equal_exact_search_where_bins_lose_nothing(criterion, n_classes, missing, monkeypatch):
    X, y = few_values(n_classes)
    settings = {"missing": missing, "max_depth": 9, "categorical_features": [4]}
    binned = tree_for(criterion, splitter="hist", **settings).fit(X, y)
    counted = tree_for(criterion, **settings).fit(X, y)
    monkeypatch.setattr(layout, "_FEWEST_ROWS_COUNTED", np.inf)
    in_order = tree_for(criterion, **settings).fit(X, y)
    assert_same_tree(binned.tree_, in_order.tree_)
    assert_same_tree(counted.tree_, in_order.tree_)


@pytest.mark.parametrize(("criterion", "n_classes"), [("gini", 2), ("squared_error", 0)])
def test_a_column_of_mostly_zeros_is_counted_and_gives_the_same_tree(criterion, n_classes, monkeypatch):
    X, y = few_values(n_classes)
    X[np.random.default_rng(0).random(len(X)) < 0.85, 3] = 0
    layouts = []
    monkeypatch.setattr(
        memory, "lay_out", lambda *given: layouts.append(layout.lay_out(*given)) or layouts[-1]
    )
    counted = tree_for(criterion).fit(X, y)
    assert layouts[0].sorted is None
    monkeypatch.setattr(layout, "_FEWEST_ROWS_COUNTED", np.inf)
    assert_same_tree(counted.tree_, tree_for(criterion).fit(X, y).tree_)


def test_weighted_histograms_equal_exact_search(monkeypatch):
    X, y = few_values(0)
    weights = np.random.default_rng(0).choice([0, 0.1, 1, 7.3], len(X))
    binned = sw.DecisionTreeRegressor(splitter="hist").fit(X, y + 1e9 * (X[:, 0] > 0), weights)
    monkeypatch.setattr(layout, "_FEWEST_ROWS_COUNTED", np.inf)
    assert_same_tree(binned.tree_, sw.DecisionTreeRegressor().fit(X, y + 1e9 * (X[:, 0] > 0), weights).tree_)


@pytest.mark.parametrize("settings", [{}, {"missing": "surrogate"}, {"max_features": 2}])
def test_histograms_cut_between_bins_only(settings):
    X = np.random.default_rng(0).lognormal(size=(2000, 3))
    model = sw.DecisionTreeRegressor(splitter="hist", max_bins=4, **settings).fit(X, np.log(X).sum(axis=1))
    assert model.get_n_leaves() == 4**3
    assert np.bincount(model.apply(X))[model.tree_.is_leaf].min() > 15


@pytest.mark.parametrize("seed", range(6))
def test_codes_equal_a_binary_search(seed):
    random = np.random.default_rng(seed)
    X = np.column_stack(
        [random.normal(size=999), random.lognormal(0, 9, 999), random.poisson(3, 999) * 1e-300]
    )
    X[:4, seed % 3] = [np.inf, -np.inf, np.nan, -0.0]
    present = [values[~np.isnan(values)] for values in X.T]
    bounds = [
        quantile_bounds(present[0], 255),
        quantile_bounds(present[1], 2 + 40 * seed),
        exact_bounds(np.unique(present[2])),
    ]
    columns = np.zeros(3, COLUMN)
    columns["column"] = range(3)
    codes = Bins.of_bounds(columns, bounds).codes(dense_cells(X), ONE_THREAD)
    for at in range(3):
        np.testing.assert_array_equal(codes[:, at], np.searchsorted(bounds[at][:, 1], X[:, at]))


def test_a_very_common_value_leaves_the_other_bins_to_the_rest():
    assert len(quantile_bounds(np.append(np.zeros(9000), np.arange(1000.0) + 1), 100)) >= 95


@pytest.mark.parametrize(
    "settings", [{}, {"missing": "fractional"}, {"splitter": "hist"}, {"ccp_alpha": "cv"}]
)
@pytest.mark.parametrize(("criterion", "n_classes"), CRITERIA[:3])
def test_sparse_equals_dense(criterion, n_classes, settings):
    X, y = few_values(n_classes, 400)
    X[np.random.default_rng(0).random(X.shape) < 0.7] = 0
    dense = tree_for(criterion, **settings).fit(X, y)
    model = tree_for(criterion, **settings).fit(sparse.csc_array(X), y)
    assert_same_tree(model.tree_, dense.tree_)
    np.testing.assert_array_equal(model.apply(sparse.csr_array(X)), dense.apply(X))


def test_sparse_histograms_keep_to_max_bins():
    X = sparse.random_array(
        (2000, 1), density=0.5, rng=0, data_sampler=np.random.default_rng(0).standard_normal
    )
    model = sw.DecisionTreeRegressor(splitter="hist", max_bins=9).fit(X, X.toarray()[:, 0])
    assert 6 <= model.get_n_leaves() <= 9


def test_a_huge_sparse_table_is_never_made_dense():
    X = sparse.eye_array(20_000, format="csr")
    y = np.arange(20_000) < 2
    assert sw.DecisionTreeClassifier().fit(X, y).score(X, y) == 1
    with pytest.raises(ValueError, match=r'splitter="random" works on a dense copy'):
        sw.DecisionTreeClassifier(splitter="random").fit(X, y)


@pytest.mark.parametrize(("criterion", "n_classes"), CRITERIA[:3])
def test_levels_in_sorted_keys_equal_levels_in_codes(criterion, n_classes, monkeypatch):
    monkeypatch.setattr(layout, "_FEWEST_ROWS_COUNTED", 0)
    X, y = few_values(n_classes, 600, gaps=0)
    frame = pd.DataFrame(X).astype({1: "category", 4: "category"})
    in_keys = tree_for(criterion, missing="surrogate", max_depth=5).fit(frame, y)
    assert_same_tree(in_keys.tree_, tree_for(criterion, max_depth=5).fit(frame, y).tree_)


@pytest.mark.parametrize(
    "values",
    [
        1e15 + np.arange(300),
        1 + np.arange(300) * np.finfo(float).eps,
        np.arange(-150, 150) * 5e-324,
        np.append(np.linspace(-1, 1, 298) * 1.7e308, [np.inf, -np.inf]),
    ],
)
def test_every_float64_is_told_from_its_neighbour(values):
    X = np.random.default_rng(0).permutation(np.repeat(values, 2))[:, None]
    y = np.searchsorted(np.sort(values), X[:, 0])
    model = sw.DecisionTreeRegressor().fit(X, y)
    assert model.get_n_leaves() == 300
    np.testing.assert_array_equal(model.predict(X), y)


def test_nodes_of_hundreds_of_thousands_of_rows():
    X = np.random.default_rng(0).permutation(1_400_000).reshape(-1, 2).astype(np.float32)
    y = np.sin(X[:, 0] / 5e5, dtype=float) + X[:, 1] / 2e6
    ours, theirs = (tree(max_depth=3).fit(X, y) for tree in (sw.DecisionTreeRegressor, DecisionTreeRegressor))
    assert np.mean(np.isclose(ours.predict(X), theirs.predict(X), rtol=1e-4)) > 0.9999


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    ("criterion", "settings"),
    [
        ("gini", {"ccp_alpha": "cv"}),
        ("gain_ratio", {"multiway": True}),
        ("squared_error", {"monotonic_cst": [1, 0, 0, 0, 0]}),
        ("squared_error", {"missing": "surrogate"}),
        ("squared_error", {"missing": "fractional", "max_depth": 7}),
        ("squared_error", {"predicates": ("axis", "linear")}),
        ("absolute_error", {}),
    ],
)
def test_growing_a_cache_full_at_a_time_gives_the_same_tree(criterion, settings, n_jobs, monkeypatch):
    frame, X = mixed_table(0, 600)
    y, model = target_for(criterion, X, 0), tree_for(criterion, n_jobs=n_jobs, **settings)
    whole = model.fit(frame, y).tree_
    monkeypatch.setattr(threads, "_WORTH_A_THREAD", 50)
    for name, size in ("_CACHED_KEYS", 0), ("_FEWEST_CACHED", 30), ("_SMALL_BATCH", 0):
        monkeypatch.setattr(memory_batch, name, size)
    in_parts = model.fit(frame, y).tree_
    assert_same_tree(in_parts, whole)
    for records in "nodes", "questions", "levels", "terms":
        np.testing.assert_array_equal(getattr(in_parts, records), getattr(whole, records))


def test_nodes_are_numbered_by_level_whichever_tree_the_folds_prefer(monkeypatch):
    for name, size in ("_CACHED_KEYS", 0), ("_FEWEST_CACHED", 30):
        monkeypatch.setattr(memory_batch, name, size)
    for seed in range(6):
        X = np.random.default_rng(seed).normal(size=(600, 3))
        model = sw.DecisionTreeRegressor(search="refined", ccp_alpha="cv", cv=2).fit(X, np.sin(3 * X[:, 0]))
        assert (np.diff(model.tree_.depth) >= 0).all()
