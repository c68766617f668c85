"""A whole tree picture, ready for matplotlib, for SVG or for the report."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from splitwood.export.colours import GRID, MUTED, RULE, mixed, tint
from splitwood.export.options import Look
from splitwood.plot.cards import Cards, Extras
from splitwood.plot.charts import central_span, split_chart, target_histogram
from splitwood.plot.key import Key, short_number
from splitwood.plot.layout import Outline, centres
from splitwood.plot.lettering import paragraph
from splitwood.plot.notes import footnotes, row_sentence
from splitwood.plot.sample import Sample, asked_values, by_node, nodes_of_row
from splitwood.plot.shapes import Drawing, Font
from splitwood.table.cells import Cells
from splitwood.tree.conditions import Conditions
from splitwood.tree.model import Model
from splitwood.tree.values import cell_text

MARGIN = 10.0
FADED = mixed(GRID, RULE, 0.3)  # an edge that a highlighted row does not take
_THICKEST, _THINNEST, _NARROWEST_PICTURE = 34.0, 1.2, 340.0


class Contents(NamedTuple):
    """What a picture shows beside the model itself."""

    outline: Outline
    look: Look = Look()
    output: int = 0
    sample: Sample | None = None
    test: Sample | None = None
    row: tuple[Cells, int] | None = None
    withheld: frozenset[int] = frozenset()  # nodes whose answer is not shown
    least_charted: int = 0  # a node with fewer rows gets no chart


class Edge(NamedTuple):
    """Leaves its parent at `offset` from the middle, and bends between the heights `top` and `bottom`."""

    offset: float
    top: float
    bottom: float
    thickness: float
    colour: str


class Spot(NamedTuple):
    """A node. Its `card` is its question, or in a leaf its answer; `label` and `edge` lead to it."""

    top: float
    card: Drawing
    folded: Drawing | None  # stands in for the card when a reader folds the node
    label: Drawing
    edge: Edge | None

    @property
    def label_top(self) -> float:
        return self.top - 6 - self.label.height


@dataclass(frozen=True)
class Scene:
    """x runs from 0 to `width`. The legend is at the top and the notes at the foot."""

    outline: Outline
    spots: dict[int, Spot]
    x: dict[int, float]
    legend: Drawing
    footnotes: str
    notes: Drawing
    width: float
    height: float

    def drawings(self) -> list[tuple[float, float, Drawing]]:
        """Everything but the edges, each with its middle and top."""
        placed = [(self.width / 2, MARGIN, self.legend)]
        for node, spot in self.spots.items():
            placed += [(self.x[node], spot.label_top, spot.label), (self.x[node], spot.top, spot.card)]
        return [*placed, (self.width / 2, self.height - MARGIN - self.notes.height, self.notes)]

    def curves(self) -> list[tuple[Edge, list[tuple[float, float]]]]:
        """Each edge's points: a straight start, a cubic curve and a straight end. Thin ones come last."""
        found = []
        for node, children in self.outline.items():
            for child in children:
                edge, end = self.spots[child].edge, self.x[child]
                assert edge is not None
                start, middle = self.x[node] + edge.offset, (edge.top + edge.bottom) / 2
                heights = (
                    self.spots[node].top + 9,
                    edge.top,
                    middle,
                    middle,
                    edge.bottom,
                    self.spots[child].top + 9,
                )
                found.append((edge, list(zip([start] * 3 + [end] * 3, heights, strict=True))))
        return sorted(found, key=lambda curve: -curve[0].thickness)


