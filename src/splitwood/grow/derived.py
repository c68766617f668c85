"""Linear and distance questions. A proposal is a column that exists in one node only: it is measured, sorted
and given to the same scan as any other."""

from dataclasses import dataclass

import numpy as np

from splitwood.compiled import inline, kernel, unsigned
from splitwood.criteria.objective import Objective
from splitwood.criteria.protocol import ENTRY_MASK, Criterion
from splitwood.grow.agenda import over_agenda
from splitwood.grow.entries import Entries
from splitwood.grow.options import Options
from splitwood.grow.sapling import Found, Sapling
from splitwood.grow.sorting import ordered_bits
from splitwood.split.distance import propose_distance
from splitwood.split.linear import propose_linear
from splitwood.split.midpoint import threshold_between
from splitwood.split.proposals import Proposals, noise_bar, round_to
from splitwood.split.records import COLUMN, MISSING_ORDER, ORDER_SHIFT, Scratch, Search
from splitwood.split.sample import Rows
from splitwood.split.thresholds import search_thresholds
from splitwood.table.cells import Cells, expect_cell
from splitwood.table.schema import Schema
from splitwood.threads import Workers
from splitwood.tree.records import EUCLIDEAN, LINEAR, MANHATTAN, QUESTION, TERM
from splitwood.tree.route import measure
from splitwood.tree.tree import spans

# A question on several columns is harder to read, so it must beat a threshold by this share of its own gain,
# on top of what its fitted numbers would gain on noise.
_MARGIN = 0.03
_PROPOSAL_COST = 4  # for each cell, in cells visited
_CACHED_ROWS = 2**17  # in a larger table, cells are loaded some entries ahead
_AHEAD = unsigned(16)


@dataclass(frozen=True, eq=False)
class Derived:
    kinds: tuple[int, ...]
    columns: np.ndarray  # those that may be terms
    max_terms: int
    fewest_terms: int
    targets: np.ndarray
    class_starts: np.ndarray

    @staticmethod
    def of(schema: Schema, objective: Objective, options: Options) -> "Derived | None":
        if options.predicates == ("axis",):
            return None
        kinds = (LINEAR,) * ("linear" in options.predicates) + (EUCLIDEAN, MANHATTAN) * (
            "distance" in options.predicates
        )
        usable = np.array([column.kind in ("number", "boolean") for column in schema.columns])
        if options.directions is not None:
            usable &= options.directions == 0
        if not usable.any() and "axis" not in options.predicates:
            raise ValueError(
                f'predicates={options.predicates} needs an unconstrained column of numbers: add "axis".'
            )
        starts = (
            np.zeros(0, np.int64)
            if objective.n_classes is None
            else np.append(0, np.cumsum(objective.n_classes))
        )
        most, fewest = min(options.max_terms, int(usable.sum())), 1 + ("axis" in options.predicates)
        targets = np.require(objective.targets, np.float64, ["C", "W"])
        return Derived(kinds, np.flatnonzero(usable), most, fewest, targets, starts) if most else None

    def propose(
        self, entries: Entries, agenda: np.ndarray, cells: Cells, permits: np.ndarray, workers: Workers
    ) -> list[Proposals]:
        """One set of proposals for each kind."""
        nodes, result = entries.nodes, list[Proposals]()
        batch = Rows(entries.rows, entries.masses, self.targets, self.class_starts)
        cost = _PROPOSAL_COST * len(entries.rows) * len(self.columns)
        for kind in self.kinds:
            if kind == MANHATTAN:  # about the Euclidean question's centre
                proposals = result[-1]._replace(questions=result[-1].questions.copy())
            else:
                records = np.zeros(len(nodes), QUESTION), np.zeros(len(nodes) * self.max_terms, TERM)
                proposals = Proposals(*records, self.columns, permits, self.fewest_terms)
                propose = propose_linear if kind == LINEAR else propose_distance
                over_agenda(workers, cost, nodes, agenda, propose, nodes, batch, cells, proposals)
            proposals.questions["kind"] = kind
            result.append(proposals)
        return result


def search_proposals(
    proposals: Proposals,
    column: int,
    criterion: Criterion,
    search: Search,
    scratch: Scratch,
    data: tuple[Entries, Cells],
) -> None:
    """Offers each node's proposal, with its best threshold, as column number `column`."""
    entries, cells = data
    values, keys = np.empty(len(entries.rows)), np.empty((1, len(entries.rows)), np.uint64)
    bits = len(entries.nodes).bit_length(), len(entries.rows).bit_length()
    _measure(entries, cells, proposals, values, keys[0], bits)
    keys.sort()
    _drop_node_bits(keys[0], bits)
    columns = np.zeros(1, COLUMN)
    columns["column"] = column
    search_thresholds(criterion, search, columns, scratch, keys)
    lane = column * (1 + search.rules.multiway) if search.rules.by_ratio else search.lane
    _finish(entries.nodes, proposals, search.candidates[lane], keys[0], values)


