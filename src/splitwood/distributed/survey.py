"""The first pass over the table: its schema, classes and extremes, and samples for the edges of bins."""

import zlib
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from dask.delayed import Delayed

from splitwood.distributed.columns import SAMPLE, Seen, merge_seen, see_columns
from splitwood.distributed.partitions import Part, in_partition, reduced, task
from splitwood.table.cells import DenseCells
from splitwood.table.convert import learn_schema
from splitwood.table.limits import MAX_CLASSES, check_shape
from splitwood.table.schema import Schema, Target
from splitwood.table.target import read_classes, read_numbers, read_part_of_weights

_LEAST_SAMPLE = 2**13  # of each partition, however many there are


class Reading(NamedTuple):
    """The parameters that decide how the table is read."""

    classifies: bool
    categorical_features: Any
    max_bins: int


class Survey(NamedTuple):
    """The counts and extremes leave out rows of weight zero."""

    columns: list[Seen]
    named: bool
    target: Target
    n_rows: int
    class_counts: list[np.ndarray]  # for each output; none in regression
    target_range: np.ndarray  # (2, outputs): the least and the greatest; of use in regression
    weight_range: np.ndarray
    stamps: dict[int, int]  # by partition, of those that have rows

    @property
    def schema(self) -> Schema:
        return Schema(tuple(seen.column for seen in self.columns), self.named)


def survey(parts: Sequence[Delayed], reading: Reading) -> Survey:
    look = task(_survey_part, reading, int(np.clip(4 * SAMPLE // len(parts), _LEAST_SAMPLE, SAMPLE)))
    found = reduced([look(*numbered) for numbered in enumerate(parts)], partial(_merge, reading.max_bins))
    if found is None:
        check_shape(0, 1)
    assert found is not None
    if not found.n_rows:
        raise ValueError("Every sample_weight is zero: at least one row must have a weight.")
    return found


def read_targets(part: Part, classifies: bool) -> tuple[Target, np.ndarray, np.ndarray | None] | None:
    """The partition's own classes, its targets and its weights; None if it has no rows."""
    X, y, sample_weight = part
    n_rows = X.shape[0]
    if not (n_rows or y.shape[0]):
        return None
    for name, other in (("y", y), ("sample_weight", sample_weight)):
        if _is_reordered(X, other):
            raise ValueError(
                f"{name} has the index of X in another order, and rows are paired by position. Take both "
                "from one Dask frame, after any shuffle, merge or sort."
            )
    target, targets = (read_classes if classifies else read_numbers)(y, n_rows)
    return target, targets, read_part_of_weights(sample_weight, n_rows)


def stamp_of(part: Part, targets: np.ndarray) -> int:
    """What a second read of the partition must give again.

    Frames are computed together, so their rows may come in any order. Arrays are computed apart: if their
    order varies, as it may after a shuffle, then the rows of X and y do not belong together.
    """
    has_array = any(isinstance(piece, np.ndarray) for piece in part)
    return zlib.crc32(np.ascontiguousarray(targets).data) if has_array else len(targets)


def _is_reordered(X: Any, other: Any) -> bool:
    """Dask promises no order of rows after a shuffle, so two results of one table may differ in it."""
    if not (hasattr(X, "iloc") and hasattr(other, "iloc")) or X.index.equals(other.index):
        return False
    return len(X) == len(other) and bool(X.index.isin(other.index).all() and other.index.isin(X.index).all())


def _survey_part(reading: Reading, sample_size: int, number: int, part: Part) -> Survey | None:
    with in_partition(number):
        if (read := read_targets(part, reading.classifies)) is None:
            return None
        target, targets, weights = read
        schema, cells = learn_schema(part[0], reading.categorical_features)
        if not isinstance(cells, DenseCells):
            raise TypeError("X has sparse blocks, and training on Dask needs dense ones.")
        rows = np.arange(cells.n_rows, dtype=np.uint32)
        if weights is not None:
            rows, targets, weights = rows[weights > 0], targets[weights > 0], weights[weights > 0]
        columns = see_columns(schema, cells, rows, reading.max_bins, sample_size)
    counts = [
        np.bincount(targets[:, at], minlength=len(found)) for at, found in enumerate(target.classes or ())
    ]
    ranges = _range(targets), np.ones(2) if weights is None else _range(weights)
    return Survey(
        columns, schema.named, target, len(rows), counts, *ranges, {number: stamp_of(part, read[1])}
    )


def _range(values: np.ndarray) -> np.ndarray:
    if not len(values):
        return np.full((2, *values.shape[1:]), np.nan)
    return np.array([values.min(axis=0), values.max(axis=0)], np.float64)


def _merge(max_bins: int, parts: list[Survey]) -> Survey:
    first = parts[0]
    for other in parts:
        if other.schema.names != first.schema.names or other.target.names != first.target.names:
            raise ValueError("The partitions do not all have the same columns, in the same order.")
    columns = [
        merge_seen(list(seen), max_bins) for seen in zip(*(part.columns for part in parts), strict=True)
    ]
    merged = [_merge_classes(parts, output) for output in range(len(first.class_counts))]
    target = Target(first.target.names, tuple(classes for classes, _ in merged) or None)
    counted = [part for part in parts if part.n_rows] or parts
    return Survey(
        columns,
        first.named,
        target,
        sum(part.n_rows for part in parts),
        [counts for _, counts in merged],
        _range(np.concatenate([part.target_range for part in counted])),
        _range(np.concatenate([part.weight_range for part in counted])),
        {number: stamp for part in parts for number, stamp in part.stamps.items()},
    )


def _merge_classes(parts: list[Survey], output: int) -> tuple[np.ndarray, np.ndarray]:
    found = [part.target.classes[output] for part in parts if part.target.classes]
    label = f"The target {parts[0].target.names[output]!r}"
    if len({classes.dtype.kind in "OU" for classes in found}) > 1:
        raise ValueError(
            f"{label} is text in one partition and not in another. Give it one type with astype."
        )
    classes, places = np.unique(np.concatenate(found), return_inverse=True)
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"{label} has more than {MAX_CLASSES:,} classes, which is the limit.")
    counts = np.bincount(places, np.concatenate([part.class_counts[output] for part in parts]))
    return classes, counts.astype(np.int64)
