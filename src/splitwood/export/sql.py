"""The tree as a SQL query."""

import re
from collections.abc import Sequence
from typing import Any

from splitwood.export.extras import require
from splitwood.tree.model import as_model

DIALECTS = ("sqlite", "duckdb", "postgres", "mysql", "tsql", "bigquery", "snowflake", "spark")
_OTHER_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql"}
_SPARK_SETTING = re.compile(r"\$\{(\w+:|spark\.)\S+?\}")


def export_sql(
    model: Any,
    dialect: str = "duckdb",
    table: str | Sequence[str] = "data",
    *,
    keep: Sequence[str] | None = None,
) -> str:
    """A SELECT of `prediction`, a classifier's `probability_<class>`, `leaf`, and the table's columns.

    `table` is a name, a dotted name, or its parts as a sequence. `keep` lists the table's columns to pass on,
    in place of all of them. Names are quoted, so their letter case counts.
    """
    fitted = as_model(model)
    name = str(dialect).lower().replace(" ", "")
    name = _OTHER_NAMES.get(name, name)
    if name not in DIALECTS:
        raise ValueError(f"dialect must be one of {', '.join(DIALECTS)}; got {dialect!r}.")
    parts = table.split(".") if isinstance(table, str) else table
    if not _are_names(parts) or not 1 <= len(parts) <= 3:
        raise ValueError(f"table must be a name such as 'customers' or 'sales.customers', got {table!r}.")
    if keep is not None and not _are_names(keep):
        raise ValueError(f"keep must be a list of column names, got {keep!r}.")
    require("sqlglot", "sql")
    from splitwood.export.sql_query import query

    text = query(fitted, name, parts, keep)
    if "\0" in text:
        raise ValueError("A name, level or class holds a NUL character, which SQL cannot express.")
    if name == "spark" and (found := _SPARK_SETTING.search(text)):
        raise ValueError(f"Spark would replace {found[0]!r} with one of its settings, even inside quotes.")
    return text + "\n"


def _are_names(names: Any) -> bool:
    return isinstance(names, list | tuple) and all(isinstance(name, str) and name for name in names)
