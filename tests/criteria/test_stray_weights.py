"""A few very light rows keep the quick criteria, and must not change how the rows are parted."""

import numpy as np
import pytest

from splitwood.criteria.objective import is_wide
from tests.tables import same_partition, tree_for


def weights_with(n_light, weight, n_rows=6000):
    weights = np.random.default_rng(0).uniform(0.01, 1, n_rows)
    weights[:n_light] = weight
    return weights


@pytest.mark.parametrize(
    ("n_light", "weight", "expected"),
    [(3000, 1e-5, False), (3000, 0.0, False), (6, 1e-9, False), (7, 1e-7, True), (1, 1e-10, True)],
)
def test_which_weights_are_wide(n_light, weight, expected):
    assert is_wide(weights_with(n_light, weight)) == expected


@pytest.mark.parametrize("criterion", ["gini", "misclassification"])
def test_a_light_row_of_either_class_costs_as_many_leaves(criterion):
    X, weights = np.random.default_rng(1).normal(size=(6000, 3)), weights_with(4, 1e-7)
    y = (X[:, 0] > 0) ^ (np.arange(6000) < 4)
    one, other = (tree_for(criterion).fit(X, labels, weights) for labels in (y, ~y))
    assert same_partition(one.apply(X), other.apply(X))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize("decimals", [0, 9])
def test_the_rows_are_parted_as_by_the_exact_sums(criterion, decimals, monkeypatch):
    random, weights = np.random.default_rng(1), weights_with(6, 1e-9)
    X = np.round(3 * random.normal(size=(6000, 4)), decimals)
    y = (X[:, 0] + random.normal(size=6000) > 0).astype(int)
    y[:6] = X[:6, 0] < 0  # each light row is alone among the other class
    quick = tree_for(criterion).fit(X, y, weights)
    monkeypatch.setattr("splitwood.criteria.objective.is_wide", lambda weights: True)
    exact = tree_for(criterion).fit(X, y, weights)
    np.testing.assert_allclose(quick.predict(X), exact.predict(X), atol=1e-9)
    quick, exact = (model.prune(alpha=1e-9) for model in (quick, exact))
    assert same_partition(quick.apply(X), exact.apply(X))
