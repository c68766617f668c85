"""The containers that tables come in, behind one small interface."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import numpy as np

from splitwood.table.arrays import as_array, of_array
from splitwood.table.objects import of_levels, of_objects, zone_name
from splitwood.table.values import Values, of_times

# Copying this many cells takes about as long as fetching one column from a frame.
_CELLS_PER_FETCH = 10_000
_OBJECTS_PER_FETCH = 50  # the same through Python's numbers
_CELLS_PER_STRIDED_READ = 5  # the same for one cell of a column, in an array that is laid out by rows
_FEWEST_FETCHED_TOGETHER = 10


class Source:
    """A table. `names` is None where its columns have only positions."""

    def __init__(self, table: Any, names: list[Any] | None, shape: tuple[int, ...]) -> None:
        self.table, self.names = table, names
        self.n_rows, self.n_columns = shape

    def prepare(self, places: Sequence[int]) -> None:
        """Says which columns will be read, in case fetching them together is quicker."""

    def column(self, at: int, label: str) -> Values:
        """`label` names the column in messages."""
        raise NotImplementedError

    def matrix(self, n_wanted: int) -> np.ndarray | None:
        """All columns at once, if they are numbers of one type and that beats fetching `n_wanted`.

        Only a matrix that needs no copy beats fetching none.
        """
        return None

    def mixed_matrix(self, n_wanted: int) -> np.ndarray | None:
        """The same where their types may differ, and need not be kept."""
        return self.matrix(n_wanted)

    def _worth_copying(self, n_wanted: int) -> bool:
        return (self.n_columns - n_wanted) * self.n_rows <= n_wanted * _CELLS_PER_FETCH


class _Matrix(Source):
    def column(self, at: int, label: str) -> Values:
        return of_array(self.table[:, at], label)

    def matrix(self, n_wanted: int) -> np.ndarray | None:
        if type(self.table) is not np.ndarray or self.table.dtype.kind not in "fiub":
            return None
        is_strided = self.table.flags.c_contiguous and self.n_columns <= _CELLS_PER_STRIDED_READ * n_wanted
        is_better = self.table.dtype.kind == "f" or is_strided or self._worth_copying(n_wanted)
        return self.table if is_better else None


class _Columns(Source):
    """A list of series, or of arrays."""

    def column(self, at: int, label: str) -> Values:
        return of_series(self.table[at], label)


class _Pandas(Source):
    names: list[Any]

    def __init__(self, table: Any, names: list[Any], shape: tuple[int, ...]) -> None:
        super().__init__(table, names, shape)
        self._fetched: dict[int, np.ndarray] = {}

    @cached_property
    def _dtypes(self) -> list[Any]:
        return self.table.dtypes.tolist()

    def prepare(self, places: Sequence[int]) -> None:
        if len(places) < _FEWEST_FETCHED_TOGETHER or self.n_rows > _CELLS_PER_FETCH:
            return
        for dtype in filter(_is_plain, set(self._dtypes)):
            alike = [at for at in places if _is_plain(self._dtypes[at]) and self._dtypes[at] == dtype]
            if len(alike) >= _FEWEST_FETCHED_TOGETHER:
                self._fetched.update(zip(alike, self.table.take(alike, axis=1).to_numpy().T, strict=True))

    def column(self, at: int, label: str) -> Values:
        if at in self._fetched:
            return of_array(self._fetched[at], label)
        name = self.names[at]
        by_name = type(name) is str and self.table.columns.is_unique  # twice as fast as by position
        return _of_pandas(self.table[name] if by_name else self.table.iloc[:, at], label)

    def matrix(self, n_wanted: int) -> np.ndarray | None:
        dtype, *others = set(self._dtypes)
        if others or not _is_plain(dtype):
            return None
        if self._worth_copying(n_wanted) or (dtype.kind == "f" and self._is_one_block()):
            return self.table.to_numpy()
        return None

    def mixed_matrix(self, n_wanted: int) -> np.ndarray | None:
        dtypes = set(self._dtypes)
        if len(dtypes) > 1 and all(map(_is_plain, dtypes)) and self._worth_copying(n_wanted):
            return self.table.to_numpy(np.float64)
        return self.matrix(n_wanted)

    def _is_one_block(self) -> bool:
        head = self.table.iloc[:1]
        return np.may_share_memory(head.to_numpy(), head.to_numpy())


class _Polars(Source):
    def column(self, at: int, label: str) -> Values:
        return _of_polars(self.table.to_series(at), label)

    def matrix(self, n_wanted: int) -> np.ndarray | None:
        may_copy = self._worth_copying(n_wanted)
        if may_copy or self.n_rows > _CELLS_PER_FETCH:
            dtype, *others = set(self.table.dtypes)
            with suppress(RuntimeError):  # its columns do not lie side by side
                return self.table.to_numpy(allow_copy=may_copy) if dtype.is_float() and not others else None
        return None

    def mixed_matrix(self, n_wanted: int) -> np.ndarray | None:
        if self.n_rows * self.n_columns > n_wanted * _OBJECTS_PER_FETCH:
            return self.matrix(n_wanted)
        dtypes = {type(dtype): dtype for dtype in self.table.dtypes}.values()  # polars hashes them slowly
        if all(dtype.is_float() or dtype.is_integer() or str(dtype) == "Boolean" for dtype in dtypes):
            return np.array(self.table.rows(), np.float64)
        return None


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


def open_table(X: Any) -> Source:
    """X, which is not sparse, as a table."""
    source = open_frame(X)
    if source is not None:
        return source
    array = as_array(X, "X")
    if array.ndim == 1 and array.dtype.names:
        names = list(array.dtype.names)
        return _Columns([array[name] for name in names], names, (len(array), len(names)))
    if array.ndim == 0 and not np.isscalar(X):
        advice = " Make a data frame of it." if isinstance(X, Mapping) else ""
        raise TypeError(
            f"X must be a data frame, an array or a list of rows, not {type(X).__name__}.{advice}"
        )
    check_two_dimensions(array.shape)
    return open_matrix(array)


def open_matrix(array: np.ndarray) -> Source:
    return _Matrix(array, None, array.shape)


def check_two_dimensions(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"Expected a 2D table of rows and columns, got shape {shape}. Reshape your data with "
            "reshape(-1, 1) if it is one column, or reshape(1, -1) if it is one row."
        )


def open_frame(data: Any) -> Source | None:
    """None if the data is no frame. The common three are read natively, which saves time on each column."""
    if isinstance(data, np.ndarray | list | tuple):
        return None
    if _is(data, "pandas", "DataFrame"):
        return _Pandas(data, data.columns.tolist(), data.shape)
    if _is(data, "polars", "DataFrame"):
        return _Polars(data, data.columns, data.shape)
    if _is(data, "pyarrow", "Table") or _is(data, "pyarrow", "RecordBatch"):
        return _Columns(data.columns, data.column_names, (data.num_rows, data.num_columns))
    if is_series(data):
        return None
    import narwhals

    is_dask = type(data).__module__.startswith("dask.")  # NumPy would gather an array from the cluster
    frame = None if is_dask else narwhals.from_native(data, pass_through=True)
    if is_dask or isinstance(frame, narwhals.LazyFrame):
        raise TypeError(f"This {type(data).__name__} is lazy: collect it into a data frame first.")
    return open_frame(frame.to_arrow()) if isinstance(frame, narwhals.DataFrame) else None


def open_series(series: Any) -> Source:
    return _Columns([series], [getattr(series, "name", None)], (len(series), 1))


def is_series(data: Any) -> bool:
    return _is(data, "pandas", "Series") or _is(data, "polars", "Series") or _is_arrow(data)


def is_sparse(data: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


def of_series(series: Any, label: str) -> Values:
    if isinstance(series, np.ndarray):
        return of_array(series, label)
    if _is_arrow(series):
        return _of_arrow(series, label)
    return _of_pandas(series, label) if _is(series, "pandas", "Series") else _of_polars(series, label)


def _of_pandas(series: Any, label: str) -> Values:
    pandas, dtype = sys.modules["pandas"], series.dtype
    if isinstance(dtype, np.dtype | pandas.SparseDtype | pandas.IntervalDtype):
        return of_array(series.to_numpy(), label)
    if isinstance(dtype, pandas.CategoricalDtype):
        declared: Any = "ordered" if dtype.ordered else "category"
        return of_levels(series.array.codes, dtype.categories.tolist(), label, declared)
    if isinstance(dtype, pandas.PeriodDtype):
        return of_array(series.dt.start_time.to_numpy(), label)
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return of_times(series.dt.tz_convert(None).to_numpy(), zone_name(dtype.tz))
    if hasattr(series.array, "__arrow_array__"):
        import pyarrow

        return _of_arrow(pyarrow.array(series.array), label)
    return of_objects(series.tolist(), label)


def _of_polars(series: Any, label: str) -> Values:
    dtype = type(series.dtype).__name__
    if dtype in ("Float32", "Float64") or (dtype in ("Int32", "Int64") and not series.null_count()):
        return of_array(series.to_numpy(), label)  # the common types, without the cost of Arrow's objects
    if dtype in ("Object", "Int128", "UInt128"):  # Arrow has no such types
        return of_objects(series.to_list(), label)
    return _of_arrow(series.to_arrow(compat_level=_newest_arrow() if dtype == "String" else None), label)


@cache
def _newest_arrow() -> Any:
    """Has polars hand over its text with no copy."""
    return sys.modules["polars"].CompatLevel.newest()


def _of_arrow(column: Any, label: str) -> Values:
    from splitwood.table.arrow import of_arrow

    return of_arrow(column, label)


def _is_arrow(data: Any) -> bool:
    return _is(data, "pyarrow", "ChunkedArray") or _is(data, "pyarrow", "Array")


def _is(data: Any, library: str, name: str) -> bool:
    """isinstance, with no import: a library that is not loaded made no object."""
    return isinstance(data, getattr(sys.modules.get(library), name, ()))
