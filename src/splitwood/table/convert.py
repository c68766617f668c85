"""The user's table as cells: learning a schema at fit, and applying it at predict."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from splitwood.table.cells import Cells, DenseCells, dense_cells
from splitwood.table.columns import apply_column, are_binary, label_of, learn_column
from splitwood.table.floats import as_floats, float_type, is_single_precision
from splitwood.table.limits import check_shape
from splitwood.table.loose import LooseColumns
from splitwood.table.names import learn_names, listed_columns, locate
from splitwood.table.schema import Column, Kind, Schema
from splitwood.table.sources import Source, check_two_dimensions, is_sparse, open_table
from splitwood.table.sparse import check_no_cells_merge, sparse_cells

_MOST_COPIED_WHOLE = 2**15  # rows


def learn_schema(X: Any, categorical_features: Any = "from_dtype") -> tuple[Schema, Cells]:
    """What each column of X is, and its cells. They may share memory with X, which they never change."""
    if is_sparse(X):
        return _learn_sparse(X, categorical_features)
    source = open_table(X)
    check_shape(source.n_rows, source.n_columns)
    given = learn_names(source.names)
    listed = listed_columns(categorical_features, given, source.n_columns)
    names = given or _default_names(source.n_columns)
    matrix = None if listed else source.matrix(source.n_columns)
    if matrix is not None and (dtype := float_type(matrix)):
        schema = _uniform_schema(names, matrix.dtype, named=given is not None)
        return schema, dense_cells(as_floats(matrix, dtype))
    source.prepare(range(len(names)))
    learned = [
        learn_column(name, source.column(at, label_of(name)), at in listed) for at, name in enumerate(names)
    ]
    columns, cells, types = zip(*learned, strict=True)
    stacked = np.array(cells, np.float64 if np.float64 in types else np.float32)
    return Schema(columns, named=given is not None), dense_cells(stacked.T)


def apply_schema(schema: Schema, X: Any, used: np.ndarray) -> Cells:
    """New rows as training saw them. Only the columns at the positions `used` may be read from the result."""
    return cast(Cells, read_rows(schema, X, used, may_be_loose=False))


def read_rows(schema: Schema, X: Any, used: np.ndarray, may_be_loose: bool) -> Cells | LooseColumns:
    """The same, where a large frame may stay in its columns, and a large array may stay integers."""
    if type(X) is np.ndarray and X.ndim == 2 and schema.is_plain and X.shape[1] == len(schema.columns):
        check_shape(*X.shape)
        if X.dtype.kind == "f":  # the commonest call, which may be made a row at a time
            return dense_cells(as_floats(X))
        is_readable = X.dtype.kind in "iu" and X.dtype.isnative and X.flags.aligned
        if is_readable and may_be_loose and len(X) > _MOST_COPIED_WHOLE:
            return dense_cells(X)
    wanted = used.tolist()
    if is_sparse(X):
        return _apply_sparse(schema, X, wanted)
    source = open_table(X)
    check_shape(source.n_rows, source.n_columns or (schema.named and source.names is not None))
    places = locate(schema, source.names, source.n_columns, wanted)
    is_loose = may_be_loose and source.n_rows > _MOST_COPIED_WHOLE and bool(wanted and source.names)
    matrix = source.mixed_matrix(0 if is_loose else len(wanted)) if wanted and schema.takes_booleans else None
    if matrix is None or not _booleans_fit(schema, matrix, wanted, places):
        columns = _applied(schema, source, wanted, places)
        if is_loose:
            return LooseColumns(dict(zip(wanted, columns, strict=True)), len(schema.columns), source.n_rows)
        # There is always one column, for the unused ones to point at.
        matrix = np.empty((len(wanted), source.n_rows)).T if wanted else np.zeros((source.n_rows, 1))
        for slot, column in enumerate(columns):
            matrix[:, slot] = column
        places = list(range(len(wanted)))
    cells = dense_cells(as_floats(matrix))
    column_start = np.zeros(len(schema.columns), np.int64)
    column_start[wanted] = cells.column_start[places]
    return DenseCells(cells.flat, cells.row_step, column_start, cells.n_rows)


def find_gaps(schema: Schema, X: Any, at: int) -> np.ndarray:
    """The rows whose cell in one column is missing. In the cells, an unseen level looks the same."""
    source = open_table(X)
    (place,) = locate(schema, source.names, source.n_columns, [at])
    return source.column(place, label_of(schema.columns[at].name)).gaps()


def _booleans_fit(schema: Schema, matrix: np.ndarray, wanted: list[int], places: list[int]) -> bool:
    if schema.is_plain or matrix.dtype == np.bool_:
        return True
    flags = [place for at, place in zip(wanted, places, strict=True) if schema.columns[at].kind == "boolean"]
    return are_binary(matrix[:, flags])


def _applied(schema: Schema, source: Source, wanted: list[int], places: list[int]) -> Iterator[np.ndarray]:
    source.prepare(places)
    for at, place in zip(wanted, places, strict=True):
        column = schema.columns[at]
        yield apply_column(column, schema.positions[at], source.column(place, label_of(column.name)))


def _learn_sparse(X: Any, categorical_features: Any) -> tuple[Schema, Cells]:
    check_two_dimensions(X.shape)
    check_shape(*X.shape)
    if listed_columns(categorical_features, None, X.shape[1]):
        raise ValueError("categorical_features needs a dense X: every column of a sparse one is a number.")
    cells = sparse_cells(X)
    check_no_cells_merge(X)
    dtype = np.result_type(X.dtype, np.uint8)  # booleans count as numbers here
    return _uniform_schema(_default_names(X.shape[1]), dtype, named=False), cells


def _apply_sparse(schema: Schema, X: Any, wanted: list[int]) -> Cells:
    check_two_dimensions(X.shape)
    check_shape(*X.shape)
    for at in locate(schema, None, X.shape[1], wanted):
        column = schema.columns[at]
        if column.kind not in ("number", "boolean") or column.missing_markers:
            raise ValueError(f"{label_of(column.name)} needs converting, so X cannot be a sparse matrix.")
    return sparse_cells(X)


def _default_names(count: int) -> list[str]:
    return [f"x{at}" for at in range(count)]


def _uniform_schema(names: list[str], dtype: np.dtype, named: bool) -> Schema:
    kind: Kind = "boolean" if dtype.kind == "b" else "number"
    single = is_single_precision(dtype)
    return Schema(tuple([Column(name, kind, single_precision=single) for name in names]), named)
