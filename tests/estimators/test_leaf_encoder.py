import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import splitwood as sw


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.normal(size=400), "b": random.normal(size=400)})
    X["c"] = random.choice(list("pqrs"), 400)
    y = X["a"] * (X["c"] == "p") + np.sin(X["b"]) + random.normal(0, 0.1, 400)
    return X.assign(b=X["b"].mask(random.random(400) < 0.2)), y


@pytest.mark.parametrize("missing", ["learned", "surrogate"])
def test_least_squares_reproduces_the_tree(data, missing):
    tree, weights = sw.DecisionTreeRegressor(max_leaf_nodes=20, missing=missing), np.linspace(1, 3, 400)
    encoder = sw.LeafEncoder(tree)
    regions = encoder.fit_transform(*data, sample_weight=weights).toarray()
    linear = LinearRegression(fit_intercept=False).fit(regions, data[1], weights)
    np.testing.assert_allclose(linear.predict(regions), encoder.tree_.predict(data[0]), atol=1e-12)
    assert not hasattr(tree, "model_")
    assert encoder.leaves_[regions.argmax(axis=1)].tolist() == encoder.tree_.apply(data[0]).tolist()
    assert encoder.get_feature_names_out().tolist() == [rule.text for rule in encoder.tree_.rules()]


def test_a_divided_row_is_spread_over_its_leaves(data):
    encoder = sw.LeafEncoder(sw.DecisionTreeRegressor(max_leaf_nodes=20, missing="fractional")).fit(*data)
    regions, values = encoder.transform(data[0]), [rule.prediction for rule in encoder.tree_.rules()]
    assert regions.nnz > 400
    assert regions.has_canonical_format
    np.testing.assert_allclose(regions @ values, encoder.tree_.predict(data[0]), atol=1e-12)


def test_before_a_linear_model(data):
    pipeline = make_pipeline(sw.LeafEncoder(sw.DecisionTreeClassifier()), LogisticRegression())
    pipeline.set_params(leafencoder__tree__max_depth=3).fit(data[0], data[1] > 0)
    assert pipeline.score(data[0], data[1] > 0) > 0.85
    assert len(pipeline[:-1].get_feature_names_out()) == pipeline[-1].coef_.size <= 8


def test_input_features_name_the_columns_of_an_array():
    encoder = sw.LeafEncoder(sw.DecisionTreeRegressor()).fit(np.array([[1.0], [2.0]]), [0, 1])
    assert encoder.get_feature_names_out(["age"]).tolist() == ["age <= 1.5", "age > 1.5"]


def test_another_librarys_tree_is_refused(data):
    with pytest.raises(TypeError, match="tree must be a splitwood"):
        sw.LeafEncoder(sklearn.tree.DecisionTreeRegressor()).fit(*data)


def test_scikit_learns_checks():
    results = check_estimator(sw.LeafEncoder(sw.DecisionTreeRegressor(max_depth=3)), on_fail=None)
    assert [(one["check_name"], one["exception"]) for one in results if one["status"] == "failed"] == []
