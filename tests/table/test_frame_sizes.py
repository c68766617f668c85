import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import splitwood as sw
from splitwood.table.loose import LooseColumns

N_ROWS = 40_000
LIBRARIES = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "arrow": pa.Table.from_pandas}


def mixed_frame():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "single": random.normal(size=N_ROWS).astype(np.float32),
            "small": random.integers(-9, 9, N_ROWS, np.int8),
            "flag": random.random(N_ROWS) < 0.5,
            "gaps": np.where(random.random(N_ROWS) < 0.2, np.nan, random.normal(size=N_ROWS)),
            "large": 2**40 + random.integers(0, 9, N_ROWS),
            "text": random.choice(["a", "b", "c", None], N_ROWS),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 99, N_ROWS), "D"),
        }
    )


def in_small_parts(method, X):
    return np.concatenate([method(X[start : start + 10_000]) for start in range(0, N_ROWS, 10_000)])


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("n_columns", [3, 7])
@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
def test_a_large_frame_predicts_as_its_parts_do(library, n_columns, missing, monkeypatch):
    monkeypatch.setattr("splitwood.threads._WORTH_A_THREAD", 10_000)
    frame, y = mixed_frame().iloc[:, :n_columns], np.random.default_rng(1).integers(0, 3, 500)
    model = sw.DecisionTreeClassifier(missing=missing, max_depth=9, n_jobs=3).fit(frame[:500], y)
    X = LIBRARIES[library](frame.iloc[:, ::-1])
    assert isinstance(model.model_.cells_to_walk(X), LooseColumns) == (missing != "fractional")
    for method in model.predict, model.predict_proba, model.apply:
        np.testing.assert_array_equal(method(X), in_small_parts(method, X))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("with_nulls", [False, True])
def test_polars_floats_are_read_however_they_lie_in_memory(order, with_nulls):
    matrix = np.array(np.random.default_rng(0).normal(size=(N_ROWS, 4)), order=order)
    X = pl.from_numpy(matrix, orient="row")
    model = sw.DecisionTreeRegressor().fit(X[:300], matrix[:300].sum(axis=1))
    if with_nulls:
        X = X.with_columns(pl.when(pl.first() > 0).then(pl.first()))
    np.testing.assert_array_equal(model.predict(X), in_small_parts(model.predict, X))


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("n_rows", [1, 20, 300])
def test_a_few_rows_of_mixed_numbers_predict_as_many_do(library, n_rows):
    frame, y = mixed_frame().iloc[:, :5], np.random.default_rng(1).normal(size=500)
    model, convert = sw.DecisionTreeRegressor().fit(frame[:500], y), LIBRARIES[library]
    expected = model.predict(frame)
    for start in range(1000, 1020):
        rows = frame[start : start + n_rows]
        for given in rows, rows.astype({"flag": int}):
            np.testing.assert_array_equal(model.predict(convert(given)), expected[start : start + n_rows])
    with pytest.raises(ValueError, match="'flag' held booleans"):
        model.predict(convert(rows.assign(flag=2)))


@pytest.mark.parametrize(
    ("dtype", "order", "is_copied"),
    [("i8", "C", False), ("u8", "F", False), ("i1", "C", False), (">i4", "C", True)],
)
def test_a_large_array_of_integers_predicts_as_its_floats_do(dtype, order, is_copied):
    random, limits = np.random.default_rng(0), np.iinfo(dtype)
    X = random.integers(limits.min, limits.max, (N_ROWS, 5), np.dtype(dtype).type).astype(dtype, order)
    model = sw.DecisionTreeRegressor().fit(X[:300].astype(float), random.normal(size=300))
    assert np.shares_memory(model.model_.cells_to_walk(X).flat, X) != is_copied
    for rows in X, X[::-1]:
        np.testing.assert_array_equal(model.predict(rows), model.predict(rows.astype(float)))
