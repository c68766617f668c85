"""What the colours of a picture mean."""

from collections.abc import Container, Iterable

import numpy as np

from splitwood.export.colours import MUTED, RULE, class_colours, ramp
from splitwood.plot.lettering import shortened, text_width
from splitwood.plot.sample import Observed
from splitwood.plot.shapes import Box, Drawing, Font, Words
from splitwood.tree.model import Model, commonest
from splitwood.tree.values import printable

_NAME, _ENTRY = Font(9, bold=True), Font(9)
_LINE = 15.0
WITHHELD = "(withheld)"


class Key:
    """Colours for one output: one for each class, or a ramp over what the given nodes predict."""

    def __init__(
        self, model: Model, output: int, nodes: Iterable[int], withheld: Container[int] = ()
    ) -> None:
        tree = model.tree
        self.output, self.name, self.withheld = output, printable(model.target.names[output]), withheld
        self.values = tree.value[:, output, : tree.n_classes[output]]
        self.classes: list[str] = []
        self.colours: list[str] = []
        if model.target.classes is not None:
            self.classes = [printable(label) for label in model.target.classes[output].tolist()]
            self.colours = class_colours(self.values[0])
        shown = self.values[list(nodes), 0]
        self.low, self.high = float(shown.min()), float(shown.max())

    def of_number(self, number: float) -> str:
        return ramp((number - self.low) / (self.high - self.low) if self.high > self.low else 0.5)

    def of_node(self, node: int) -> str:
        if node in self.withheld:
            return RULE
        if self.classes:
            return self.colours[commonest(self.values[node])]
        return self.of_number(float(self.values[node, 0]))

    def certainty(self, node: int) -> float:
        """From 0, where the classes are evenly mixed, to 1."""
        if not self.classes:
            return 0.8
        even = 1 / len(self.classes)
        return 1.0 if even == 1 else (float(self.values[node].max()) - even) / (1 - even)

    def outcome(self, node: int, seen: Observed) -> float | None:
        """The share of rows for which a node's class is right, or their mean target.

        The mean of one row would give its target away, so there is none.
        """
        if node in self.withheld or not seen.weight.any():
            return None
        if not self.classes and (seen.rows == seen.rows[0]).all():
            return None
        scored = seen.target == commonest(self.values[node]) if self.classes else seen.target
        return float(np.average(scored, weights=seen.weight))

    def listed_classes(self, room: int = 32) -> list[int]:
        """The classes that there is room for: the commonest."""
        return sorted(np.argsort(-self.values[0], kind="stable")[:room].tolist())

    def legend(self, width: float) -> Drawing:
        """Entries in lines that start at the left edge."""
        left = -width / 2
        name = shortened(self.name, _NAME, 160)
        legend = Drawing(width, _LINE, words=[Words(left, 10, name, _NAME, "start")])
        start = left + text_width(name, _NAME) + 12
        (self._add_swatches if self.classes else self._add_ramp)(legend, start)
        return legend

    def _add_swatches(self, legend: Drawing, start: float) -> None:
        entries = [(self.colours[at], self.classes[at]) for at in self.listed_classes()]
        if len(entries) < len(self.classes):
            entries.append(("none", f"and {len(self.classes) - len(entries):,} more"))
        x = start
        for colour, label in entries:
            text = shortened(label, _ENTRY, 150)
            needed = 13 + text_width(text, _ENTRY)
            if x + needed > legend.width / 2:
                x, legend.height = start, legend.height + _LINE
            legend.boxes.append(Box(x, legend.height - 13, 9, 9, colour, radius=2))
            legend.words.append(Words(x + 13, legend.height - 5, text, _ENTRY, "start"))
            x += needed + 11

    def _add_ramp(self, legend: Drawing, x: float) -> None:
        font = _ENTRY._replace(colour=MUTED)
        low, high = short_number(self.low), short_number(self.high)
        legend.words.append(Words(x, 10, low, font, "start"))
        x += text_width(low, font) + 4
        legend.boxes += [Box(x + 5 * step, 2, 5, 9, ramp(step / 11)) for step in range(12)]
        legend.words.append(Words(x + 64, 10, high, font, "start"))


def leaves_text(count: int) -> str:
    return "1 leaf" if count == 1 else f"{count:,} leaves"


def short_number(number: float, decimals: int | None = None) -> str:
    """A prediction or a spread: four digits, and all of those before the point."""
    if decimals is not None:
        return f"{number:,.{decimals}f}"
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number + 0.0:.4g}"
