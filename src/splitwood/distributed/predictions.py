"""A fitted model applied to a Dask collection, lazily."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import dask.array as da
import numpy as np

from splitwood.distributed.partitions import Part, in_partition, parts_of, reduced, task, whole_rows
from splitwood.distributed.survey import read_targets
from splitwood.table.cells import Cells
from splitwood.table.names import locate
from splitwood.threads import Workers
from splitwood.tree.model import Model
from splitwood.tree.walk import apply


def predict(model: Model, X: Any, n_jobs: int | None) -> Any:
    names = model.target.names
    labels = "prediction" if len(names) == 1 else list(names)
    return _mapped(X, _Answerer(model, model.predict, n_jobs, model.node_predictions[:0], labels))


def leaves(model: Model, X: Any, n_jobs: int | None) -> Any:
    return _mapped(X, _Answerer(model, partial(apply, model.tree), n_jobs, np.zeros(0, np.intp), "leaf"))


def probabilities(model: Model, X: Any, n_jobs: int | None) -> list[Any]:
    """One collection for each output."""
    return [
        _mapped(
            X, _Answerer(model, partial(_shares, model, at), n_jobs, np.zeros((0, len(own))), own.tolist())
        )
        for at, own in enumerate(model.target.classes or ())
    ]


def _shares(model: Model, output: int, cells: Cells, workers: Workers) -> np.ndarray:
    return model.probabilities(cells, workers)[output]


class _Answerer(NamedTuple):
    model: Model
    answer: Callable[[Cells, Workers], np.ndarray]
    n_jobs: int | None
    nothing: np.ndarray  # the answers for no rows
    labels: Any  # the name of a series of answers, or the columns of a frame

    def block(self, rows: Any) -> np.ndarray:
        with Workers(self.n_jobs) as workers:
            return self.answer(self.model.cells(rows), workers) if rows.shape[0] else self.nothing

    def partition(self, rows: Any) -> Any:
        import pandas as pd

        answers, like = self.block(rows), self.nothing
        # pandas would infer text from the rows of a partition, and not from an empty one.
        is_text = like.dtype.kind == "U" or (like.dtype == object and like.ndim == 1)
        dtype = "str" if is_text else like.dtype
        if answers.ndim == 1:
            return pd.Series(answers, rows.index, dtype, self.labels)
        return pd.DataFrame(answers, rows.index, self.labels, dtype)


def _mapped(X: Any, answerer: _Answerer) -> Any:
    """An array for an array; for a frame, a series or a frame with its index."""
    X, like = _used_part(answerer.model, X), answerer.nothing
    if isinstance(X, da.Array):
        axes: dict[str, Any] = {"chunks": (X.chunks[0], *like.shape[1:]), "drop_axis": [1] * (like.ndim == 1)}
        return X.map_blocks(answerer.block, dtype=like.dtype, meta=like, **axes)
    from dask.dataframe.utils import make_meta

    return X.map_partitions(answerer.partition, meta=answerer.partition(make_meta(X)))


def _used_part(model: Model, X: Any) -> Any:
    """Refuses a table that lacks a column now, not when it is computed. Unused ones are then never read."""
    X = whole_rows(X)
    names = None if isinstance(X, da.Array) else list(X.columns)
    n_columns = X.shape[1] if names is None else len(names)
    places = locate(model.schema, names, n_columns, model.tree.used_columns.tolist())
    if names and model.schema.named and all(isinstance(name, str) for name in names):
        return X[[names[at] for at in sorted(places) or [0]]]
    return X


def score(model: Model, X: Any, y: Any, sample_weight: Any) -> float:
    """Accuracy or R², as scikit-learn's `score` defines them."""
    measure = task(_score_part, model)
    parts = parts_of(_used_part(model, X), y, sample_weight)
    rows = reduced([measure(*numbered) for numbered in enumerate(parts)], np.concatenate)
    if rows is None:
        raise ValueError("There is no row of positive weight to score.")
    weights, errors, means, variances = np.moveaxis(rows, 1, 0)
    error = np.average(errors, axis=0, weights=weights)
    if model.target.classes is not None:
        return float(1 - error[0])
    anchored = means - means[0]
    variances = variances + (anchored - np.average(anchored, axis=0, weights=weights)) ** 2
    variance = np.average(variances, axis=0, weights=weights)
    return float(np.mean(1 - np.divide(error, variance, out=np.sign(error), where=variance > 0)))


def _score_part(model: Model, number: int, part: Part) -> np.ndarray | None:
    """The weight, mean error, mean and variance of each output, as (1, 4, outputs)."""
    with in_partition(number):
        if (read := read_targets(part, model.target.classes is not None)) is None:
            return None
        target, targets, weights = read
        if len(target.names) != len(model.target.names):
            raise ValueError(f"y has {len(target.names)} outputs, and the model {len(model.target.names)}.")
        if weights is not None and not weights.any():
            return None
        answers = model.predict(model.cells(part[0])).reshape(targets.shape)
    average = partial(np.average, axis=0, weights=weights)
    weight = len(targets) if weights is None else weights.sum()
    if target.classes is not None:
        wrong = [answers[:, at] != classes[targets[:, at]] for at, classes in enumerate(target.classes)]
        return np.array([[[weight], [average(np.any(wrong, axis=0))], [0.0], [0.0]]])
    mean = targets[0] + average(targets - targets[0])
    parts = weight, average((targets - answers) ** 2), mean, average((targets - mean) ** 2)
    return np.array([np.broadcast_arrays(*parts)])
