"""Names, constants and a table's cells as one engine's SQL. sqlglot quotes the text and names the types."""

import math
from decimal import Decimal
from typing import Any

from sqlglot import Dialect, exp

from splitwood.export.choices import dots_mark_thousands, has_numeric_levels
from splitwood.table.markers import numeric_markers
from splitwood.table.schema import Column

ROW = "t"  # SQLite reads an unknown quoted name as a string, unless a table's name comes before it

_READ_DECIMALS_AS_FIXED_POINT = ("duckdb", "mysql", "tsql", "spark")
_READ_BLANKS_AS_ZERO = ("mysql", "tsql")

# In these templates, {x} is the cell. The fraction is set aside first, since STRFTIME would round it.
SQLITE_MICROSECONDS = (
    "STRFTIME('%s', SUBSTRING({x}, 1, 19) || LTRIM(SUBSTRING({x}, 20), '.0123456789')) * 1000000"
    " + ROUND(CAST('0' || SUBSTRING({x}, 20) AS REAL) * 1000000)"
)
# These two would silently read "1,5" as 1, and "1/2/24" as a gap or as a day in 2001.
_NOT_A_NUMBER = {
    "sqlite": "TYPEOF({x}) = 'text' AND CAST({x} AS REAL) <> {x}",
    "mysql": "CAST({x} AS CHAR) NOT REGEXP '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'",
}
_NOT_A_DATE = {
    "sqlite": f"{{x}} IS NOT NULL AND ({SQLITE_MICROSECONDS}) IS NULL",
    "mysql": "CAST({x} AS CHAR) NOT REGEXP '^[0-9]{{4}}-[01][0-9]-[0-3][0-9]([ T][0-9:.]+)?$'",
}
_IS_TEXT = {
    "sqlite": "TYPEOF({x}) = 'text'",
    "duckdb": "TYPEOF({x}) = 'VARCHAR'",
    "postgres": "CAST(PG_TYPEOF({x}) AS TEXT) IN ('text', 'character varying', 'character')",
    "mysql": "CHARSET({x}) <> 'binary'",
}
# Only DuckDB lets a query raise an error. The others quote a bad JSON path, a bad cast or an overflow.
_STOP = {
    "sqlite": "JSON_TYPE('{{}}', {message} || {x})",
    "duckdb": "ERROR({message} || {x})",
    "postgres": "CAST({message} || CAST({x} AS TEXT) AS INT)",
    "mysql": "EXP(1000 + LENGTH(CONCAT({message}, {x})))",
}


class Engine:
    def __init__(self, dialect: str) -> None:
        self.dialect, self._dialect = dialect, Dialect.get_or_raise(dialect)

    def sql(self, expression: Any) -> str:
        return self._dialect.generate(expression, copy=False)

    def name(self, name: str) -> str:
        return self.sql(exp.to_identifier(name, quoted=True))

    def cell(self, name: str) -> str:
        return f"{ROW}.{self.name(name)}"

    def cast(self, value: str, kind: str) -> str:
        return self.sql(exp.Cast(this=exp.var(value), to=exp.DataType(this=exp.DataType.Type[kind])))

    def text(self, text: str) -> str:
        return self.sql(exp.National(this=text) if self.dialect == "tsql" else exp.Literal.string(text))

    def number(self, value: float) -> str:
        text = repr(float(value))
        # SQLite rounds twice as it reads, so a decimal almost midway between floats needs more digits.
        if self.dialect == "sqlite" and abs(Decimal(text) - Decimal(value)) > 0.495 * math.ulp(value):
            text = f"{value:.18e}"
        if self.dialect in _READ_DECIMALS_AS_FIXED_POINT and "e" not in text:
            text = text.removesuffix(".0") + "e0"
        return text

    def constant(self, value: Any) -> str:
        if isinstance(value, bool) and self.dialect != "tsql":
            return str(value).upper()
        if isinstance(value, int):
            return str(int(value))
        return self.number(value) if isinstance(value, float) else self.text(str(value))

    def as_text(self, column: Column) -> str:
        value = self.cell(column.name)
        if column.kind == "boolean":
            return f"LOWER(TRIM({self.cast(value, 'TEXT')}))"
        # These two ignore letter case unless they are told not to.
        if self.dialect == "mysql":
            return f"CAST(CONVERT({value} USING utf8mb4) AS BINARY)"
        if self.dialect == "tsql":
            return f"CAST({value} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2"
        # PostgreSQL refuses to compare an enum with a text that is not one of its labels.
        is_text = all(isinstance(level, str) for level in column.levels)
        return value if is_text and self.dialect != "postgres" else self.cast(value, "TEXT")

    def as_stored(self, column: Column) -> str:
        """The cell in its own type, which may be text."""
        value = self.cell(column.name)
        return self._unless_gap(column, value) if self.dialect in _READ_BLANKS_AS_ZERO else value

    def as_double(self, column: Column) -> str:
        value = self.cell(column.name)
        if column.missing_markers or self.dialect in _READ_BLANKS_AS_ZERO:
            value = self._unless_gap(column, self.cast(value, "DOUBLE"))
        else:  # SQLite's import of a file leaves gaps as empty texts
            value = self.cast(f"NULLIF({value}, '')" if self.dialect == "sqlite" else value, "DOUBLE")
        for marker in filter(math.isfinite, numeric_markers(column.missing_markers)):
            value = f"NULLIF({value}, {self.number(marker)})"
        return value

    def guard(self, column: Column) -> str | None:
        """A test that every row passes, unless it stops the query at a cell that would be misread."""
        faults = {}
        if column.kind == "datetime":
            faults["ISO dates"] = _NOT_A_DATE.get(self.dialect)
        elif column.kind in ("number", "duration") or (
            has_numeric_levels(column) and self.dialect == "mysql"
        ):
            faults["plain numbers"] = _NOT_A_NUMBER.get(self.dialect)
        if dots_mark_thousands(column) and self.dialect in _IS_TEXT:
            test = _IS_TEXT[self.dialect] + " AND CAST({x} AS CHAR(99)) LIKE '%.%'"
            faults["numbers rather than text, since a dot marked thousands in training"] = test
        x, stops = self.cell(column.name), ""
        for wanted, fault in faults.items():
            if fault:
                message = self.text(f"The column {column.name} must hold {wanted}; it holds ")
                stops += f" WHEN {fault.format(x=x)} THEN {_STOP[self.dialect].format(message=message, x=x)}"
        return f"CASE WHEN {self._is_gap(column)} THEN 1{stops} ELSE 1 END = 1" if stops else None

    def _unless_gap(self, column: Column, value: str) -> str:
        return f"CASE WHEN {self._is_gap(column)} THEN NULL ELSE {value} END"

    def _is_gap(self, column: Column) -> str:
        """A marker such as "?" keeps a column and its blanks as text, which some engines would cast to 0."""
        markers = map(self.text, dict.fromkeys(("", *map(str.strip, column.missing_markers))))
        return f"TRIM({self.cast(self.cell(column.name), 'TEXT')}) IN ({', '.join(markers)})"
