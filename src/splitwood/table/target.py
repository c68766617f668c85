"""The target and the weights, checked and in the form that kernels read."""

from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from splitwood.table.arrays import as_array
from splitwood.table.floats import numbers_of
from splitwood.table.limits import MAX_CLASSES
from splitwood.table.schema import Target
from splitwood.table.sources import Source, is_series, is_sparse, open_frame, open_matrix, open_series
from splitwood.table.values import Values, factorized, looked_up

_NUMBER = int | float | Decimal | Real


class ContinuousTargetError(ValueError):
    """Classes were asked of a target that holds fractions."""


def read_classes(y: Any, n_rows: int) -> tuple[Target, np.ndarray]:
    """Each output's sorted classes, and each row's position among them as int32 (rows, outputs)."""
    source, names = _open_target(y, n_rows)
    codes = np.empty((n_rows, len(names)), np.int32)
    classes = []
    for at, name in enumerate(names):
        label = _label(name)
        found, codes[:, at] = _classes(_complete(source.column(at, label), label), label)
        if len(found) > MAX_CLASSES:
            raise ValueError(
                f"{label} has {len(found):,} classes; the limit is {MAX_CLASSES:,}. "
                "If it is a quantity, treat it as a regression target."
            )
        classes.append(_typed_as_given(found, y))
    return Target(names, tuple(classes)), codes


def read_numbers(y: Any, n_rows: int) -> tuple[Target, np.ndarray]:
    """A new float64 array of (rows, outputs)."""
    source, names = _open_target(y, n_rows)
    numbers = np.empty((n_rows, len(names)))
    for at, name in enumerate(names):
        numbers[:, at] = _finite_numbers(source, at, _label(name))
    return Target(names), numbers


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """A new float64 array with a weight for each row."""
    weights = read_part_of_weights(sample_weight, n_rows)
    if weights is not None and not weights.any():
        raise ValueError("Every sample_weight is zero: at least one row must have a weight.")
    return weights


def read_part_of_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """The same for a part of a table, where all may be zero."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, _NUMBER):
        sample_weight = np.full(n_rows, float(sample_weight))
    source = _open(sample_weight, n_rows, "sample_weight")
    if source.n_columns != 1:
        raise ValueError(f"sample_weight must be one number for each row, not {source.n_columns}.")
    weights = _finite_numbers(source, 0, "sample_weight").astype(np.float64)
    if weights.min() < 0:
        row = int(np.argmax(weights < 0))
        raise ValueError(f"Negative values in sample_weight are not allowed: row {row} has {weights[row]}.")
    return weights


def _open_target(y: Any, n_rows: int) -> tuple[Source, tuple[str, ...]]:
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    source = _open(y, n_rows, "y")
    defaults = ["y"] if source.n_columns == 1 else [f"y{at}" for at in range(source.n_columns)]
    pairs = zip(source.names or defaults, defaults, strict=True)
    return source, tuple(str(name) if isinstance(name, str) and name else default for name, default in pairs)


def _open(data: Any, n_rows: int, label: str) -> Source:
    if is_sparse(data):
        raise TypeError(f"{label} is sparse, but dense data is required: pass {label}.toarray().")
    source = open_series(data) if is_series(data) else open_frame(data)
    if source is None:
        array = as_array(data, label)
        if array.ndim not in (1, 2):
            found = f"shape {array.shape}" if array.ndim else f"{data!r:.60}"
            raise ValueError(f"{label} must hold a value for each row of X, but it is {found}.")
        source = open_matrix(array[:, None] if array.ndim == 1 else array)
    if source.n_rows != n_rows:
        raise ValueError(f"X has {n_rows:,} rows but {label} has {source.n_rows:,}: the lengths must match.")
    if source.n_columns == 0:
        raise ValueError(f"{label} has no columns.")
    return source


def _label(name: str) -> str:
    return "The target y" if name == "y" else f"The target {name!r}"


def _complete(values: Values, label: str) -> Values:
    if values.levels is None:
        may_have_gaps = values.data.dtype.kind == "f"
    else:
        may_have_gaps = None in values.levels or values.data.min() < 0
    if may_have_gaps and (gaps := values.gaps()).any():
        raise ValueError(
            f"{label} is missing (NaN or None) in {gaps.sum():,} of {len(gaps):,} rows, first in row "
            f"{gaps.argmax()}, counting from 0. Leave those rows out, or fill them in."
        )
    return values.without_unused_levels()


def _finite_numbers(source: Source, at: int, label: str) -> np.ndarray:
    values = _complete(source.column(at, label), label)
    if values.kind in ("datetime", "duration"):
        raise ValueError(f"{label} holds dates or durations: convert it to numbers, such as days.")
    for level in values.levels or ():
        if level is not None and not isinstance(level, _NUMBER):
            raise ValueError(f"{label} must be numbers, but it holds {level!r:.60}.")
    numbers = numbers_of(values, label)
    _refuse_infinity(numbers, label)
    return numbers


def _refuse_infinity(numbers: np.ndarray, label: str) -> None:
    if numbers.dtype.kind == "f" and (infinite := np.isinf(numbers)).any():
        raise ValueError(f"{label} contains infinity, first in row {infinite.argmax()}, counting from 0.")


def _classes(values: Values, label: str) -> tuple[np.ndarray, np.ndarray]:
    if values.levels is not None:
        return _classes_of_levels(values, values.levels, label)
    _refuse_infinity(values.data, label)
    if values.kind == "number":
        _refuse_fractions(values.data, label)
    classes, codes = factorized(values.data)
    if values.kind in ("datetime", "duration"):
        return classes.astype(np.int64).view("M8[us]" if values.kind == "datetime" else "m8[us]"), codes
    return classes.astype(bool) if values.kind == "boolean" else classes, codes


def _classes_of_levels(values: Values, levels: Any, label: str) -> tuple[np.ndarray, np.ndarray]:
    found = {level for level in levels if level is not None}
    if all(isinstance(level, str) for level in found):
        classes = np.array(sorted(found), object)
    elif all(isinstance(level, _NUMBER) for level in found):
        floats = numbers_of(values, label)
        _refuse_infinity(floats, label)
        _refuse_fractions(floats, label)
        classes = np.array(
            [level if isinstance(level, int | float) else int(level) for level in sorted(found)]
        )
        if classes.dtype == object or classes.tolist() != sorted(found):
            raise ValueError(f"{label} holds whole numbers that need more than 64 bits: make them text.")
    else:
        kinds = " and ".join(sorted({type(level).__name__ for level in found}))
        raise ValueError(
            f"Unknown label type: {label} holds {kinds}. Make the labels all text or all numbers."
        )
    positions = {level: at for at, level in enumerate(classes.tolist())}
    return classes, looked_up(np.array([positions.get(level, -1) for level in levels], np.int32), values.data)


def _refuse_fractions(numbers: np.ndarray, label: str) -> None:
    if numbers.dtype.kind == "f" and (fractional := numbers != np.floor(numbers)).any():
        raise ContinuousTargetError(
            f"Unknown label type: continuous. {label} holds numbers such as {numbers[fractional][0]}, and a "
            "classifier needs classes. Use a regression tree, or make the labels text."
        )


def _typed_as_given(classes: np.ndarray, y: Any) -> np.ndarray:
    """The dtype that `np.unique(y)` would have, for text and times."""
    if isinstance(y, list | tuple):
        return classes.astype(str) if classes.dtype == object else classes
    dtype = getattr(y, "dtype", None)
    return classes.astype(dtype) if isinstance(dtype, np.dtype) and dtype.kind in "UMm" else classes
