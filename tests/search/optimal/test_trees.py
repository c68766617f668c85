"""search="optimal" as users meet it."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets

import splitwood as sw
from splitwood.search import clock
from splitwood.search.optimal import deep

CANCER, WINE = datasets.load_breast_cancer(return_X_y=True), datasets.load_wine(return_X_y=True)


def optimal(**options):
    return sw.DecisionTreeClassifier(
        **{"criterion": "misclassification", "search": "optimal", "max_depth": 2} | options
    )


def errors(model, X, y):
    return int((model.predict(X) != y).sum())


def synthetic():
    return datasets.make_classification(5000, 16, n_informative=8, flip_y=0.05, random_state=0)


@pytest.mark.parametrize(
    ("table", "counts"),
    [
        (lambda: CANCER, (22, 9)),
        (lambda: WINE, (6, 0)),
        (lambda: datasets.load_digits(return_X_y=True), (1111,)),
        (synthetic, (826, 622)),
    ],
    ids=["cancer", "wine", "digits", "synthetic"],
)
def test_error_counts_equal_those_of_contree(table, counts):
    X, y = table()
    for depth, count in enumerate(counts, 2):
        model = optimal(max_depth=depth).fit(X, y)
        assert (errors(model, X, y), model.proven_optimal_) == (count, True)


@pytest.mark.parametrize("leaf", [1, 40])
def test_depth_two_equals_the_best_pair_of_greedy_stumps(leaf):
    """A greedy stump is exact, so it checks tables whose columns fill many blocks."""
    random = np.random.default_rng(leaf)
    X = random.normal(size=(200, 2)).round(2)
    y = X[:, 0] * X[:, 1] + random.normal(size=200)
    stump, least = sw.DecisionTreeRegressor(max_depth=1, min_samples_leaf=leaf), np.inf
    for values in X.T:
        for left in values <= np.unique(values)[:, None]:
            if leaf <= left.sum() <= len(y) - leaf:
                misses = (stump.fit(X[side], y[side]).predict(X[side]) - y[side] for side in (left, ~left))
                least = min(least, sum(miss @ miss for miss in misses))
    model = sw.DecisionTreeRegressor(search="optimal", max_depth=2, min_samples_leaf=leaf).fit(X, y)
    assert np.square(model.predict(X) - y).sum() == pytest.approx(least)


def test_finds_xor_among_noise_and_spends_no_leaf_beyond_it():
    X = np.random.default_rng(0).normal(size=(300, 6))
    y = (X[:, 2] > 0) ^ (X[:, 4] > 0)
    model = optimal(max_depth=4).fit(X, y)
    assert (errors(model, X, y), model.get_n_leaves()) == (0, 4)


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-200), (0, 1e200)])
def test_the_units_of_the_target_do_not_matter(shift, scale):
    X, y = datasets.load_diabetes(return_X_y=True)
    model = sw.DecisionTreeRegressor(search="optimal", max_depth=2)
    assert np.array_equal(model.fit(X, y).apply(X), model.fit(X, y * scale + shift).apply(X))


def test_row_order_and_storage_do_not_matter():
    X, y = WINE
    expected, turn = optimal().fit(X, y).apply(X), np.random.default_rng(0).permutation(len(y))
    assert np.array_equal(optimal().fit(X[turn], y[turn]).apply(X), expected)
    assert np.array_equal(optimal().fit(sparse.csr_array(X), y).apply(X), expected)


def test_a_constant_target_or_table_gives_a_proven_leaf():
    for X, y in (
        (WINE[0], np.zeros(178)),
        (np.ones((178, 2)), WINE[1]),
        (np.full((178, 1), np.nan), WINE[1]),
    ):
        model = optimal(max_depth=3).fit(X, y)
        assert (model.get_n_leaves(), model.proven_optimal_) == (1, True)


@pytest.mark.parametrize("leaves", [None, 6])
def test_whenever_time_runs_out_the_tree_is_valid_and_no_worse_than_greedy(monkeypatch, leaves):
    X, y = CANCER
    ticks = itertools.count()
    for module in (deep, clock):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    size = {"max_depth": 4, "max_leaf_nodes": leaves}
    greedy, counts = errors(optimal(search="greedy", **size).fit(X, y), X, y), []
    for limit in (0, 2, 5, 10, 30, 100, 500):
        model = optimal(time_limit=limit, **size).fit(X, y)
        assert model.proven_optimal_ is False
        assert model.get_depth() <= 4 and model.get_n_leaves() <= (leaves or 16)
        counts.append(errors(model, X, y))
    assert max(counts) == counts[0] == greedy > counts[-1]


def test_a_search_that_pauses_after_every_cut_finds_the_same_tree():
    """So many columns use up the kernel's allowance at once; only the first few vary."""
    X, y = CANCER[0][:60, :3], CANCER[1][:60]
    wide = np.hstack([X, np.zeros((60, 7000))])
    assert np.array_equal(optimal().fit(wide, y).apply(wide), optimal().fit(X, y).apply(X))


def test_cross_validation_prunes_the_best_tree_and_then_claims_no_proof():
    X, y = CANCER[0][:, :4], np.random.default_rng(0).integers(0, 2, 569)
    model = optimal(ccp_alpha="cv-1se").fit(X, y)
    assert (model.get_n_leaves(), model.proven_optimal_) == (1, False)
    assert optimal(shrinkage="cv").fit(X, y).proven_optimal_ is True


def test_the_proof_is_saved(tmp_path):
    optimal().fit(*WINE).save(tmp_path / "model.json")
    assert sw.load(tmp_path / "model.json").proven_optimal_ is True


def test_surrogates_are_added_where_training_has_no_gaps():
    model = optimal(missing="surrogate").fit(*WINE)
    assert errors(model, *WINE) == 6
    assert model.tree_.nodes["n_questions"][0] > 1


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"max_depth": None}, "needs max_depth"),
        ({"max_depth": 21}, "at most 20"),
        ({"criterion": "gain_ratio"}, "gain_ratio"),
        ({"predicates": ("axis", "linear")}, "linear"),
        ({"multiway": True}, "multiway"),
        ({"splitter": "hist"}, "splitter"),
        ({"max_features": 2}, "max_features"),
        ({"monotonic_cst": {"x0": 1}}, "monotonic_cst"),
        ({"min_impurity_decrease": 0.1}, "min_impurity_decrease"),
        ({"max_leaf_error": 0.1}, "max_leaf_error"),
        ({"criterion": "gini", "ccp_risk": "error", "ccp_alpha": 0.1}, "ccp_risk"),
        ({"missing": "surrogate"}, "'x1' has gaps"),
        ({"missing": "fractional"}, "'x1' has gaps"),
        ({"categorical_features": [2]}, "'x2' has 13"),
    ],
)
def test_what_cannot_be_proven_is_refused(options, reason):
    X = np.arange(39.0).reshape(13, 3)
    X[0, 1] = np.nan
    with pytest.raises(ValueError, match=f'search="optimal" .*{reason}'):
        optimal(**options).fit(X, np.arange(13) % 2)


def test_other_regression_losses_and_several_outputs_are_refused():
    X, y = WINE
    with pytest.raises(ValueError, match="no bounds for criterion='poisson'"):
        sw.DecisionTreeRegressor(search="optimal", max_depth=2, criterion="poisson").fit(X, y)
    with pytest.raises(ValueError, match="several outputs"):
        optimal().fit(X, np.column_stack([y, y]))
