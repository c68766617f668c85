"""What is timed. Each group yields rows; the peer and splitwood run one after the other on the same input."""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
import polars as pl
from sklearn import tree as sklearn_tree
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

import splitwood as sw
from benchmarks.speed import inputs, peers
from benchmarks.speed.peers import seconds
from benchmarks.speed.timing import Row, fit_row, our_fit, shape_of, warm

TABLES = Path(__file__).parents[3] / "shared" / "tables"


def two_classes():
    for table in inputs.classes(100_000), inputs.classes(300_000, 16, seed=1), inputs.classes(1_000_000):
        for depth in 8, None:
            row = fit_row(f"two classes, {shape_of(table, depth)}", 30, table, max_depth=depth)
            yield row
            yield row._replace(
                work=row.work + ", two cores", ours=our_fit(*table, n_jobs=2, max_depth=depth), target=50
            )


def fastest_peer():
    for table in inputs.classes(100_000), inputs.classes(1_000_000):
        rivals = {"XGBoost": peers.xgboost_exact, "YDF": peers.ydf_cart, "rpart": peers.rpart}
        theirs, name = min((fit(*table, 8), name) for name, fit in rivals.items())
        yield Row(
            f"two classes, {shape_of(table, 8)}",
            f"{name}, the fastest",
            theirs,
            our_fit(*table, max_depth=8),
            6,
        )


def squared_error():
    for table in inputs.numbers(100_000), inputs.numbers(1_000_000, seed=1):
        for depth in 8, None:
            yield fit_row(f"squared error, {shape_of(table, depth)}", 12, table, max_depth=depth)


def other_inputs():
    for seed, (n_rows, n_columns) in enumerate([(20_000, 16), (100_000, 28)]):
        table, weights = (
            inputs.classes(n_rows, n_columns, seed=seed),
            np.random.default_rng(seed).uniform(0.5, 2, n_rows),
        )
        shape = shape_of(table)
        yield fit_row(f"7 classes, {shape}", 12, inputs.classes(n_rows, n_columns, 7, seed))
        yield fit_row(f"entropy, {shape}", 12, table, criterion="entropy")
        yield fit_row(f"weights, {shape}", 12, table, weights)
        yield fit_row(f"15% gaps, {shape}", 12, inputs.with_gaps(table))
        yield fit_row(f"float64, {shape}", 12, inputs.classes(n_rows, n_columns, seed=seed, dtype=np.float64))
        X, y = inputs.numbers(n_rows, n_columns, seed)
        yield fit_row(f"absolute error, {shape}", 4, (X, y), criterion="absolute_error")
        yield fit_row(f"Poisson, {shape}", 1, (X, np.exp(y / 4).round() + 1), criterion="poisson")
        yield fit_row(f"random splitter, {shape}", 1, table, splitter="random")
        yield fit_row(f'max_features="sqrt", {shape}', 1, table, max_features="sqrt")
        yield fit_row(f"32 leaves, {shape}", 1, table, max_leaf_nodes=32)
    yield fit_row("wide, 3,000 x 1,500", 12, inputs.classes(3000, 1500))
    for table in inputs.mostly_zeros(20_000, 1000), inputs.mostly_zeros(5000, 10_000, seed=1):
        yield fit_row(f"sparse, 1% filled, {shape_of(table)}", 2, table)
    for table in inputs.classes(300), inputs.classes(300, 10, seed=1), inputs.numbers(300, 10):
        yield fit_row(
            f"tiny, {'numbers' if table[1].dtype.kind == 'f' else 'classes'}, {shape_of(table)}", 2, table
        )


