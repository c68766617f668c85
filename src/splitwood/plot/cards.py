"""The box of a node, and the label of a branch."""

import re
from typing import NamedTuple

import numpy as np

from splitwood.export.colours import INK, MUTED, PAPER, RULE, tint
from splitwood.export.options import Look
from splitwood.plot.charts import NARROW, WIDE, share_bar, spread_bar
from splitwood.plot.key import WITHHELD, Key, short_number
from splitwood.plot.lettering import paragraph
from splitwood.plot.sample import Observed
from splitwood.plot.shapes import Box, Drawing, Font, Words
from splitwood.tree.conditions import Condition, Conditions
from splitwood.tree.model import Model
from splitwood.tree.rules import leaves_below
from splitwood.tree.values import printable, share_text
from splitwood.tree.wording import Style, condition_text, gaps_text, rows_text, subject_text

_TITLE, _BRANCH, _DETAIL, _STRONG = Font(10, bold=True), Font(9), Font(7.5, MUTED), Font(7.5, INK, True)
_PADDING, _MAX_OUTPUTS, _MAX_BRANCH_LINES = 6.0, 4, 4
_IMPURITY_NAMES = {"gain_ratio": "entropy", "log_loss": "entropy"}
_FORMULA = Font(8, bold=True)
# Every space but one before a sign that starts a term, so that a formula breaks between its terms.
_INSIDE_TERM = re.compile(r" (?![+-] (?![≈\d.e+-]+[)|]))")
_NO_BREAK = "\N{NO-BREAK SPACE}"
GAP_MARK = "?"
_BRANCH_WIDTH = WIDE + 14


class Extras(NamedTuple):
    """What rows add to a node's box."""

    chart: Drawing | None = None
    held_out: str = ""
    on_path: bool = False
    row_value: str = ""


