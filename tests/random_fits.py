"""Random tables and option sets, and what must hold of any tree that they give.

`python -m tests.random_fits FIRST STOP` tries a range of seeds. With NUMBA_BOUNDSCHECK=1 and a
NUMBA_CACHE_DIR of its own, it also finds any index out of range in a kernel.
"""

import sys
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from splitwood.tree.model_file import decode_model, encode_model
from tests.naive.splits import CLASS_CRITERIA, NUMBER_CRITERIA
from tests.tables import tree_for

EXTREMES = [-np.inf, -1.7e308, -1.0, -0.0, 0.0, 5e-324, 1e-300, 1.0, 1 + 2e-16, 1e300, 1.7e308, np.inf]

OPTIONS = {
    "splitter": ["hist", "random"],
    "max_bins": [2, 3, 16],
    "missing": ["surrogate", "fractional"],
    "max_surrogates": [0, 1, 10**12],
    "predicates": [("axis", "linear"), ("axis", "distance"), ("linear",), ("distance", "linear", "axis")],
    "max_terms": [1, 2, 32],
    "multiway": [True],
    "max_depth": [1, 3, 10**12],
    "min_samples_split": [5, 0.3, 1.0],
    "min_samples_leaf": [2, 7, 0.1],
    "min_weight_fraction_leaf": [0.01, 0.2, 0.5],
    "max_features": [1, "sqrt", 0.5, 99],
    "max_leaf_nodes": [2, 3, 9],
    "min_impurity_decrease": [1e-300, 0.01, 1e300],
    "max_leaf_error": [0.1, 1e300],
    "ccp_alpha": ["cv", "cv", "cv-1se", 1e-300, 0.01, 1e300],
    "cv": [2, 1000],
    "shrinkage": ["cv", 3.0],
}
OFTEN = "splitter", "missing", "multiway", "ccp_alpha"


class Case(NamedTuple):
    estimator: Any
    X: Any
    y: np.ndarray
    weights: np.ndarray | None


def pick(random, choices):
    return choices[random.integers(len(choices))]


def random_column(random, n_rows, is_category):
    if is_category:
        values = random.integers(0, pick(random, [1, 2, 5, 14, 40, 140, 300]), n_rows)
    else:
        values = pick(
            random,
            [
                random.normal(size=n_rows),
                random.normal(size=n_rows) * 10.0 ** random.integers(-300, 300),
                random.integers(0, pick(random, [1, 2, 9]), n_rows),
                random.poisson(0.3, n_rows),
                random.choice(EXTREMES, n_rows),
                1e15 + random.permutation(n_rows),
            ],
        )
    return np.where(random.random(n_rows) < pick(random, [0, 0, 0, 0.1, 0.5, 1]), np.nan, values)


def random_target(random, criterion, X):
    signal = np.argsort(np.argsort(X[:, 0])) / len(X) + random.random(len(X)) * pick(random, [0, 0.5, 9])
    if criterion not in NUMBER_CRITERIA:
        return np.argsort(np.argsort(signal)) * pick(random, [1, 2, 2, 2, 3, 7, 45]) // len(X)
    y = pick(random, [signal, signal.round(), 1e12 + signal, np.exp(20 * signal), signal == signal.max()])
    return y * pick(random, [1.0, 1.0, 1.0, 1e-300, 1e-25, 1e200])


def random_weights(random, n_rows):
    weights = pick(
        random,
        [
            random.integers(0, 3, n_rows) * 1.0,
            random.random(n_rows) * pick(random, [1, 1e-300, 1e300]),
            10.0 ** random.uniform(-20, 0, n_rows),
            10.0 ** random.uniform(-300, 300, n_rows),
            random.choice([5e-324, 1e-323, pick(random, [0, 1])], n_rows),
        ],
    )
    weights[0] = weights[0] or weights.max() or 1.0
    return weights


