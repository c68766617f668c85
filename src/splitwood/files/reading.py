"""A column once it is read, and the reading of one that came with its type."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitwood.table.markers import numeric_markers
from splitwood.table.schema import Kind, Level

_DAY = 86_400_000_000
_DAY_ZERO = -25_568 * _DAY  # 31 December 1899, where a spreadsheet keeps a bare time


@dataclass(frozen=True)
class Reading:
    """A column's values, with what it took to get them from its cells."""

    values: pa.ChunkedArray
    kind: Kind
    notation: str | None = None
    markers: tuple[str, ...] = ()
    spellings: dict[str, Level] = field(default_factory=dict)  # cells that differ from their level
    remark: str = ""
    unseen_rows: np.ndarray | None = None  # at predict, a mask of the rows whose level training never saw


def stored(values: pa.ChunkedArray, markers: tuple[str, ...]) -> Reading:
    """Reads any type but text. Only markers that are numbers can match."""
    kind = values.type
    if pa.types.is_boolean(kind):
        return Reading(values, "boolean")
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _moments(values.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False))
    if pa.types.is_time(kind):
        values = values.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us"))
    if pa.types.is_duration(values.type):
        return Reading(values, "duration")
    if pa.types.is_decimal(kind):  # through text, which gives the nearest float as a CSV file would
        values = values.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_null(kind) or pa.types.is_float16(kind):
        values = values.cast(pa.float64())
    elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        return Reading(values, "category")
    return _numbers(values, markers)


def _moments(values: pa.ChunkedArray) -> Reading:
    microseconds = values.cast(pa.int64())
    first, last = pc.min_max(microseconds).as_py().values()
    if first is not None and _DAY_ZERO <= first <= last < _DAY_ZERO + _DAY:
        return Reading(pc.subtract(microseconds, _DAY_ZERO).cast(pa.duration("us")), "duration")
    return Reading(values, "datetime")


def _numbers(values: pa.ChunkedArray, markers: tuple[str, ...]) -> Reading:
    missing = pc.is_nan(values)
    for number in numeric_markers(markers):
        missing = pc.or_(missing, pc.equal(values.cast(pa.float64(), safe=False), number))
    if pc.any(missing).as_py():
        values = pc.if_else(missing, None, values)
    whole = pa.types.is_integer(values.type) or _are_whole(values)
    if whole and pa.types.is_float64(values.type):
        values = values.cast(pa.int64())
    return Reading(values, "number", "1234" if whole else "1234.5")


def _are_whole(values: pa.ChunkedArray) -> bool:
    if any(value % 1 for value in values[:8].to_pylist() if value):  # which spares most columns the rest
        return False
    exact = pc.and_(pc.equal(pc.floor(values), values), pc.less_equal(pc.abs(values), 2.0**53))
    return bool(pc.all(exact, min_count=0).as_py())
