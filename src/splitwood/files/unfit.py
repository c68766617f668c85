"""Columns and rows that look like data and are not: ids, row numbers and totals."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitwood.files.names import folded, shown
from splitwood.files.reading import Reading
from splitwood.files.source import Source, is_text

_ID_NAME = re.compile(r"(^|[\W_])(id|uid|key|index|idx|rowid)$|^id[\W_]|(?-i:[a-z]I[dD])$", re.IGNORECASE)
_SERIAL_NAME = re.compile(
    r"(^|[\W_])(no|nr|num|number|row)\.?$|^#$|^column1$|^unnamed|^__index", re.IGNORECASE
)
_TOTAL = re.compile(
    r"((grand|overall|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt|итого|всего|合计|合計)\W*"
)
_FEWEST_ROWS = 10
_MANY = 32


def identifier(name: str, reading: Reading) -> str | None:
    """Why a column only tells rows apart, if it does."""
    values = reading.values
    n_filled = len(values) - values.null_count
    if reading.kind == "category" and n_filled >= _FEWEST_ROWS:
        n_levels = len(values.chunk(0).dictionary)
        if n_levels == n_filled or n_levels > max(_MANY, n_filled / 2):
            return f"names or ids: {n_levels:,} values in {n_filled:,} rows"
    if not pa.types.is_integer(values.type) or n_filled < _FEWEST_ROWS:
        return None
    numbers = values.drop_null().to_numpy().astype(np.int64, copy=False)
    low, high = int(numbers.min()), int(numbers.max())
    if high - low < min(_MANY, n_filled - 1):
        return None
    steps = np.diff(numbers)
    years = low >= 1500 and high <= 2200 and n_filled < 300
    in_sequence = (steps > 0).all() and (steps == 1).mean() >= 0.5 and not years
    restarts = (steps == 1).mean() >= 0.9 and (_SERIAL_NAME.search(name) or _ID_NAME.search(name))
    if in_sequence or restarts:
        return "a running row number"
    shuffled = low in (0, 1) and high - low == n_filled - 1
    if shuffled or _ID_NAME.search(name) or _SERIAL_NAME.search(name):
        n_distinct = len(np.unique(numbers))
        certain = name.lower().rstrip().endswith("id") and n_distinct > max(_MANY, n_filled / 2)
        if n_distinct == n_filled or certain:
            return f"ids: {n_distinct:,} values in {n_filled:,} rows"
    return None


def total_label(rows: pa.Table) -> tuple[str, str] | None:
    """The column and cell in which the last row, and no other, calls itself a total."""
    for name, values in zip(rows.column_names, rows.columns, strict=True):
        cell = values[-1].as_py() if is_text(values) else None
        if cell and _TOTAL.fullmatch(folded(cell)) and pc.sum(pc.equal(values, cell)).as_py() == 1:
            return name, cell
    return None


def refuse_total_row(
    source: Source, rows: pa.Table, readings: Iterable[tuple[str, Reading]], first: int
) -> None:
    """Refuses a last row that sums the others. `rows` end the file, and start at its row `first`."""
    if len(rows) < 4:
        return
    label = total_label(rows)
    sums, n_measures = [], 0
    for name, reading in readings:
        last = reading.values[-1].as_py() if reading.kind == "number" else None
        if last:
            n_measures += 1
            above = reading.values[:-1]
            total = pc.sum(above, min_count=0).as_py()
            if (first and label and last >= total > 0) or (
                abs(last - total) <= 1e-4 * abs(total) and pc.sum(pc.not_equal(above, 0)).as_py() >= 3
            ):
                sums.append((name, last))
    blanks = any(not values[-1].is_valid and values.null_count == 1 for values in rows.columns)
    if (label and (sums or blanks)) or (sums and (blanks or 2 * len(sums) > max(n_measures, 2))):
        name, cell = label or sums[0]
        place, line = source.place(first + len(rows) - 1)
        raise ValueError(
            f"{place}: the last row seems to total the others: column {shown(name)} holds {shown(cell)}. "
            f"Remove it, or pass --skip-lines {line}."
        )
