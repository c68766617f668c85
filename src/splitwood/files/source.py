"""What every kind of file offers: named columns of cells as they were typed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitwood.files.names import Names, distinct_names
from splitwood.files.options import ReadOptions

_BATCH_CELLS = 1_000_000


class Source(ABC):
    """An open file. Its rows are those below the header that hold anything, counted from 0."""

    form: str  # for the summary: the format, with its encoding or sheet
    row_word = "line"
    separator: str | None = None

    def __init__(self, label: str, header: list[str], options: ReadOptions) -> None:
        self.label, self.header, self.options = label, header, options
        self.names = distinct_names(header)
        self.batch_rows = max(2048, _BATCH_CELLS // max(1, len(header)))

    @cached_property
    def columns(self) -> Names:
        return Names(self.names, self.label)

    @abstractmethod
    def batches(self) -> Iterator[pa.Table]:
        """The rows in order, a bounded number at a time."""

    @abstractmethod
    def line(self, row: int) -> int:
        """Where a user finds this row."""

    def table(self) -> pa.Table:
        return pa.concat_tables(self.batches())

    def place(self, row: int) -> tuple[str, int]:
        """The start of a message about a row, and its line."""
        line = self.line(row)
        return f"{self.label}, {self.row_word} {line}", line


def is_text(values: pa.ChunkedArray) -> bool:
    kind = values.type
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def decoded(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return values.cast(values.type.value_type) if pa.types.is_dictionary(values.type) else values


def empty_rows(table: pa.Table) -> np.ndarray:
    """The positions of the rows that hold nothing."""
    rows = None
    for values in sorted(table.columns, key=is_text):
        cells = values if rows is None else values.take(rows)
        blank = pc.equal(pc.utf8_trim_whitespace(cells), "") if is_text(cells) else cells.is_null()
        found = np.flatnonzero(blank.fill_null(True))
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    return np.arange(0) if rows is None else rows


def without_rows(table: pa.Table, rows: np.ndarray) -> pa.Table:
    if not len(rows):
        return table
    kept = np.ones(table.num_rows, np.bool_)
    kept[rows] = False
    return table.filter(kept)
