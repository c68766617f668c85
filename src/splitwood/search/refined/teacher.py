"""An ensemble of our own trees, whose smooth answers show a single tree where to split."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from splitwood.compiled import kernel
from splitwood.criteria.objective import Objective
from splitwood.grow.memory import MemoryStore
from splitwood.grow.options import NO_LIMIT, Options
from splitwood.prune.shrinkage import shrunk
from splitwood.search.refined.allowance import Allowance
from splitwood.table.cells import Cells
from splitwood.table.schema import Schema
from splitwood.tree.walk import predicted

_N_TREES = 16
_FEWEST_TREES = 6
_SHARE_OF_WORK = 0.7  # the rest is the student's
_COLUMN_SHARE = 1 / 3
_MOST_COLUMNS_DRAWN_FROM = 1000  # a draw costs each node a step for every column, however sparse

_MOST_BOOSTED_CLASSES = 4  # each is a column of sums
_BOOSTED_DEPTH = 12
_BOOSTED_LEAF = 5
_RATE = 0.25
_BOOSTED_SHRINKAGE = 60.0

_ROW_SHARE = 0.8


class Lesson(NamedTuple):
    """What one tree's teacher learns from, and what it is asked about."""

    rows: np.ndarray
    cells: Cells  # those rows first, then others
    random: np.random.Generator
    allowance: Allowance


class Teacher:
    """Boosts where the target is a few numbers, and takes a forest's vote among many classes."""

    def __init__(self, store: MemoryStore, schema: Schema) -> None:
        n_columns, self._numbers = len(schema.columns), _as_numbers(store.objective)
        drawn = math.ceil(_COLUMN_SHARE * n_columns) if n_columns <= _MOST_COLUMNS_DRAWN_FROM else NO_LIMIT
        own = store.options
        options = Options(
            splitter="hist", max_features=drawn, predicates=own.predicates, max_terms=own.max_terms
        )
        if self._numbers is None:
            objective = replace(store.objective, loss="gini", divides=False)
        else:
            objective = Objective("squared_error", self._numbers, None, store.objective.weights)
        self._store = MemoryStore(store.layout.cells, schema, objective, options, store.workers)

    def answers(self, lesson: Lesson) -> Objective:
        """A target for each row of the lesson's cells."""
        subset = np.zeros(self._store.layout.cells.n_rows, np.bool_)
        subset[lesson.rows] = True
        if self._numbers is None:
            return self._vote(lesson, subset)
        return self._boost(lesson, subset, self._numbers[lesson.rows])

    def _rounds(self, lesson: Lesson) -> Iterator[Options]:
        own = self._store.options
        for count in range(_N_TREES):
            # Trees that differ in kind err less alike, so every other one keeps to single columns.
            predicates = ("axis",) if count % 2 and "axis" in own.predicates else own.predicates
            if lesson.allowance.has_more(math.inf if count < _FEWEST_TREES else _SHARE_OF_WORK):
                yield replace(own, predicates=predicates, seed=int(lesson.random.integers(2**31)))

    def _boost(self, lesson: Lesson, subset: np.ndarray, numbers: np.ndarray) -> Objective:
        store, rows, weights = self._store, lesson.rows, self._store.objective.weights
        numbers = numbers - np.average(numbers, axis=0, weights=None if weights is None else weights[rows])
        answers, residuals = (
            np.zeros((size, numbers.shape[1])) for size in (lesson.cells.n_rows, len(subset))
        )
        for count, options in enumerate(self._rounds(lesson)):
            residuals[rows] = numbers - answers[: len(rows)]
            tree = store.retargeted(Objective("squared_error", residuals, None, weights)).grow(
                None if subset.all() else subset,
                options=replace(options, max_depth=_BOOSTED_DEPTH, min_samples_leaf=_BOOSTED_LEAF),
                on_level=lesson.allowance.charge,
            )
            steps = max(_RATE, 1 / (count + 2)) * shrunk(tree, _BOOSTED_SHRINKAGE).value[:, :, 0]
            answers += predicted(tree, lesson.cells, steps, store.workers)
        return Objective("squared_error", answers)

    def _vote(self, lesson: Lesson, subset: np.ndarray) -> Objective:
        store, objective = self._store, self._store.objective
        voters = []
        for options in self._rounds(lesson):
            drawn = subset & (lesson.random.random(len(subset)) < _ROW_SHARE)
            drawn[lesson.rows[0]] = True
            tree = store.grow(drawn, options=options, on_level=lesson.allowance.charge)
            commonest = tree.value.argmax(axis=2)
            voters.append(predicted(tree, lesson.cells, commonest, store.workers))
        labels = np.zeros((lesson.cells.n_rows, objective.targets.shape[1]), objective.targets.dtype)
        if voters:
            _elect(np.stack(voters, axis=2), np.zeros(objective.value_shape[1]), labels)
        labels[: len(lesson.rows)] = objective.targets[lesson.rows]
        return Objective("gini", labels, objective.n_classes)


@kernel
def _elect(votes: np.ndarray, counts: np.ndarray, labels: np.ndarray) -> None:
    """`votes` is (rows, outputs, trees). No table of rows by classes is made, since both may be many."""
    for row in range(len(votes)):
        for output in range(votes.shape[1]):
            most = 0.0
            for label in votes[row, output]:
                counts[label] += 1
                if counts[label] > most:
                    most, labels[row, output] = counts[label], label
            for label in votes[row, output]:
                counts[label] = 0


def _as_numbers(objective: Objective) -> np.ndarray | None:
    """The targets as columns to boost: themselves, or indicators of classes. None for many classes."""
    if objective.n_classes is None or objective.n_classes.max() <= 2:
        return objective.targets.astype(np.float64, order="C")
    if objective.n_classes[0] > _MOST_BOOSTED_CLASSES or len(objective.n_classes) > 1:
        return None
    return np.eye(objective.n_classes[0])[objective.targets[:, 0]]
