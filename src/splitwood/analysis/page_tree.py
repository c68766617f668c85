"""The drawn tree and its rules, in the form that the report shows them."""

from typing import Any, NamedTuple

from splitwood.analysis.summary import Sortable
from splitwood.plot.key import WITHHELD, Key, short_number
from splitwood.plot.layout import GAP, interest
from splitwood.plot.sample import Observed, by_node
from splitwood.plot.scene import FADED, Contents, Scene, compose
from splitwood.plot.shapes import Drawing
from splitwood.plot.svg import drawing_svg
from splitwood.tree.conditions import Conditions
from splitwood.tree.model import Model
from splitwood.tree.rules import leaves_below
from splitwood.tree.values import share_text, share_texts
from splitwood.tree.wording import Style, clause_text, condition_text, prediction_text, rows_text

_WORDING = Style(max_levels=40)
_LISTED_SHARES, _LEGEND_WIDTH = 6, 480


class Result(NamedTuple):
    """How a node's answer does on the rows that reach it: the share that it gets right, or their mean."""

    n_rows: Sortable
    outcome: Sortable


class RuleLine(NamedTuple):
    node: int
    clauses: list[str]
    answer: Sortable
    colour: str
    n_leaves: int
    cells: list[Sortable]


class PageTree:
    def __init__(self, model: Model, contents: Contents) -> None:
        self._model, self._outline = model, contents.outline
        self.key = Key(model, contents.output, contents.outline, contents.withheld)
        self.scene: Scene = compose(model, contents, foldable=True)
        self._conditions = Conditions(model)
        self._clauses = {
            node: [clause_text(condition, _WORDING) for condition in self._conditions.path(node)]
            for node in contents.outline
        }
        samples = {"training": contents.sample, "held-out": contents.test}
        self._results = {
            source: {
                node: self._result(node, seen)
                for node, seen in by_node(model.tree, contents.outline, sample, contents.output)
            }
            for source, sample in samples.items()
            if sample is not None
        }

    def rule_headings(self) -> list[tuple[str, str]]:
        outcome = "Correct" if self.key.classes else "Mean"
        return [
            ("Support", "training"),
            *((name, source) for source in self._results for name in ("Rows", outcome)),
        ]

    def rules(self) -> list[RuleLine]:
        """From the left of the picture to its right."""
        counts, lines = leaves_below(self._model.tree), []
        ends = [node for node, children in self._outline.items() if not children]
        for node in sorted(ends, key=self._conditions.lineage):
            text, support = self._answer(node), self._support(node)
            order = text if self.key.classes else float(self.key.values[node, 0])
            answer = Sortable(text, "" if node in self.key.withheld else order)
            cells = [Sortable(share_text(support), round(support, 7))]
            cells += [cell for results in self._results.values() for cell in results[node]]
            lines.append(
                RuleLine(node, self._clauses[node], answer, self.key.of_node(node), counts[node], cells)
            )
        return lines

    def data(self) -> dict[str, Any]:
        """For page/tree.js. Clauses repeat from rule to rule, so each is stored once."""
        places = {
            clause: at
            for at, clause in enumerate(dict.fromkeys(c for r in self._clauses.values() for c in r))
        }
        ranks = interest(self._model.tree)
        return {
            "nodes": [
                self._node(node) | {"rule": [places[c] for c in self._clauses[node]]}
                for node in self._outline
            ],
            "clauses": list(places),
            "openingOrder": sorted(filter(self._outline.get, self._outline), key=lambda node: -ranks[node]),
            "legend": _drawn(self.key.legend(_LEGEND_WIDTH)),
            "colours": self.key.colours,
            "output": self.key.output,
            "faded": FADED,
            "gap": GAP,
        }

    def _node(self, node: int) -> dict[str, Any]:
        model, key, spot, children = self._model, self.key, self.scene.spots[node], self._outline[node]
        answer = self._answer(node)
        words = (
            [condition_text(branch, _WORDING) for branch in self._conditions.branches(node)]
            if children
            else [answer]
        )
        shares = key.values[node].tolist() if key.classes and node not in key.withheld else []
        commonest, percents = sorted(range(len(shares)), key=lambda at: -shares[at]), share_texts(shares)
        surrogates = self._conditions.surrogates(children[0]) if children else []
        return {
            "id": node,
            "parent": int(model.tree.parent[node]),
            "children": list(children),
            "isLeaf": bool(model.tree.is_leaf[node]),
            "top": round(spot.top, 1),
            "card": _drawn(spot.card),
            "folded": spot.folded and _drawn(spot.folded),
            "label": _drawn(spot.label) | {"top": round(spot.label_top, 1)},
            "edge": spot.edge and [*(round(length, 1) for length in spot.edge[:4]), spot.edge.colour],
            "colour": key.of_node(node),
            "answer": answer,
            "words": " ".join(words),
            "facts": [self._fact(source, results[node]) for source, results in self._results.items()],
            "shares": [
                (at, round(shares[at], 3), percents[at]) for at in commonest[:_LISTED_SHARES] if shares[at]
            ],
            "surrogates": [
                f"{condition_text(one.condition, _WORDING)} (agrees for {share_text(one.agreement)})"
                for one in surrogates
            ],
        }

    def _answer(self, node: int) -> str:
        return WITHHELD if node in self.key.withheld else prediction_text(self._model, node)

    def _fact(self, source: str, result: Result) -> str:
        fact, outcome = f"{source.capitalize()}: {rows_text(float(result.n_rows.order))}", result.outcome.text
        if not outcome:
            return fact
        return f"{fact}, {outcome} correct" if self.key.classes else f"{fact}, mean {outcome}"

    def _support(self, node: int) -> float:
        n_rows = self._model.tree.nodes["n_rows"]
        return float(n_rows[node] / n_rows[0])

    def _result(self, node: int, seen: Observed) -> Result:
        count = round(float(seen.share.sum()), 1)
        n_rows, outcome = Sortable(rows_text(count).split()[0], count), self.key.outcome(node, seen)
        if outcome is None:
            return Result(n_rows, Sortable(""))
        return Result(
            n_rows,
            Sortable((share_text if self.key.classes else short_number)(outcome), float(f"{outcome:.7g}")),
        )


def _drawn(drawing: Drawing) -> dict[str, Any]:
    return {"svg": drawing_svg(drawing), "width": round(drawing.width, 2), "height": round(drawing.height, 1)}
