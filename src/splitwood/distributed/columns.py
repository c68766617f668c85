"""What is known of a column from some partitions, and how that adds up to its kind, levels and bins."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from splitwood.grow.binning import exact_bounds, quantile_bounds
from splitwood.grow.few_values import distinct_values
from splitwood.table.cells import DenseCells, column_values
from splitwood.table.columns import label_of, learn_column
from splitwood.table.schema import Column, Schema
from splitwood.table.values import Values

MOST_LEVELS = 2**16 - 1  # with the missing cells' bin, a code fits two bytes
SAMPLE = 2**15  # values that quantiles are taken from
_NOTHING = np.zeros(0)


class Seen(NamedTuple):
    column: Column
    is_blank: bool = False  # it has no value, so its kind is not known
    distinct: np.ndarray | None = None  # None once there are more than bins
    sample: np.ndarray = _NOTHING
    n_values: float = 0.0  # that the sample stands for


def see_columns(
    schema: Schema, cells: DenseCells, rows: np.ndarray, max_bins: int, sample_size: int
) -> list[Seen]:
    """`rows` are those of positive weight."""
    numbers = np.flatnonzero([column.kind != "category" for column in schema.columns])
    distinct = distinct_values(cells, rows, numbers, max_bins)
    sampled, result = _thinned(rows, sample_size), []
    for at, column in enumerate(schema.columns):
        if column.kind == "category":
            result.append(Seen(_within_limit(column)))
            continue
        values = column_values(cells, at)
        sample = _present(values[sampled])
        n_values = len(sample) * len(rows) / max(len(sampled), 1)
        if len(sample) < 0.1 * len(sampled):  # a sample of the rows misses a column that is mostly gaps
            present = _present(values[rows])
            sample, n_values = _thinned(present, sample_size), len(present)
        is_blank = column.kind == "number" and not len(sample) and bool(np.isnan(values).all())
        result.append(Seen(column, is_blank, distinct.get(at), sample, n_values))
    return result


def merge_seen(parts: list[Seen], max_bins: int) -> Seen:
    parts = [part for part in parts if not part.is_blank] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    column = _merged_column([part.column for part in parts])
    if column.kind == "category":
        return Seen(column)
    few = [part.distinct for part in parts if part.distinct is not None]
    distinct = np.unique(np.concatenate(few)) if len(few) == len(parts) else None
    n_values = sum(part.n_values for part in parts)
    # Every partition is sampled at one rate, so that a small one counts for no more than its rows.
    rate = min([SAMPLE / max(n_values, 1)] + [len(p.sample) / p.n_values for p in parts if p.n_values])
    sample = np.concatenate([_thinned(part.sample, round(rate * part.n_values)) for part in parts])
    return Seen(
        column, False, None if distinct is None or len(distinct) > max_bins else distinct, sample, n_values
    )


def bounds_of(seen: Seen, max_bins: int) -> np.ndarray:
    if seen.column.kind == "category":
        return exact_bounds(np.arange(len(seen.column.levels)))
    return quantile_bounds(seen.sample, max_bins) if seen.distinct is None else exact_bounds(seen.distinct)


def _present(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _thinned(values: np.ndarray, size: int) -> np.ndarray:
    """One value from each of `size` equal stretches, at a place that no period in the data can follow."""
    if len(values) <= size:
        return values
    places = (np.arange(size) + np.random.default_rng(len(values)).random(size)) * len(values) / max(size, 1)
    return values[np.minimum(places.astype(np.intp), len(values) - 1)]


def _merged_column(columns: list[Column]) -> Column:
    first = columns[0]
    label = label_of(first.name)
    for other in columns:
        if other.kind != first.kind or (other.timezone is None) != (first.timezone is None):
            raise ValueError(
                f"{label} is of the kind {_kind(first)} in one partition and {_kind(other)} in another. "
                "Give it one type with astype."
            )
        if first.kind == "ordered" and other.levels != first.levels:
            raise ValueError(
                f"{label} has other ordered levels in one partition than in another. Declare them all with "
                "astype(pandas.CategoricalDtype(levels, ordered=True))."
            )
    if first.kind == "category":
        levels = list({level for column in columns for level in column.levels})
        every = Values("category", np.arange(len(levels)), levels)
        return _within_limit(learn_column(first.name, every, listed=True)[0])
    return structs.replace(
        first,
        single_precision=all(column.single_precision for column in columns),
        timezone=first.timezone if len({column.timezone for column in columns}) == 1 else "UTC",
    )


def _kind(column: Column) -> str:
    return f"{column.kind!r}" + " with a time zone" * (column.timezone is not None)


def _within_limit(column: Column) -> Column:
    if len(column.levels) > MOST_LEVELS:
        raise ValueError(
            f"{label_of(column.name)} has more than {MOST_LEVELS:,} levels, which is the limit on Dask. "
            "Leave it out, or merge its rare levels."
        )
    return column
