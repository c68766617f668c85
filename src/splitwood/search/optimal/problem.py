"""Training rows and options, put in the search's own terms."""

from typing import NamedTuple

import numpy as np

from splitwood.criteria.objective import Objective
from splitwood.criteria.protocol import ENTROPY, ENTRY_MASK, ERRORS, GINI, SQUARED
from splitwood.grow.memory import MemoryStore
from splitwood.grow.sorted_keys import SortedKeys
from splitwood.search.optimal.losses import (
    Errors,
    Impurity,
    Loss,
    Squares,
    TwoClassErrors,
    loss_of_rows,
    width,
)
from splitwood.search.optimal.records import Columns, Problem, Terms
from splitwood.split.records import MISSING_ORDER, ORDER_SHIFT
from splitwood.table.cells import DenseCells

# Each leaf pays this share of the loss's scale on top of alpha, so the smaller of two equal trees wins.
_TIE_PRICE = 2.0**-40


class Posed(NamedTuple):
    """A problem with the table that it came from. The search numbers rows by their place in `rows`."""

    problem: Problem
    order: np.ndarray  # of the root
    cells: DenseCells
    rows: np.ndarray

    def leaf_cost(self, rows: np.ndarray) -> float:
        loss, terms, _ = self.problem
        return loss_of_rows(loss, rows, np.zeros(width(loss))) + terms.leaf_price


def pose(store: MemoryStore, cells: DenseCells, rows: np.ndarray, alpha: float) -> Posed:
    objective, options = store.objective, store.options
    weights = np.ones(len(rows)) if objective.weights is None else _summable(objective.weights[rows])
    weight, loss = float(weights.sum()), _loss_of(objective, objective.targets[rows, 0], weights)
    order, columns = _ranked(store, cells, rows)
    root_loss = loss_of_rows(loss, order[0], np.zeros(width(loss)))
    tie_price = _TIE_PRICE * (root_loss if objective.measure == SQUARED else weight)
    terms = Terms(
        min_leaf_rows=float(options.min_samples_leaf),
        min_leaf_weight=options.rules(objective.measure, weight).min_leaf_weight,
        min_split_rows=float(options.min_samples_split),
        leaf_price=min(alpha * weight, root_loss) + tie_price,  # at the root's loss, no split pays
        tolerance=tie_price / 4,
    )
    return Posed(Problem(loss, terms, columns), order, cells, rows)


def _summable(terms: np.ndarray) -> np.ndarray:
    """Rounded so that any of them add up exactly: a row that is taken out of a sum leaves no trace."""
    exponent = np.frexp(np.abs(terms).sum())[1] - 52
    return np.ldexp(np.rint(np.ldexp(terms, -exponent)), exponent)


def _loss_of(objective: Objective, targets: np.ndarray, weights: np.ndarray) -> Loss:
    measure, n_classes = objective.measure, objective.value_shape[1]
    if measure == SQUARED:
        return _squares(targets, weights)
    if measure == GINI and n_classes == 2:  # twice the squared error of the label, which has fewer sums
        return _squares(targets * np.sqrt(2), weights)
    if measure == ERRORS:
        slots = (targets + (targets > 0)).astype(np.uint32)
        return (TwoClassErrors if n_classes == 2 else Errors)(slots, weights, n_classes)
    masses = None if measure == ENTROPY and objective.weights is None else weights
    return Impurity(targets.astype(np.uint32) + np.uint32(2), weights, n_classes, measure, masses)


def _squares(targets: np.ndarray, weights: np.ndarray) -> Squares:
    distances = targets - np.average(targets, weights=weights)
    moments = _summable(weights * distances), _summable(weights * distances**2)
    return Squares(np.column_stack([weights, np.ones(len(weights)), *moments]))


def _ranked(store: MemoryStore, cells: DenseCells, rows: np.ndarray) -> tuple[np.ndarray, Columns]:
    described = store.layout.columns
    keys = SortedKeys.of_cells(cells, rows, described, store.workers).keys[: len(described), : len(rows)]
    order, rank = np.empty(keys.shape, np.uint32), np.zeros(keys.shape, np.uint32)
    missing_rank = np.empty(len(keys), np.int64)
    for column, own in enumerate(keys):
        order[column], values = own & ENTRY_MASK, own >> ORDER_SHIFT
        rank[column, order[column, 1:]] = np.cumsum(values[1:] != values[:-1])
        missing_rank[column] = rank[column, order[column, -1]] + (values[-1] != MISSING_ORDER)
    return order, Columns(rank, missing_rank, np.ascontiguousarray(described["is_category"]))
