"""A tree whose questions are learned from a teacher, and whose nodes hold only the real rows."""

from dataclasses import replace

import numpy as np

from splitwood.grow.grower import Batch, Growth, greedily
from splitwood.grow.memory import MemoryStore
from splitwood.search.refined.allowance import Allowance
from splitwood.search.refined.following import followed
from splitwood.search.refined.inventing import enlarged
from splitwood.search.refined.teacher import Lesson, Teacher
from splitwood.table.schema import Schema
from splitwood.tree.tree import Tree

_FEWEST_LEAVES = 8  # a greedy tree that ends with fewer has no noise to be rid of


class Student:
    def __init__(self, store: MemoryStore, schema: Schema) -> None:
        self._store, self._schema, self._teacher = store, schema, Teacher(store, schema)

    def taught(self, subset: np.ndarray | None, greedy: Tree, allowance: Allowance) -> Tree:
        """Where the teacher sees nothing more, it grows greedily. Out of time, it is the greedy tree."""
        plan = self._plan(subset, greedy, allowance) if greedy.n_leaves >= _FEWEST_LEAVES else None
        return greedy if plan is None else followed(self._store, subset, plan)

    def _plan(self, subset: np.ndarray | None, greedy: Tree, allowance: Allowance) -> Tree | None:
        """The greedy tree of the teacher's answers, on the real rows and many invented ones."""
        if not allowance.has_time():
            return None
        store, own, random = self._store, self._store.options, np.random.default_rng(self._store.options.seed)
        rows = store.rows_in(subset)
        cells, sources = enlarged(store.layout.cells, rows, greedy, random)
        answers = self._teacher.answers(Lesson(rows, cells, random, allowance))
        if not allowance.has_time():
            return None
        if store.objective.weights is not None:
            answers = replace(answers, weights=store.objective.weights[sources])
        copies = len(sources) / len(rows)
        options = replace(
            own,
            splitter="random" if own.splitter == "random" else "hist",
            max_depth=min(own.max_depth, greedy.max_depth),
            min_samples_split=int(own.min_samples_split * copies),
            min_samples_leaf=int(own.min_samples_leaf * copies),
            min_impurity_decrease=0.0,
            max_leaf_error=0.0,
            missing="learned" if own.missing == "learned" else "surrogate",
            max_surrogates=0,
        )

        def decide(growth: Growth, batch: Batch) -> bool:
            batch.nodes["effective_rows"] /= copies  # a copy is no new evidence for a column of many levels
            return allowance.has_time() and greedily(growth, batch)

        plan = MemoryStore(cells, self._schema, answers, options, store.workers).grow(
            decide=decide, last=True
        )
        return plan if allowance.has_time() else None
