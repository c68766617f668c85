"""Predictions for a folder of Parquet files, made on Dask and written to a new folder."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import dask

from splitwood.distributed.partitions import task
from splitwood.files.folder import Piece, PieceSource, pieces_of
from splitwood.files.options import ReadOptions
from splitwood.files.predictions import Written, write_predictions
from splitwood.tree.model import Model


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