def compose(model: Model, contents: Contents, foldable: bool = False) -> Scene:
    outline, tree = contents.outline, model.tree
    key = Key(model, contents.output, outline, contents.withheld)
    cards, conditions = Cards(model, key, contents.look, list(outline)), Conditions(model)
    asking, answering = _extras(model, contents, key, cards, foldable)
    drawn = {
        node: cards.question(node, asking[node]) if children else cards.answer(node, answering[node])
        for node, children in outline.items()
    }
    folded = {node: cards.answer(node, answering[node]) for node in outline if foldable and outline[node]}
    labels = {0: Drawing()}
    for node in filter(outline.get, outline):
        labels.update(zip(outline[node], map(cards.branch, conditions.branches(node)), strict=True))

    widths = {node: max(drawn[node].width, labels[node].width) for node in outline}
    x = centres(outline, widths)
    left, right = min(x[n] - widths[n] / 2 for n in outline), max(x[n] + widths[n] / 2 for n in outline)
    width = max(right - left, _NARROWEST_PICTURE)
    legend = key.legend(width)

    thickness = np.maximum(_THICKEST * tree.nodes["n_rows"] / tree.nodes["n_rows"][0], _THINNEST)
    spots = {0: Spot(MARGIN + legend.height + 8, drawn[0], folded.get(0), labels[0], None)}
    level = [0]
    while True:
        floor = spots[level[0]].top + max(max(drawn[n].height, folded.get(n, drawn[n]).height) for n in level)
        below = [child for node in level for child in outline[node]]
        if not below:
            break
        bottom = floor + 24 + 1.1 * float(thickness[below].max())
        top = bottom + max(labels[node].height for node in below) + 6
        for node in filter(outline.get, level):
            strands = thickness[outline[node]]
            sides = (np.append(0, strands.cumsum()) - strands.sum() / 2) * min(1, 50 / strands.sum())
            for child, (low, high) in zip(outline[node], pairwise(sides.tolist()), strict=True):
                colour = _edge_colour(key, child, None if contents.row is None else asking[child].on_path)
                edge = Edge((low + high) / 2, floor, bottom, float(thickness[child]), colour)
                spots[child] = Spot(top, drawn[child], folded.get(child), labels[child], edge)
        level = below

    remarks = footnotes(model, outline, list(labels.values()))
    notes = _notes(model, contents, remarks, width)
    shift = MARGIN + (width - right - left) / 2
    x = {node: x[node] + shift for node in outline}
    height = floor + 12 + notes.height + MARGIN
    return Scene(outline, spots, x, legend, remarks, notes, width + 2 * MARGIN, height)


def _edge_colour(key: Key, node: int, on_path: bool | None) -> str:
    if on_path is None:
        return mixed(GRID, tint(key.of_node(node), 0.62), 0.25 + 0.75 * key.certainty(node))
    return key.of_node(node) if on_path else FADED


def _extras(
    model: Model, contents: Contents, key: Key, cards: Cards, foldable: bool
) -> tuple[dict[int, Extras], dict[int, Extras]]:
    """For each node as a question, and as an answer."""
    tree, outline, conditions = model.tree, contents.outline, Conditions(model)
    asking, answering = dict.fromkeys(outline, Extras()), dict.fromkeys(outline, Extras())
    if contents.row is not None:
        cells, row = contents.row
        for node in outline.keys() & nodes_of_row(model, cells, row):
            asking[node] = answering[node] = Extras(on_path=True)
            if outline[node]:
                value, first = (
                    asked_values(tree, node, cells, np.array([row]))[0],
                    conditions.branches(node)[0],
                )
                by_formula = first.formula is not None and not np.isnan(value)
                text = short_number(value) if by_formula else cell_text(first.column, value, rounded=True)
                asking[node] = Extras(on_path=True, row_value=text)
    if (sample := contents.sample) is not None:
        span = central_span(sample.targets[sample.weight > 0, contents.output])
        for node, seen in by_node(tree, outline, sample, contents.output):
            if not seen.weight.any() or len(seen.rows) < contents.least_charted or node in key.withheld:
                continue
            if outline[node]:
                values = asked_values(tree, node, sample.cells, seen.rows)
                chart = split_chart(key, conditions.branches(node), values, seen)
                asking[node] = asking[node]._replace(chart=chart)
            if not key.classes and span[0] < span[1] and (foldable or not outline[node]):
                answering[node] = answering[node]._replace(chart=target_histogram(key, node, seen, span))
    if contents.test is not None:
        for node, seen in by_node(tree, outline, contents.test, contents.output):
            answering[node] = answering[node]._replace(held_out=cards.held_out(node, seen))
    return asking, answering


def _notes(model: Model, contents: Contents, remarks: str, width: float) -> Drawing:
    notes, width = Drawing(), min(width, 760)
    if contents.row is not None:
        notes.add_below(paragraph(row_sentence(model, *contents.row), Font(9.5), width, max_lines=6))
        notes.height += 4
    if remarks:
        notes.add_below(paragraph(remarks, Font(8, MUTED), width, max_lines=4))
    return notes
