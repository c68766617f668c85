"""From a Dask collection to a fitted model: survey, bin, grow, cross-validate, prune."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from splitwood.criteria.custom import Loss
from splitwood.criteria.objective import Objective, is_wide
from splitwood.distributed.columns import bounds_of
from splitwood.distributed.partitions import parts_of
from splitwood.distributed.shards import Recipe
from splitwood.distributed.store import DaskStore
from splitwood.distributed.survey import Reading, Survey, survey
from splitwood.estimators.class_weights import class_factors
from splitwood.estimators.fitting import pruning_of
from splitwood.estimators.parameters import options_of
from splitwood.estimators.progress import progress
from splitwood.estimators.units import in_working_units
from splitwood.grow.binning import Bins
from splitwood.grow.layout import describe_columns
from splitwood.prune.cross_validation import prune
from splitwood.prune.dealing import fold_count
from splitwood.prune.weakest_link import weakest_links
from splitwood.tree.model import Model
from splitwood.tree.tree import Tree


def fit_on_dask(
    data: tuple[Any, Any, Any], groups: Any, parameters: dict[str, Any], classifies: bool
) -> tuple[Model, Tree]:
    """The model, and its tree as it was before pruning. `data` is X, y and sample_weight."""
    check_for_dask(parameters, groups)
    parts = parts_of(*data)
    found = survey(
        parts, Reading(classifies, parameters["categorical_features"], int(parameters["max_bins"]))
    )
    schema, target, factors = found.schema, found.target, []
    if parameters.get("class_weight") is not None:
        factors = class_factors(parameters["class_weight"], target.classes or (), found.class_counts)
    objective, units = in_working_units(_extremes(found, factors, parameters["criterion"]))
    pruning = units.pruning(pruning_of(parameters))
    options = options_of(parameters, schema, target, found.n_rows)
    bounds = [bounds_of(seen, options.max_bins) for seen in found.columns]
    bins = Bins.of_bounds(describe_columns(schema, options)[0], bounds)
    class_counts = found.class_counts[0] if classifies else None
    n_folds = fold_count(int(parameters["cv"]), found.n_rows, class_counts) if pruning.cross_validates else 1
    recipe = Recipe(schema, target, bins, objective, factors, units.weight, units.target_exponent, n_folds)
    with progress(parameters["verbose"], 1, options.max_depth) as start_tree:
        store = DaskStore(parts, recipe, found.stamps)
        if not np.isfinite(store.weight * units.weight):
            raise ValueError("sample_weight is so large that its sum overflows. Divide it by a constant.")
        # Only now is it known how many rows class_weight leaves.
        options = replace(options_of(parameters, schema, target, store.n_rows), seed=options.seed)
        tree, *fold_trees = store.grow(units.options(options, classifies), start_tree(0))
        links = weakest_links(tree, pruning.risk) if fold_trees else None
        held_out = None if links is None else store.score_folds(links, fold_trees, pruning)
    result = units.restored(prune(tree, pruning, links, held_out))
    settled = result.alpha, result.shrinkage, result.path
    return Model(result.tree, schema, target, parameters, *settled), result.unpruned


def check_for_dask(given: Mapping[str, Any], groups: Any = None) -> None:
    """Refuses what histograms cannot do, before anything is read."""
    if given["splitter"] != "hist":
        raise ValueError(
            f'Dask trains on histograms, so pass splitter="hist" in place of {given["splitter"]!r}. '
            "If the table fits in memory, X.compute() allows every splitter."
        )
    if given["max_depth"] is None:
        raise ValueError("Dask needs a max_depth, such as 8, since each level can double the histograms.")
    refused = {
        "criterion": (given["criterion"] == "absolute_error", "a median needs the rows in order"),
        "search": (given["search"] != "greedy", "it reads the rows again and again; pass 'greedy'"),
        "missing": (given["missing"] != "learned", "it needs more of a row than its bin; pass 'learned'"),
        "predicates": (set(given["predicates"]) != {"axis"}, "a histogram holds one column; pass ('axis',)"),
        "cv": (
            pruning_of(given).cross_validates and not isinstance(given["cv"], Integral),
            "it needs all rows in one place; pass a number of folds",
        ),
        "n_jobs": (given["n_jobs"] is not None, "the cluster's workers set the number of threads"),
        "monotonic_cst": (
            given["monotonic_cst"] is not None and isinstance(given["criterion"], Loss),
            "under a splitwood.Loss, the loss of a clipped value needs the rows",
        ),
    }
    for name, (holds, reason) in refused.items():
        if holds:
            raise ValueError(f"{name}={given[name]!r:.80} is not available on Dask: {reason}.")
    if groups is not None:
        raise ValueError(
            "groups are not available on Dask, where each partition deals its rows to the folds."
        )


def _extremes(found: Survey, factors: list[np.ndarray], criterion: str | Loss) -> Objective:
    """An objective on two rows, which gives the same units as all of them, and a safe criterion."""
    weights = found.weight_range
    for by_class, counts in zip(factors, found.class_counts, strict=False):
        if not len(used := by_class[(counts > 0) & (by_class > 0)]):
            raise ValueError("class_weight leaves every row with a weight of zero.")
        weights = weights * [used.min(), used.max()]
    if found.target.classes is not None:
        n_classes = np.array([len(classes) for classes in found.target.classes], np.intp)
        return Objective(
            criterion, np.array([0 * n_classes, n_classes - 1]), n_classes, weights, wide=is_wide(weights)
        )
    least, greatest = found.target_range
    if criterion == "poisson" and (least.min() < 0 or greatest.min() == 0):
        raise ValueError('criterion="poisson" needs a y with no negative value and a positive sum.')
    return Objective(criterion, found.target_range, None, weights, wide=is_wide(weights))
