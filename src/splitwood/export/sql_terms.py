"""Conditions as SQL. A test is true where a row answers and passes it; else it is false or NULL."""

import math
import sys
from datetime import timedelta
from functools import cache

from splitwood.export.choices import has_numeric_levels, level_texts, passing_codes
from splitwood.export.sql_cells import SQLITE_MICROSECONDS, Engine
from splitwood.table.schema import Column, Schema
from splitwood.tree.conditions import Condition, Formula, Term
from splitwood.tree.values import EPOCH

_SORT_NAN_HIGHEST = ("duckdb", "postgres", "snowflake", "spark")
# DuckDB makes a join of each longer IN or LIST_CONTAINS, and is slow to plan hundreds of them.
_UNJOINED, _TOO_LONG_TO_SCAN = 5, 200


class Terms:
    def __init__(self, engine: Engine, schema: Schema) -> None:
        self._engine, self._dialect, columns = engine, engine.dialect, schema.columns
        self._double = cache(lambda position: engine.as_double(columns[position]))
        self._levels = cache(lambda position: self._written_levels(columns[position]))
        self._nan = engine.cast("'NaN'", "DOUBLE")

    def test(self, condition: Condition) -> str:
        """For one branch, which never has two bounds."""
        if (codes := passing_codes(condition)) is not None:
            return self._among(condition.position, codes)
        operator, bound = ("<=", condition.high) if condition.low is None else (">", condition.low)
        if condition.formula is not None:
            value = self._without_nan(self._formula(condition.formula))
        elif condition.column.kind != "number":
            value, limit = self._time(condition.column, math.floor(bound or 0))
            return f"({value}) IS NOT NULL" if bound is None else f"{value} {operator} {limit}"
        elif operator == "<=" and bound is not None:
            value = self._double(condition.position)
        else:
            value = self._without_nan(self._double(condition.position))
        if bound is None:
            return f"({value}) IS NOT NULL"
        if bound == -math.inf:  # which not every engine can spell
            operator, bound = "<" if operator == "<=" else ">=", -sys.float_info.max
        return f"{value} {operator} {self._engine.number(bound)}"

    def _among(self, position: int, codes: list[int]) -> str:
        value, spellings = self._levels(position)
        options = [option for code in codes for option in spellings[code]]
        if len(options) == 1:
            return f"{value} = {options[0]}"
        if self._dialect == "duckdb" and _UNJOINED < len(options) < _TOO_LONG_TO_SCAN:
            return f"LIST_POSITION([{', '.join(options)}], {value}) > 0"
        return f"{value} IN ({', '.join(options)})"

    def _written_levels(self, column: Column) -> tuple[str, list[list[str]]]:
        """The cell and, for each code, the constants that it may equal."""
        engine = self._engine
        if has_numeric_levels(column):
            value = engine.as_double(column) if column.spellings else engine.as_stored(column)
            return value, [[engine.constant(level)] for level in column.levels]
        spellings: list[list[str]] = [[] for _ in column.levels or (False, True)]
        for text, code in level_texts(column).items():
            spellings[code].append(engine.text(text))
        return engine.as_text(column), spellings

    def _without_nan(self, value: str) -> str:
        if self._dialect == "bigquery":  # where NaN equals nothing, itself included
            return f"IF(IS_NAN({value}), NULL, {value})"
        return f"NULLIF({value}, {self._nan})" if self._dialect in _SORT_NAN_HIGHEST else value

    def _formula(self, formula: Formula) -> str:
        """The same operations as `predict`, in the same order."""
        form = {"linear": "{0}", "manhattan": "ABS({0})", "euclidean": "({0}) * ({0})"}[formula.measure]
        total = " + ".join(form.format(self._term(term)) for term in formula.terms)
        return f"SQRT({total})" if formula.measure == "euclidean" else total

    def _term(self, term: Term) -> str:
        value, number = self._double(term.position), self._engine.number
        if term.centre:
            value = f"({value} {'-' if term.centre > 0 else '+'} {number(abs(term.centre))})"
        return value if term.factor == 1 else f"{number(term.factor)} * {value}"

    def _time(self, column: Column, microseconds: int) -> tuple[str, str]:
        """A date or a duration, and a bound in a form that compares with it."""
        engine, x = self._engine, self._engine.cell(column.name)
        if column.kind == "datetime":
            if self._dialect == "sqlite":
                return SQLITE_MICROSECONDS.format(x=x), str(microseconds)
            return engine.as_stored(column), self._moment(column, microseconds)
        if self._dialect in ("bigquery", "spark"):
            return x, f"INTERVAL {microseconds} MICROSECOND"
        has_intervals = self._dialect in ("duckdb", "postgres")
        # Seconds are inexact, so the cut goes halfway to the next microsecond.
        bound = engine.number((microseconds + 0.5) / 1e6)
        return f"EXTRACT(EPOCH FROM {x})" if has_intervals else engine.as_double(column), bound

    def _moment(self, column: Column, microseconds: int) -> str:
        try:
            text = (EPOCH + timedelta(microseconds=microseconds)).isoformat(" ")
        except OverflowError:
            raise ValueError(
                f"Column {column.name!r} is cut at a date outside the years 1 to 9999."
            ) from None
        if (
            self._dialect == "mysql"
        ):  # whose casts drop the fraction, and whose cells are in the session's zone
            moment = f"CAST('{text}' AS DATETIME(6))"
            return f"CONVERT_TZ({moment}, '+00:00', @@time_zone)" if column.timezone else moment
        if column.timezone is None:
            return self._engine.cast(f"'{text}'", "TIMESTAMPNTZ")
        return self._engine.cast(f"'{text}+00:00'", "TIMESTAMPTZ")
