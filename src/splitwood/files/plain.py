"""A shortcut for a column of bare numbers or ISO dates, which Arrow converts without a look at each cell."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from splitwood.files.markers import MEASUREMENT_MARKERS
from splitwood.files.options import ReadOptions
from splitwood.files.reading import Reading, stored

_USUAL_MARKERS = frozenset(
    case(marker) for marker in MEASUREMENT_MARKERS for case in (str.lower, str.upper, str.title)
) | {"NaN", "NaT"}

_WHOLE = re.compile(r"-?\d+")
_DECIMAL = re.compile(r"-?\d*([.,])\d+(?:[eE][-+]?\d+)?")
_COULD_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(Z|\+00:?(?:00)?)?)?")
_MOST_DIGITS = 15


def plain_reading(values: pa.ChunkedArray, markers: tuple[str, ...], options: ReadOptions) -> Reading | None:
    """The first cells say which conversion to try. None unless every cell is a marker or converts."""
    every_marker = _USUAL_MARKERS.union(markers)
    top = set((values[:10_000].drop_null() if values.null_count else values)[:64].to_pylist())
    kind, mark = _conversion(top - every_marker, options)
    if kind is None:
        return None
    found: tuple[str, ...] = ()
    converted = _converted(values, kind, mark) if top.isdisjoint(every_marker) else None
    if converted is None:
        missing = pc.is_in(values, pa.array(every_marker, pa.string()))
        found = tuple(sorted(filter(None, values.filter(missing).unique().to_pylist())))
        converted = _converted(pc.if_else(missing, None, values), kind, mark)
    if converted is None:
        return None
    reading = stored(converted, markers)
    return replace(reading, markers=found, notation="1.234,5" if mark == "," else reading.notation)


def _conversion(cells: set[str], options: ReadOptions) -> tuple[pa.DataType | None, str | None]:
    """The type that these cells suggest, and their decimal mark."""
    if options.date_format is None and (date := _ISO_DATE.fullmatch(min(cells, default=""))):
        return pa.timestamp("us", date[1] and "UTC"), None
    if cells and all(map(_WHOLE.fullmatch, cells)):
        return pa.int64(), None
    for found in filter(None, map(_DECIMAL.fullmatch, cells)):
        if found[1] == options.decimal or not (options.decimal or _COULD_BE_THOUSANDS.fullmatch(found[0])):
            return pa.float64(), found[1]
    return None, None


def _converted(values: pa.ChunkedArray, kind: pa.DataType, mark: str | None) -> pa.ChunkedArray | None:
    if mark == ",":
        if pc.any(pc.match_substring(values, ".")).as_py():
            return None
        values = pc.replace_substring(values, ",", ".")
    try:
        converted = values.cast(kind)
    except pa.ArrowInvalid:
        return None
    return None if kind == pa.int64() and _has_codes(values) else converted


def _has_codes(cells: pa.ChunkedArray) -> bool:
    """Whether a cell has a leading zero, or more digits than a float holds."""
    lengths = pc.binary_length(cells)
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(lengths, 1))
    return bool(pc.any(padded).as_py()) or pc.max(lengths).as_py() > _MOST_DIGITS
