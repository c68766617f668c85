"""The best tree of any depth: branch and bound over the root's cuts, down to the compiled last two levels."""

import hashlib
import heapq
import math
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from splitwood.search.optimal.lines import NO_MORE_LINES, Line, divided, empty_line, key_of_cut, lay_line
from splitwood.search.optimal.losses import width
from splitwood.search.optimal.records import LEFT, NO_COLUMN, RIGHT, Cut, Plan, Problem
from splitwood.search.optimal.shallow import ROOT, Task, advance, begin, empty_workspace

_MOST_REMEMBERED = 200_000  # outcomes, of some hundred bytes each


class Size(NamedTuple):
    """The most that a tree may have."""

    depth: int
    leaves: int

    def reachable(self) -> "Size":
        leaves = min(self.leaves, 2**self.depth)
        return Size(min(self.depth, leaves - 1), leaves)

    def divisions(self) -> list[tuple["Size", "Size"]]:
        """The ways for two children to share the leaves."""
        most = min(2 ** (self.depth - 1), self.leaves - 1)
        return [
            (Size(self.depth - 1, left), Size(self.depth - 1, self.leaves - left))
            for left in range(self.leaves - most, most + 1)
        ]


class Outcome(NamedTuple):
    plan: Plan | None  # the best tree, if it costs less than the limit
    floor: float  # takes no account of the least sizes of nodes, which more rows could meet


class Stretch(NamedTuple):
    """The untried cuts strictly between two of a line's."""

    column: int
    variant: int
    sizes: tuple[Size, Size]
    low: int
    high: int
    left_floor: float  # at `low`
    right_floor: float  # at `high`


class Search:
    """Exact until `deadline`. It recurses once for each level of `max_depth`, which is small."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self.terms, self._columns = problem, problem.terms, problem.columns
        n_columns, self._n_rows = problem.columns.rank.shape
        self._work = empty_workspace(n_columns, self._n_rows, width(problem.loss))
        self._known: dict[tuple[bytes, Size], tuple[Outcome, float]] = {}
        self.deadline, self.timed_out = math.inf, False
        # A node of one row compiles the kernels, before any clock runs.
        self.solve(np.zeros((n_columns, 1), np.uint32), Size(3, 8), math.inf)

    def solve(self, order: np.ndarray, size: Size, limit: float, floor: float = 0.0) -> Outcome:
        """The best tree for a node, if it costs less than `limit`. `floor` is one that is already known."""
        bar, size = limit - self.terms.tolerance, size.reachable()
        if floor >= bar or self._is_late():
            return Outcome(None, floor)
        key = hashlib.blake2b(order[0].data, digest_size=16).digest(), size
        if key in self._known:
            known, searched_below = self._known[key]
            floor = max(floor, known.floor)
            if known.plan or max(searched_below, floor) >= bar:
                return Outcome(known.plan if known.plan and known.plan.cost < bar else None, floor)
        search = self._solve_shallow if size.depth <= 2 else self._solve_deep
        plan, found = search(order, size, limit, floor)
        if len(self._known) >= _MOST_REMEMBERED:
            self._known.clear()
        self._known[key] = Outcome(plan, max(floor, found)), bar
        return self._known[key][0]

    def children(self, order: np.ndarray, cut: Cut) -> tuple[np.ndarray, np.ndarray]:
        return divided(order, order[0, cut.sends_left(self._columns, order[0])], self._n_rows)

    def _is_late(self) -> bool:
        """Once it is, plans are still valid trees, but floors mean nothing and nothing reads them."""
        self.timed_out = time.monotonic() >= self.deadline
        return self.timed_out

    def _solve_shallow(self, order: np.ndarray, size: Size, limit: float, known_floor: float) -> Outcome:
        work, plan, floor = self._work, None, math.inf
        for leaf_child in (LEFT, RIGHT) if size.leaves == 3 else (ROOT,):
            task = Task(order, size.leaves, leaf_child, known_floor)
            begin(work, limit)
            while not advance(self._problem, task, work) and not self._is_late():
                pass
            left, right, root = work.best.tolist()
            if root[0] < limit:
                plan, limit = _plan_of(root, (_plan_of(left), _plan_of(right))), root[0]
            floor = min(floor, float(work.progress["floor"][0]))
        return Outcome(plan, floor)

    def _solve_deep(self, order: np.ndarray, size: Size, limit: float, known_floor: float) -> Outcome:
        """Always halves the stretch with the lowest floor, so none is opened that the best tree rules out."""
        terms, line = self.terms, empty_line(order.shape[1])
        best, floor = self.solve(order, size._replace(depth=size.depth - 1), limit, known_floor)
        limit = best.cost if best else limit
        waiting = [
            (2 * terms.leaf_price, turn, whole) for turn, whole in enumerate(self._lines(order, size, line))
        ]
        turn = len(waiting)
        while waiting and max(waiting[0][0], known_floor) < limit - terms.tolerance and not self._is_late():
            stretch = heapq.heappop(waiting)[-1]
            lay_line(self._columns, order, stretch.column, stretch.variant, line)
            middle = (stretch.low + stretch.high) // 2
            position = int(line.cuts[middle])
            low, high = divided(order, line.rows[:position], self._n_rows)
            # Above its limit, a side rules out every cut from here to that end of the stretch.
            left = self.solve(low, stretch.sizes[LEFT], limit - stretch.right_floor, stretch.left_floor)
            right = self.solve(high, stretch.sizes[RIGHT], limit - stretch.left_floor, stretch.right_floor)
            floor = min(floor, left.floor + right.floor)
            if left.plan and right.plan and order.shape[1] >= terms.min_split_rows:
                cost = left.plan.cost + right.plan.cost
                if cost < limit - terms.tolerance:
                    key = int(key_of_cut(self._columns, stretch.column, line, position))
                    cut = Cut(stretch.column, key, stretch.variant == 1)
                    best, limit = Plan(cost, cut, (left.plan, right.plan)), cost
            below = stretch._replace(high=middle, right_floor=right.floor)
            for part in (below, stretch._replace(low=middle, left_floor=left.floor)):
                if part.high - part.low > 1:
                    heapq.heappush(waiting, (part.left_floor + part.right_floor, turn := turn + 1, part))
        return Outcome(best, min(floor, waiting[0][0]) if waiting else floor)

    def _lines(self, order: np.ndarray, size: Size, line: Line) -> Iterator[Stretch]:
        price, divisions = self.terms.leaf_price, size.divisions()
        for column in self._work.favourites[ROOT].tolist():
            variant = 0
            while (n_cuts := lay_line(self._columns, order, column, variant, line)) != NO_MORE_LINES:
                if self._is_late():
                    return
                for sizes in divisions if n_cuts else ():
                    yield Stretch(column, variant, sizes, 0, n_cuts + 1, price, price)
                variant += 1


def _plan_of(choice: tuple[Any, ...], children: tuple[Plan, ...] = (Plan(math.inf), Plan(math.inf))) -> Plan:
    cost, column, key, missing_left = choice
    return Plan(cost) if column == NO_COLUMN else Plan(cost, Cut(column, key, missing_left), children)
