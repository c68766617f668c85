"""Running the searches that a layout calls for on a batch, on several threads."""

from typing import NamedTuple

import numpy as np

from splitwood.criteria.median import Median
from splitwood.criteria.objective import for_worker
from splitwood.criteria.protocol import ABSOLUTE, Criterion
from splitwood.criteria.vector import Vector
from splitwood.grow.agenda import even_parts
from splitwood.grow.layout import Layout
from splitwood.grow.sapling import Found
from splitwood.grow.sorted_keys import SortedKeys
from splitwood.pinned import Pinned
from splitwood.split.histograms import Coded, search_histograms
from splitwood.split.level_runs import GRID_POINTS, search_level_runs, search_median_levels
from splitwood.split.records import CANDIDATE, COLUMN, N_SUMS, Rules, Scratch, Search, blank_records
from splitwood.split.sparse import search_sparse
from splitwood.split.thresholds import search_thresholds
from splitwood.threads import Workers
from splitwood.tree.records import LEVEL

_GRID_CELLS = 2**24  # bounds the table of a column with very many levels


class Task(NamedTuple):
    """A batch to search, in the forms that its layout has."""

    nodes: np.ndarray
    agenda: np.ndarray
    permits: np.ndarray
    found: Found
    rules: Rules
    keys: SortedKeys | None
    coded: Coded | None


def new_scratch(width: int, n_groups: int, n_entries: int, n_coded: int = 0) -> Scratch:
    """Pages that a search never touches cost nothing."""
    n_groups += 2
    return Scratch(
        sums=np.empty((N_SUMS, width)),
        right_sides=np.empty((max(n_entries, n_groups) + 1, 5)),
        table=np.zeros((n_groups, width)),
        codes=np.empty(n_groups, np.int64),
        order=np.empty(n_groups, np.int64),
        order_keys=np.empty(n_groups),
        sides=np.empty(n_groups, np.int8),
        filled=np.zeros(n_groups + 64, np.bool_),
        columns=np.empty(n_coded + 1, COLUMN),
    )


def new_found(nodes: np.ndarray, rules: Rules, n_columns: int, n_categories: int, n_threads: int) -> Found:
    """`n_columns` counts the kinds of linear and distance question too."""
    n_lanes, n_pools = n_threads, n_threads * (n_categories > 0)
    if rules.by_ratio:
        n_lanes, n_pools = n_columns * (1 + rules.multiway), n_categories * (1 + rules.multiway)
    return Found(
        blank_records((n_lanes, len(nodes)), CANDIDATE),
        np.empty((n_pools, nodes["stop"][-1] if n_pools else 0), LEVEL),
    )


def optional_code(criterion: Criterion, rules: Rules, n_categories: int) -> tuple[bool | None, bool | None]:
    """`Search.subsets` and `Search.multiway`."""
    if not n_categories:
        return None, None
    return None if hasattr(criterion, "fixed_widths") else True, rules.multiway or None


class Share(NamedTuple):
    """One thread's part of a batch: some of the nodes, or part `part` of `n_parts` of the columns."""

    thread: int
    agenda: np.ndarray
    part: int = 0
    n_parts: int = 1

    def of(self, columns: np.ndarray) -> np.ndarray:
        if self.n_parts == 1:
            return columns
        return columns[
            len(columns) * self.part // self.n_parts : len(columns) * (self.part + 1) // self.n_parts
        ]


def shares_of(nodes: np.ndarray, agenda: np.ndarray, n_threads: int, by_columns: bool) -> list[Share]:
    """Threads take nodes where that shares the work evenly, and columns otherwise."""
    parts, largest = even_parts(nodes, agenda, n_threads)
    if by_columns and largest * n_threads > 1.15:
        return [Share(thread, agenda, thread, n_threads) for thread in range(n_threads)]
    return [Share(thread, part) for thread, part in enumerate(parts)]


class Searcher:
    """The searches of one layout, with each thread's scratch."""

    _histograms = Pinned(search_histograms)
    _thresholds = Pinned(search_thresholds)
    _level_runs = Pinned(search_level_runs)

    def __init__(self, layout: Layout, source: Criterion, n_rows: int, is_wanted: bool) -> None:
        self._layout, self._n_rows, self._width = layout, n_rows, source.full_width()
        self._is_wanted = is_wanted  # or else only linear and distance questions are
        self.n_categories = int(np.count_nonzero(layout.columns["is_category"])) if layout.most_levels else 0
        self._n_groups = max(layout.most_levels, len(layout.bins.levels) if layout.bins else 0)
        if layout.sparse is not None:
            self._n_groups = layout.sparse.most_places
        if isinstance(source, Median) and layout.most_levels:
            n_outputs = len(source.ranked)
            points = min(max(_GRID_CELLS // (n_outputs * layout.most_levels), 8), GRID_POINTS)
            self._width = max(self._width, 2 + n_outputs * points)
        self._scratch: dict[int, Scratch] = {}

    def scratch(self, thread: int) -> Scratch:
        if thread not in self._scratch:
            n_coded = len(self._layout.bins.columns) if self._layout.bins else 0
            self._scratch[thread] = new_scratch(self._width, self._n_groups, self._n_rows, n_coded)
        return self._scratch[thread]

    def run(self, criterion: Criterion, task: Task, workers: Workers, n_threads: int) -> None:
        if not self._is_wanted:
            return
        if n_threads == 1:
            self._run_share(criterion, task, Share(0, task.agenda))
            return
        shares = shares_of(task.nodes, task.agenda, n_threads, by_columns=self._layout.sparse is None)
        workers.map(self._run_share, [(for_worker(criterion), task, share) for share in shares])

    def _run_share(self, criterion: Criterion, task: Task, share: Share) -> None:
        nodes, _, permits, found, rules, keys, coded = task
        layout, scratch = self._layout, self.scratch(share.thread)
        rest = permits, *found, rules, share.part, share.agenda
        code = optional_code(criterion, rules, self.n_categories)
        if coded is not None and layout.bins is not None and len(columns := share.of(layout.bins.columns)):
            self._histograms(criterion, Search(nodes, columns, *rest, *code), scratch, coded)
        if keys is None:
            return
        if layout.sparse is not None:
            run, bounds = keys.keys[keys.columns[0]["slot"]], np.empty((len(scratch.table), 2))
            search_sparse(
                criterion, Search(nodes, layout.columns, *rest), scratch, run, layout.sparse.places, bounds
            )
            return
        if len(columns := share.of(keys.thresholds)):
            self._thresholds(criterion, Search(nodes, columns, *rest), scratch, keys.keys)
        if self.n_categories and len(columns := share.of(keys.columns[keys.n_thresholds :])):
            search = Search(nodes, columns, *rest, *code)
            if isinstance(criterion, Median):
                ends = np.empty(len(criterion.ranked), np.int64)
                on_grid = Vector(np.empty((1, self._width)), criterion.masses, ABSOLUTE, False, ends)
                cell_of_rank = np.empty(criterion.ranks.shape, np.int64)
                search_median_levels(criterion, search, scratch, keys.keys, on_grid, cell_of_rank)
            else:
                self._level_runs(criterion, search, scratch, keys.keys)
