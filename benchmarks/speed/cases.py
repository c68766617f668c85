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
    for shape in (5000, 10, 2), (50_000, 10, 3), (100_000, 28, 0), (1_000_000, 28, 1):
        table = inputs.numbers(*shape)
        for depth in 8, None:
            yield fit_row(f"squared error, {shape_of(table, depth)}", 12, table, max_depth=depth)


def other_inputs():
    for seed, (n_rows, n_columns) in enumerate([(20_000, 16), (100_000, 28)]):
        table, weights = (
            inputs.classes(n_rows, n_columns, seed=seed),
            np.random.default_rng(seed).uniform(0.5, 2, n_rows),
        )
        shape = shape_of(table)
        seven = inputs.classes(n_rows, n_columns, 7, seed)
        yield fit_row(f"7 classes, {shape}", 12, seven)
        yield fit_row(f"7 classes, entropy, {shape}", 12, seven, criterion="entropy")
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
    weights = np.random.default_rng(0).exponential(size=300_000)
    yield fit_row("exponential weights, 300,000 x 16", 12, inputs.classes(300_000, 16, seed=2), weights)
    yield fit_row("wide, 3,000 x 1,500", 12, inputs.classes(3000, 1500))
    for table in inputs.mostly_zeros(20_000, 1000), inputs.mostly_zeros(5000, 10_000, seed=1):
        yield fit_row(f"sparse, 1% filled, {shape_of(table)}", 2, table)
    yield fit_row("7 classes, 5,000 x 10", 12, inputs.classes(5000, 10, 7, seed=2))
    for table in (
        inputs.classes(300),
        inputs.classes(300, 10, seed=1),
        inputs.numbers(300, 10),
        inputs.numbers(300, 4),
    ):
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


def _predict_rows(name, table, works, depths=(8, None)):
    """`works` lists (method, rows to predict, target)."""
    X, y = table
    text = [column for column in getattr(X, "columns", ()) if X[column].dtype.kind == "O"]
    for depth in depths:
        theirs = peers.with_encoder(sklearn_tree.DecisionTreeClassifier(max_depth=depth), text)
        ours = sw.DecisionTreeClassifier(max_depth=depth, n_jobs=1)
        models = [model.fit(X[:100_000], y[:100_000]) for model in (theirs, ours)]
        for method, n_rows, target in works:
            if n_rows > 1 or depth is None:
                times = [warm(partial(getattr(model, method), X[:n_rows])) for model in models]
                size, height = (
                    f"{n_rows:,} rows" if n_rows > 1 else "one row",
                    f"depth {depth}" if depth else "deep",
                )
                yield Row(f"{method}, {size}, {name}, {height}", "scikit-learn", *times, target)


def predict():
    (X, y), (mixed, mixed_y) = inputs.classes(1_000_000), inputs.mixed_frame(1_000_000)
    many, one = ("predict", 1_000_000, 3), ("predict", 1, 4)
    others = [(method, 100_000, 1) for method in ("predict_proba", "decision_path")]
    yield from _predict_rows("array", (X, y), [many, one, *others])
    yield from _predict_rows("array with 15% gaps", inputs.with_gaps((X, y)), [many])
    yield from _predict_rows("array of integers", ((10 * X).astype(int), y), [many])
    wide = inputs.classes(1_000_000, 80, seed=1, dtype=np.float64)
    yield from _predict_rows("float64 array of 80 columns", wide, [many])
    frame = pd.DataFrame(X.astype(np.float64)).add_prefix("x")
    yield from _predict_rows("numeric frame", (frame, y), [many, one])
    frame = frame.astype(dict.fromkeys(frame.columns[:10], int))
    yield from _predict_rows("frame of integers and floats", (frame, y), [many, one])
    yield from _predict_rows("mixed frame", (mixed, mixed_y), [many, one])
    mixed = mixed.astype(dict.fromkeys(mixed.columns[:4], object))
    yield from _predict_rows("mixed frame, text as objects", (mixed, mixed_y), [many], [8])
    yield from _predict_rows("sparse", inputs.mostly_zeros(20_000, 1000), [("predict", 20_000, 1)])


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
    table = inputs.numbers(30_000, 8, seed=2)
    plain, shape = our_fit(*table, max_depth=8), shape_of(table, 8)
    for name, fitted, parameters in [
        ("fractional, 15% gaps", inputs.with_gaps(table), {"missing": "fractional"}),
        ("distance", table, {"predicates": ("axis", "distance")}),
    ]:
        ours = our_fit(*fitted, max_depth=8, **parameters)
        yield Row(f"{name}, squared error, {shape}", "our plain fit", plain, ours, 1 / 5)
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
