"""One column in a form that no longer depends on the library that held it."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

EXACT_IN_FLOAT32 = 2**24
EXACT_IN_FLOAT64 = 2**53

# "text" becomes a category too, but nobody declared it one.
Found = Literal["number", "boolean", "datetime", "duration", "text", "category", "ordered"]


class Values(NamedTuple):
    """Numbers with NaN for a gap or, where there are `levels`, positions in them with -1 for a gap.

    Levels are Python objects. Those of a category may repeat or go unused; None is a gap.
    """

    kind: Found
    data: np.ndarray
    levels: Sequence[Any] | None = None
    timezone: str | None = None

    def gaps(self) -> np.ndarray:
        if self.levels is None:
            return np.isnan(self.data)
        return looked_up(np.array([level is None for level in self.levels] + [True]), self.data)

    def decoded(self, numbers: Sequence[float], dtype: type = np.float64) -> np.ndarray:
        """Each row's entry of `numbers`, which has one for each level."""
        return looked_up(np.array([*numbers, np.nan], dtype), self.data)

    def coded(self) -> "Values":
        """The same column with levels."""
        if self.levels is not None:
            return self
        distinct, codes = factorized(self.data)
        levels = (distinct.astype(bool) if self.kind == "boolean" else distinct).tolist()
        return Values(self.kind, codes, levels, self.timezone)

    def without_unused_levels(self) -> "Values":
        if self.levels is None or self.kind not in ("category", "ordered"):
            return self
        counts = np.bincount(np.add(self.data, 1, dtype=np.intp), minlength=len(self.levels) + 1)[1:]
        levels = [level if count else None for level, count in zip(self.levels, counts.tolist(), strict=True)]
        return self._replace(levels=levels)


def looked_up(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """`table[codes]` for codes that are in range, in under half the time."""
    return table.take(codes, mode="wrap")


def factorized(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct numbers, and each row's position among them; -1 for NaN."""
    if numbers.dtype.kind == "f" and (gaps := np.isnan(numbers)).any():
        codes = np.full(len(numbers), -1, np.int32)
        distinct, codes[~gaps] = factorized(numbers[~gaps])
        return distinct, codes
    if len(numbers) > 256:
        low, high = float(numbers.min()), float(numbers.max())
        if high - low < len(numbers) and max(high, -low) < EXACT_IN_FLOAT64:
            whole = numbers.astype(np.intp, copy=False)
            if numbers.dtype.kind != "f" or (whole == numbers).all():
                # Whole numbers in a short range are counted, which spares the sort.
                offsets = whole - int(low) if low else whole
                occurs = np.bincount(offsets) > 0
                distinct = (np.flatnonzero(occurs) + int(low)).astype(numbers.dtype)
                return distinct, looked_up(np.cumsum(occurs, dtype=np.int32) - 1, offsets)
    distinct = np.unique(numbers)
    return distinct, distinct.searchsorted(numbers).astype(np.int32)


def magnitude(integers: np.ndarray) -> int:
    """The largest absolute value, or a bound on it where the type is narrow."""
    if integers.itemsize <= 2 or integers.size == 0:
        return 2**16
    return max(int(integers.max()), -int(integers.min()))


def with_gaps(numbers: np.ndarray, gaps: np.ndarray) -> Values:
    """Integers or booleans, which have no NaN of their own, with the masked rows missing."""
    if magnitude(numbers) > EXACT_IN_FLOAT64:
        distinct, present = factorized(numbers[~gaps])
        codes = np.full(len(numbers), -1, np.int32)
        codes[~gaps] = present
        return Values("number", codes, distinct.tolist())
    return Values("boolean" if numbers.dtype.kind == "b" else "number", np.where(gaps, np.nan, numbers))


def of_times(times: np.ndarray, timezone: str | None = None) -> Values:
    """datetime64 or timedelta64 of any unit as microseconds; finer digits are dropped."""
    kind = times.dtype.kind
    unit, _ = np.datetime_data(times.dtype)
    # Through seconds where the unit is coarse, since far dates overflow 64 bits of microseconds.
    coarse = unit in ("Y", "M", "W", "D", "h", "m", "s")
    ticks = times.astype(f"{kind}8[{'s' if coarse else 'us'}]", copy=False).view(np.int64)
    microseconds = ticks * (1e6 if coarse else 1.0)
    microseconds[np.isnat(times)] = np.nan
    return Values("datetime" if kind == "M" else "duration", microseconds, None, timezone)
