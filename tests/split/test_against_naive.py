"""Every node of a grown tree, held to an exhaustive search over the rows that reach it."""

import numpy as np
import pytest

from splitwood.grow import layout
from tests.naive import splits as naive
from tests.tables import mixed_table, target_for, tree_for

CRITERIA = [
    ("gini", 2),
    ("entropy", 2),
    ("misclassification", 2),
    ("gini", 4),
    ("entropy", 3),
    ("misclassification", 3),
    ("squared_error", 0),
    ("absolute_error", 0),
    ("poisson", 0),
]


def check_every_node(model, X, y, weights, categories=(1, 3)):
    tree, criterion, least = model.tree_, model.criterion, model.min_samples_leaf
    for at, share in enumerate(naive.shares_by_node(tree, X)):
        rows = share * weights > 0
        x, targets, w, share = X[rows], y[rows], (share * weights)[rows], share[rows]
        impurity = naive.impurity(criterion, targets, w)
        assert tree.nodes[at]["weight"] == pytest.approx(w.sum())
        assert tree.nodes[at]["n_rows"] == pytest.approx(share.sum())
        assert tree.impurity[at] == pytest.approx(impurity, abs=1e-12)

        def is_legal(sides, w=w, share=share):
            scored = sides[0] | sides[1]
            rest = share[~scored].sum() / w[scored].sum() if model.missing == "fractional" else 0
            return all(share[side].sum() + rest * w[side].sum() >= least - 1e-9 for side in sides)

        offers = [
            (naive.gain(criterion, targets, w, sides), column, sides)
            for column in range(X.shape[1])
            for sides in naive.splits(x[:, column], column in categories, model.missing == "learned")
            if is_legal(sides)
        ]
        if tree.is_leaf[at]:
            assert impurity < 1e-12 or not offers or tree.depth[at] == model.max_depth
            continue
        best = max(offer[0] for offer in offers)
        assert tree.nodes[at]["gain"] * tree.impurity[0] * weights.sum() == pytest.approx(best, abs=1e-9)
        tied = [offer for offer in offers if offer[0] > best - 1e-9]
        if criterion == "misclassification":
            second = [naive.gain("gini", targets, w, offer[2]) for offer in tied]
            tied = [offer for offer, gini in zip(tied, second, strict=True) if gini > max(second) - 1e-9]
            if any(offer[1] in categories for offer in tied):
                continue  # the order of levels holds the fewest errors, though not every tie for them
        _, column, sides = tied[0]
        assert tree.feature[at] == column
        if column not in categories:
            present = ~np.isnan(x[:, column])
            np.testing.assert_array_equal(x[present, column] <= tree.threshold[at], sides[0][present])


@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
@pytest.mark.parametrize(("criterion", "n_classes"), CRITERIA)
def test_each_node_takes_the_best_split(criterion, n_classes, missing, monkeypatch):
    for seed in range(4):
        monkeypatch.setattr(layout, "_FEWEST_ROWS_COUNTED", 0 if seed < 2 else np.inf)  # codes, then keys
        frame, X = mixed_table(seed)
        y = target_for(criterion, X, seed, n_classes)
        weights = (
            np.random.default_rng(seed).choice([0, 0.3, 1, 2.5], len(X)) if seed % 2 else np.ones(len(X))
        )
        model = tree_for(criterion, missing=missing, max_depth=4).fit(frame, y, weights)
        if missing == "fractional" and criterion != "absolute_error" and n_classes < 3:
            # A least leaf size can hide the best subset from the order of levels, and fractions make it bind.
            X = X[:, [0, 2, 4]]
            check_every_node(model.fit(X, y, weights), X, y, weights, categories=())
        else:
            check_every_node(model, X, y, weights)


@pytest.mark.parametrize(("criterion", "n_classes"), CRITERIA)
def test_thresholds_respect_the_least_leaf(criterion, n_classes):
    X = mixed_table(7, 60)[1]
    y = target_for(criterion, X, 7, n_classes)
    check_every_node(tree_for(criterion, min_samples_leaf=4).fit(X, y), X, y, np.ones(60), categories=())


@pytest.mark.parametrize(("criterion", "n_classes"), CRITERIA[3:])
def test_several_outputs(criterion, n_classes):
    frame, X = mixed_table(3)
    y = np.column_stack([target_for(criterion, X, seed, n_classes - seed) for seed in (0, 1)])
    check_every_node(tree_for(criterion, max_depth=3).fit(frame, y), X, y, np.ones(len(X)))


@pytest.mark.parametrize(("criterion", "n_classes"), CRITERIA)
def test_weights_of_very_different_sizes(criterion, n_classes):
    frame, X = mixed_table(5)
    y, weights = target_for(criterion, X, 5, n_classes), np.random.default_rng(5).uniform(1, 2, len(X))
    weights[0] = 1e-7
    check_every_node(tree_for(criterion, max_depth=2).fit(frame, y, weights), X, y, weights)


@pytest.mark.parametrize("missing", ["learned", "surrogate"])
@pytest.mark.parametrize(("criterion", "n_classes"), [("squared_error", 0), ("gini", 6)])
@pytest.mark.parametrize("seed", range(4))
def test_small_nodes_stop_searching_only_at_the_best_split(criterion, n_classes, missing, seed):
    frame, X = mixed_table(seed + 20, 50)
    y = target_for(criterion, X, seed, n_classes)
    weights = np.random.default_rng(seed).choice([0.3, 1, 2.5], len(X)) if seed % 2 else np.ones(len(X))
    check_every_node(tree_for(criterion, missing=missing).fit(frame, y, weights), X, y, weights)


@pytest.mark.parametrize("n_classes", [3, 12, 13])
def test_leaps_over_many_classes_miss_no_cut(n_classes):
    X = mixed_table(n_classes, 700)[1]
    y = target_for("gini", X, 0, n_classes)
    check_every_node(tree_for("gini", max_depth=3).fit(X, y), X, y, np.ones(len(X)), categories=())
