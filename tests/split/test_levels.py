import numpy as np
import pandas as pd
import pytest

import splitwood as sw
from tests.naive import splits as naive
from tests.tables import assert_same_tree, same_partition, tree_for


def levels(values):
    return pd.DataFrame({"level": list(values)})


def test_the_best_prefix_is_the_best_subset():
    X, y = levels(np.repeat(list("ABCD"), 10)), (np.arange(10) < np.array([[2], [8], [3], [7]])).ravel()
    model = sw.DecisionTreeClassifier(max_depth=1).fit(X, y)
    assert same_partition(model.apply(levels("ABCD")), "0101")
    np.testing.assert_allclose(model.tree_.impurity, [0.5, 0.375, 0.375])
    in_order = levels(X["level"].map({"A": 0, "C": 1, "D": 2, "B": 3}))
    cuts = [model.fit(in_order > cut, y).pruning_path_.training_loss[0] for cut in range(3)]
    assert cuts == pytest.approx([0.44, 0.375, 0.44])


def test_absolute_error_groups_levels_by_their_medians():
    X, y = levels("aaabbbccc"), [1, 1, 400, 20, 20, 20, 2, 2, 2]
    assert tree_for("absolute_error", max_depth=1).fit(X, y).predict(levels("abc")).tolist() == [2, 20, 2]


@pytest.mark.parametrize("criterion", ["gini", "entropy", "absolute_error"])
def test_past_twelve_levels_the_subset_is_nearly_the_best(criterion):
    random = np.random.default_rng(0)
    codes = random.integers(0, 13, 260)
    y, w = (random.integers(0, 4, 13)[codes] + (random.random(260) < 0.3)) % 4, np.ones(260)
    tree = tree_for(criterion, max_depth=1, categorical_features=[0]).fit(codes[:, None], y).tree_
    table = np.array([np.bincount(y[codes == code], minlength=4) for code in range(13)])
    subsets = (np.arange(1, 2**12)[:, None] >> np.arange(13)) & 1
    counts = np.unique(subsets @ table, axis=0)

    def loss(count):
        return count.sum() * naive.impurity(criterion, np.flatnonzero(count), count[count > 0])

    best = loss(table.sum(0)) - min(loss(count) + loss(table.sum(0) - count) for count in counts)
    assert tree.nodes["gain"][0] * tree.impurity[0] * w.sum() >= 0.98 * best


@pytest.mark.parametrize("n_rows", [300, 4000])
@pytest.mark.parametrize("choices", [[*"abcdefghijkl"], [*"abcdefghijk", None], [*"abcdefghijkl", None]])
def test_near_twelve_levels_those_with_no_weight_change_nothing(choices, n_rows):
    random = np.random.default_rng(0)
    X, y = levels([*random.choice(choices, n_rows), *"vwxyz"]), random.integers(0, 5, n_rows + 5)
    alone = sw.DecisionTreeClassifier().fit(X[:n_rows], y[:n_rows])
    with_more = sw.DecisionTreeClassifier().fit(X, y, np.arange(len(y)) < n_rows)
    np.testing.assert_array_equal(alone.apply(X), with_more.apply(X))


def test_levels_are_matched_by_value_and_not_by_code():
    X = levels("abcabc").astype("category")
    model = sw.DecisionTreeRegressor().fit(X, [1, 2, 3, 1, 2, 3])
    other = pd.DataFrame({"level": pd.Categorical(list("cba"), categories=list("zcab"))})
    assert model.predict(other).tolist() == [3, 2, 1]


def test_ordered_levels_are_cut_in_their_order():
    X = pd.DataFrame({"size": pd.Categorical(list("SSMLLL"), categories=list("SML"), ordered=True)})
    model = sw.DecisionTreeRegressor(max_depth=1).fit(X, [0, 0, 9, 1, 1, 1])
    assert model.predict(X).tolist() == [0, 0, 3, 3, 3, 3]


@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
def test_a_level_that_a_node_did_not_see_counts_as_missing(missing):
    X = pd.DataFrame({"x": [0] * 5 + [1] * 4, "level": [*"aaabb", *"aacc"]})
    model = sw.DecisionTreeRegressor(missing=missing).fit(X, [1, 1, 1, 6, 6, 100, 100, 100, 100])
    rows = pd.DataFrame({"x": 0, "level": ["c", "new", None]})
    np.testing.assert_allclose(model.predict(rows), 3 if missing == "fractional" else 1)


def test_missing_is_a_level_of_its_own():
    X = levels(["a", "a", "a", "b", "c", None])
    model = sw.DecisionTreeClassifier(max_depth=1).fit(X, [0, 0, 0, 1, 0, 1])
    assert model.predict(X).tolist() == [0, 0, 0, 1, 0, 1]


