"""The second pass: each partition as the bins, targets, weights and fold numbers that its worker keeps."""

from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from splitwood.criteria.objective import Objective
from splitwood.criteria.protocol import CUSTOM
from splitwood.distributed.partitions import CHANGED, Part, in_partition
from splitwood.distributed.survey import read_targets, stamp_of
from splitwood.grow.binning import Bins
from splitwood.prune.dealing import dealt
from splitwood.table.cells import BinnedCells, Cells, DenseCells
from splitwood.table.convert import apply_schema
from splitwood.table.schema import Schema, Target
from splitwood.threads import ONE_THREAD


@dataclass(frozen=True, eq=False)
class Recipe:
    """What every partition must do alike."""

    schema: Schema
    target: Target
    bins: Bins
    objective: Objective  # on two rows that hold the table's extremes; it has weights if the shards are to
    class_factors: list[np.ndarray]
    weight_unit: float
    target_exponent: int
    n_folds: int  # 1 without cross-validation

    def objective_of(self, shard: "Shard") -> Objective:
        return replace(self.objective, targets=shard.targets, weights=shard.weights)


class Shard(NamedTuple):
    """The rows of positive weight. No task changes a shard, so a lost one can be made again."""

    codes: np.ndarray
    columns: np.ndarray  # the records of `Bins`
    bin_values: np.ndarray
    targets: np.ndarray
    terms: np.ndarray | None  # of a user's loss
    weights: np.ndarray | None
    folds: np.ndarray

    @property
    def cells(self) -> Cells:
        first_bin = np.ascontiguousarray(self.columns["first_bin"])
        return cast(Cells, BinnedCells(self.codes, first_bin, self.bin_values, len(self.codes)))


def make_shard(recipe: Recipe, number: int, part: Part, stamp: int | None) -> Shard | None:
    bins, classes = recipe.bins, recipe.target.classes
    with in_partition(number):
        read = read_targets(part, classes is not None)
        if stamp != (read and stamp_of(part, read[1])):
            raise ValueError(CHANGED)
        if read is None:
            return None
        own, targets, weights = read
        cells = cast(DenseCells, apply_schema(recipe.schema, part[0], bins.columns["column"].copy()))
        if classes is None:
            targets = np.ldexp(targets, -recipe.target_exponent)
        else:
            targets = _among_all_classes(targets, own.classes or (), classes)
        codes = bins.codes(cells, ONE_THREAD, np.min_scalar_type(bins.columns["n_bins"].max() - 1).type)
        for output, factors in enumerate(recipe.class_factors):
            weights = factors[targets[:, output]] * (1.0 if weights is None else weights)
        if weights is not None and not weights.all():
            codes, targets, weights = codes[weights > 0], targets[weights > 0], weights[weights > 0]
        if not len(codes):
            return None
        if weights is None or recipe.objective.weights is None:
            weights = None
        else:  # the lightest may have been raised, to keep its square in range
            weights = np.maximum(weights / recipe.weight_unit, recipe.objective.weights.min())
        terms = None
        if recipe.objective.measure == CUSTOM:
            terms = replace(recipe.objective, targets=targets, weights=None).criterion.targets
    folds = dealt(len(codes), None if classes is None else targets[:, 0], recipe.n_folds, seed=number)
    return Shard(codes, bins.columns.copy(), bins.bounds[:, 1].copy(), targets, terms, weights, folds)


def _among_all_classes(
    codes: np.ndarray, own: tuple[np.ndarray, ...], classes: tuple[np.ndarray, ...]
) -> np.ndarray:
    result = np.empty(codes.shape, np.min_scalar_type(max(map(len, classes))))
    for output, (found, known) in enumerate(zip(own, classes, strict=True)):
        if not np.isin(found, known).all():
            raise ValueError(CHANGED)
        result[:, output] = np.searchsorted(known, found).astype(result.dtype)[codes[:, output]]
    return result


def count_folds(n_folds: int, shard: Shard | None) -> np.ndarray | None:
    """Each fold's rows and weight, as (folds, 2)."""
    if shard is None:
        return None
    return np.column_stack([np.bincount(shard.folds, weights, n_folds) for weights in (None, shard.weights)])
