"""Cuts through the middle of a column, which gain nothing by themselves where two columns act together."""

import numpy as np

from splitwood.compiled import kernel, summing
from splitwood.criteria.objective import Objective
from splitwood.grow.memory import MemoryStore
from splitwood.search.refined.gathering import gathered
from splitwood.table.cells import Cells
from splitwood.tree.tree import Tree
from splitwood.tree.walk import apply

NO_COLUMN = -1
_MOST_ROWS = 2048
_MOST_COLUMNS = 512  # the pairs cost their square


def halves(matrix: np.ndarray) -> np.ndarray:
    """1 for a cell in its column's upper half, -1 in the lower and 0 if missing. Ties stay together."""
    ordered = np.sort(matrix, axis=0)
    n_present = np.count_nonzero(ordered == ordered, axis=0)
    middle = ordered[n_present // 2, np.arange(matrix.shape[1])]
    above, below = matrix > middle, matrix < middle
    ties_go_up = np.count_nonzero(above, axis=0) < np.count_nonzero(below, axis=0)
    signs = above.view(np.int8) - below.view(np.int8)
    return signs + (matrix == middle) * np.where(ties_go_up, 1, -1).astype(np.int8)


def interacting_columns(
    store: MemoryStore, subset: np.ndarray | None, tree: Tree, nodes: np.ndarray
) -> np.ndarray:
    """For each of some nodes of one depth, a column to halve, or NO_COLUMN."""
    rows, cells = store.rows_in(subset), store.layout.cells
    depth, columns = tree.depth[nodes[0]], np.flatnonzero(~store.layout.columns["many_levels"])
    reached = np.flatnonzero(tree.depth <= depth)[apply(tree.collapsed(tree.depth == depth), cells)[rows]]
    return np.array([_interacting(cells, store.objective, rows[reached == node], columns) for node in nodes])


def _interacting(cells: Cells, objective: Objective, rows: np.ndarray, columns: np.ndarray) -> int:
    """One of the two columns whose halves together say most about the target, if beyond chance."""
    if len(columns) < 2 or len(rows) < 2:
        return NO_COLUMN
    rows, columns = _spaced(rows, _MOST_ROWS), _spaced(columns, _MOST_COLUMNS)
    signs = np.ascontiguousarray(halves(gathered(cells, rows, columns)).T, np.float32)
    signs -= signs.mean(axis=1, keepdims=True)
    column, strength = _strongest_pair(signs, _response(objective, rows))
    is_beyond_chance = strength > 8 + 4 * np.log(len(columns))  # the luckiest pair of noise stays below this
    return int(columns[column]) if is_beyond_chance else NO_COLUMN


@summing
def _strength(first: np.ndarray, second: np.ndarray, response: np.ndarray) -> float:
    """The squared z-score with which the product of two columns follows the response."""
    total, squares = np.float32(0), np.float32(1e-9)
    for at in range(len(response)):
        product = first[at] * second[at] * response[at]
        total, squares = total + product, squares + product * product
    return float(total * total / squares)


@kernel
def _strongest_pair(signs: np.ndarray, response: np.ndarray) -> tuple[int, float]:
    best, best_strength = 0, 0.0
    for first in range(len(signs)):
        for second in range(first + 1, len(signs)):
            strength = _strength(signs[first], signs[second], response)
            if strength > best_strength:
                best, best_strength = first, strength
    return best, best_strength


def _spaced(items: np.ndarray, most: int) -> np.ndarray:
    count = min(len(items), most)
    return items[np.arange(count) * len(items) // count]


def _response(objective: Objective, rows: np.ndarray) -> np.ndarray:
    """The weighted, centred target on a scale of 1; of classes, whether it is the commonest."""
    targets = objective.targets[rows]
    weights = np.ones(len(rows)) if objective.weights is None else objective.weights[rows]
    if objective.n_classes is not None:
        targets = targets == [np.bincount(labels, weights).argmax() for labels in targets.T]
    targets = targets.sum(axis=1)
    response = weights * (targets - np.average(targets, weights=weights))
    return (response / (np.abs(response).max() or 1.0)).astype(np.float32)
