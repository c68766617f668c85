"""Numbers as floats, with no two of them merged."""

from typing import Any

import numpy as np

from splitwood.table.values import EXACT_IN_FLOAT32, EXACT_IN_FLOAT64, Values, magnitude


def float_type(numbers: np.ndarray) -> type | None:
    """The narrower of float32 and float64 that is sure to hold every number; None if neither is."""
    if numbers.dtype.kind == "f":
        return np.float32 if numbers.itemsize <= 4 else np.float64
    largest = magnitude(numbers)
    return np.float32 if largest <= EXACT_IN_FLOAT32 else np.float64 if largest <= EXACT_IN_FLOAT64 else None


def is_single_precision(dtype: np.dtype) -> bool:
    return dtype.kind == "f" and dtype.itemsize <= 4


def as_floats(numbers: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """The numbers as kernels need them. Floats that already are so are not copied."""
    dtype = dtype or (np.float32 if np.can_cast(numbers.dtype, np.float32) else np.float64)
    return numbers if numbers.dtype == dtype and numbers.flags.aligned else numbers.astype(dtype)


def numbers_of(values: Values, label: str) -> np.ndarray:
    """A column of numbers, whether or not it has levels."""
    if values.levels is None:
        return values.data
    try:
        return values.decoded([np.nan if level is None else float(level) for level in values.levels])
    except OverflowError:
        raise ValueError(f"{label} holds a number that is too large for float64.") from None


def check_none_merge(values: Values, label: str) -> None:
    """Refuses whole numbers that differ but are one float64."""
    if values.levels is None:
        large = np.unique(values.data[np.abs(values.data.astype(np.float64)) >= EXACT_IN_FLOAT64]).tolist()
    else:
        large = [level for level in values.levels if level is not None and abs(level) >= EXACT_IN_FLOAT64]
    seen: dict[float, Any] = {}
    for number in large:
        if (other := seen.setdefault(float(number), number)) != number:
            raise ValueError(
                f"{label} holds {other} and {number}, which float64 cannot tell apart. Subtract an offset "
                "to bring it under 2**53 or, if these are codes, list it in categorical_features."
            )
