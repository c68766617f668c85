"""The rows that a picture summarises, and which of them reach each node."""

from collections.abc import Callable, Iterator, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from splitwood.compiled import kernel
from splitwood.plot.layout import Outline
from splitwood.table.cells import Cells, cell
from splitwood.table.target import read_classes, read_numbers, read_weights
from splitwood.tree.divided import arrivals, row_blocks
from splitwood.tree.model import Model
from splitwood.tree.records import LINEAR
from splitwood.tree.route import measure
from splitwood.tree.tree import Tree


class Sample(NamedTuple):
    """`targets` is (rows, outputs): numbers, or classes as `positions_among` gives them."""

    cells: Cells
    targets: np.ndarray
    weight: np.ndarray


class Observed(NamedTuple):
    """One output of the rows at a node. A divided row has a share below 1, and that share of its weight."""

    rows: np.ndarray
    share: np.ndarray
    target: np.ndarray
    weight: np.ndarray


def read_sample(
    model: Model, X: Any, y: Any, sample_weight: Any = None, cells: Cells | None = None
) -> Sample:
    """`cells` are X's, where more is needed than the columns that the tree uses."""
    if X is None or y is None:
        raise ValueError("Pass both X and y, or neither.")
    cells = cells or model.cells(X)
    weight = read_weights(sample_weight, cells.n_rows)
    targets = _read_targets(model, y, cells.n_rows)
    return Sample(cells, targets, np.ones(cells.n_rows) if weight is None else weight)


def read_test(model: Model, test: Any, read: Callable[[Model, Any], Cells] = Model.cells) -> Sample:
    if not isinstance(test, tuple | list) or len(test) not in (2, 3):
        raise TypeError("test must be (X, y) or (X, y, sample_weight).")
    X, y, sample_weight = (*test, None)[:3]
    return read_sample(model, X, y, sample_weight, read(model, X))


def _read_targets(model: Model, y: Any, n_rows: int) -> np.ndarray:
    given, targets = (read_numbers if model.target.classes is None else read_classes)(y, n_rows)
    if targets.shape[1] != model.tree.n_outputs:
        raise ValueError(f"y has {targets.shape[1]} columns, but the model has {model.tree.n_outputs}.")
    for at, (found, known) in enumerate(zip(given.classes or (), model.target.classes or (), strict=True)):
        codes = positions_among(found, known)
        if (codes == len(known)).all():
            raise ValueError(
                f"y has labels such as {found.tolist()[0]!r}, and none of the model's classes, "
                f"such as {known.tolist()[0]!r}."
            )
        targets[:, at] = codes[targets[:, at]]
    return targets


def positions_among(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each label's position in the classes; one past the last for a label that is not there."""
    positions = {label: position for position, label in enumerate(classes.tolist())}
    return np.array([positions.get(label, len(classes)) for label in labels.tolist()])


def read_row(model: Model, row: Any, sample: Sample | None) -> tuple[Cells, int]:
    """Cells, and the place in them of one row: a position in the sample, a mapping, or a table of one row."""
    if isinstance(row, Integral):
        if sample is None or not 0 <= int(row) < sample.cells.n_rows:
            raise ValueError(f"row={row} must be the position of a row in X, counted from 0.")
        return sample.cells, int(row)
    if getattr(row, "ndim", 2) == 1 and hasattr(row, "to_dict") and model.schema.named:
        row = row.to_dict()
    if isinstance(row, Mapping):
        import pyarrow as pa

        row = pa.table({str(name): pa.array([value], from_pandas=True) for name, value in row.items()})
    elif getattr(row, "ndim", 2) == 1 or (isinstance(row, list | tuple) and np.ndim(row) == 1):
        row = [list(row)]
    cells = model.cells(row)
    if cells.n_rows != 1:
        raise ValueError(f"row must be one row, not {cells.n_rows:,}.")
    return cells, 0


def check_output(model: Model, output: int) -> None:
    if not isinstance(output, Integral) or not 0 <= output < model.tree.n_outputs:
        raise ValueError(f"output must be from 0 to {model.tree.n_outputs - 1}, got {output!r}.")


def by_node(tree: Tree, outline: Outline, sample: Sample, output: int) -> Iterator[tuple[int, Observed]]:
    """The rows at each node of an outline, children first."""
    shown = np.array(list(outline))
    closed = np.ones(tree.node_count, np.bool_)
    closed[shown] = [not children for children in outline.values()]
    top = tree.collapsed(closed)
    parts = []
    for block in row_blocks(top, np.flatnonzero(sample.weight)):
        reached = arrivals(top, sample.cells, block)
        parts.append((shown[reached.leaf], np.repeat(block, np.diff(reached.start)), reached.share))
    ends, rows, shares = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(ends, kind="stable")
    bounds = np.searchsorted(ends[order], np.arange(tree.node_count + 1))
    entries: dict[int, np.ndarray] = {}
    for node, children in reversed(outline.items()):
        own = order[bounds[node] : bounds[node + 1]]
        at = entries[node] = np.concatenate([own, *(entries.pop(child) for child in children)])
        here = rows[at]
        yield node, Observed(here, shares[at], sample.targets[here, output], shares[at] * sample.weight[here])


def nodes_of_row(model: Model, cells: Cells, row: int) -> set[int]:
    """Every node that a row, or a part of it, passes."""
    passed = {0}
    for node in arrivals(model.tree, cells, np.array([row])).leaf.tolist():
        while node not in passed:
            passed.add(node)
            node = int(model.tree.parent[node])
    return passed


def asked_values(tree: Tree, node: int, cells: Cells, rows: np.ndarray) -> np.ndarray:
    """What a node's own question reads of each row: a cell, or a formula's number."""
    question = int(tree.nodes["question"][node])
    if tree.questions["kind"][question] < LINEAR:
        return column_cells(cells, int(tree.questions["column"][question]), rows)
    values = np.empty(len(rows))
    _measure_rows(tree.questions, question, tree.terms, cells, rows, values)
    return values


def column_cells(cells: Cells, column: int, rows: np.ndarray) -> np.ndarray:
    values = np.empty(len(rows))
    _read_rows(cells, column, rows, values)
    return values


@kernel
def _read_rows(cells: Cells, column: int, rows: np.ndarray, out: np.ndarray) -> None:
    for at in range(len(rows)):
        out[at] = cell(cells, rows[at], column)


@kernel
def _measure_rows(
    questions: np.ndarray, question: int, terms: np.ndarray, cells: Cells, rows: np.ndarray, out: np.ndarray
) -> None:
    for at in range(len(rows)):
        out[at] = measure(questions[question], terms, cells, rows[at])
