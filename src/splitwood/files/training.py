"""A file as training rows: the columns, the target, the weights and the task."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from splitwood.files.columns import Columns, Roles, read_columns
from splitwood.files.names import listed, shown
from splitwood.files.options import MAX_CLASSES
from splitwood.files.reading import Reading
from splitwood.files.source import Source, decoded
from splitwood.table.schema import Column
from splitwood.tree.model import Model

Task = Literal["classification", "regression"]

_MOST_NUMBERED_CLASSES = 10


class Labelled(NamedTuple):
    X: pa.Table
    y: pa.Table  # of one column, which carries the target's name
    weights: np.ndarray | None


@dataclass(frozen=True)
class Training:
    rows: Labelled
    task: Task
    why_task: str
    columns: Columns
    na: tuple[str, ...]

    def with_spellings(self, model: Model) -> Model:
        """The model, able to read cells as this file typed them."""
        columns = tuple(
            self._spelled(column, self.columns.readings[column.name]) for column in model.schema.columns
        )
        return replace(model, schema=structs.replace(model.schema, columns=columns))

    def _spelled(self, column: Column, reading: Reading) -> Column:
        positions = {level: at for at, level in enumerate(column.levels)}
        return structs.replace(
            column,
            spellings={
                cell: positions[level] for cell, level in reading.spellings.items() if level in positions
            },
            missing_markers=tuple(dict.fromkeys((*reading.markers, *self.na))),
            notation=reading.notation,
        )


def read_training(source: Source, roles: Roles, task: Task | None = None) -> Training:
    columns = read_columns(source, roles)
    target, weight = str(columns.roles.target), columns.roles.weight
    readings, left_out = dict(columns.readings), dict(columns.left_out)
    features = {name: reading.values for name, reading in readings.items() if name not in (target, weight)}
    for name, values in list(features.items()):
        if values.null_count == len(values):
            left_out[name] = "no values"
            del features[name], readings[name]
    if not features:
        reasons = [f"{name} ({why})" for name, why in left_out.items()]
        advice = f" Left out: {listed(reasons)}; --keep takes one back." if reasons else ""
        raise ValueError(f"{source.label} has no column to learn from besides the target.{advice}")

    task, why_task = _task_of(source, target, readings[target], task)
    y = readings[target].values
    if task == "classification" and pa.types.is_floating(getattr(y.type, "value_type", y.type)):
        y = decoded(y).cast(pa.string())  # a classifier takes no fractions
    weights = None if weight is None else checked_weights(source, weight, readings[weight].values)
    rows = Labelled(pa.table(features), pa.table({target: y}), weights)
    return Training(
        rows, task, why_task, replace(columns, readings=readings, left_out=left_out), source.options.na
    )


def checked_weights(source: Source, name: str, values: pa.ChunkedArray) -> np.ndarray:
    if not (pa.types.is_integer(values.type) or pa.types.is_floating(values.type)):
        raise ValueError(f"{source.label}: column {shown(name)} (--weight) does not hold numbers.")
    weights = values.cast(pa.float64(), safe=False).to_numpy()
    if n_bad := np.count_nonzero(~(np.isfinite(weights) & (weights >= 0))):
        raise ValueError(
            f"{source.label}: column {shown(name)} (--weight) is missing, negative or infinite "
            f"in {n_bad:,} rows."
        )
    if not weights.any():
        raise ValueError(f"{source.label}: column {shown(name)} (--weight) is 0 in every row.")
    return weights


def _task_of(source: Source, name: str, target: Reading, asked: Task | None) -> tuple[Task, str]:
    about = f"{source.label}: the target {shown(name)}"
    if target.kind in ("datetime", "duration"):
        raise ValueError(f"{about} holds dates or times. A target is numbers or classes; see --categorical.")
    if asked == "regression":
        if target.kind != "number":
            detail = target.remark or f"it holds {shown(target.values[0].as_py())}"
            raise ValueError(f"{about} must be numbers for regression, but is not: {detail}.")
        return asked, "as asked"
    if target.remark and not asked:
        raise ValueError(f"{about} is {target.remark}, or --task classification if they are classes.")
    if target.kind == "number" and not asked and not pa.types.is_integer(target.values.type):
        return "regression", "the target has fractions"
    n_values = len(pc.unique(target.values))
    if target.kind == "number" and not asked:
        count = f"the target has {n_values:,} whole values"
        if n_values > _MOST_NUMBERED_CLASSES or n_values == len(target.values) > 2:
            return "regression", f"{count}; --task classification overrides"
        return "classification", f"{count}; --task regression overrides"
    if n_values > MAX_CLASSES:
        raise ValueError(f"{about} has {n_values:,} classes; the limit is {MAX_CLASSES:,}.")
    return "classification", f"{n_values:,} classes"
