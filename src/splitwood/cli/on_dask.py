"""`fit` and `predict` on a folder of Parquet files. Each piece is read as a single file would be."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa

from splitwood.cli.predict import Written, write_predictions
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
from splitwood.files.reading import Reading
from splitwood.files.source import is_text
from splitwood.files.training import Labelled, Task, Training, read_training
from splitwood.table.schema import Column, Level
from splitwood.tree.model import Model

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
class _Meaning:
    """What the sample showed a column to be."""

    column: Column
    known: dict[Level, Level]  # from each level and spelling

    @staticmethod
    def of(name: str, reading: Reading) -> "_Meaning":
        levels = reading.values.unique().drop_null().to_pylist() if reading.kind == "category" else []
        column = Column(name, reading.kind, missing_markers=reading.markers, notation=reading.notation)
        return _Meaning(column, reading.spellings | {level: level for level in levels})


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

    target, weight = str(training.columns.roles.target), training.columns.roles.weight
    meanings = {name: _Meaning.of(name, reading) for name, reading in training.columns.readings.items()}
    labels = training.rows.y[0].type if training.task == "classification" else None

    def lazy(names: list[str]) -> Any:
        read = partial(_read_piece, {name: meanings[name] for name in names}, target, labels, options)
        meta = pa.table({name: training.columns.readings[name].values[:0] for name in names})
        return dd.from_map(read, pieces, meta=_framed(meta), enforce_metadata=False)

    rows, n_labelled = lazy(list(meanings)), len(lazy([target]))
    whole = Labelled(
        rows[training.rows.X.column_names], rows[target], None if weight is None else rows[weight]
    )
    counts = {"rows_read": n_rows, "rows": n_labelled, "rows_without_target": n_rows - n_labelled}
    return training, whole, summarise(source, training) | counts


def _read_piece(
    meanings: dict[str, _Meaning], target: str, labels: pa.DataType | None, options: ReadOptions, piece: Piece
) -> pd.DataFrame:
    source = PieceSource(piece, options)
    stored, interpreter = source.select(list(meanings)), Interpreter(source)
    columns = {
        name: _values(interpreter, stored[name], meaning, options) for name, meaning in meanings.items()
    }
    if labels is not None and not pa.types.is_dictionary(labels):
        columns[target] = columns[target].cast(
            labels
        )  # as in the sample, fractions are classes by their text
    table = pa.table(columns)
    return _framed(table.filter(table[target].is_valid()) if table[target].null_count else table)


def _values(
    interpreter: Interpreter, values: pa.ChunkedArray, meaning: _Meaning, options: ReadOptions
) -> pa.ChunkedArray:
    column = meaning.column
    if pa.types.is_dictionary(values.type) and not values.type.ordered:
        values = values.cast(values.type.value_type)
    if not is_text(values):
        return interpreter.learn(column.name, values, column.kind == "category").values
    if column.kind != "category":
        return interpreter.apply(column.name, values, column, 0).values
    cells = Distinct(values)  # a level that the sample lacks keeps its own text
    return category(cells, known_levels(cells, meaning.known, (*options.na, *column.missing_markers)))


def _framed(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def check_new_folder(output: str | None) -> Path:
    if output is None or output == "-":
        raise ValueError("Predictions on Dask go to a new folder of Parquet files: name it with -o.")
    folder = Path(output).expanduser().absolute()
    if folder.suffix.lower() in (".csv", ".tsv", ".gz", ".xlsx"):
        raise ValueError(f"Predictions on Dask go to a folder of Parquet files, so -o cannot be {output}.")
    if folder.exists() or folder.is_symlink():
        raise ValueError(
            f"{output} exists, and a folder of predictions replaces nothing. Choose another name."
        )
    if not folder.parent.is_dir():
        raise ValueError(f"{output} cannot be made: there is no folder {folder.parent}.")
    return folder


def predict_folder(model: Model, table: str, options: ReadOptions, folder: Path) -> Written:
    """The folder appears only once it is whole. Its files are in the order of the table's."""
    pieces = pieces_of(table, options)
    with TemporaryDirectory(prefix=".splitwood-", dir=folder.parent) as scratch:
        (unfinished := Path(scratch) / "predictions").mkdir()
        shared = dask.delayed(replace(model, parameters={}), traverse=False)
        files = (unfinished / f"part-{at:06}.parquet" for at in range(len(pieces)))
        jobs = [task(_predict_piece, options, *pair)(shared) for pair in zip(pieces, files, strict=True)]
        done: tuple[Written, ...] = dask.compute(*jobs)
        unfinished.rename(folder)
    return Written(
        sum(part.n_rows for part in done),
        sum(part.n_unseen_rows for part in done),
        sum((part.unseen for part in done), Counter[str]()),
        [name for name in done[0].empty_columns if all(name in part.empty_columns for part in done)],
    )


def _predict_piece(options: ReadOptions, piece: Piece, file: Path, model: Model) -> Written:
    return write_predictions(model, PieceSource(piece, options), file, file.name)