def real_tables():
    if not TABLES.exists():
        raise ImportError(f"there are no tables in {TABLES}")
    listed = [table for table in json.loads((TABLES / "index.json").read_text()) if table["rows"] >= 4000]
    for name, read in ("pandas", pd.read_parquet), ("polars", pl.read_parquet):
        rows = []
        for table in listed:
            frame, kind = (
                read(TABLES / table["file"]),
                "Regressor" if table["task"] == "regression" else "Classifier",
            )
            X, y = (
                frame[[column for column in frame.columns if column not in ("target", "fold")]],
                frame["target"],
            )
            text = [
                column
                for column in X.columns
                if str(X[column].dtype) in ("str", "String", "object", "category")
            ]
            theirs = peers.with_encoder(getattr(sklearn_tree, "DecisionTree" + kind)(random_state=0), text)
            ours = getattr(sw, "DecisionTree" + kind)(n_jobs=1).fit(X, y)
            times = (seconds(lambda model=model, X=X, y=y: model.fit(X, y), 0.4) for model in (theirs, ours))
            rows.append(Row(f"{table['name']}, from {name}", "scikit-learn, encoded", *times, 4))
        yield from rows
        means = np.exp(np.log([(row.theirs, row.ours) for row in rows]).mean(axis=0))
        yield Row(f"real tables from {name}, geometric mean", "scikit-learn, encoded", *means, 10)


def rpart():
    for table in inputs.classes(10_000, 16, seed=1), inputs.classes(100_000):
        gapped, shape = inputs.with_gaps(table), shape_of(table)
        ours = our_fit(*gapped, missing="surrogate", max_depth=30)
        yield Row(f"surrogates, 15% gaps, {shape}", "rpart", peers.rpart(*gapped, surrogates=5), ours, 5)
        ours = our_fit(*table, ccp_alpha="cv", cv=10, ccp_risk="error", max_depth=30)
        yield Row(f"10-fold pruning, {shape}", "rpart", peers.rpart(*table, folds=10), ours, 5)


def histograms():
    for table in inputs.classes(100_000, seed=1), inputs.classes(1_000_000):
        times = peers.lightgbm_tree(*table, 8), our_fit(*table, splitter="hist", max_depth=8)
        yield Row(f"histograms, {shape_of(table, 8)}", "LightGBM", *times, 5)


def predict():
    X, y = inputs.classes(1_000_000)
    named = pd.DataFrame(X.astype(np.float64)).add_prefix("x")
    tables = {"array": (X, y), "numeric frame": (named, y), "mixed frame": inputs.mixed_frame(1_000_000)}
    for name, (X, y) in tables.items():
        text = list(X.columns[:4]) if name == "mixed frame" else []
        for depth in 8, None:
            theirs = peers.with_encoder(sklearn_tree.DecisionTreeClassifier(max_depth=depth), text)
            models = [
                model.fit(X[:100_000], y[:100_000])
                for model in (theirs, sw.DecisionTreeClassifier(max_depth=depth, n_jobs=1))
            ]
            works = [("1,000,000 rows", "predict", X, 3)] + [("one row", "predict", X[:1], 4)] * (
                depth is None
            )
            works += [
                ("100,000 rows", method, X[:100_000], 1)
                for method in ("predict_proba", "decision_path")
                if name == "array"
            ]
            for size, method, rows, target in works:
                times = [warm(partial(getattr(model, method), rows)) for model in models]
                yield Row(
                    f"{method}, {size}, {name}, {'depth 8' if depth else 'deep'}",
                    "scikit-learn",
                    *times,
                    target,
                )


def _gini(sums, weight):
    return 2 * sums[0] * (weight - sums[0]) / (weight * weight)


