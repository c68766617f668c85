"""A worker's part of a round: the statistics and histograms of some nodes."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import kernel
from splitwood.criteria.classes import Classes
from splitwood.criteria.objective import Objective
from splitwood.criteria.protocol import CUSTOM, Criterion
from splitwood.distributed.shards import Shard
from splitwood.grow.agenda import whole_agenda
from splitwood.grow.entries import Entries, Ledger, summarise
from splitwood.grow.options import NO_LIMIT, Options
from splitwood.split.histograms import Coded, tally
from splitwood.split.records import BATCH_NODE
from splitwood.tree.records import NODE
from splitwood.tree.tree import Tree
from splitwood.tree.walk import apply

ALL_ROWS = -1  # in place of a fold to leave out
_NO_BINS = np.zeros(0, np.int64), np.zeros((0, 2))  # tallying reads no `Coded.levels` or `bounds`


class Summing(NamedTuple):
    """How workers sum. A user's loss needs only its terms, which they sum as outputs of a regression."""

    loss: str
    n_classes: np.ndarray | None
    wide: bool
    centred: slice  # the slots of a histogram that are measured from the node's mean

    @staticmethod
    def of(objective: Objective) -> "Summing":
        source = objective.criterion
        if objective.measure == CUSTOM:
            return Summing("squared_error", None, True, slice(2, source.full_width()))
        first = 1 if hasattr(source, "fixed_widths") else 2
        count = objective.value_shape[0] if objective.n_classes is None else 0
        return Summing(str(objective.loss), objective.n_classes, objective.wide, slice(first, first + count))

    def objective_of(self, shard: Shard) -> Objective:
        targets = shard.targets if shard.terms is None else shard.terms
        return Objective(self.loss, targets, self.n_classes, shard.weights, wide=self.wide)

    def move(self, tallies: np.ndarray, origin: np.ndarray, into: np.ndarray) -> None:
        """Adds to `into` what `tallies` lack, if their own origin lies `origin` (outputs) above its."""
        for output, slot in enumerate(range(self.centred.start, self.centred.stop)):
            into[..., slot] += origin[..., output, None] * tallies[..., 0]


class Request(NamedTuple):
    tree: Tree  # as grown so far
    fold: int  # whose rows are left out
    ids: np.ndarray  # the leaves to sum up
    tallied: np.ndarray  # the places in `ids` of those that need a histogram too


class Sums(NamedTuple):
    """The answer to a request, with an entry for each node."""

    weight: np.ndarray
    n_rows: np.ndarray
    squared_weights: np.ndarray
    loss: np.ndarray  # of use in regression
    value: np.ndarray  # (nodes, outputs, classes): each class's weight, or the mean target
    pure: np.ndarray  # of use in regression
    tallied: np.ndarray
    tallies: np.ndarray  # (tallied nodes, bins, width)


def sum_shard(summing: Summing, requests: list[Request], shard: Shard | None) -> list[Sums] | None:
    if shard is None:
        return None
    objective = summing.objective_of(shard)
    return [_answer(request, objective, shard) for request in requests]


def _answer(request: Request, objective: Objective, shard: Shard) -> Sums:
    """Rows walk down from the root in every round, so that a worker keeps nothing that could go stale."""
    source, n_nodes, width = objective.criterion, len(request.ids), objective.criterion.full_width()
    places = np.full(request.tree.node_count, n_nodes)
    places[request.ids] = np.arange(n_nodes)
    ends, rows = np.zeros(n_nodes + 1, np.int64), np.empty(len(shard.codes), np.uint32)
    _group(apply(request.tree, shard.cells), places, (shard.folds, request.fold), ends, rows)
    nodes, rows = np.zeros(n_nodes, BATCH_NODE), rows[: ends[n_nodes - 1]]
    nodes["start"][1:], nodes["stop"], nodes["leaf_budget"] = ends[:-2], ends[:-1], NO_LIMIT
    nodes["tally"] = -1
    nodes["tally"][request.tallied] = np.arange(len(request.tallied))

    reached = nodes["stop"] > nodes["start"]
    masses = None if source.masses is None else source.masses.take(rows, axis=0)
    entries = Entries(nodes[reached], rows, masses)
    criterion = source.for_entries(rows, entries.masses, entries.nodes)
    # Under these stopping rules, only a pure node is closed.
    stops = Options().stops(False, 0.0)._replace(min_rows=0.0)
    values = np.zeros((len(entries.nodes), *objective.value_shape))
    ledger = Ledger(np.zeros(len(values), NODE), values, 0, 0, stops)
    summarise(criterion, source, entries, ledger, np.empty(width), whole_agenda(entries.nodes))

    tallies = np.zeros((len(request.tallied), len(shard.bin_values), width))
    by_row = isinstance(source, Classes)  # whose entries number only the classes that their node holds
    coded = Coded(shard.codes, rows, *_NO_BINS, tallies)
    _tally_nodes(source if by_row else criterion, by_row, coded, entries.nodes, shard.columns)

    nodes[reached], value = entries.nodes, np.zeros((n_nodes, *objective.value_shape))
    value[reached], weight = values, nodes["weight"].copy()
    if objective.n_classes is not None:
        value *= weight[:, None, None]
        value = np.rint(value) if objective.weights is None else value
    squares = weight * weight / np.maximum(nodes["effective_rows"], 1.0)
    n_rows, loss = nodes["n_rows"].copy(), nodes["loss"] * nodes["is_open"]
    return Sums(weight, n_rows, squares, loss, value, ~nodes["is_open"], request.tallied, tallies)


@kernel
def _group(
    leaves: np.ndarray,
    places: np.ndarray,
    left_out: tuple[np.ndarray, int],
    ends: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Sorts the rows by their leaf's place, by counting. The last place takes those that are not wanted."""
    folds, fold = left_out
    for row in range(np.uint64(len(leaves))):
        place = places[np.uint64(leaves[row])]
        leaves[row] = place = len(ends) - 1 if folds[row] == fold else place
        ends[np.uint64(place)] += 1
    start = 0
    for place in range(len(ends)):
        ends[place], start = start, start + ends[place]
    for row in range(np.uint64(len(leaves))):
        rows[np.uint64(ends[np.uint64(leaves[row])])] = row
        ends[np.uint64(leaves[row])] += 1


@kernel
def _tally_nodes(
    criterion: Criterion, by_row: bool, coded: Coded, nodes: np.ndarray, columns: np.ndarray
) -> None:
    for at in range(len(nodes)):
        if nodes[at]["tally"] >= 0:
            tally(criterion, by_row, coded, nodes[at], columns, coded.tallies[nodes[at]["tally"]], None)