def noisy_step(criterion, n_rows=1500):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.random(n_rows)})
    signal = (X["x"] > 0.5) + random.normal(size=n_rows) * 0.7
    return X, signal.abs() if criterion in naive.NUMBER_CRITERIA else signal > 0.5, random


@pytest.mark.parametrize("criterion", [*naive.CLASS_CRITERIA, "gain_ratio", *naive.NUMBER_CRITERIA])
def test_names_and_many_noise_levels_do_not_displace_a_real_column(criterion):
    X, y, random = noisy_step(criterion)
    X["name"], X["noise"] = (
        [f"n{at}" for at in range(len(X))],
        [f"z{at}" for at in random.integers(0, 500, len(X))],
    )
    tree = tree_for(criterion, ccp_alpha="cv-1se").fit(X, y).tree_
    assert tree.used_columns.tolist() == [0]
    assert tree.threshold[0] == pytest.approx(0.5, abs=0.05)


def test_many_levels_that_matter_still_win_with_their_best_subset():
    X, _, random = noisy_step("gini")
    codes = random.integers(0, 60, len(X))
    X["shop"] = [f"s{code}" for code in codes]
    model = sw.DecisionTreeClassifier(ccp_alpha="cv-1se").fit(
        X, (codes % 3 == 0) ^ (random.random(len(X)) < 0.1)
    )
    assert model.get_n_leaves() == 2
    np.testing.assert_array_equal(model.predict(X), codes % 3 == 0)


@pytest.mark.parametrize(("n_levels", "column"), [(32, 1), (33, 0)])
def test_the_guard_starts_past_32_levels(n_levels, column):
    X = pd.DataFrame({"x": np.arange(n_levels) % 5, "name": [f"n{at}" for at in range(n_levels)]})
    assert sw.DecisionTreeClassifier().fit(X, np.arange(n_levels) % 2).tree_.feature[0] == column


def test_multiway_gives_each_level_a_child_and_spends_the_leaf_budget():
    X, y = levels("aabbccdd"), list("aabbccdd")
    model = sw.DecisionTreeClassifier(multiway=True)
    assert model.fit(X, y).tree_.nodes["n_children"].tolist() == [4, 0, 0, 0, 0]
    assert model.predict(X).tolist() == y
    assert model.set_params(max_leaf_nodes=3).fit(X, y).get_n_leaves() == 3


def test_multiway_pools_the_levels_that_are_too_small_for_a_leaf():
    X, y = levels("aaabbbcccdef"), [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3]
    model = sw.DecisionTreeClassifier(criterion="entropy", multiway=True, min_samples_leaf=3).fit(X, y)
    assert model.get_n_leaves() == 4 and model.score(X, y) == 1


@pytest.mark.parametrize("multiway", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_gain_ratio_ranks_the_splits_whose_gain_is_at_least_the_mean(multiway, seed):
    random = np.random.default_rng(seed)
    X = np.column_stack([random.normal(size=(60, 3)), random.integers(0, 4, (60, 2))])
    y, w = np.where(random.random(60) < 0.3, X[:, 3], random.integers(0, 4, 60)).astype(int), np.ones(60)
    offers = []
    for at, x in enumerate(X.T):
        offers.append((max(naive.splits(x, at > 2, True), key=lambda s: naive.gain("entropy", y, w, s)), at))
        if multiway and at > 2:
            offers.append(([x == level for level in range(4)], at))
    gains, columns = [naive.gain("entropy", y, w, sides) for sides, _ in offers], [at for _, at in offers]
    mean = np.mean([np.max(gains, where=np.equal(columns, at), initial=0) for at in range(5)])
    children = [np.argmax(sides, axis=0) for sides, _ in offers]
    ratios = [
        (gain >= mean) * gain / naive.impurity("entropy", c, w)
        for gain, c in zip(gains, children, strict=True)
    ]
    model = tree_for("gain_ratio", multiway=multiway, max_depth=1, categorical_features=[3, 4]).fit(X, y)
    assert same_partition(model.apply(X), children[np.argmax(ratios)])


def test_the_order_of_a_frames_categories_does_not_change_the_tree():
    X, y = levels("abcdabcdabcd"), [0, 1, 2, 0, 1, 1, 2, 2, 0, 1, 0, 2]
    reversed_codes = X.astype(pd.CategoricalDtype(list("xdcba")))
    assert_same_tree(*(sw.DecisionTreeClassifier().fit(table, y).tree_ for table in (X, reversed_codes)))
