"""Writing a user's rows back with our columns beside them, in the format that the name asks for."""

import csv
import gzip
import io
import math
import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from splitwood.files.source import decoded, is_text

_SEPARATORS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t", ".tab": "\t"}
_NEVER_GZIPPED = ((".parquet", True), (".xlsx", True))
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767
_FORMULA = r"^\s*[=+\-@].*\S"
_NUMBER = r"^\s*[-+]?[\d.,]+([eE][-+]?\d+)?%?\s*$"
_EXACT_NUMERAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?", re.ASCII)


class Rows(NamedTuple):
    header: list[str]
    batches: Iterable[pa.Table]  # at least one, each with distinct names
    n_verbatim: int  # the first columns come from a text file, and go back into one untouched


def check_format(name: str) -> None:
    if _format(name)[0] not in (*_SEPARATORS, ".parquet", ".xlsx") or _format(name) in _NEVER_GZIPPED:
        raise ValueError(
            f"{name}: the output's name must end in .csv, .tsv, .csv.gz, .tsv.gz, .parquet or .xlsx."
        )


def write_rows(rows: Rows, file: Path, name: str) -> None:
    """Fills `file` in the format of `name`, holding one batch at a time."""
    suffix, gzipped = _format(name)
    if suffix == ".parquet":
        _write_parquet(iter(rows.batches), file)
    elif suffix == ".xlsx":
        _write_workbook(rows, file)
    elif gzipped:
        with file.open("wb") as raw, gzip.GzipFile("", "wb", 6, raw) as packed:
            _write_delimited(rows, packed, _SEPARATORS[suffix])
    else:
        with file.open("wb") as stream:
            _write_delimited(rows, stream, _SEPARATORS[suffix])


def _format(name: str) -> tuple[str, bool]:
    return Path(name.lower().removesuffix(".gz")).suffix, name.lower().endswith(".gz")


def _defused(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """A spreadsheet runs a cell that starts with =, +, - or @, unless an apostrophe comes first."""
    texts = texts.cast(pa.string())
    runs = pc.and_not(
        pc.match_substring_regex(texts, "(?s)" + _FORMULA), pc.match_substring_regex(texts, _NUMBER)
    )
    return pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)


def _write_delimited(rows: Rows, stream: IO[bytes] | gzip.GzipFile, separator: str) -> None:
    import duckdb

    from splitwood.files.delimited import connect

    ours = _defused(pa.chunked_array([rows.header[rows.n_verbatim :]], pa.string())).to_pylist()
    header = io.StringIO()
    csv.writer(header, delimiter=separator).writerow([*rows.header[: rows.n_verbatim], *ours])
    stream.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
    with connect() as connection, TemporaryDirectory(prefix="splitwood-") as folder:
        part = Path(folder) / "part.csv"
        for batch in rows.batches:
            columns = [
                _defused(values) if at >= rows.n_verbatim and is_text(values) else values
                for at, values in enumerate(map(decoded, batch.columns))
            ]
            table = pa.Table.from_arrays(columns, [f"c{at}" for at in range(len(columns))])
            try:
                connection.from_arrow(table).write_csv(str(part), sep=separator, header=False)
            except duckdb.Error as error:
                raise ValueError(
                    f"The rows cannot be written as text: {str(error).splitlines()[0]}"
                ) from None
            with part.open("rb") as written:
                shutil.copyfileobj(written, stream)
            part.unlink()


def _write_parquet(batches: Iterator[pa.Table], file: Path) -> None:
    import pyarrow.parquet as pq

    first = next(batches)
    with file.open("wb") as stream, pq.ParquetWriter(stream, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)


def _write_workbook(rows: Rows, file: Path) -> None:
    import xlsxwriter

    settings = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    # Packed in memory, since a zip file that meets a full disk complains again as Python exits.
    packed = io.BytesIO()
    failure = None
    with TemporaryDirectory(prefix="splitwood-") as folder:
        try:
            with xlsxwriter.Workbook(packed, {**settings, "tmpdir": folder}) as book:
                _fill_sheet(book.add_worksheet("predictions"), rows)
        except xlsxwriter.exceptions.XlsxFileError as error:
            failure = str(error)  # raising here would keep the half-made zip file alive
    if failure:
        raise ValueError(f"The workbook cannot be written: {failure}")
    file.write_bytes(packed.getbuffer())


def _fill_sheet(sheet: Any, rows: Rows) -> None:
    # `write` would take "{=1}" for a formula, whatever the settings say.
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
    sheet.write_row(0, 0, rows.header)
    n_rows = 1
    for batch in rows.batches:
        longest = (pc.max(pc.utf8_length(values)).as_py() or 0 for values in batch.columns if is_text(values))
        if (
            n_rows + len(batch) > _SHEET_ROWS
            or batch.num_columns > _SHEET_COLUMNS
            or max(longest, default=0) > _SHEET_CELL
        ):
            raise ValueError(
                f"A sheet holds at most {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and {_SHEET_CELL:,} "
                "characters in a cell. Write .csv or .parquet instead."
            )
        for cells in zip(*(values.to_pylist() for values in batch.columns), strict=True):
            sheet.write_row(
                n_rows, 0, [_sheet_cell(cell, at < rows.n_verbatim) for at, cell in enumerate(cells)]
            )
            n_rows += 1


def _sheet_cell(cell: Any, from_text: bool) -> Any:
    """A numeral from a text file becomes a number where that loses nothing."""
    if from_text and cell and len(cell) <= 15 and _EXACT_NUMERAL.fullmatch(cell):
        return float(cell)
    if isinstance(cell, list | dict | bytes) or (isinstance(cell, float) and not math.isfinite(cell)):
        return str(cell)
    return cell
