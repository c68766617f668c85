"""Tables that are far from the usual in one way each."""

import numpy as np
import pandas as pd
import pytest

import splitwood as sw


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_a_thousand_classes(criterion):
    y = np.arange(2000) // 2
    X = np.column_stack([y // 40, y % 40]) + 0.1
    model = sw.DecisionTreeClassifier(criterion=criterion).fit(X, y)
    assert model.get_n_leaves() == 1000 and model.score(X, y) == 1


def test_a_hundred_thousand_levels():
    codes = np.arange(200_000) // 2
    X, y = pd.DataFrame({"code": pd.Categorical(codes)}), codes * 7919 % 11 < 5
    model = sw.DecisionTreeClassifier().fit(X, y)
    assert model.get_n_leaves() == 2 and model.score(X, y) == 1


def test_twenty_thousand_columns():
    X = np.random.default_rng(0).normal(size=(60, 20_000))
    model = sw.DecisionTreeClassifier().fit(X, X[:, -1] > 0)
    assert model.tree_.used_columns.tolist() == [19_999]


@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
def test_which_class_comes_first_does_not_change_an_entropy_tree_with_gaps(missing):
    for seed in range(20):
        random = np.random.default_rng(seed)
        X = np.where(random.random((100, 4)) < 0.2, np.nan, random.normal(size=(100, 4)))
        y, weights = random.integers(0, 2, 100), random.uniform(0.1, 1, 100)
        model = sw.DecisionTreeClassifier(criterion="entropy", missing=missing)
        first, second = (model.fit(X, labels, weights).apply(X) for labels in (y, 1 - y))
        np.testing.assert_array_equal(first, second)


GAMMA = sw.Loss(
    terms=lambda y: (y, np.log(y)),
    impurity=lambda sums, weight: 2 * (np.log(sums[0] / weight) - sums[1] / weight),
    constant=lambda sums, weight: sums[0] / weight,
)


@pytest.mark.parametrize("missing", ["surrogate", "fractional"])
def test_a_huge_target_in_a_row_with_a_gap_does_not_hide_a_split(missing):
    X, y = np.append(np.arange(8), np.nan)[:, None], [1, 1, 1, 1, 9, 9, 9, 9, 1e18]
    model = sw.DecisionTreeRegressor(criterion=GAMMA, missing=missing, max_depth=1).fit(X, y)
    assert model.tree_.threshold[0] == 3.5


@pytest.mark.parametrize("seed", range(5))
def test_a_loss_finds_its_best_cut_among_targets_of_every_size(seed):
    x = np.sort(np.random.default_rng(seed).normal(size=200))
    y = np.exp(-20 * x)
    losses = [sum(len(side) * np.log(side.mean()) for side in np.split(y, [cut])) for cut in range(1, 200)]
    model = sw.DecisionTreeRegressor(criterion=GAMMA, max_depth=1).fit(x[:, None], y)
    assert model.tree_.n_node_samples[1] == np.argmin(losses) + 1
