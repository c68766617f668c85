"""What is refused with its cause, and what just works."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.exceptions import NotFittedError

import splitwood as sw
from tests.tables import column, mixed_table, target_for

TREES = [sw.DecisionTreeClassifier, sw.DecisionTreeRegressor]
X = pd.DataFrame({"age": [20, 30, 40, 50.5], "plan": list("abab")})
Y = [0, 1, 2, 3]


@pytest.mark.parametrize("tree", TREES)
@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((X[:0], []), "no rows"),
        ((X[[]], Y), "no columns"),
        ((X, Y[:3]), "4 rows but y has 3"),
        ((X, None), "y is None"),
        ((X, [0, 1, None, 1]), "missing .* row 2"),
        ((X, [0, np.nan, 0, 1]), "missing .* row 1"),
        ((X, [0, 1, 0, np.inf]), "infinity, first in row 3"),
        ((X, Y, [1, 1, -1, 1]), "sample_weight .* row 2"),
        ((X, Y, [0, 0, 0, 0]), "sample_weight is zero"),
        ((X, Y, [1, np.nan, 1, 1]), "sample_weight is missing"),
        ((X, Y, [1, 1]), "sample_weight has 2"),
        ((X, Y, [1e308] * 4), "sample_weight .* overflows"),
    ],
)
def test_bad_data_is_refused_and_the_earlier_fit_is_kept(tree, data, message):
    model = tree().fit(X, Y)
    with pytest.raises(ValueError, match=message):
        model.fit(*data)
    assert model.predict(X).tolist() == Y


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (sw.DecisionTreeClassifier(), [0.5, 1, 2, 3], "continuous"),
        (sw.DecisionTreeRegressor(), list("abab"), "must be numbers"),
        (sw.DecisionTreeRegressor(criterion="poisson"), [1, -1, 1, 1], "negative, first in row 1"),
        (sw.DecisionTreeRegressor(criterion="poisson"), [0, 0, 0, 0], "not positive"),
        (sw.DecisionTreeRegressor(criterion="gini"), Y, "'criterion' parameter"),
        (sw.DecisionTreeRegressor(ccp_risk="error"), Y, "ccp_risk"),
        (sw.DecisionTreeRegressor(time_limit=1), Y, "time_limit"),
        (sw.DecisionTreeRegressor(monotonic_cst=[0, 1]), Y, "'plan', whose levels have no order"),
        (sw.DecisionTreeRegressor(monotonic_cst={"size": 1}), Y, "size"),
        (sw.DecisionTreeRegressor(monotonic_cst=[1]), Y, "2 features"),
        (sw.DecisionTreeRegressor(monotonic_cst=[2, 0]), Y, "-1, 0 or 1"),
        (sw.DecisionTreeRegressor(monotonic_cst=[1, 0]), np.ones((4, 2)), "multiple outputs"),
        (sw.DecisionTreeClassifier(monotonic_cst=[1, 0]), Y, "multiclass"),
        (sw.DecisionTreeClassifier(class_weight={"0": 2}), Y, "class_weight has keys that are not classes"),
        (sw.DecisionTreeClassifier(class_weight={0: -1}), Y, "class_weight must hold"),
        (sw.DecisionTreeClassifier(class_weight={0: "heavy"}), Y, "class_weight must hold"),
        (sw.DecisionTreeClassifier(class_weight={0: 0}), [0, 0, 0, 0], "class_weight leaves every row"),
        (sw.DecisionTreeClassifier(class_weight=[1, 2]), Y, "class_weight must be a dict"),
    ],
)
def test_settings_that_do_not_suit_the_data(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)


@pytest.mark.parametrize("name", sw.DecisionTreeClassifier().get_params())
@pytest.mark.parametrize(
    "value", ["nonsense", -2.5, np.nan, object()], ids=["text", "negative", "nan", "object"]
)
def test_an_unknown_value_is_refused_by_its_parameters_name(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        sw.DecisionTreeClassifier(**{name: value}).fit(X, Y)


@pytest.mark.parametrize(
    ("rows", "message"),
    [(X[["plan"]], "age"), (X.assign(age=list("wxyz")), "age"), (X.assign(age=pd.Timestamp(0)), "age")],
)
def test_a_column_that_is_absent_or_has_changed_kind(rows, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sw.DecisionTreeClassifier().fit(X, Y).predict(rows)


def test_columns_are_matched_by_name_and_an_empty_one_has_no_kind():
    model = sw.DecisionTreeClassifier().fit(X, [0, 1, 0, 2])
    assert model.predict(X.assign(other=1)[["other", "plan", "age"]]).tolist() == [0, 1, 0, 2]
    assert len(model.predict(X.assign(age=None, plan=np.nan))) == 4


@pytest.mark.parametrize("method", ["predict", "predict_proba", "apply", "decision_path", "explain", "prune"])
def test_an_unfitted_model_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(sw.DecisionTreeClassifier(), method)(X)
    with pytest.raises(NotFittedError):
        sw.export_text(sw.DecisionTreeClassifier())


@pytest.mark.parametrize("tree", TREES)
@pytest.mark.parametrize(
    "settings",
    [{}, {"ccp_alpha": "cv", "missing": "surrogate"}, {"splitter": "hist", "missing": "fractional"}],
)
@pytest.mark.parametrize(
    ("rows", "y"),
    [
        (X[:1], [7]),
        (X, [7] * 4),
        (X.assign(age=1.1, plan="a"), [6, 7, 7, 8]),
        (X.assign(age=np.nan, plan=None), [6, 7, 7, 8]),
    ],
    ids=["one row", "one class", "equal rows", "no values"],
)
def test_a_table_with_nothing_to_split_is_one_leaf(tree, settings, rows, y):
    model = tree(**settings).fit(rows, y)
    assert model.get_n_leaves() == 1
    assert model.predict(X.assign(plan="unseen")).tolist() == [7] * 4


@pytest.mark.parametrize(
    "y",
    [
        [True, False, True],
        ["10", "9", ""],
        ["nan", "None", "NA"],
        [-1, 2**62, 2**62 + 1],
        np.array([2**64 - 1, 2**64 - 2, 0], np.uint64),
        np.array([-128, 127, 0], np.int8),
        [3.0, -1.0, 1e15],
        np.array(["2020-01-01", "2020-01-03", "2020-01-02"], "M8[D]"),
        pd.Series(["z", "a", "m"], dtype=pd.CategoricalDtype(list("zmaq"))),
    ],
)
def test_labels_come_back_as_they_were_given(y, tmp_path):
    rows = column(range(3))
    sw.DecisionTreeClassifier().fit(rows, y).save(tmp_path / "model.json")
    model = sw.load(tmp_path / "model.json")
    assert model.predict(rows).tolist() == np.asarray(y).tolist()
    assert model.classes_.tolist() == np.unique(np.asarray(y)).tolist()
    assert model.classes_[model.predict_proba(rows).argmax(axis=1)].tolist() == np.asarray(y).tolist()


def test_a_class_whose_rows_weigh_nothing_keeps_its_column():
    model = sw.DecisionTreeClassifier(class_weight="balanced").fit(
        column([0] * 5), list("aaabc"), [1, 1, 1, 0, 1]
    )
    np.testing.assert_allclose(model.predict_proba([[0]]), [[0.5, 0, 0.5]])


@pytest.mark.parametrize("tree", TREES)
def test_the_callers_arrays_are_never_written_to(tree):
    X = mixed_table(0)[1]
    data = X, target_for("gini", X, 0) * 1.0, np.arange(len(X)) * 3.0
    before = [array.copy() for array in data]
    tree(ccp_alpha="cv", missing="fractional", categorical_features=[1]).fit(*data).predict(X)
    for array, copy in zip(data, before, strict=True):
        np.testing.assert_array_equal(array, copy)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint16, np.int32])
def test_a_matrix_of_booleans_or_integers_predicts_as_its_floats_do(dtype):
    cells = np.random.default_rng(0).integers(0, 2 if dtype is bool else 100, (200, 5)).astype(dtype)
    y = cells @ np.arange(5.0)
    model = sw.DecisionTreeRegressor().fit(cells, y)
    for rows in cells, pd.DataFrame(cells), cells.astype(float):
        np.testing.assert_allclose(model.predict(rows), y)


def test_a_column_of_booleans_refuses_a_matrix_of_other_numbers():
    model = sw.DecisionTreeRegressor().fit(np.array([[True], [False]]), [0.0, 1.0])
    with pytest.raises(ValueError, match="held booleans"):
        model.predict(np.array([[2], [0]]))


def test_many_columns_of_a_few_types_keep_their_own_kinds_and_values():
    random = np.random.default_rng(0)
    types = [bool, np.float32, np.int64, "Int64", str] * 12
    frame = pd.DataFrame({f"c{at}": random.integers(0, 2, 80) for at in range(60)})
    frame = frame.astype(dict(zip(frame, types, strict=True)))
    y = random.normal(size=80)
    model = sw.DecisionTreeRegressor().fit(frame, y)
    one_by_one = sw.DecisionTreeRegressor().fit(pa.Table.from_pandas(frame), y)
    assert model.schema_ == one_by_one.schema_
    np.testing.assert_array_equal(model.tree_.feature, one_by_one.tree_.feature)
    np.testing.assert_allclose(model.predict(frame.iloc[:, ::-1]), y)
