"""The one form of rules: what a row must be like to take a branch, or a whole path.

Bounds are in cells, as `Column` describes them. `tree/wording.py` puts them in the user's words.
"""

import math
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from splitwood.table.schema import Column, Level
from splitwood.tree.model import as_model
from splitwood.tree.records import EUCLIDEAN, LEVELS, LINEAR, MANHATTAN, THRESHOLD

Measure = Literal["linear", "euclidean", "manhattan"]
_MEASURES: dict[int, Measure] = {LINEAR: "linear", EUCLIDEAN: "euclidean", MANHATTAN: "manhattan"}
_NO_CODES: frozenset[int] = frozenset()


class Term(NamedTuple):
    """factor * (cell - centre)"""

    position: int
    column: Column
    factor: float
    centre: float


class Formula(NamedTuple):
    """The number that a linear or distance question computes."""

    measure: Measure
    terms: tuple[Term, ...]


class Condition(NamedTuple):
    """A test of one column, or of a formula whose first column is `column`.

    A category passes with a level in `codes` and fails with one in `barred`. Anything else passes if
    low < value <= high, where None is no bound. A missing cell, or a level in neither set, gives no answer.
    """

    position: int
    column: Column
    formula: Formula | None = None
    low: float | None = None
    high: float | None = None
    codes: frozenset[int] = _NO_CODES
    barred: frozenset[int] = _NO_CODES
    missing: float = 0.0  # how much of a row with no answer passes: 0, 1, or a divided row's share
    by_surrogate: bool = False  # surrogates are asked first, and `missing` is for rows that answer none
    notable: bool = False  # training saw gaps here, or they do not follow the last of the heaviest branches

    @property
    def on_levels(self) -> bool:
        return self.formula is None and self.column.kind == "category"

    @property
    def levels(self) -> list[Level]:
        return [self.column.levels[code] for code in sorted(self.codes)]

    @property
    def positions(self) -> list[int]:
        """The columns that it reads."""
        return [self.position] if self.formula is None else [term.position for term in self.formula.terms]

    @property
    def subject(self) -> object:
        """Equal for conditions that test the same thing, and so can be merged."""
        if self.formula is None:
            return self.position
        return self.formula.measure, *((t.position, t.factor, t.centre) for t in self.formula.terms)

    @property
    def passes_no_value(self) -> bool:
        if self.low is not None:
            return self.low >= (math.inf if self.high is None else self.high)
        return not self.codes and self.on_levels


_condition = partial(tuple.__new__, Condition)  # from all its fields, in half the time


class Surrogate(NamedTuple):
    """A stand-in question. `condition` sends a row down the branch; any other answer sends it elsewhere."""

    condition: Condition
    agreement: float
    adjusted_agreement: float


