"""Fits a small tree of each kind on made-up rows, and keeps its file with its predictions.

`python -m tests.tree.fitted_files` adds the kinds that the current format's folder lacks, and rewrites none.
"""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa

import splitwood as sw
from splitwood.tree.file_format import VERSION

NUMBERS = ["age", "fee", "dose"]
ALL = [*NUMBERS, "plan", "joined", "autopay"]


def gini(sums, weight):
    return 2 * sums[0] * (weight - sums[0]) / (weight * weight)


OWN_LOSS = sw.Loss(lambda y: (y,), gini, lambda sums, weight: (1 - sums[0] / weight, sums[0] / weight))
UNLIMITED = {"max_leaf_nodes": None}

# Each kind's columns, target and parameters.
KINDS = {
    "classifier": (NUMBERS, "grade", {}),
    "regressor": (NUMBERS, "spend", {}),
    "median": (NUMBERS, "spend", {"criterion": "absolute_error"}),
    "two_labels": (NUMBERS, "grades", {}),
    "two_amounts": (NUMBERS, "spends", {}),
    "categories": (ALL, "grade", {"class_weight": {"high": 2}}),
    "multiway": (["plan", "age"], "desk", {"multiway": True}),
    "linear": (NUMBERS, "left", {"predicates": ("linear",)}),
    "distance": (NUMBERS, "left", {"predicates": ("distance",)}),
    "surrogate": (ALL, "grade", {"missing": "surrogate", "max_surrogates": 2}),
    "fractional": (ALL, "grade", {"missing": "fractional"}),
    "hist": (ALL, "grade", {"splitter": "hist", "max_bins": 16}),
    "pruned": (ALL, "left", {"ccp_alpha": "cv-1se", "max_depth": 4, **UNLIMITED}),
    "shrinkage": (NUMBERS, "spend", {"shrinkage": 20.0}),
    "refined": (NUMBERS, "left", {"search": "refined"}),
    "optimal": (NUMBERS, "left", {"search": "optimal", "max_depth": 2, **UNLIMITED}),
    "own_loss": (NUMBERS, "left", {"criterion": OWN_LOSS}),
}


def made_up(n_rows, seed):
    """Columns as JSON holds them, with gaps, and targets by name."""
    random = np.random.default_rng(seed)
    age, dose, plan = (
        random.integers(18, 80, n_rows),
        random.normal(size=n_rows),
        random.integers(4, size=n_rows),
    )
    fee, day, autopay = age + random.normal(0, 12, n_rows), random.integers(900, size=n_rows), dose > 0.8
    spend = (age + fee) / 30 + dose + 3 * (plan == 2) - plan + day / 250 + random.normal(0, 0.5, n_rows)
    columns = {
        "age": age,
        "fee": fee.round(2),
        "dose": dose.round(3),
        "plan": np.array(["basic", "family", "plus", "студент"])[plan],
        "joined": (np.datetime64("2021-01-01") + day).astype(str),
        "autopay": autopay,
    }
    grade, left = np.array(["low", "mid", "high"])[np.digitize(spend, [3.5, 5.5])], (spend > 4.5) * 1
    targets = {"spend": spend, "grade": grade, "left": left, "desk": np.where(age > 74, 4, plan)}
    targets |= {"spends": np.c_[spend, fee], "grades": np.c_[grade, np.where(age > 50, "old", "young")]}
    gapped = {name: np.where(random.random(n_rows) < 0.08, None, cells) for name, cells in columns.items()}
    return {name: cells.tolist() for name, cells in gapped.items()}, targets


def as_table(columns, names):
    arrays = {name: pa.array(columns[name]) for name in names}
    return pa.table(
        {name: cells.cast(pa.date32()) if name == "joined" else cells for name, cells in arrays.items()}
    )


def answers(model, columns):
    """All that a model says of some rows, as JSON holds it."""
    X = as_table(columns, model.feature_names_in_)
    found = {"predict": model.predict(X).tolist(), "apply": model.apply(X).tolist()}
    if hasattr(model, "predict_proba"):
        shares = model.predict_proba(X)
        found["predict_proba"] = (np.hstack(shares) if model.n_outputs_ > 1 else shares).tolist()
    return found


def keep(folder):
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "rows.json").exists():
        rows = made_up(24, seed=1)[0]
        rows = {name: [None, *cells] for name, cells in rows.items()}
        rows["plan"][1] = "never seen"
        write(folder / "rows.json", rows)
    rows, (columns, targets) = json.loads((folder / "rows.json").read_text()), made_up(400, seed=0)
    for kind, (names, target, parameters) in KINDS.items():
        if not (folder / f"{kind}.json").exists():
            estimator = sw.DecisionTreeRegressor if target.startswith("spend") else sw.DecisionTreeClassifier
            model = estimator(**{"max_leaf_nodes": 7, "random_state": 0} | parameters)
            model.fit(as_table(columns, names), targets[target]).save(folder / f"{kind}.json")
            write(folder / f"{kind}.answers.json", answers(model, rows))


def write(path, lists):
    lines = (f"{json.dumps(name)}: {json.dumps(items)}" for name, items in lists.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    keep(Path(__file__).parent / f"version_{VERSION}" / "fitted")