def write_winners(
    sapling: Sapling, nodes: np.ndarray, found: Found, proposals: Proposals, column: int
) -> None:
    """Gives the splits that chose column number `column` their real questions."""
    splitting = np.flatnonzero(nodes["n_children"])
    winners = splitting[found.candidates["column"][nodes["lane"][splitting], splitting] == column]
    questions = proposals.questions[winners]
    counts = questions["stop"] - questions["start"]
    terms = proposals.terms[spans(questions["start"], counts)]
    sapling.make_room(n_terms=len(terms))
    tree, first = sapling.structure, sapling.n_terms
    tree.terms[first : first + len(terms)] = terms
    questions["stop"] = first + np.cumsum(counts)
    questions["start"] = questions["stop"] - counts
    questions["column"] = tree.terms["column"][questions["start"]]
    tree.questions[tree.nodes["question"][nodes["id"][winners]]] = questions
    sapling.n_terms += len(terms)


@kernel
def _measure(
    entries: Entries,
    cells: Cells,
    proposals: Proposals,
    values: np.ndarray,
    keys: np.ndarray,
    bits: tuple[int, int],
) -> None:
    """A key is the node, the value's leading bits and the entry, so that one sort serves all nodes."""
    node_bits, entry_bits, last = unsigned(bits[0]), unsigned(bits[1]), unsigned(len(entries.rows) - 1)
    for at in range(len(entries.nodes)):
        node, question = entries.nodes[at], proposals.questions[at]
        for entry in range(unsigned(node["start"]), unsigned(node["stop"])):
            if cells.n_rows > _CACHED_ROWS:
                upcoming = entries.rows[min(entry + _AHEAD, last)]
                for term in range(unsigned(question["start"]), unsigned(question["stop"])):
                    expect_cell(cells, upcoming, proposals.terms[term]["column"])
            values[entry] = measure(question, proposals.terms, cells, entries.rows[entry])
            order = (
                ordered_bits(values[entry] - question["threshold"]) >> node_bits >> entry_bits << entry_bits
            )
            keys[entry] = unsigned(at) << (unsigned(64) - node_bits) | order | entry


@kernel
def _drop_node_bits(keys: np.ndarray, bits: tuple[int, int]) -> None:
    node_bits, entry_bits = unsigned(bits[0]), unsigned(bits[1])
    entry_mask = (unsigned(1) << entry_bits) - unsigned(1)
    for at in range(len(keys)):
        # Filling the low bits with ones makes the order of NaN the order of a missing cell.
        order = (
            (keys[at] | entry_mask) << node_bits | (unsigned(1) << node_bits) - unsigned(1)
        ) >> ORDER_SHIFT
        keys[at] = order << ORDER_SHIFT | keys[at] & entry_mask


@inline
def _short_between(low: float, high: float) -> float:
    """A threshold of few digits in the middle half of the gap."""
    middle = threshold_between(low, high, 0.5)
    short = round_to(middle, (high - low) / 2)
    return short if low <= short < high else middle


@kernel
def _finish(
    nodes: np.ndarray, proposals: Proposals, candidates: np.ndarray, keys: np.ndarray, values: np.ndarray
) -> None:
    """Places each threshold between the true values on its two sides, and charges for the question's size."""
    for at in range(len(nodes)):
        node, question, best = nodes[at], proposals.questions[at], candidates[at]
        if best["n_children"] == 0:
            continue
        low, high = -np.inf, np.nan
        for place in range(node["start"], node["stop"]):
            entry = keys[place] & ENTRY_MASK
            if place < best["cut"]:
                low = max(low, values[entry])
            elif keys[place] >> ORDER_SHIFT != MISSING_ORDER and not values[entry] >= high:
                high = values[entry]
        question["threshold"], best["cut"] = _short_between(low, high), -1
        n_terms = question["stop"] - question["start"]
        n_fitted = n_terms - 1 if question["kind"] == LINEAR else 2 * n_terms - 1
        share = min(n_fitted * noise_bar(len(proposals.columns)) / (2 * node["effective_rows"]), 1.0)
        best["discount"] = share * max(node["loss"] - best["gain"], 0.0)
        best["gain"] -= best["discount"] + _MARGIN * abs(best["gain"])
        if np.isnan(high) and proposals.fewest_terms > 1:  # "is any of them missing?" is left to thresholds
            best["n_children"] = 0