def random_case(seed, any_storage=True):
    """Each way to store a table compiles kernels of its own, so a quick run leaves out `any_storage`."""
    random = np.random.default_rng(seed)
    n_rows, n_columns = pick(random, [1, 2, 3, 8, 30, 30, 100, 100, 300, 3100]), random.integers(1, 7)
    is_category = random.random(n_columns) < pick(random, [0, 0.4])
    X = np.column_stack([random_column(random, n_rows, kind) for kind in is_category])
    if n_columns > 1 and random.random() < 0.3:  # a column that whole nodes lack
        X[np.argsort(X[:, 0])[n_rows // 3 :], -1] = np.nan
    criterion = pick(random, [*CLASS_CRITERIA, "gain_ratio", *NUMBER_CRITERIA])
    outputs = [random_target(random, criterion, X) for _ in range(1 + (random.random() < 0.1))]
    y = np.column_stack(outputs) if len(outputs) > 1 else outputs[0]
    weights = random_weights(random, n_rows) if random.random() < 0.5 else None
    settings = {
        name: pick(random, choices)
        for name, choices in OPTIONS.items()
        if random.random() < (0.5 if name in OFTEN else 0.15)
    }
    if n_rows > 100:
        settings.pop("cv", None)
    estimator = tree_for(criterion, categorical_features=is_category, random_state=seed, **settings)
    if is_classifier(estimator):
        estimator.ccp_risk = pick(random, ["impurity", "impurity", "error"])
        estimator.class_weight = pick(random, [None, None, None, "balanced"])
    constrained = y.ndim == 1 and not (is_classifier(estimator) and y.max() > 1) and random.random() < 0.2
    if constrained:
        estimator.monotonic_cst = random.integers(-1, 2, n_columns) * ~is_category
    if (is_category | np.not_equal(estimator.monotonic_cst if constrained else 0, 0)).all():
        estimator.predicates = ("axis", *estimator.predicates)  # or else there is nothing to ask
    if any_storage and not is_category.any() and random.random() < 0.2:
        X = sparse.csr_array(np.where(random.random(X.shape) < 0.5, 0, X))
    return Case(estimator, X, y, weights)


def check_case(case):
    model, X, y, weights = case
    counted = y if weights is None else y[weights > 0]
    if model.criterion == "poisson" and not counted.any(axis=0).all():
        return
    with warnings.catch_warnings(action="error"):
        tree = model.fit(X, y, weights).tree_
        cells = model.model_.cells(X)
        loaded = decode_model(encode_model(model.model_), "the model")  # both check that it is sound
        np.testing.assert_array_equal(loaded.predict(cells), model.predict(X))
        assert model.feature_importances_.sum() < 1 + 1e-9
        _check_nodes(model, X, len(counted), weights)
        if is_classifier(model) or 1e-10 < abs(counted).max() < 1e100:  # or alphas may leave the range
            _check_path(model)
        _check_predictions(model, X, counted)
    assert tree.max_depth <= (model.max_depth or np.inf) and tree.n_leaves <= (model.max_leaf_nodes or np.inf)


def _check_nodes(model, X, n_counted, weights):
    nodes, present = model.tree_.nodes, np.ones(X.shape[0]) if weights is None else 1.0 * (weights > 0)
    assert np.isfinite(nodes["impurity"]).all() and (nodes["impurity"] >= 0).all()
    assert nodes["n_rows"][0] == n_counted
    np.testing.assert_allclose(present @ model.decision_path(X), nodes["n_rows"], rtol=1e-9)
    if isinstance(model.min_samples_leaf, int):
        assert (nodes["n_rows"][1:] >= model.min_samples_leaf - 1e-9).all()
    assert (nodes["weight"] / nodes["weight"][0] >= model.min_weight_fraction_leaf - 1e-9).all()


def _check_path(model):
    path = model.pruning_path_
    assert path.alpha[0] == 0 and (np.diff(path.alpha) > 0).all() and (np.diff(path.leaves) < 0).all()
    assert path.leaves[-1] == 1 and model.get_n_leaves() in path.leaves
    for losses in path.training_loss, path.cv_loss, path.cv_standard_error, path.cv_score:
        assert losses is None or np.isfinite(losses).all()
    middle = path.leaves[len(path.leaves) // 2]
    assert model.prune(max_leaves=middle).get_n_leaves() == middle


def _check_predictions(model, X, counted):
    if is_classifier(model):
        for shares in model.predict_proba(X) if counted.ndim > 1 else [model.predict_proba(X)]:
            np.testing.assert_allclose(shares.sum(axis=1), 1)
    else:
        predictions, slack = model.predict(X), 1e-9 * abs(counted).max()
        assert ((predictions >= counted.min() - slack) & (predictions <= counted.max() + slack)).all()
    if model.monotonic_cst is not None and not sparse.issparse(X):
        for column in np.flatnonzero(model.monotonic_cst):
            values = np.unique(X[~np.isnan(X[:, column]), column])[:40]
            rows = np.repeat(X[:20], len(values), axis=0)
            rows[:, column] = np.tile(values, len(X[:20]))
            if len(rows):
                scores = model.predict_proba(rows)[:, -1] if is_classifier(model) else model.predict(rows)
                steps = np.diff(scores.reshape(-1, len(values))) * model.monotonic_cst[column]
                assert (steps >= -1e-9 * abs(scores).max()).all(), "not monotone"


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        try:
            check_case(random_case(seed))
        except Exception as fault:
            print(f"seed {seed}: {fault!r:.300}", flush=True)
