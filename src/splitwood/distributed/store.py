"""The store for rows that are on Dask's workers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import dask
import numpy as np
from dask.delayed import Delayed

from splitwood.distributed.levels import Level, Setting, histogram_bytes
from splitwood.distributed.merging import merge_answers
from splitwood.distributed.partitions import reduced, task
from splitwood.distributed.shards import Recipe, Shard, count_folds, make_shard
from splitwood.distributed.sums import ALL_ROWS, Request, Summing, Sums, sum_shard
from splitwood.grow.grower import Batch, Growth, greedily, growing, grown
from splitwood.grow.options import Options
from splitwood.prune.cross_validation import HeldOut, Pruning, score_folds
from splitwood.prune.weakest_link import Links
from splitwood.tree.tree import Tree

MOST_BYTES = 2**27  # of histograms in one round


class DaskStore:
    """A table, binned once. The workers keep it for as long as this object lives."""

    def __init__(self, parts: Sequence[Delayed], recipe: Recipe, stamps: Mapping[int, int]) -> None:
        """`stamps` is the survey's."""
        # A copy, since what it caches for a user's loss is compiled code, which cannot be sent.
        self._objective, self._bins = replace(recipe.objective), recipe.bins
        if (size := histogram_bytes(self._objective, self._bins)) > MOST_BYTES:
            raise ValueError(
                f"One node's histogram would take {size / 2**20:,.0f} MiB, and the limit on Dask is "
                f"{MOST_BYTES // 2**20} MiB. Use fewer columns, levels or classes, or a lower max_bins."
            )
        self._summing = Summing.of(self._objective)
        # As one value in the graph, it is sent to each worker once, and a user's loss compiled there once.
        shared, make = dask.delayed(recipe, traverse=False), task(make_shard)
        shards = [make(shared, number, part, stamps.get(number)) for number, part in enumerate(parts)]
        self._shared, *self._shards = dask.persist(shared, *shards, optimize_graph=False)
        count = task(count_folds, recipe.n_folds)
        sizes = reduced([count(shard) for shard in self._shards], partial(np.sum, axis=0))
        if sizes is None:
            raise ValueError("class_weight leaves every row with a weight of zero.")
        self.n_rows, self.weight = int(sizes[:, 0].sum()), float(sizes[:, 1].sum())
        self._folds = np.flatnonzero((sizes[:, 0] > 0) & (sizes[:, 0] < self.n_rows)).tolist()
        self._weights = [self.weight] + [np.delete(sizes[:, 1], fold).sum() for fold in self._folds]

    def grow(self, options: Options, on_level: Callable[[Batch], None] | None = None) -> list[Tree]:
        """The tree on all rows, then one for each fold. A round serves a level of each."""
        objective, bins = self._objective, self._bins
        setting = Setting(objective, bins, self._ask, MOST_BYTES, len(self._weights))
        shape = objective.n_classes, objective.value_shape, len(bins.columns)
        growths = [Growth(options, objective.measure, *shape, float(weight)) for weight in self._weights]
        levels = [
            Level(setting, growth, fold, growth.root_node(0, 0))
            for growth, fold in zip(growths, [ALL_ROWS, *self._folds], strict=True)
        ]
        self._complete(levels)
        steps = [growing(root.growth, root, greedily) for root in levels]
        for step in steps:
            next(step, None)  # the root, which is complete
        while levels := [cast(Level, level) for step in steps if (level := next(step, None)) is not None]:
            self._complete(levels)
            if on_level is not None and levels[0].nodes["is_open"].any():
                on_level(levels[0])
        return [grown(growth) for growth in growths]

    def _complete(self, levels: list[Level]) -> None:
        for level, sums in zip(levels, self._ask([level.request() for level in levels]), strict=True):
            level.take(sums)

    def _ask(self, requests: list[Request]) -> list[Sums]:
        answer = task(sum_shard, self._summing, requests)
        answers = reduced([answer(shard) for shard in self._shards], partial(merge_answers, self._summing))
        assert answers is not None
        return answers

    def score_folds(self, links: Links, fold_trees: list[Tree], pruning: Pruning) -> HeldOut | None:
        score = task(_score_shard, links, dict(zip(self._folds, fold_trees, strict=True)), pruning)
        scored = reduced([score(self._shared, shard) for shard in self._shards], _merge_scores)
        return None if scored is None else scored[0]


_Scored = tuple[HeldOut, np.ndarray]  # with the mean of each output


def _score_shard(
    links: Links, trees: dict[int, Tree], pruning: Pruning, recipe: Recipe, shard: Shard | None
) -> _Scored | None:
    if shard is None:
        return None
    folds = [(tree, np.flatnonzero(shard.folds == fold)) for fold, tree in trees.items()]
    held_out = score_folds(links, folds, shard.cells, recipe.objective_of(shard), pruning)
    return held_out, np.average(shard.targets, axis=0, weights=shard.weights)


def _merge_scores(scored: list[_Scored]) -> _Scored:
    parts, means = [part for part, _ in scored], np.array([mean for _, mean in scored])
    weights, variance = [part.weight for part in parts], None
    mean = np.average(means, axis=0, weights=weights)
    if parts[0].variance is not None:
        spreads = np.array([part.variance for part in parts]) + ((means - mean) ** 2).mean(axis=1)
        variance = float(np.average(spreads, weights=weights))
    sums, squares = np.sum([part.sums for part in parts], axis=0), sum(part.squared_weights for part in parts)
    return HeldOut(sums, sum(weights), squares, parts[0].loss_unit, variance), mean
