"""Reading a user's file from Python."""

import os
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from splitwood.files.columns import ON_REQUEST, Roles, read_columns
from splitwood.files.names import shown
from splitwood.files.opening import open_source
from splitwood.files.options import ReadOptions


def read_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    *,
    model: Any = None,
    drop: Sequence[str] = (),
    use: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool = True,
    skip_lines: Iterable[int] = (),
    na: Sequence[str | float] | str | float = (),
    decimal: str | None = None,
    date_format: str | None = None,
) -> pa.Table:
    """A CSV, TSV, Parquet or xlsx file as a pyarrow Table that is ready for `fit`.

    Numbers and dates are read however the file writes them, and the rest become categories. Columns of
    names, ids or row numbers are left out with a warning. A file that could be read in two ways is a
    ValueError, which names the option that settles it: `--date-format` there is `date_format=` here.

    Args:
        path: The file, which may be gzipped, or "-" for standard input.
        target: The column to predict. It marks the header, and rows that lack it are left out.
        model: A fitted model. The result is then ready for its `predict`: every row of the file, with the
            model's columns, each read as the kind that it was in training.
        drop: Columns to leave out.
        use: The only columns to read, besides the target.
        keep: Columns to keep although they look like ids.
        categorical: Columns to read as categories although they look like numbers or dates.
        sheet: A workbook's sheet. By default, the first that names the target.
        encoding: The text's encoding, where the guess is wrong.
        separator: The character between cells, where the guess is wrong.
        header: False if the file has none; its columns are then column1, column2 and so on.
        skip_lines: Lines that are not data, such as units or totals, counted from 1.
        na: More cells that mean missing, such as -200.
        decimal: "." or ",", where 1,234 could be read either way.
        date_format: A pattern such as "%d/%m/%Y", where 01/02/2024 could be read either way.
    """
    markers = tuple(map(str, [na] if isinstance(na, str | int | float) else na))
    options = ReadOptions(
        sheet, encoding, separator, header, frozenset(skip_lines), markers, decimal, date_format
    )
    if model is not None:
        if target is not None or drop or use or keep or categorical:
            raise ValueError(
                "model= decides the columns, so it takes no target, drop, use, keep or categorical."
            )
        return _read_for_model(path, options, model)

    roles = Roles(target, None, drop, [use] if isinstance(use, str) else use, keep, categorical)
    with open_source(path, options, roles.wanted) as source:
        columns = read_columns(source, roles)
    table = pa.table({name: reading.values for name, reading in columns.readings.items()})
    notes = [
        f"column {shown(name)} ({why})" for name, why in columns.left_out.items() if why not in ON_REQUEST
    ]
    if columns.readings and len(table) < columns.n_rows:
        notes.append(f"{columns.n_rows - len(table):,} rows with no target")
    if notes:
        warnings.warn(f"{source.label}: left out {'; '.join(notes)}.", stacklevel=2)
    return table


def _read_for_model(path: str | os.PathLike[str], options: ReadOptions, fitted: Any) -> pa.Table:
    from splitwood.files.new_rows import NewRows
    from splitwood.tree.model import as_model

    model = as_model(fitted)
    with open_source(path, options, model.schema.names) as source:
        return pa.concat_tables([batch.X for batch in NewRows(source, model)], promote_options="permissive")
