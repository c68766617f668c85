"""Fitting a model again on parts of its training rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import clone

from splitwood.estimators.base import BaseTree
from splitwood.estimators.fitting import Training, fit_model, pruning_of
from splitwood.estimators.folds import make_folds
from splitwood.estimators.loading import estimator_of
from splitwood.plot.sample import Sample, positions_among, read_sample, read_test
from splitwood.table.cells import Cells, DenseCells, column_values, dense_cells
from splitwood.table.convert import apply_schema
from splitwood.table.sparse import sparse_cells
from splitwood.tree.file_parameters import Described
from splitwood.tree.model import Model, as_model, commonest
from splitwood.tree.walk import predicted


class Refitter:
    """Reads the rows once, through the model's own schema, so every refit sees the columns that it saw."""

    def __init__(self, fitted: Any, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> None:
        if isinstance(fitted, BaseTree) and not hasattr(fitted, "model_"):
            stump = clone(fitted).set_params(max_depth=1, ccp_alpha=0.0, shrinkage=0.0, search="greedy")
            self.model = stump.set_params(time_limit=None, verbose=False).fit(X, y, sample_weight).model_
        else:
            self.model = as_model(fitted)
        self._estimator = fitted if isinstance(fitted, BaseTree) else estimator_of(self.model)
        self.sample = read_sample(self.model, X, y, sample_weight, all_columns(self.model, X))
        self._y = y
        self.groups = None if groups is None else np.asarray(groups)
        if self.groups is not None and self.groups.shape != self.sample.weight.shape:
            raise ValueError(f"groups must have an entry for each of the {len(self.sample.weight):,} rows.")

    def read_test(self, test: Any) -> Sample:
        """Held-out rows, with every column that a refit may use."""
        return read_test(self.model, test, all_columns)

    def fit(self, rows: np.ndarray, **changes: Any) -> Model:
        """The tree of the rows in a mask, with the model's parameters but for `changes`."""
        parameters = self._estimator.get_params(deep=False) | {"verbose": False} | changes
        cross_validates = pruning_of(parameters).cross_validates
        if not isinstance(parameters["random_state"], int | np.integer):
            parameters["random_state"] = 0
        for name in ("criterion", "cv") if cross_validates else ("criterion",):
            if isinstance(parameters[name], Described):
                raise ValueError(f"This model cannot be refitted: its {name} was code, which is not saved.")
        target, objective = self._estimator._objective(self._y, len(rows), self.sample.weight * rows)
        assert objective.weights is not None
        kept, weights = objective.weights > 0, objective.weights[objective.weights > 0]
        if cross_validates and not isinstance(parameters["cv"], int | np.integer):
            # The user's own folds are of the whole table, less the rows that are left out.
            place, folds = np.cumsum(kept) - 1, make_folds(parameters["cv"], objective, self.groups)
            parameters["cv"] = [(place[fold.training & kept], place[fold.held_out]) for fold in folds]
        # Without weights, a refit runs the kernels that fit has already compiled.
        objective = replace(
            objective, targets=objective.targets[kept], weights=None if (weights == 1).all() else weights
        )
        cells = _part(self.sample.cells, kept, len(self.model.schema.columns))
        return fit_model(Training(self.model.schema, cells, target, objective), parameters)[0]

    def answers(self, refitted: Model, cells: Cells) -> np.ndarray:
        """Predictions as (rows, outputs), in the form of `Sample.targets`."""
        tree, known = refitted.tree, self.model.target.classes
        if known is None or refitted.target.classes is None:
            return predicted(tree, cells, tree.value)[:, :, 0]
        found = predicted(tree, cells, commonest(tree.value), decide=commonest)
        for output, classes in enumerate(refitted.target.classes):
            found[:, output] = positions_among(classes, known[output])[found[:, output]]
        return found

    def mismatch(self, first: np.ndarray, second: np.ndarray, weight: np.ndarray) -> float:
        """The share of classes that differ, or the mean squared difference over the target's variance."""
        if self.model.target.classes is not None:
            return float(np.average((first != second).mean(axis=1), weights=weight))
        variance = variances(self.sample).mean()
        return float(np.average(((first - second) ** 2).mean(axis=1), weights=weight) / (variance or 1.0))

    def shuffled(self, random: np.random.Generator) -> np.ndarray:
        """A place from 0 to 1 for each row, so that any range of places is a sample without replacement.

        Each class is spread evenly over the range, and a group's rows stay together. Absent rows are at 2.
        """
        present = np.flatnonzero(self.sample.weight)
        places = np.full(len(self.sample.weight), 2.0)
        if self.groups is not None:
            distinct, group = np.unique(self.groups[present], return_inverse=True)
            places[present] = (random.permutation(len(distinct))[group] + 0.5) / len(distinct)
            return places
        rows = random.permutation(present)
        classifies = self.model.target.classes is not None
        labels = self.sample.targets[rows, 0] if classifies else np.zeros(len(rows), np.intp)
        order, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
        rank = np.arange(len(rows)) - (counts.cumsum() - counts)[labels[order]]
        spread = (rank + random.random(len(counts))[labels[order]]) / counts[labels[order]]
        places[rows[order][np.argsort(spread)]] = (np.arange(len(rows)) + 0.5) / len(rows)
        return places


def variances(sample: Sample) -> np.ndarray:
    centred = sample.targets - np.average(sample.targets, axis=0, weights=sample.weight)
    return np.average(centred**2, axis=0, weights=sample.weight)


def _part(cells: Cells, rows: np.ndarray, n_columns: int) -> Cells:
    if isinstance(cells, DenseCells):
        return dense_cells(np.array([column_values(cells, at)[rows] for at in range(n_columns)]).T)
    return sparse_cells(csr_array(cells[:3], shape=(cells.n_rows, n_columns))[np.flatnonzero(rows)])


def all_columns(model: Model, X: Any) -> Cells:
    """Cells of every column that the model was trained on, as narrow as fit made them."""
    cells = apply_schema(model.schema, X, np.arange(len(model.schema.columns)))
    if (
        not isinstance(cells, DenseCells)
        or cells.flat.dtype == np.float32
        or (isinstance(X, np.ndarray) and X.dtype.kind == "f")
    ):
        return cells
    with np.errstate(over="ignore"):
        narrow = cells.flat.astype(np.float32)
    narrow.flags.writeable = False
    return cells._replace(flat=narrow) if np.array_equal(narrow, cells.flat, equal_nan=True) else cells