class Conditions:
    """The conditions of a fitted model. A branch is named by the node that it leads to."""

    def __init__(self, fitted: Any) -> None:
        model = as_model(fitted)
        self._tree, self._columns = model.tree, model.schema.columns
        self._weights = model.tree.nodes["weight"]
        self._siblings = lru_cache(256)(self.branches)  # a node may have a hundred children

    def branches(self, node: int) -> list[Condition]:
        """The condition for each of a node's children; none for a leaf."""
        nodes = self._tree.nodes
        first, n_children, question, n_questions, missing_child, notable, _, weight = nodes.item(node)[:8]
        if n_children == 0:
            return []
        weights = self._weights[first : first + n_children].tolist()
        if self._tree.divides:
            shares = [part / weight for part in weights]
        else:
            shares = [0.0] * n_children
            shares[missing_child] = 1.0
            notable |= missing_child != n_children - 1 - weights[::-1].index(max(weights))
        return self._tests(question, shares, n_questions > 1, notable)

    def branch(self, node: int) -> Condition:
        """What takes a row from a node's parent to the node."""
        parent, child = self._place(node)
        return self._siblings(parent)[child]

    def surrogates(self, node: int) -> list[Surrogate]:
        """What stands in for `branch(node)` when a row cannot answer it, best first."""
        parent, child = self._place(node)
        first, questions = self._tree.nodes["question"][parent] + 1, self._tree.questions
        return [
            Surrogate(tests[child], *questions.item(at)[-2:])
            for at, tests in enumerate(self.stand_ins(parent), first)
        ]

    def stand_ins(self, node: int) -> list[list[Condition]]:
        """As `branches`, for each of the node's surrogates."""
        _, n_children, question, n_questions = self._tree.nodes.item(node)[:4]
        asked = range(question + 1, question + n_questions)
        return [self._tests(at, [0.0] * n_children, False, False) for at in asked]

    def path(self, node: int) -> list[Condition]:
        """All that takes a row from the root to a node, with one condition for each column or formula."""
        return merged(self.branch(step) for step in self.lineage(node)[1:])

    def lineage(self, node: int) -> list[int]:
        """The nodes from the root to this one."""
        nodes = [node]
        while nodes[-1]:
            nodes.append(int(self._tree.parent[nodes[-1]]))
        return nodes[::-1]

    def _place(self, node: int) -> tuple[int, int]:
        if not 0 < node < self._tree.node_count:
            raise ValueError(f"No branch leads to node {node}.")
        parent = int(self._tree.parent[node])
        return parent, node - int(self._tree.nodes["first_child"][parent])

    def _tests(
        self, question: int, shares: list[float], by_surrogate: bool, notable: bool
    ) -> list[Condition]:
        """One for each child, with its entry of `shares` as `missing`."""
        kind, flipped, position, start, stop, threshold, _, _ = self._tree.questions.item(question)
        column, make = self._columns[position], _condition
        if kind == LEVELS:
            groups: list[list[int]] = [[] for _ in shares]
            for code, child in self._tree.levels[start:stop].tolist():
                groups[child].append(code)
            seen = frozenset().union(*groups)
            return [
                make((position, column, None, None, None, codes, seen - codes, share, by_surrogate, notable))
                for codes, share in zip(map(frozenset, groups), shares, strict=True)
            ]
        formula = None if kind == THRESHOLD else self._formula(kind, self._tree.terms[start:stop])
        sides: list[tuple[float | None, float | None]]
        sides = [(None, None if threshold == math.inf else threshold), (threshold, None)]
        if flipped:
            sides.reverse()
        # A surrogate with two answers sends nothing to a multiway node's other children.
        sides += [(math.inf, None)] * (len(shares) - 2)
        return [
            make((position, column, formula, low, high, _NO_CODES, _NO_CODES, share, by_surrogate, notable))
            for (low, high), share in zip(sides, shares, strict=True)
        ]

    def _formula(self, kind: int, terms: np.ndarray) -> Formula:
        parts = (Term(at, self._columns[at], factor, centre) for at, factor, centre in terms.tolist())
        return Formula(_MEASURES[kind], tuple(parts))


def merged(conditions: Iterable[Condition]) -> list[Condition]:
    """One condition for each column or formula, in the order in which they were first asked."""
    found: dict[object, Condition] = {}
    for condition in conditions:
        found[condition.subject] = narrowed(found.get(condition.subject), condition)
    return list(found.values())


def narrowed(earlier: Condition | None, later: Condition) -> Condition:
    """The condition that holds where both do. Its `codes` name every known level that surely passes."""
    position, column, formula, low, high, codes, barred, missing, by_surrogate, notable = later
    if missing == 1 and not by_surrogate and later.on_levels:  # it takes the levels that its node did not see
        codes = (frozenset(range(len(column.levels))) if earlier is None else earlier.codes) - barred
        later = later._replace(codes=codes)
    if earlier is None:
        return later
    return _condition(
        (
            position,
            column,
            formula,
            low if earlier.low is None else earlier.low if low is None else max(earlier.low, low),
            high if earlier.high is None else earlier.high if high is None else min(earlier.high, high),
            earlier.codes and earlier.codes & codes,
            earlier.barred | barred if barred else earlier.barred,
            earlier.missing * missing,
            (earlier.by_surrogate or by_surrogate) and _admits_gaps(earlier) and _admits_gaps(later),
            earlier.notable or notable,
        )
    )


def _admits_gaps(condition: Condition) -> bool:
    return condition.by_surrogate or condition.missing > 0
