"""Excel workbooks."""

import logging
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitwood.files.header import Row, find_layout, header_keys, n_named
from splitwood.files.names import Names, shown
from splitwood.files.options import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, ReadOptions
from splitwood.files.source import Source, empty_rows, is_text, without_rows

_TOP_ROWS = 200
_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')

# Otherwise Python prints fastexcel's note on each empty column.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


class WorkbookSource(Source):
    row_word = "row"

    def __init__(self, path: Path, label: str, options: ReadOptions, wanted: Sequence[str]) -> None:
        if options.encoding or options.separator:
            raise ValueError(f"{label} is a workbook, which takes no --encoding or --separator.")
        self.label, self.options = label, options
        try:
            _refuse_huge(path, label)
            self._book = fastexcel.read_excel(path.read_bytes())
            self._sheet, text = self._chosen_sheet(wanted)
            header, body = find_layout(self._top(text), wanted, options.header, label)
            super().__init__(label, header, options)
            left_out = np.union1d(empty_rows(text), np.arange(body[0].line - 1))
            skipped = [line - 1 for line in options.skip_lines if line <= len(text)]
            left_out = np.union1d(left_out, np.array(skipped, np.int64))
            self._lines = np.setdiff1d(np.arange(len(text)), left_out) + 1
            self._table = self._typed(without_rows(text, left_out))
        except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
            raise ValueError(f"{label} is not a readable workbook: {str(error).splitlines()[0]}") from None
        self.form = f"workbook, sheet {shown(self._sheet)}"

    def batches(self) -> Iterator[pa.Table]:
        yield self._table

    def line(self, row: int) -> int:
        return int(self._lines[row])

    def _chosen_sheet(self, wanted: Sequence[str]) -> tuple[str, pa.Table]:
        """The first visible sheet that names the wanted columns, or else the largest, as text."""
        names = self._book.sheet_names
        if self.options.sheet is not None:
            names = [Names(names, self.label, "sheet").find(self.options.sheet, "--sheet")]
        keys = header_keys(wanted)
        sheets = []
        for name in names:
            sheet = self._book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            text, visible = pa.table(sheet.to_arrow()), sheet.visible == "visible"
            rows = self._top(text) if keys else []
            named = max((n_named(keys, row.cells) for row in rows), default=0)
            sheets.append(((visible, named, len(text) * text.num_columns), name, text))
            if visible and keys and named == len(keys) and len(rows) > 1:
                break
        return max(sheets, key=lambda entry: entry[0])[1:]

    def _top(self, text: pa.Table) -> list[Row]:
        columns = [values.fill_null("").to_pylist() for values in text.slice(0, _TOP_ROWS).columns]
        rows = [Row(line, list(cells)) for line, cells in enumerate(zip(*columns, strict=True), 1)]
        return [row for row in rows if row.filled and row.line not in self.options.skip_lines]

    def _typed(self, text: pa.Table) -> pa.Table:
        """Numbers, dates and booleans as the cells store them. A column that mixes kinds stays text."""
        if not len(text):
            return text.rename_columns(self.names)
        first, last = int(self._lines[0]), int(self._lines[-1])

        def load(dtypes: fastexcel.DType | None) -> pa.Table:
            sheet = self._book.load_sheet(
                self._sheet,
                header_row=None,
                skip_rows=first - 1,  # rows skipped by a list or a function would still count for the types
                n_rows=last - first + 1,
                schema_sample_rows=None,
                dtypes=dtypes,
            )
            return pa.table(sheet.to_arrow()).take(self._lines - first)

        columns, numbers = load(None).columns, None
        for at, (values, cells) in enumerate(zip(columns, text.columns, strict=True)):
            if is_text(values) or values.null_count > cells.null_count:
                numbers = load("float") if numbers is None else numbers
                columns[at] = _with_all_digits(cells, numbers[at])
            elif pa.types.is_timestamp(values.type) and values.equals(pc.floor_temporal(values, unit="day")):
                columns[at] = values.cast(pa.date32())
        return pa.Table.from_arrays(columns, self.names)


def _with_all_digits(cells: pa.ChunkedArray, numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    """fastexcel rounds a number to nine decimals when it gives it as text."""
    exact = pc.cast(numbers, cells.type)
    rounded = pc.and_(
        pc.match_substring_regex(cells, r"^-?(0|\d+\.\d+)$"), pc.not_equal(pc.floor(numbers), numbers)
    )
    return pc.if_else(rounded.fill_null(False), exact, cells)


def _refuse_huge(path: Path, label: str) -> None:
    """The reader holds every cell of a sheet's rectangle, and ends the process if memory runs out."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise ValueError(
                f"{label} unpacks to over {MAX_WORKBOOK_BYTES:,} bytes, the limit. Save it as CSV."
            )
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    last = _LAST_CELL.search(sheet.read(4096))
                width = sum((letter - 64) * 26**at for at, letter in enumerate(last[1][::-1])) if last else 0
                if last and width * int(last[2]) > MAX_SHEET_CELLS:
                    raise ValueError(
                        f"{label} has a sheet that reaches cell {(last[1] + last[2]).decode()}; the limit is "
                        f"{MAX_SHEET_CELLS:,} cells. Save the table as CSV."
                    )
