"""Dask collections as lists of lazy partitions, and results reduced over them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Real
from typing import Any, TypeVar

import dask.array as da
from dask import delayed
from dask.delayed import Delayed

from splitwood.distributed.detection import is_dask
from splitwood.table.sources import check_two_dimensions

Result = TypeVar("Result")

Part = tuple[Any, Any, Any]  # the X, y and sample_weight of one partition

CHANGED = (
    "The rows changed between two reads of the table. If it is being written, is random, or was shuffled "
    "or merged before it became arrays, persist it first."
)

_FAN_IN = 4  # bounds the histograms that one task holds


def parts_of(X: Any, y: Any, sample_weight: Any) -> list[Delayed]:
    """A lazy `Part` for each partition."""
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    given = {"X": whole_rows(X), "y": y}
    if not (sample_weight is None or isinstance(sample_weight, Real)):
        given["sample_weight"] = sample_weight
    for name, data in given.items():
        _check_collection(name, data)
    constant = [sample_weight] * (len(given) == 2)
    if all(isinstance(data, da.Array) for data in given.values()):
        given = {name: _chunked_like(given["X"], name, data) for name, data in given.items()}
    elif not any(isinstance(data, da.Array) for data in given.values()):
        _check_counts({name: data.npartitions for name, data in given.items()})
        # In one expression, since Dask would regroup the files, or shuffle the rows, of each on its own.
        _, *others = given.values()
        joined = X.map_partitions(_together, *others, *constant, meta=(None, object), enforce_metadata=False)
        return list(joined.to_delayed())
    pieces = {name: _pieces(data) for name, data in given.items()}
    _check_counts({name: len(found) for name, found in pieces.items()})
    return [delayed(_together)(*part, *constant) for part in zip(*pieces.values(), strict=True)]


def whole_rows(X: Any) -> Any:
    """The table, with every column in each partition."""
    _check_collection("X", X)
    if X.ndim != 2:
        check_two_dimensions(X.shape if isinstance(X, da.Array) else (-1,))
    return X.rechunk({1: -1}) if isinstance(X, da.Array) and X.numblocks[1] > 1 else X


def _check_collection(name: str, data: Any) -> None:
    if not (is_dask(data) and getattr(data, "ndim", 0) in (1, 2)):
        raise TypeError(
            f"On Dask, X, y and sample_weight must all be Dask frames, series or arrays of rows, but {name} "
            f"is {type(data).__name__}. Take them from one Dask frame, as in frame['target']."
        )


def _chunked_like(X: da.Array, name: str, data: da.Array) -> da.Array:
    """Where the sizes of the chunks are not known, each partition checks its own."""
    if not (X.shape[0] >= 0 and data.shape[0] >= 0):
        return data
    if data.shape[0] != X.shape[0]:
        raise ValueError(
            f"X has {X.shape[0]:,} rows but {name} has {data.shape[0]:,}: the lengths must match."
        )
    return data.rechunk({0: X.chunks[0]})


def _pieces(data: Any) -> list[Delayed]:
    data = whole_rows(data) if data.ndim == 2 else data
    return list(data.to_delayed().ravel() if isinstance(data, da.Array) else data.to_delayed())


def _check_counts(counts: dict[str, int]) -> None:
    for name, count in counts.items():
        if count != counts["X"]:
            raise ValueError(
                f"X has {counts['X']:,} partitions but {name} has {count:,}, and they must be divided alike. "
                "Take both from one Dask frame."
            )


def _together(*pieces: Any) -> tuple[Any, ...]:
    return pieces


def reduced(results: Sequence[Delayed], merge: Callable[[list[Result]], Result]) -> Result | None:
    """Merges the results on the workers, in an order that does not depend on where they are.

    An empty partition gives None, and so do all of them together.
    """
    step = task(_merge_present, merge)
    while len(results) > 1:
        results = [step(*results[at : at + _FAN_IN]) for at in range(0, len(results), _FAN_IN)]
    return results[0].compute(optimize_graph=False)


def _merge_present(merge: Callable[[list[Result]], Result], *results: Result | None) -> Result | None:
    present = [result for result in results if result is not None]
    return merge(present) if len(present) > 1 else next(iter(present), None)


def task(function: Callable[..., Any], *constants: Any) -> Callable[..., Delayed]:
    """The lazy function with its first arguments fixed. Dask does not look inside those, which is slow."""
    return delayed(partial(function, *constants), traverse=False)


@contextmanager
def in_partition(number: int) -> Iterator[None]:
    """A message counts rows from the start of the partition, so it must name that too."""
    try:
        yield
    except (ValueError, TypeError) as error:
        error.args = (f"In partition {number}: {error}",)
        raise
