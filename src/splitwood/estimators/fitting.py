"""From checked input to a fitted model: grow, cross-validate, prune."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from splitwood.criteria.objective import Objective
from splitwood.estimators.folds import make_folds
from splitwood.estimators.parameters import options_of
from splitwood.estimators.progress import OnLevel, progress
from splitwood.estimators.units import in_working_units
from splitwood.grow.memory import MemoryStore
from splitwood.prune.cross_validation import HeldOut, Pruning, prune, score_folds
from splitwood.prune.weakest_link import Links, weakest_links
from splitwood.table.cells import Cells
from splitwood.table.schema import Schema, Target
from splitwood.threads import Workers
from splitwood.tree.model import Model
from splitwood.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class Training:
    schema: Schema
    cells: Cells
    target: Target
    objective: Objective
    groups: Any = None


class Grown(NamedTuple):
    tree: Tree
    proven_optimal: bool | None = None
    rival: Tree | None = None  # the folds choose between this and `tree`


# A way to search gives a tree on the store's rows in a mask. None stands for all of them, and comes last.
Search = Callable[[np.ndarray | None, OnLevel], Grown]


def _search_of(
    store: MemoryStore, schema: Schema, parameters: Mapping[str, Any], pruning: Pruning, n_trees: int
) -> Search:
    if parameters["search"] == "optimal":
        from splitwood.search.optimal.trees import OptimalTrees

        optimal = OptimalTrees(store, schema, pruning, parameters["time_limit"], n_trees)
        return lambda subset, on_level: Grown(*optimal.find(subset, on_level))
    if parameters["search"] == "refined":
        from splitwood.search.refined.trees import RefinedTrees

        refined = RefinedTrees(store, schema, pruning, parameters["time_limit"], n_trees)
        return lambda subset, on_level: Grown(**refined.find(subset, on_level)._asdict())
    return lambda subset, on_level: Grown(
        store.grow(subset, on_level=on_level, last=subset is None, watches_order=False)
    )


def fit_model(training: Training, parameters: dict[str, Any]) -> tuple[Model, Tree]:
    """The model, and its tree as it was before pruning."""
    objective, units = in_working_units(training.objective)
    n_rows = len(objective.targets) if objective.weights is None else int(np.count_nonzero(objective.weights))
    options = options_of(parameters, training.schema, training.target, n_rows)
    options = units.options(options, objective.n_classes is not None)
    pruning = units.pruning(pruning_of(parameters))
    if training.groups is not None and not (
        pruning.cross_validates and hasattr(parameters["cv"], "get_n_splits")
    ):
        raise ValueError('groups are for a splitter: pass ccp_alpha="cv" and, for example, cv=GroupKFold().')
    folds = make_folds(parameters["cv"], objective, training.groups) if pruning.cross_validates else []
    with (
        Workers(parameters["n_jobs"]) as workers,
        progress(parameters["verbose"], len(folds) + 1, options.max_depth) as start_tree,
    ):
        store = MemoryStore(training.cells, training.schema, objective, options, workers)
        search = _search_of(store, training.schema, parameters, pruning, len(folds) + 1)
        on_folds = [search(fold.training, start_tree(at)) for at, fold in enumerate(folds)]
        tree, proven, rival = search(None, start_tree(len(folds)))
        del search, store
    tree = tree.by_level()  # a large table grows a part at a time

    def validated(tree: Tree, fold_trees: list[Tree]) -> tuple[Links, HeldOut]:
        links = weakest_links(tree, pruning.risk)
        pairs = [(fold_tree, fold.held_out) for fold_tree, fold in zip(fold_trees, folds, strict=True)]
        return links, score_folds(links, pairs, training.cells, objective, pruning)

    links, held_out = validated(tree, [grown.tree for grown in on_folds]) if folds else (None, None)
    if held_out is not None and rival is not None:
        rival = rival.by_level()
        rival_links, rival_held_out = validated(rival, [grown.rival or grown.tree for grown in on_folds])
        if rival_held_out.least_loss < held_out.least_loss:
            tree, links, held_out = rival, rival_links, rival_held_out
    result = units.restored(prune(tree, pruning, links, held_out))
    proven = proven and result.tree.node_count == tree.node_count  # a part of the best tree may not be best
    settled = result.alpha, result.shrinkage, result.path, proven
    return Model(result.tree, training.schema, training.target, parameters, *settled), result.unpruned


def pruning_of(parameters: Mapping[str, Any]) -> Pruning:
    alpha, shrinkage = (
        value if isinstance(value, str) else float(value)
        for value in (parameters["ccp_alpha"], parameters["shrinkage"])
    )
    return Pruning(alpha, parameters["ccp_risk"], shrinkage)