class Cards:
    """Draws the nodes of one model."""

    def __init__(self, model: Model, key: Key, look: Look, shown: list[int]) -> None:
        self._model, self._key, self._look = model, key, look
        self._conditions = Conditions(model)
        self._style = Style(rounded=(look.precision or 0) <= 4, named=False, gaps=False)
        self._spreads = _spreads(model)
        middles, spreads = key.values[shown, 0], self._spreads[shown]
        self._span = float((middles - spreads).min()), float((middles + spreads).max())
        self._leaves_below = leaves_below(model.tree)

    def question(self, node: int, extras: Extras) -> Drawing:
        first = self._conditions.branches(node)[0]
        subject = subject_text(first, self._style._replace(named=True))
        if first.formula is None:
            card = paragraph(subject, _TITLE, WIDE + 14)
        else:
            card = paragraph(_INSIDE_TERM.sub(_NO_BREAK, subject), _FORMULA, WIDE + 50, max_lines=8)
        card.add_below(extras.chart or self._summary(node), 4)
        facts = [self._size(node)]
        if not self._key.classes:
            name = "median " if self._model.parameters.get("criterion") == "absolute_error" else "mean "
            named = self._look.labels(node) and isinstance(self._model.parameters.get("criterion", ""), str)
            facts.insert(0, name * named + self._number(self._key.values[node, 0]))
        self._add_details(card, node, [" · ".join(facts), self._gaps(node, first)], extras)
        return self._framed(card, PAPER, RULE, extras)

    def answer(self, node: int, extras: Extras) -> Drawing:
        """A leaf, or a folded node as the leaf that it would be."""
        card, facts = Drawing(), [self._size(node)]
        if node in self._key.withheld:
            card.add_below(paragraph(WITHHELD, _BRANCH, WIDE))
        else:
            font = _TITLE if self._model.tree.n_outputs == 1 else _STRONG
            for line in self._predictions(node):
                card.add_below(paragraph(line, font, WIDE))
            card.add_below(extras.chart or self._summary(node), 3)
            if self._key.classes:
                facts.insert(0, self._share(float(self._key.values[node].max())))
            elif self._spreads[node] > 0:
                facts.insert(0, "± " + self._number(self._spreads[node]))
        self._add_details(card, node, [" · ".join(facts), extras.held_out], extras)
        colour, folded = self._key.of_node(node), not self._model.tree.is_leaf[node]
        if folded:
            card.add_below(paragraph(f"+ {self._leaves_below[node]:,} leaves", _STRONG, WIDE), 1)
        fill = tint(colour, 0.07 + 0.17 * self._key.certainty(node)) if self._look.filled else PAPER
        return self._framed(card, fill, colour, extras, sheets=2 * folded)

    def branch(self, condition: Condition) -> Drawing:
        label = paragraph(self._branch_text(condition), _BRANCH, _BRANCH_WIDTH, max_lines=_MAX_BRANCH_LINES)
        takes_gaps = condition.missing == 1 and not condition.passes_no_value
        if takes_gaps and condition.notable and not condition.by_surrogate:
            label.add_below(paragraph(gaps_text(condition), _DETAIL, WIDE))
            takes_gaps = False
        top, width, height = 7.5 * takes_gaps, label.width + 11, label.height + 4
        framed = Drawing(boxes=[Box(-width / 2, top, width, height, PAPER, RULE, 4, 0.5)])
        framed.add_below(label, top + 1.5)
        framed.width, framed.height = width, top + height
        if takes_gaps:
            framed.boxes.append(Box(-4.25, 0, 8.5, 8.5, PAPER, MUTED, 4.25, 0.6))
            framed.words.append(Words(0, 6.4, GAP_MARK, Font(6, MUTED, True)))
        return framed

    def held_out(self, node: int, seen: Observed) -> str:
        """How the node's answer does on held-out rows."""
        outcome = self._key.outcome(node, seen)
        if outcome is None:
            return f"held out: {rows_text(seen.share.sum())}"
        count = rows_text(seen.share.sum()).split()[0]
        if self._key.classes:
            return f"held out: {self._share(outcome)} of {count}"
        return f"held out: {self._number(outcome)} (n={count})"

    def _branch_text(self, condition: Condition) -> str:
        """As many levels as fit; the rest are counted."""
        for max_levels in (12, 9, 7, 5, 4, 3, 2, 1):
            text = condition_text(condition, self._style._replace(max_levels=max_levels))
            if text.startswith("in {") and condition.codes:
                text = text[4:-1]
            text = text.removeprefix("= ").removeprefix("is ")
            text = re.sub(r"… \d+ more", lambda found: found[0].replace(" ", _NO_BREAK), text)
            if len(paragraph(text, _BRANCH, _BRANCH_WIDTH, _MAX_BRANCH_LINES + 1).words) <= _MAX_BRANCH_LINES:
                break
        return text

    def _predictions(self, node: int) -> list[str]:
        model = self._model
        answers = model.node_predictions[node : node + 1].ravel().tolist()
        texts = [printable(one) if self._key.classes else self._number(one) for one in answers]
        if len(texts) == 1:
            return texts
        lines = [f"{printable(name)}: {text}" for name, text in zip(model.target.names, texts, strict=True)]
        if len(lines) > _MAX_OUTPUTS:
            lines = [lines[self._key.output], f"and {len(lines) - 1:,} more outputs"]
        return lines

    def _summary(self, node: int) -> Drawing:
        if self._key.classes:
            return share_bar(self._key, node)
        return spread_bar(self._key, node, float(self._spreads[node]), self._span)

    def _gaps(self, node: int, first: Condition) -> str:
        if not first.notable:
            return ""
        if first.by_surrogate:
            best = self._conditions.surrogates(self._model.tree.children(node)[0])[0]
            return f"if missing, ask {subject_text(best.condition)}"
        return "if missing, divide" if self._model.tree.divides else ""

    def _add_details(self, card: Drawing, node: int, lines: list[str], extras: Extras) -> None:
        if self._look.impurity:
            criterion = self._model.parameters.get("criterion")
            name = _IMPURITY_NAMES.get(criterion, criterion) if isinstance(criterion, str) else "impurity"
            impurity = self._number(self._model.tree.impurity[node])
            lines.append(f"{name} {impurity}" if self._look.labels(node) else impurity)
        if self._look.node_ids:
            lines.append(f"node {node}" if self._look.labels(node) else f"#{node}")
        card.height += 2.5
        for line in filter(None, lines):
            card.add_below(paragraph(line, _DETAIL, WIDE + 14, max_lines=2))
        if extras.row_value:
            card.add_below(paragraph(f"this row: {extras.row_value}", _STRONG, WIDE + 14, max_lines=2), 1)

    def _framed(self, content: Drawing, fill: str, outline: str, extras: Extras, sheets: int = 0) -> Drawing:
        width, height = max(content.width, NARROW) + 2 * _PADDING, content.height + 8
        frame = Box(-width / 2, 0, width, height, fill, outline, 5.0 * self._look.rounded, 0.9)
        behind = [
            frame._replace(x=frame.x + 3 * sheet, y=3.0 * sheet, width=width - 6 * sheet, thickness=0.6)
            for sheet in range(sheets, 0, -1)
        ]
        card = Drawing(
            boxes=[*behind, frame._replace(outline=INK, thickness=1.8) if extras.on_path else frame]
        )
        card.add_below(content, 4)
        card.width, card.height = width, height + 3 * sheets
        return card

    def _size(self, node: int) -> str:
        n_rows = self._model.tree.nodes["n_rows"]
        if self._look.proportion:
            return self._share(n_rows[node] / n_rows[0]) + " of rows" * self._look.labels(node)
        text = rows_text(round(n_rows[node]) if n_rows[node] >= 100 else n_rows[node])
        return text if self._look.labels(node) else text.split()[0]

    def _share(self, share: float) -> str:
        if self._look.precision is not None:
            return f"{share:.{max(self._look.precision - 2, 0)}%}"
        return f"{share:.0%}" if 0.01 <= share <= 0.99 else share_text(share)

    def _number(self, number: float) -> str:
        return short_number(float(number), self._look.precision)


def _spreads(model: Model) -> np.ndarray:
    """The standard deviation or the mean absolute deviation of each node, where its impurity gives one."""
    tree, criterion = model.tree, model.parameters.get("criterion", "squared_error")
    if model.target.classes is None and tree.n_outputs == 1:
        if criterion in ("squared_error", "friedman_mse"):
            return np.sqrt(np.maximum(tree.impurity, 0))
        if criterion == "absolute_error":
            return tree.impurity
    return np.zeros(tree.node_count)
