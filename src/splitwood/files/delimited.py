"""CSV and its kin. DuckDB cuts the text into cells, and guesses no type."""

import csv
import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import duckdb
import pyarrow as pa

from splitwood.files.header import Row, find_layout, header_keys, n_named
from splitwood.files.names import listed, shown
from splitwood.files.options import MAX_ROW_BYTES, ReadOptions, check_width
from splitwood.files.source import Source, empty_rows, without_rows
from splitwood.files.text_file import TextFile

_TOP_LINES, _TOP_CHARACTERS, _TITLE_LINES = 200, 1_000_000, 50
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_MOST_REJECTS = 200_000
_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def connect() -> duckdb.DuckDBPyConnection:
    """A private database that downloads nothing, draws nothing and spills nothing to the working folder."""
    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config={**settings, "temp_directory": ""})
    connection.execute("SET enable_progress_bar = false")
    return connection


class DelimitedSource(Source):
    separator: str

    def __init__(self, text: TextFile, options: ReadOptions, wanted: Sequence[str]) -> None:
        self._text = text
        lines = _top_lines(text)
        if not any(map(str.strip, lines)):
            raise ValueError(f"{text.label} is empty.")
        self.separator = options.separator or _between_names(wanted, lines) or self._sniffed_separator(lines)
        top = list(_rows(iter(lines), self.separator, text))
        header, self._top = find_layout(top, wanted, options.header, text.label)
        super().__init__(text.label, header, options)
        self._file, self._n_skipped = text.as_utf8(self._top[0].line)
        self.form = f"{text.encoding} text, {_SEPARATOR_NAMES.get(self.separator, shown(self.separator))}"

    def batches(self) -> Iterator[pa.Table]:
        with self._scan() as cells:
            for batch in cells.to_arrow_reader(self.batch_rows):
                yield self._filled_rows(batch)

    def table(self) -> pa.Table:
        with self._scan() as cells:
            return self._filled_rows(cells.to_arrow_table())

    def line(self, row: int) -> int:
        return next(islice((found for found in self._body() if self._fits(found)), row, None)).line

    def _filled_rows(self, cells: pa.Table | pa.RecordBatch) -> pa.Table:
        table = pa.Table.from_arrays(cells.columns, self.names)
        return without_rows(table, empty_rows(table))

    @contextmanager
    def _scan(self) -> Iterator[duckdb.DuckDBPyRelation]:
        """Every cell as text. A row that DuckDB rejects is refused once the caller has read the others."""
        query = f"""FROM read_csv(
            ?, skip = ?, sep = ?, columns = ?, quote = '"', escape = '"', header = false,
            auto_detect = false, hive_partitioning = false, compression = 'none', store_rejects = true,
            rejects_limit = {_MOST_REJECTS}, max_line_size = {MAX_ROW_BYTES})"""
        types = {f"c{at}": "VARCHAR" for at in range(len(self.names))}
        parameters = [glob.escape(str(self._file.absolute())), self._n_skipped, self.separator, types]
        with connect() as connection:  # each has its own list of rejected rows
            try:
                yield connection.sql(query, params=parameters)
            except (duckdb.Error, OSError) as error:  # Arrow passes them on as OSError
                self._refuse_ragged_rows()
                raise ValueError(f"{self.label} cannot be read: {str(error).splitlines()[0]}") from None
            rejects = connection.sql("SELECT line, error_type, csv_line FROM reject_errors").fetchall()
        # A line of spaces or separators is an empty row of any width.
        faults = [reject for reject in rejects if reject[2].replace(self.separator, "").strip()]
        if faults or len(rejects) >= _MOST_REJECTS:
            self._refuse_ragged_rows()
            if not faults:
                raise ValueError(f"{self.label} has too many lines of only spaces. Remove them.")
            row, kind, text = min(faults)
            # DuckDB counts rows, and a row may take several lines.
            start = text.strip().splitlines()[0]
            lines = enumerate(self._text.lines(), 1)
            line = next((number for number, line in lines if line.strip().startswith(start)), row)
            raise self._text.too_long(line) if "LINE SIZE" in kind else self._broken_quote(line, start)

    def _broken_quote(self, line: int, text: str) -> ValueError:
        return ValueError(
            f"{self.label}, line {line}: a quote is not closed at the end of its cell, in {shown(text)}. "
            f"Correct it, or pass --skip-lines {line}."
        )

    def _sniffed_separator(self, lines: list[str]) -> str:
        check_width(1 + max(map(lines[0].count, _SEPARATOR_NAMES)), self._text.label)
        sample = self._text.scratch / "top"
        sample.write_text("".join(filter(str.strip, lines)), encoding="utf-8", newline="")
        query = "SELECT Delimiter FROM sniff_csv(?, all_varchar = true, ignore_errors = true, comment = '')"
        try:
            with connect() as connection:
                return str(connection.execute(query, [glob.escape(str(sample))]).fetchall()[0][0])
        except duckdb.Error:
            raise ValueError(f"{self._text.label}: the separator is unclear. Pass --separator.") from None

    def _body(self) -> Iterator[Row]:
        rows = _rows(self._text.lines(), self.separator, self._text)
        return (row for row in rows if row.line >= self._top[0].line)

    def _fits(self, row: Row) -> bool:
        return len(row.cells) >= len(self.names) and not any(row.cells[len(self.names) :])

    def _refuse_ragged_rows(self) -> None:
        ragged = list(islice((row for row in self._body() if not self._fits(row)), 11))
        if not ragged:
            return
        first, width = ragged[0], len(self.names)
        if first.cells[-1].endswith("\n"):
            raise self._broken_quote(first.line, first.cells[-1])
        if len(first.cells) > width:
            detail = f"{shown(first.cells[-1])} comes after the last column, {shown(self.names[-1])}"
        else:
            lacking = listed(self.names[len(first.cells) :], 3)
            detail = f"it ends at {shown(first.cells[-1])}, with nothing for {lacking}"
        if len(ragged) > 10:
            advice = f"Many rows are so; if {shown(self.separator)} is the wrong separator, pass --separator"
        else:
            advice = f"Correct it, or pass --skip-lines {','.join(str(row.line) for row in ragged)}"
        raise ValueError(
            f"{self.label}, line {first.line}: the row's cells number {len(first.cells)}, not {width}; "
            f"{detail}. {advice}."
        )


def _between_names(wanted: Sequence[str], lines: list[str]) -> str | None:
    """The separator that sets the wanted names apart. Titles, and commas in names, mislead a sniffer."""
    keys, best = header_keys(wanted), (0, 0, "")
    for separator in _SEPARATOR_NAMES if keys else ():
        for line in lines[:_TITLE_LINES]:
            cells = [cell.strip().strip('"') for cell in line.split(separator)]
            if len(cells) > 1 and (named := n_named(keys, cells)):
                best = max(best, (named, len(cells), separator))
                break
    return best[2] or None


def _top_lines(text: TextFile) -> list[str]:
    lines, size = [], 0
    for line in text.lines():
        lines.append(line)
        size += len(line)
        if len(lines) >= _TOP_LINES or (size > _TOP_CHARACTERS and len(lines) > 5):
            break
    if len(_CONTROL.findall("".join(lines)[:10_000])) > 5 + min(size, 10_000) / 15:
        raise text.not_text()
    return lines


def _rows(lines: Iterator[str], separator: str, text: TextFile) -> Iterator[Row]:
    """The rows that hold anything, with their line numbers, which DuckDB does not give."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise text.too_long(line) from None