def features():
    """Against a plain fit of our own, so a target of 1/5 means at most five times as long."""
    gini = sw.Loss(lambda y: (y,), _gini, lambda sums, weight: (1 - sums[0] / weight, sums[0] / weight))
    for table in inputs.classes(20_000, 16, seed=1), inputs.classes(100_000), inputs.classes(1_000_000):
        plain, shape = our_fit(*table, max_depth=8), shape_of(table, 8)
        for name, fitted, parameters, most in [
            ("5-fold pruning", table, {"ccp_alpha": "cv"}, 6),
            ("fractional, 15% gaps", inputs.with_gaps(table), {"missing": "fractional"}, 5),
            ("multiway", table, {"multiway": True}, 5),
            ("linear", table, {"predicates": ("axis", "linear")}, 5),
            ("distance", table, {"predicates": ("axis", "distance")}, 5),
            ("Gini as a Loss", table, {"criterion": gini}, 3),
        ]:
            yield Row(
                f"{name}, {shape}",
                "our plain fit",
                plain,
                our_fit(*fitted, max_depth=8, **parameters),
                1 / most,
            )
        yield Row(
            f"5-fold pruning, {shape_of(table)}",
            "our plain fit",
            our_fit(*table),
            our_fit(*table, ccp_alpha="cv"),
            1 / 6,
        )
    table = inputs.mixed_frame(100_000)
    times = our_fit(*table, max_depth=8), our_fit(*table, max_depth=8, multiway=True)
    yield Row(f"multiway, mixed frame, {shape_of(table, 8)}", "our plain fit", *times, 1 / 5)


def encoders():
    frame, y = inputs.mixed_frame(200_000)
    text, X = frame.iloc[:, :4], frame.iloc[:, 4:].to_numpy()
    target, our_target = TargetEncoder(), sw.OrderedTargetEncoder()
    tree, one_hot = sklearn_tree.DecisionTreeClassifier(max_depth=8), OneHotEncoder()
    leaves = sw.LeafEncoder(sw.DecisionTreeClassifier(max_depth=8, n_jobs=1))
    works = {
        "OrderedTargetEncoder, fit_transform": [
            partial(e.fit_transform, text, y) for e in (target, our_target)
        ],
        "OrderedTargetEncoder, transform": [partial(e.transform, text) for e in (target, our_target)],
        "LeafEncoder, fit_transform": [
            lambda: one_hot.fit_transform(tree.fit(X, y).apply(X)[:, None]),
            partial(leaves.fit_transform, X, y),
        ],
        "LeafEncoder, transform": [
            lambda: one_hot.transform(tree.apply(X)[:, None]),
            partial(leaves.transform, X),
        ],
    }
    for name, (their_work, our_work) in works.items():
        against = "a tree and OneHotEncoder" if name.startswith("Leaf") else "TargetEncoder"
        yield Row(f"{name}, 200,000 rows", against, seconds(their_work), warm(our_work), 1)


def large_trees():
    X, y = inputs.numbers(100_000, 4)
    theirs, ours = (
        sklearn_tree.DecisionTreeRegressor().fit(X, y),
        sw.DecisionTreeRegressor(n_jobs=1).fit(X, y),
    )
    works = {
        "pruning path": [partial(model.cost_complexity_pruning_path, X, y) for model in (theirs, ours)],
        "export_text": [
            partial(sklearn_tree.export_text, theirs, max_depth=999),
            partial(sw.export_text, ours),
        ],
        "rules, against its export_text": [
            partial(sklearn_tree.export_text, theirs, max_depth=999),
            ours.rules,
        ],
        "importances": [lambda: theirs.feature_importances_, lambda: ours.feature_importances_],
    }
    for name, (their_work, our_work) in works.items():
        yield Row(f"{name}, 100,000 leaves", "scikit-learn", seconds(their_work), warm(our_work), 1)
    import xgboost

    growing = {"tree_method": "exact", "max_depth": 60, "reg_lambda": 0, "min_child_weight": 0, "nthread": 1}
    booster = xgboost.train(growing, xgboost.DMatrix(X, y), 1)
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        our_times = warm(partial(ours.save, path)), warm(partial(sw.load, path))
        formats = {
            "scikit-learn, joblib": (partial(joblib.dump, theirs), joblib.load),
            "XGBoost's JSON": (booster.save_model, booster.load_model),
        }
        for against, their_works in formats.items():
            for name, work, our_time in zip(("save", "load"), their_works, our_times, strict=True):
                yield Row(f"{name}, 100,000 leaves", against, seconds(partial(work, path)), our_time, 1)
