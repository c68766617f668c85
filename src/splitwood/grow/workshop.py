"""What all the batches of one memory store share."""

from functools import cached_property

import numpy as np

from splitwood.criteria.objective import Objective
from splitwood.criteria.row_loss import RowLoss, row_loss_of
from splitwood.grow.derived import Derived
from splitwood.grow.entries import place_children, regroup, summarise
from splitwood.grow.layout import Layout
from splitwood.grow.options import Options
from splitwood.grow.searches import Searcher
from splitwood.grow.sides import ask_questions, coded_cells, look_up_values
from splitwood.grow.sorted_keys import place_random_cuts
from splitwood.grow.tallies import Tallier
from splitwood.pinned import Pinned
from splitwood.table.schema import Schema
from splitwood.threads import Workers


class Workshop:
    """The table's layout, the objective, and the kernels as compiled for those two."""

    summarise = Pinned(summarise)
    place_random_cuts = Pinned(place_random_cuts)
    look_up_values = Pinned(look_up_values)
    ask_questions = Pinned(ask_questions)
    place_children = Pinned(place_children)
    regroup = Pinned(regroup)

    def __init__(
        self,
        layout: Layout,
        schema: Schema,
        objective: Objective,
        options: Options,
        workers: Workers,
        n_rows: int,
    ) -> None:
        self.layout, self.objective, self.workers, self.n_rows = layout, objective, workers, n_rows
        self._schema, self._options = schema, options
        self.source, self.width = objective.criterion, objective.criterion.full_width()
        self.derived = Derived.of(schema, objective, options)
        self.searcher = Searcher(layout, self.source, n_rows, options)
        self.tallier, self.coded_cells = None, None
        if layout.bins is not None and layout.codes is not None:
            self.tallier = Tallier(layout.bins, layout.codes, objective, options, n_rows)
            self.coded_cells = coded_cells(layout.bins, layout.codes, layout.columns)

    @cached_property
    def scorer(self) -> RowLoss:
        return row_loss_of(self.objective, self.objective.measure)

    def retargeted(self, objective: Objective) -> "Workshop":
        return Workshop(self.layout, self._schema, objective, self._options, self.workers, self.n_rows)

    @cached_property
    def for_labels(self) -> "Workshop":
        """Serves `MemoryBatch.relabelled`."""
        n_rows = len(self.objective.targets)
        labels, weights = np.zeros((n_rows, 1)), np.ones(n_rows)
        return self.retargeted(Objective("misclassification", labels, np.array([2]), weights))
