import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import estimator_checks

from splitwood import OrderedTargetEncoder


def naive_ordered(levels, numbers, order, smooth):
    result = np.empty(numbers.shape)
    for place, row in enumerate(order):
        earlier = [other for other in order[:place] if levels[other] == levels[row]]
        result[row] = (numbers[earlier].sum(0) + smooth * numbers.mean(0)) / (len(earlier) + smooth)
    return result


@pytest.mark.parametrize("task", ["binary", "multiclass", "continuous"])
def test_training_rows_match_the_naive_twin_and_new_rows_match_scikit_learn(task):
    random = np.random.default_rng(0)
    X = random.choice(np.array(["a", "b", "c", "d", None]), (80, 2))
    y = random.normal(size=80) if task == "continuous" else random.integers(2 + (task != "binary"), size=80)
    numbers = np.eye(3)[y] if task == "multiclass" else y[:, None]
    order = np.random.RandomState(7).permutation(80)
    encoder = OrderedTargetEncoder(smooth=2.5, random_state=7)
    want = np.hstack([naive_ordered(column, numbers, order, 2.5) for column in X.T])
    assert_allclose(encoder.fit_transform(X, y), want)
    peer = TargetEncoder(smooth=2.5).fit(X, y)
    new = np.array([["a", None], ["unseen", "d"], [None, "unseen"]])
    assert_allclose(encoder.transform(new), peer.transform(new))
    assert_array_equal(encoder.get_feature_names_out(), peer.get_feature_names_out())
    assert encoder.target_type_ == task


@pytest.mark.parametrize("seed", range(3))
def test_a_noise_column_of_many_levels_leaks_nothing(seed):
    random = np.random.default_rng(seed)
    X, y = random.integers(2000, size=(10_000, 1)), random.integers(2, size=10_000)
    encoder = OrderedTargetEncoder()
    assert roc_auc_score(y, encoder.fit_transform(X, y)) == pytest.approx(0.5, abs=0.03)
    assert roc_auc_score(y, encoder.transform(X)) > 0.7  # the leak that the order prevents


@pytest.mark.parametrize(
    ("choice", "encoded"), [("auto", "town zip age"), ("from_dtype", "town"), (["zip"], "town zip")]
)
def test_other_columns_pass_through(choice, encoded):
    X = pd.DataFrame({"fee": [0.5, 2, 3], "town": list("aab"), "zip": [10, 20, None], "age": [3, 4, 5]})
    X.index = [7, 8, 9]
    encoder = OrderedTargetEncoder(categorical_features=choice).set_output(transform="pandas")
    for result in encoder.fit_transform(X, list("xyz")), encoder.transform(X[X.columns[::-1]]):
        plain = X.drop(columns=encoded.split())
        pd.testing.assert_frame_equal(result[plain.columns], plain.astype(float))
        for name in encoded.split():
            assert_allclose(result[[f"{name}_{label}" for label in "xyz"]].sum(axis=1), 1)


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({"smooth": 0}, [0, 1], "smooth"),
        ({"target_type": "ordinal"}, [0, 1], "target_type"),
        ({"target_type": "binary"}, [0, 1, 2], "3 classes"),
        ({"target_type": "multiclass"}, [0.5, 1], "continuous"),
        ({}, np.arange(200), "set target_type"),
        ({"target_type": "continuous"}, [1e308, 1.5e308], "overflows"),
        ({}, [[0, 1], [1, 0]], "one target"),
    ],
)
def test_bad_input_is_refused(parameters, y, message):
    with pytest.raises(ValueError, match=message):
        OrderedTargetEncoder(**parameters).fit([["a"]] * len(y), y)


@estimator_checks.parametrize_with_checks([OrderedTargetEncoder()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_names_and_frames_out(check):
    check("OrderedTargetEncoder", OrderedTargetEncoder())
