import itertools

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

from splitwood.distributed import store
from tests.distributed.frames import FEATURES, cut, estimator, fitted, table

ROWS = table(200)
PARTS = cut(ROWS, 100)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"splitter": "best"}, 'pass splitter="hist"'),
        ({"max_depth": None}, "needs a max_depth"),
        ({"criterion": "absolute_error"}, "criterion='absolute_error' is not available on Dask"),
        ({"search": "optimal"}, "search='optimal'"),
        ({"missing": "surrogate"}, "missing='surrogate'"),
        ({"missing": "fractional"}, "missing='fractional'"),
        ({"predicates": ("axis", "linear")}, "predicates="),
        ({"ccp_alpha": "cv", "cv": KFold()}, "cv=KFold"),
        ({"n_jobs": 2}, "n_jobs=2"),
        ({"criterion": "poisson"}, "no negative value"),
    ],
)
def test_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        fitted(PARTS, "amount", **parameters)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"amount": np.where(ROWS.index == 103, np.nan, 1.0)}, "In partition 1: .* first in row 3"),
        ({"weight": np.where(ROWS.index == 7, -1.0, 1.0)}, "In partition 0: Negative values"),
        ({"weight": 0.0}, "Every sample_weight is zero"),
        (
            {"a": [1] * 100 + ["one"] * 100},
            "Column 'a' is of the kind 'number' in one partition and 'category'",
        ),
    ],
)
def test_rows(change, message):
    with pytest.raises(ValueError, match=message), dask.config.set({"dataframe.convert-string": False}):
        fitted(cut(ROWS.assign(**change), 100), "amount", "weight")


def test_no_rows():
    with pytest.raises(ValueError, match="X has no rows"):
        fitted(cut(ROWS.iloc[:0], 0), "label")


def test_targets_that_do_not_match_the_partitions():
    model, X = estimator("label"), PARTS[FEATURES]
    with pytest.raises(TypeError, match="y is ndarray"):
        model.fit(X, ROWS["label"].to_numpy())
    with pytest.raises(ValueError, match="X has 2 partitions but y has 3"):
        model.fit(X, cut(ROWS, 50, 100)["label"])
    with pytest.raises(ValueError, match=r"In partition .: X has 100 rows but y has"):
        model.fit(X, cut(ROWS, 50)["label"])
    with pytest.raises(ValueError, match="X has 9 rows but y has 8"):
        model.fit(da.ones((9, 2)), da.ones(8))
    with pytest.raises(ValueError, match="groups are not available"):
        model.fit(X, PARTS["label"], groups=PARTS["a"])


def test_rows_in_another_order_are_not_paired():
    model, X, shuffled = estimator("amount"), PARTS[FEATURES], PARTS.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="y has the index of X in another order"):
        model.fit(X, shuffled["amount"])
    model.fit(X, PARTS["amount"].reset_index(drop=True))  # another index says nothing of the order
    with pytest.raises(ValueError, match="sample_weight has the index of X in another order"):
        model.score(X, PARTS["amount"], shuffled["weight"])


def test_a_table_that_grows_between_the_two_reads():
    sizes = iter([100, 150])
    growing = dd.from_map(lambda _: ROWS.iloc[: next(sizes)], [0], meta=ROWS.iloc[:0], enforce_metadata=False)
    with pytest.raises(ValueError, match="changed between two reads"), dask.config.set(scheduler="sync"):
        fitted(growing, "amount")


def test_arrays_whose_order_varies_are_not_paired():
    seeds = itertools.count()
    varying = dd.from_map(lambda _: ROWS.sample(frac=1, random_state=next(seeds)), [0], meta=ROWS.iloc[:0])
    with dask.config.set(scheduler="sync"):
        assert fitted(varying, "amount").get_n_leaves() == fitted(PARTS, "amount").get_n_leaves()
        with pytest.raises(ValueError, match="changed between two reads"):
            estimator("amount").fit(varying[["a", "b"]].values, varying["amount"].values)


def test_what_is_not_lazy_gathers_nothing():
    X = PARTS[["a", "b"]]
    model = estimator("amount").fit(X, PARTS["amount"])
    for table_of_rows in X, X.values:
        with pytest.raises(TypeError, match="is lazy"):
            model.decision_path(table_of_rows)


def test_limits(monkeypatch):
    names = cut(pd.DataFrame({"name": np.arange(70_000).astype(str), "y": 1.0}), 35_000)
    with pytest.raises(ValueError, match="Column 'name' has more than 65,535 levels"):
        estimator("amount").fit(names[["name"]], names["y"])
    monkeypatch.setattr(store, "MOST_BYTES", 100)
    with pytest.raises(ValueError, match="One node's histogram"):
        fitted(PARTS, "amount")
