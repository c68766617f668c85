"""Settling what one column's cells leave open, from the rest of the file, or else saying what is wrong."""

import re
import shlex
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splitwood.files.dates import DAY_FIRST, MONTH_FIRST, Moments, day_pattern
from splitwood.files.distinct import Distinct, few_strays
from splitwood.files.names import shown
from splitwood.files.numbers import Notation, Numerals
from splitwood.files.source import Source, is_text
from splitwood.table.schema import Column

_WITNESS_ROWS = 2000


class Subject(NamedTuple):
    """The cells of one column, in one batch of rows."""

    name: str
    cells: Distinct
    filled: np.ndarray  # the distinct cells that are not missing
    first_row: int = 0
    trained: Column | None = None


class Doubts:
    def __init__(self, source: Source) -> None:
        self._source, self._options = source, source.options
        self._marks: dict[str, str | None] = {}
        self._patterns: dict[str, list[str]] = {}

    def decimal_mark(self, subject: Subject, numerals: Numerals) -> str:
        if mark := self._options.decimal or numerals.evident_mark():
            return mark
        both_ways = numerals.marked["."] | numerals.marked[","]
        if not both_ways.any() or (numerals.readable["."] != numerals.readable[","]).any():
            return "."
        found = "," if numerals.marked[","].any() else "."
        mark = (subject.trained and self._mark_in_column(subject.name)) or self._mark_in_file
        if mark is None and found == "." and self._source.separator != ";":
            mark = "."
        if mark is None and subject.trained:
            mark = Notation.parse(subject.trained.notation).decimal_mark(found)
        if mark is None:
            place, _, cell = self._first(subject, both_ways)
            raise ValueError(
                f"{place}: {shown(cell)} in column {shown(subject.name)} may have a decimal mark or a "
                f"thousands mark, and nothing in the file tells which. Pass --decimal '.' or --decimal ','."
            )
        return mark

    def date_patterns(self, trained: Column | None) -> list[str]:
        if self._options.date_format:
            return [day_pattern(self._options.date_format)]
        saved = [trained.notation] if trained and trained.notation else []
        return list(dict.fromkeys([*saved, DAY_FIRST, MONTH_FIRST]))

    def date_pattern(self, subject: Subject, moments: Moments) -> str:
        patterns = moments.best_patterns()
        if subject.trained and moments.in_doubt(patterns).any():
            patterns = self._patterns_in_column(subject, patterns)
            if subject.trained.notation in patterns:
                return str(subject.trained.notation)
        if (both_ways := moments.in_doubt(patterns)).any():
            place, _, cell = self._first(subject, both_ways)
            raise ValueError(
                f"{place}: {shown(cell)} in column {shown(subject.name)} may be day first or month first, "
                f"as may all its dates. Pass --date-format {DAY_FIRST} or --date-format {MONTH_FIRST}."
            )
        return patterns[0]

    def refuse_strays(self, subject: Subject, readable: np.ndarray, kind: str) -> None:
        strays = subject.filled & ~readable
        if not strays.any():
            return
        place, line, cell = self._first(subject, strays)
        if subject.trained and not (subject.filled & readable).any() and subject.filled.sum() > 1:
            raise ValueError(
                f"{place}: column {shown(subject.name)} held {kind} in training, but now holds {shown(cell)}."
                + (_date_advice(cell) if kind == "dates" else "")
            )
        n_others = subject.cells.n_rows(strays) - 1
        others = (
            f" (and {n_others:,} more cell{'s are' if n_others > 1 else ' is'} stray)" if n_others else ""
        )
        remedies = [
            f"--na={_argument(cell)} if it means missing",
            f"--skip-lines {line} if the row is not data",
        ]
        if kind == "dates":
            remedies.append("--date-format if it is a date")
        if not subject.trained:
            remedies.append(f"--categorical {_argument(subject.name)} if the column is text")
        raise ValueError(
            f"{place}: column {shown(subject.name)} holds {kind}, but this cell is {shown(cell)}{others}. "
            f"Correct it, or pass {', '.join(remedies[:-1])}, or {remedies[-1]}."
        )

    def _first(self, subject: Subject, chosen: np.ndarray) -> tuple[str, int, str]:
        row, cell = subject.cells.first(chosen)
        return *self._source.place(subject.first_row + row), cell

    @cached_property
    def _mark_in_file(self) -> str | None:
        """The decimal mark on which the file's other columns of numbers agree."""
        rows = next(self._source.batches())
        rows = rows.take(np.arange(0, len(rows), max(1, len(rows) // _WITNESS_ROWS)))
        marks = {self._evident_mark(Distinct(values)) for values in rows.columns if is_text(values)} - {None}
        return marks.pop() if len(marks) == 1 else None

    def _mark_in_column(self, name: str) -> str | None:
        """Predicting sees a batch at a time, and a later one may tell."""
        if name not in self._marks:
            marks = (self._evident_mark(Distinct(rows[name])) for rows in self._source.batches())
            self._marks[name] = next(filter(None, marks), None)
        return self._marks[name]

    def _patterns_in_column(self, subject: Subject, patterns: list[str]) -> list[str]:
        if subject.name not in self._patterns:
            for rows in self._source.batches():
                cells = Distinct(rows[subject.name])
                patterns = Moments(cells, ~cells.missing(self._options.na), patterns).best_patterns()
                if len(patterns) == 1:
                    break
            self._patterns[subject.name] = patterns
        return self._patterns[subject.name]

    def _evident_mark(self, cells: Distinct) -> str | None:
        filled = ~cells.missing(self._options.na)
        numerals = Numerals(cells, filled)
        are_numbers = few_strays(cells.n_rows(filled & ~numerals.either), cells.n_rows(filled))
        return numerals.evident_mark() if are_numbers else None


def _date_advice(cell: str) -> str:
    if re.fullmatch(r"\d{5}([.,]\d+)?", cell):
        return " If that is a spreadsheet's day number, format the column as dates and save it again."
    return " If that is a date, pass --date-format."


def _argument(text: str) -> str:
    return shlex.quote(text) if text.isprintable() and len(text) <= 60 else shown(text)
