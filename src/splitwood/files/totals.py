"""A last row that totals the others."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from splitwood.files.names import folded, shown
from splitwood.files.reading import Reading
from splitwood.files.source import Source, is_text

_TOTAL = re.compile(
    r"((grand|overall|sub) ?)?(totals?|totale|totaal|sum|summe|gesamt|итого|всего|合计|合計)\W*"
)


def refuse_total_row(
    source: Source, rows: pa.Table, readings: Iterable[tuple[str, Reading]], first: int
) -> None:
    """Refuses a last row that sums the others. `rows` end the file, and start at its row `first`."""
    if len(rows) < 4:
        return
    label = _total_label(rows)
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


def _total_label(rows: pa.Table) -> tuple[str, str] | None:
    """The column and cell in which the last row, and no other, calls itself a total."""
    for name, values in zip(rows.column_names, rows.columns, strict=True):
        cell = values[-1].as_py() if is_text(values) else None
        if cell and _TOTAL.fullmatch(folded(cell)) and pc.sum(pc.equal(values, cell)).as_py() == 1:
            return name, cell
    return None
