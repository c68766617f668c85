"""A file's rows, written back with a model's predictions beside them."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from splitwood.files.names import distinct_names
from splitwood.files.new_rows import NewRows
from splitwood.files.source import Source
from splitwood.files.write import Rows, write_rows
from splitwood.tree.model import Model


class Written(NamedTuple):
    n_rows: int
    n_unseen_rows: int
    unseen: Counter[str]  # by column
    empty_columns: list[str]


def write_predictions(model: Model, source: Source, file: Path, name: str) -> Written:
    """Fills `file` in the format of `name`."""
    rows = NewRows(source, model)
    names = distinct_names([*source.names, *_answer_names(model)])
    header = [*(source.header if source.options.header else source.names), *names[len(source.names) :]]
    batches = (pa.table([*batch.typed.columns, *_answers(model, batch.X)], names) for batch in rows)
    write_rows(Rows(header, batches, n_verbatim=len(source.names) if source.separator else 0), file, name)
    return Written(rows.n_rows, rows.n_unseen_rows, rows.unseen, rows.empty_columns)


def _answer_names(model: Model) -> list[str]:
    outputs = [""] if len(model.target.names) == 1 else [f"_{name}" for name in model.target.names]
    names = [f"prediction{output}" for output in outputs]
    for output, classes in zip(outputs, model.target.classes or (), strict=False):
        names += [f"probability{output}_{label}" for label in classes.tolist()]
    return names


def _answers(model: Model, X: pa.Table) -> list[pa.Array]:
    """The predictions for one batch of rows, then each class's probabilities."""
    cells = model.cells(X)
    columns = list(model.predict(cells).reshape(len(X), -1).T)
    if model.target.classes is not None:
        columns += [column for shares in model.probabilities(cells) for column in shares.T]
    return [pa.array(column) for column in columns]
