"""The training columns in a few words each."""

from typing import NamedTuple

import numpy as np

from splitwood.analysis.withholding import FEW_ROWS
from splitwood.plot.key import short_number
from splitwood.plot.sample import Sample, column_cells
from splitwood.table.schema import Column
from splitwood.tree.model import Model
from splitwood.tree.values import cell_text, printable, share_text

_MAX_UNUSED, _COMMON_LEVELS = 200, 3
_DAY = 86_400e6
_KINDS = {"boolean": "true or false", "datetime": "date", "ordered": "ordered levels", "category": "levels"}


class Sortable(NamedTuple):
    text: str
    order: float | str = ""


class ColumnSummary(NamedTuple):
    name: str
    kind: str
    missing: Sortable
    text: str


def summarise(model: Model, sample: Sample) -> list[ColumnSummary]:
    """The columns that the tree uses, then the first of the others, of which no value is given."""
    used, rows = model.tree.used_columns, np.flatnonzero(sample.weight)
    unused = np.setdiff1d(np.arange(len(model.schema.columns)), used)[:_MAX_UNUSED]
    found = []
    for at, position in enumerate([*used.tolist(), *unused.tolist()]):
        column, cells = model.schema.columns[position], column_cells(sample.cells, position, rows)
        present = cells[~np.isnan(cells)]
        share = 1 - len(present) / len(cells)
        text = _described(column, present) if at < len(used) else "not used by the tree"
        kind = _KINDS.get(column.kind, column.kind)
        found.append(
            ColumnSummary(printable(column.name), kind, Sortable(share_text(share), round(share, 6)), text)
        )
    return found


def _described(column: Column, present: np.ndarray) -> str:
    """No extreme and no rare level is given, since either may point at one row."""
    if len(present) < FEW_ROWS:
        return ""
    if column.kind == "boolean":
        return f"{share_text(present.mean())} true"
    if column.levels:
        return _commonest_levels(column, np.bincount(present.astype(np.intp)))
    quartiles = np.quantile(present, [0.25, 0.5, 0.75], method="nearest")
    if column.kind == "number":
        low, middle, high = map(short_number, quartiles.tolist())
    else:
        unit = _DAY if quartiles[2] - quartiles[0] > 10 * _DAY else 1e6
        low, middle, high = (cell_text(column, cell, rounded=True) for cell in quartiles // unit * unit)
    return f"median {middle}; the middle half is from {low} to {high}"


def _commonest_levels(column: Column, counts: np.ndarray) -> str:
    n_levels, commonest = np.count_nonzero(counts), np.argsort(-counts, kind="stable")[:_COMMON_LEVELS]
    size = "1 level" if n_levels == 1 else f"{n_levels:,} levels"
    listed = [
        f"{cell_text(column, code)} ({share_text(counts[code] / counts.sum())})"
        for code in commonest
        if counts[code] >= FEW_ROWS
    ]
    if not listed:
        return size
    return f"{size}: {', '.join(listed)}{', …' if len(listed) < n_levels else ''}"
