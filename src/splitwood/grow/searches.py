"""Running the searches that a layout calls for on a batch, on several threads."""

import numpy as np

from splitwood.criteria.median import Median
from splitwood.criteria.objective import for_worker
from splitwood.criteria.protocol import ABSOLUTE, Criterion
from splitwood.criteria.vector import Vector
from splitwood.grow.agenda import even_parts
from splitwood.grow.layout import Layout
from splitwood.grow.options import Options
from splitwood.grow.sapling import Found
from splitwood.grow.sorted_keys import SortedKeys
from splitwood.pinned import Pinned
from splitwood.split.histograms import Coded, search_histograms
from splitwood.split.level_runs import GRID_POINTS, search_level_runs, search_median_levels
from splitwood.split.records import (
    CANDIDATE,
    COLUMN,
    MOST_LEVELS_TRIED_IN_FULL,
    N_SUMS,
    LevelCode,
    Rules,
    Scratch,
    Search,
    blank_records,
)
from splitwood.split.sparse import search_sparse
from splitwood.split.thresholds import search_thresholds
from splitwood.threads import Workers
from splitwood.tree.records import LEVEL

_GRID_CELLS = 2**24  # bounds the table of a column with very many levels
_CLOSE = 2.0**-20  # of a node's loss

Forms = tuple[SortedKeys | None, Coded | None]  # of a batch, as far as its layout has them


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


def new_found(
    shape: tuple[int, int], rules: Rules, n_columns: int, n_categories: int, n_threads: int
) -> Found:
    """`shape` is the batch's nodes and entries. `n_columns` counts the kinds of derived question too."""
    n_lanes, n_pools = n_threads, n_threads * (n_categories > 0)
    if rules.by_ratio:
        n_lanes, n_pools = n_columns * (1 + rules.multiway), n_categories * (1 + rules.multiway)
    return Found(blank_records((n_lanes, shape[0]), CANDIDATE), np.empty((n_pools, shape[1]), LEVEL))


def level_code(criterion: Criterion, multiway: bool, most_groups: int) -> LevelCode:
    """`most_groups` counts the levels of any category column and its missing cells; 0 if there is none."""
    subsets = most_groups > 0 and not hasattr(criterion, "fixed_widths")
    needs = subsets, subsets and most_groups > MOST_LEVELS_TRIED_IN_FULL, multiway and most_groups > 0
    return LevelCode(*[True if is_needed else None for is_needed in needs])


def _share_of(columns: np.ndarray, part: int, n_parts: int) -> np.ndarray:
    if n_parts == 1:
        return columns
    return columns[len(columns) * part // n_parts : len(columns) * (part + 1) // n_parts]


def _close_calls(search: Search, n_lanes: int) -> np.ndarray:
    """The nodes whose two best lanes gain almost the same. One lane must search those again.

    Ties are within a tolerance, so among near ties the winner depends on the order of comparing them.
    """
    offers = search.candidates[:n_lanes, search.agenda]
    *_, second, best = np.sort(np.where(offers["n_children"] > 0, offers["gain"], -np.inf), axis=0)
    return search.agenda[second > best - _CLOSE * search.nodes["loss"][search.agenda]]


class Searcher:
    """The searches of one layout, with each thread's scratch."""

    _histograms = Pinned(search_histograms)
    _thresholds = Pinned(search_thresholds)
    _level_runs = Pinned(search_level_runs)

    def __init__(self, layout: Layout, source: Criterion, n_rows: int, options: Options) -> None:
        self._layout, self._n_rows, self._width = layout, n_rows, source.full_width()
        self._is_wanted = "axis" in options.predicates  # or else only linear and distance questions are
        self.n_categories = int(np.count_nonzero(layout.columns["is_category"])) if layout.most_levels else 0
        self._code = level_code(source, options.multiway, layout.most_levels and layout.most_levels + 1)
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

    def run(
        self, criterion: Criterion, search: Search, forms: Forms, workers: Workers, n_threads: int
    ) -> None:
        """Threads take nodes where that shares the work evenly, and else a lane of columns each."""
        if not self._is_wanted:
            return
        if n_threads == 1:
            self._run_share(criterion, search, forms, 0, 1)
            return
        parts, largest = even_parts(search.nodes, search.agenda, n_threads)
        if self._layout.sparse is None and largest * n_threads > 1.15:
            shares, n_lanes = [search._replace(lane=lane) for lane in range(n_threads)], n_threads
        else:
            shares, n_lanes = [search._replace(agenda=part) for part in parts], 1
        workers.map(
            self._run_share,
            [(for_worker(criterion), share, forms, thread, n_lanes) for thread, share in enumerate(shares)],
        )
        if n_lanes > 1 and not search.rules.by_ratio and len(close := _close_calls(search, n_lanes)):
            search.candidates[:n_lanes, close] = np.zeros((), CANDIDATE)
            self._run_share(criterion, search._replace(agenda=close), forms, 0, 1)

    def _run_share(
        self, criterion: Criterion, search: Search, forms: Forms, thread: int, n_lanes: int
    ) -> None:
        (keys, coded), layout, scratch = forms, self._layout, self.scratch(thread)
        if coded and layout.bins and len(columns := _share_of(layout.bins.columns, search.lane, n_lanes)):
            self._histograms(criterion, search, columns, scratch, coded, self._code)
        if keys is None:
            return
        if layout.sparse is not None:
            run, bounds = keys.keys[keys.columns[0]["slot"]], np.empty((len(scratch.table), 2))
            search_sparse(criterion, search, layout.columns, scratch, run, layout.sparse.places, bounds)
            return
        if len(columns := _share_of(keys.thresholds, search.lane, n_lanes)):
            self._thresholds(criterion, search, columns, scratch, keys.keys)
        if len(keys.categories) and len(columns := _share_of(keys.categories, search.lane, n_lanes)):
            common = criterion, search, columns, scratch, keys.keys, self._code
            if isinstance(criterion, Median):
                ends = np.empty(len(criterion.ranked), np.int64)
                on_grid = Vector(np.empty((1, self._width)), criterion.masses, ABSOLUTE, False, ends)
                search_median_levels(*common, on_grid, np.empty(criterion.ranks.shape, np.int64))
            else:
                self._level_runs(*common)
