"""The shape of the query: an inner SELECT finds the leaf, and an outer one looks up its answers.

CASE, AND and arithmetic read the same in every dialect, and are joined as text: a syntax tree of them takes
many times as long to build and print.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from sqlglot import exp

from splitwood.collector import collector_paused
from splitwood.export.choices import choices, output_names
from splitwood.export.sql_cells import ROW, Engine
from splitwood.export.sql_terms import Terms
from splitwood.tree.model import TIE, Model

# SQL Server nests CASE ten deep, and a test may need three levels for surrogates and markers.
_CASE_NESTING = 7
# SQLite's parser holds 100 symbols. A bracket costs it least when it comes first, so the deepest term leads.
_SUM_NESTING = 10
# Engines refuse, or run out of stack on, chains of about a thousand operators.
_LONGEST_CHAIN = 16
_LONGEST_NAME = 63  # bytes; PostgreSQL cuts off the rest
_OUTER, _INNER, _INDENT = "\n  ", "\n    ", "  "  # what starts a line


class _Route(NamedTuple):
    """Steps down from a node, each as (parent, child, whether it is tried last), and where they end."""

    steps: tuple[tuple[int, int, bool], ...]
    end: int


class _Layer(NamedTuple):
    """The routes from `top` that one level of nesting holds."""

    top: int
    routes: list[_Route]
    margin: str


@collector_paused()
def query(model: Model, dialect: str, table: Sequence[str], keep: Sequence[str] | None) -> str:
    engine = Engine(dialect)
    writer = _Writer(model, engine)
    taken = {name.casefold() for name in (model.schema.names if keep is None else keep)}
    leaf = _unused("leaf", taken)
    inner: dict[str, str] = {}
    outer: dict[str, str] = {}
    for output, (name, class_names) in enumerate(zip(*output_names(model), strict=True)):
        prediction, shares = _unused(name, taken), [_unused(name, taken) for name in class_names]
        amounts = zip(shares or [prediction], model.tree.value[:, output].T.tolist(), strict=False)
        if model.tree.divides:
            inner |= {name: engine.cast(writer.mean(values), "DOUBLE") for name, values in amounts}
            if shares:
                outer[prediction] = writer.likeliest(shares, output)
            continue
        if shares:
            labels = model.node_predictions.reshape(model.tree.node_count, -1)[:, output]
            outer[prediction] = writer.looked_up(leaf, labels.tolist())
        outer |= {name: engine.cast(writer.looked_up(leaf, values), "DOUBLE") for name, values in amounts}

    def select(added: dict[str, str], kept: Sequence[str] | None, margin: str) -> str:
        """Ours come first: if the table has a column of the same name, engines take the first or refuse."""
        columns = [f"{value} AS {engine.name(name)}" for name, value in added.items()]
        columns += [f"{ROW}.*"] if kept is None else map(engine.cell, kept)
        return "SELECT" + ",".join(margin + column for column in columns)

    parts = (exp.to_identifier(part, quoted=True) for part in reversed(table))
    source = engine.sql(exp.Table(**dict(zip(("this", "db", "catalog"), parts, strict=False))))
    found = f"{select(inner | {leaf: writer.leaf()}, keep, _INNER)}{_OUTER}FROM {source} AS {ROW}"
    guards = [guard for at in model.tree.used_columns if (guard := engine.guard(model.schema.columns[at]))]
    if guards:
        found += f"{_OUTER}WHERE {_chained(f'{_INNER}AND ', guards)}"
    return f"{select(outer, None, _OUTER)}\nFROM ({_OUTER}{found}\n) AS {ROW}" if outer else found


class _Writer:
    def __init__(self, model: Model, engine: Engine) -> None:
        self._model, self._engine, self._terms = model, engine, Terms(engine, model.schema)
        self._choices = choices(model)
        self._heights, parent = [0] * model.tree.node_count, model.tree.parent.tolist()
        for node in range(len(parent) - 1, 0, -1):
            self._heights[parent[node]] = max(self._heights[parent[node]], self._heights[node] + 1)
        # Routes share their first steps, and classes share them all.
        self._takes, self._share, self._plan = cache(self._taking), cache(self._sharing), cache(self._planned)
        self._constant = lru_cache(2**12, typed=True)(engine.constant)

    def leaf(self) -> str:
        """The routes from a node are tried in order, so one that ends a choice needs no test of its own."""
        done: dict[int, str] = {}
        for top, routes, margin in self._plan(_CASE_NESTING):
            *ends, otherwise = (done.pop(end, str(end)) for _, end in routes)
            tests = (
                _chained(" AND ", [self._takes(node, child) for node, child, is_last in steps if not is_last])
                for steps, _ in routes[:-1]
            )
            done[top] = _case(zip(tests, ends, strict=True), otherwise, margin)
        return done.get(0, "0")

    def mean(self, values: list[float]) -> str:
        """The leaves' values, weighted by the share of the row that reaches each. Zeros are left out."""
        done = {node: self._engine.number(value) for node, value in enumerate(values) if value}
        for top, routes, margin in self._plan(_SUM_NESTING):
            products = [
                f"{done.pop(end)} * {_chained(' * ', [self._share(node, child) for node, child, _ in steps])}"
                for steps, end in sorted(routes, key=lambda route: -self._heights[route.end])
                if end in done
            ]
            done.pop(top, None)
            if products:
                done[top] = f"({margin}{_INDENT}{_chained(f'{margin}{_INDENT}+ ', products)}{margin})"
        return done.get(0, "0")

    def looked_up(self, leaf: str, values: list) -> str:
        leaves = self._model.tree.is_leaf.nonzero()[0].tolist()
        picks = "".join([f"{_INNER}WHEN {at} THEN {self._constant(values[at])}" for at in leaves])
        return f"CASE {self._engine.cell(leaf)}{picks}{_OUTER}END"

    def likeliest(self, shares: list[str], output: int) -> str:
        """The first class that no later one beats by more than rounding."""
        assert self._model.target.classes is not None
        *labels, last = map(self._engine.constant, self._model.target.classes[output].tolist())
        cells, tie = [self._engine.cell(name) for name in shares], self._engine.number(TIE)
        tests = [
            _chained(" AND ", [f"{own} >= {rival} - {tie}" for rival in cells[at + 1 :]])
            for at, own in enumerate(cells[:-1])
        ]
        return _case(zip(tests, labels, strict=True), last, _OUTER) if tests else last

    def _taking(self, node: int, child: int) -> str:
        choice, test = self._choices[node], self._terms.test
        if not choice.has_surrogates and child != choice.default:
            return next((test(condition) for condition, taker in choice.tests if taker == child), "0 = 1")
        picks = ((test(condition), taker) for condition, taker in choice.deciding)
        return f"{_case(picks, choice.default)} = {child}"

    def _sharing(self, node: int, child: int) -> str:
        choice = self._choices[node]
        picks = ((self._terms.test(condition), int(taker == child)) for condition, taker in choice.tests)
        return self._engine.cast(_case(picks, self._engine.number(choice.shares[child])), "DOUBLE")

    def _planned(self, nesting: int) -> list[_Layer]:
        """Cuts the tree into layers, the lowest first. A shallow tree keeps its own shape."""
        height = self._heights
        layers, tops = [], [(0, nesting)] if height[0] else []
        for top, room in tops:
            routes = self._routes_from(top, math.ceil(height[top] / room))
            layers.append(_Layer(top, routes, _INNER + _INDENT * (nesting - room)))
            tops += [(end, room - 1) for _, end in routes if height[end]]
        return layers[::-1]

    def _routes_from(self, top: int, length: int) -> list[_Route]:
        """Depth first. A choice's last child needs no test, so it is the deepest, or else the default."""
        routes, waiting = [], [_Route((), top)]
        while waiting:
            steps, node = route = waiting.pop()
            if len(steps) == length or node not in self._choices:
                routes.append(route)
                continue
            below, last = self._choices[node].shares, self._choices[node].default
            if len(steps) + 1 < length:
                last = max((last, *below), key=self._heights.__getitem__)
            children = [last, *(child for child in reversed(below) if child != last)]
            waiting += [_Route((*steps, (node, child, child == last)), child) for child in children]
        return routes


def _case(picks: Iterable[tuple[str, object]], otherwise: object, margin: str | None = None) -> str:
    """On one line, unless there is a `margin` to start others with."""
    inside, outside = (" ", " ") if margin is None else (margin + _INDENT, margin)
    whens = "".join([f"{inside}WHEN {test} THEN {result}" for test, result in picks])
    return f"CASE{whens}{inside}ELSE {otherwise}{outside}END"


def _chained(operator: str, parts: list[str]) -> str:
    """`a op b op c`, in bracketed groups if it is long."""
    while len(parts) > _LONGEST_CHAIN:
        starts = range(0, len(parts), _LONGEST_CHAIN)
        parts = [f"({operator.join(parts[start : start + _LONGEST_CHAIN])})" for start in starts]
    return operator.join(parts)


def _unused(name: str, taken: set[str]) -> str:
    """A name that no engine confuses with one already taken. Takes it."""
    found, count = name.encode()[:_LONGEST_NAME].decode(errors="ignore"), 1
    while found.casefold() in taken:
        count += 1
        found = name.encode()[: _LONGEST_NAME - len(f"_{count}")].decode(errors="ignore") + f"_{count}"
    taken.add(found.casefold())
    return found
