"""A file's rows as a fitted model reads them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from splitwood.files.meaning import Interpreter
from splitwood.files.names import shown
from splitwood.files.source import Source
from splitwood.files.totals import refuse_total_row
from splitwood.table.schema import Column
from splitwood.tree.model import Model


class Batch(NamedTuple):
    typed: pa.Table  # the file's own columns and cells
    X: pa.Table  # the model's columns; those that were not read are empty
    first_row: int
    unseen: dict[str, np.ndarray]  # by column that has any: a mask of the rows with a level new to the model


class NewRows:
    """Batches of rows, with a count of the levels in them that training never saw."""

    def __init__(self, source: Source, model: Model, every_column: bool = False) -> None:
        self._source, self._columns = source, model.schema.columns
        self.interpreter = Interpreter(source)
        self.n_rows = self.n_unseen_rows = 0
        self.unseen: Counter[str] = Counter()
        self._filled: set[int] = set()
        read = range(len(self._columns)) if every_column else model.tree.used_columns.tolist()
        if not model.schema.named and not all(self._columns[at].name in source.columns for at in read):
            if len(source.names) != len(self._columns):
                raise ValueError(
                    f"The model was fitted on {len(self._columns)} columns without names, which are matched "
                    f"by position, but {source.label} has {len(source.names)}."
                )
            self._found = {at: source.names[at] for at in read}
        else:
            self._found = {at: self._find(self._columns[at]) for at in read}

    def __iter__(self) -> Iterator[Batch]:
        rows, readings = None, {}
        for rows in filter(len, self._source.batches()):
            readings = {
                at: self.interpreter.apply(name, rows[name], self._columns[at], self.n_rows)
                for at, name in self._found.items()
            }
            unseen = {
                self._found[at]: reading.unseen_rows
                for at, reading in readings.items()
                if reading.unseen_rows is not None and reading.unseen_rows.any()
            }
            self.unseen.update({name: int(found.sum()) for name, found in unseen.items()})
            self._filled.update(at for at, read in readings.items() if read.values.null_count < len(rows))
            unread = pa.nulls(len(rows), pa.float64())
            X = {
                column.name: readings[at].values if at in readings else unread
                for at, column in enumerate(self._columns)
            }
            batch = Batch(rows, pa.table(X), self.n_rows, unseen)
            self.n_rows += len(rows)
            self.n_unseen_rows += int(np.any(list(unseen.values()), axis=0).sum())
            yield batch
        if rows is None:
            raise ValueError(f"{self._source.label} has no rows.")
        named = ((self._found[at], reading) for at, reading in readings.items())
        refuse_total_row(self._source, rows, named, self.n_rows - len(rows))

    @property
    def empty_columns(self) -> list[str]:
        """Those that the model reads, and that have had neither a value nor an unseen level."""
        return [
            name for at, name in self._found.items() if at not in self._filled and name not in self.unseen
        ]

    def _find(self, column: Column) -> str:
        name = self._source.columns.find(column.name, "which the model uses")
        repeat = f"{name} (2)"
        if repeat in self._source.names and all(other.name != repeat for other in self._columns):
            raise ValueError(f"{self._source.label} has two columns named {shown(name)}. Rename one.")
        return name
