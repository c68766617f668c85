"""`fit` on a folder of Parquet files. Each piece is read as a single file would be."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa

from splitwood.cli.summary import summarise
from splitwood.cli.terminal import counted
from splitwood.cli.tree_flags import TreeFlags, in_flags
from splitwood.distributed.partitions import task
from splitwood.files.columns import Roles
from splitwood.files.distinct import Distinct
from splitwood.files.folder import Piece, PieceSource, SampleSource, pieces_of
from splitwood.files.levels import category, known_levels
from splitwood.files.meaning import Interpreter
from splitwood.files.options import ReadOptions
from splitwood.files.source import decoded, is_text
from splitwood.files.training import Labelled, Task, Training, read_training
from splitwood.table.schema import Column, Level

DEFAULT_DEPTH = 8
_SAMPLE_ROWS, _SAMPLE_CELLS = 200_000, 6_000_000


def settings_on_dask(tree: TreeFlags, report: str | None) -> dict[str, Any]:
    """Checked now, before a cluster is started or a file read."""
    from splitwood import DecisionTreeClassifier
    from splitwood.estimators.on_dask import check_for_dask

    if report is not None:
        raise ValueError(
            "--report refits the tree on rows in memory, so it is not available on Dask. Save the model, "
            "and run `splitwood report` on one of the files."
        )
    settings = {"splitter": "hist", "max_depth": DEFAULT_DEPTH} | tree.settings()
    settings["search"] = tree.search or "greedy"
    try:
        check_for_dask(DecisionTreeClassifier().get_params() | settings)
    except ValueError as error:
        raise ValueError(in_flags(str(error))) from None
    return settings


@dataclass(frozen=True)
class _Meanings:
    """What the sample showed the columns to be, by which each piece is read."""

    columns: dict[str, Column]
    known: dict[str, dict[Level, Level]]  # by column: from each level and spelling to its level
    target: str
    labels: pa.DataType | None  # the type of the classes
    options: ReadOptions

    @staticmethod
    def of(training: Training, options: ReadOptions) -> "_Meanings":
        columns, known = {}, {}
        for name, reading in training.columns.readings.items():
            levels = reading.values.unique().drop_null().to_pylist() if reading.kind == "category" else []
            columns[name] = Column(
                name, reading.kind, missing_markers=reading.markers, notation=reading.notation
            )
            known[name] = reading.spellings | {level: level for level in levels}
        labels = training.rows.y[0].type if training.task == "classification" else None
        return _Meanings(columns, known, str(training.columns.roles.target), labels, options)

    def read(self, names: list[str], piece: Piece) -> pd.DataFrame:
        source = PieceSource(piece, self.options)
        stored, interpreter = source.select(names), Interpreter(source)
        columns = {name: self._values(interpreter, name, stored[name]) for name in names}
        if self.labels is not None and not pa.types.is_dictionary(self.labels):
            # As in the sample, fractions are classes by their text.
            columns[self.target] = columns[self.target].cast(self.labels)
        table, target = pa.table(columns), columns[self.target]
        return _framed(table.filter(target.is_valid()) if target.null_count else table)

    def _values(self, interpreter: Interpreter, name: str, values: pa.ChunkedArray) -> pa.ChunkedArray:
        column = self.columns[name]
        values = values if column.kind == "ordered" else decoded(values)
        if not is_text(values):
            return interpreter.learn(name, values, column.kind == "category").values
        if column.kind != "category":
            return interpreter.apply(name, values, column, 0).values
        cells, markers = Distinct(values), (*self.options.na, *column.missing_markers)
        return category(cells, known_levels(cells, self.known[name], markers))  # a new level keeps its text


def read_folder(
    table: str, options: ReadOptions, roles: Roles, asked: Task | None
) -> tuple[Training, Labelled, dict[str, Any]]:
    """A sample of the rows, all of them as Dask collections, and the summary."""
    pieces = pieces_of(table, options)
    n_rows = sum(piece.n_rows for piece in pieces)
    rate = min(_SAMPLE_ROWS, _SAMPLE_CELLS / len(pieces[0].schema)) / n_rows
    heads = [task(Piece.head, piece)(math.ceil(min(rate, 1) * piece.n_rows)) for piece in pieces]
    sample = pa.concat_tables(dask.compute(*heads))
    form = counted(len({piece.fragment.path for piece in pieces}), "Parquet file")
    form += f"; gaps and values are those of {len(sample):,} sampled rows" * (len(sample) < n_rows)
    source = SampleSource(table, form, sample, options)
    training = read_training(source, roles, asked)

    meanings, weight = _Meanings.of(training, options), training.columns.roles.weight
    target = meanings.target

    def lazy(names: list[str]) -> Any:
        meta = pa.table({name: training.columns.readings[name].values[:0] for name in names})
        return dd.from_map(partial(meanings.read, names), pieces, meta=_framed(meta), enforce_metadata=False)

    rows, n_labelled = lazy(list(meanings.columns)), len(lazy([target]))
    whole = Labelled(
        rows[training.rows.X.column_names], rows[target], None if weight is None else rows[weight]
    )
    counts = {"rows_read": n_rows, "rows": n_labelled, "rows_without_target": n_rows - n_labelled}
    return training, whole, summarise(source, training) | counts


def _framed(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(types_mapper=pd.ArrowDtype)
