"""The small charts inside a node."""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from splitwood.export.colours import GRID, INK, MUTED, RULE
from splitwood.plot.key import Key
from splitwood.plot.lettering import shortened, text_width
from splitwood.plot.sample import Observed
from splitwood.plot.shapes import Box, Drawing, Font, Words
from splitwood.plot.ticks import ticks
from splitwood.table.schema import Column
from splitwood.tree.conditions import Condition
from splitwood.tree.values import cell_text
from splitwood.tree.wording import ordered_codes

WIDE, NARROW = 112.0, 66.0
_TICK = Font(6.5, MUTED)
_PLAIN = Column("")
_BAR_HEIGHT, _LEVEL_STEP, _MISSING_ROOM = 28.0, 9.0, 26.0
_BINS, _LEVEL_LINES = 20, 6
_FARTHEST = 1e305  # past this, the width of an axis would overflow

# A bar's weight, and the share and colour of each of its parts.
Bar = tuple[float, list[tuple[float, str]]]


class Axis(NamedTuple):
    """Values from `low` to `high`, laid from `left` over `width`."""

    low: float
    high: float
    left: float
    width: float

    def x(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return self.left + self.width * min(max(share, 0.0), 1.0)


def share_bar(key: Key, node: int) -> Drawing:
    """A node's classes, side by side."""
    parts = _parts(key, key.values[node])
    return Drawing(NARROW, 7, _lying(parts, Box(-NARROW / 2, 0, NARROW, 7, "")))


def spread_bar(key: Key, node: int, spread: float, span: tuple[float, float]) -> Drawing:
    """A node's prediction and the target's spread around it, on a scale that all nodes share."""
    axis, value = Axis(*span, -NARROW / 2, NARROW), float(key.values[node, 0])
    left, right = axis.x(value - spread), axis.x(value + spread)
    track = Box(axis.left, 2.5, NARROW, 3, GRID)
    band = Box(left, 1, right - left, 6, key.of_node(node))
    return Drawing(NARROW, 8, [track, band, Box(axis.x(value) - 0.6, 0, 1.2, 8, INK)])


def target_histogram(key: Key, node: int, seen: Observed, span: tuple[float, float]) -> Drawing:
    """The target in a leaf, on a scale that all leaves share, with a line at the prediction."""
    axis, n_bins = Axis(*span, -NARROW / 2, NARROW), 16
    places = np.digitize(seen.target, np.linspace(*span, n_bins + 1)[1:-1])
    weights = np.bincount(places, seen.weight, n_bins).tolist()
    bars: list[Bar] = [(weight, [(1.0, key.of_node(node))]) for weight in weights]
    chart = Drawing(NARROW, 25, _standing(bars, axis, 16, max(weights)))
    chart.boxes.append(Box(axis.x(float(key.values[node, 0])) - 0.5, 0, 1, 18, INK))
    chart.words += _tick_labels(_PLAIN, axis, 24)
    return chart


def split_chart(key: Key, branches: list[Condition], values: np.ndarray, seen: Observed) -> Drawing:
    """How the rows at a node lie along the column or formula that it asks about."""
    first = branches[0]
    if first.formula is None and (first.column.levels or first.column.kind == "boolean"):
        return _level_bars(key, branches, values, seen)
    return _histogram(key, first, values, seen)


def central_span(values: np.ndarray) -> tuple[float, float]:
    """Where nearly all the values lie, so that one outlier does not flatten a chart."""
    finite = values[np.isfinite(values)].clip(-_FARTHEST, _FARTHEST)
    if not len(finite):
        return 0.0, 0.0
    low, high = np.quantile(finite, [0.005, 0.995], method="nearest").tolist()
    return (low, high) if low < high else (float(finite.min()), float(finite.max()))


def _histogram(key: Key, first: Condition, values: np.ndarray, seen: Observed) -> Drawing:
    absent = np.isnan(values)
    cut = first.high if first.high is not None and math.isfinite(first.high) else None
    edges = _edges(values[~absent], cut)
    places = np.where(absent, len(edges) - 1, np.digitize(values, edges[1:-1], right=True))
    *bars, gaps = _bars(key, places, len(edges), seen)
    tallest = max(weight for weight, _ in [*bars, gaps])
    axis = Axis(edges[0], edges[-1], -WIDE / 2, WIDE - _MISSING_ROOM * (gaps[0] > 0))
    chart = Drawing(WIDE, _BAR_HEIGHT + 9, _standing(bars, axis, _BAR_HEIGHT, tallest))
    chart.words += _tick_labels(_PLAIN if first.formula else first.column, axis, _BAR_HEIGHT + 8)
    if gaps[0] > 0:
        chart.boxes += _standing([gaps], Axis(0, 1, WIDE / 2 - 15, 7), _BAR_HEIGHT, tallest)
        chart.words.append(Words(WIDE / 2 - 11.5, _BAR_HEIGHT + 8, "missing", _TICK._replace(size=6)))
    if cut is not None:
        chart.boxes.append(Box(axis.x(cut) - 0.55, -1, 1.1, _BAR_HEIGHT + 3, INK))
    return chart


def _edges(values: np.ndarray, cut: float | None) -> np.ndarray:
    """Even bins with an edge at the cut. Where values sit on a grid, each bin spans whole steps of it."""
    low, high = central_span(values)
    anchor = low if cut is None else min(max(cut, -_FARTHEST), _FARTHEST)
    low, high = min(low, anchor), max(high, anchor)
    step = high / _BINS - low / _BINS or abs(high) / _BINS or 1.0
    spacing = np.diff(np.unique(values[(low <= values) & (values <= high)][:5000]))
    if len(spacing) and (grid := float(spacing.min())) > step / 8:
        step = grid * math.ceil(step / grid)
        anchor -= grid / 2 * (cut is None)
    first, last = math.floor(low / step - anchor / step - 1e-9), math.ceil(high / step - anchor / step)
    return anchor + step * np.arange(min(first, -1), max(last, 1) + 1)


def _level_bars(key: Key, branches: list[Condition], values: np.ndarray, seen: Observed) -> Drawing:
    """The commonest levels of each branch, with a rule between the branches."""
    column = branches[0].column
    n_levels = len(column.levels) or 2
    codes = np.where(np.isnan(values), n_levels, values).astype(np.intp)
    weights = np.bincount(codes, seen.weight, n_levels + 1)
    groups = [[code for code in _codes(branch) if weights[code] > 0] for branch in branches]
    unanswered = sorted(set(np.flatnonzero(weights).tolist()).difference(*groups))
    if len(groups) > 2:
        groups = [[code for group in groups for code in group]]
    sections, room = [], _LEVEL_LINES // len(groups)
    for group in groups:
        ranked = group if len(group) <= room else sorted(group, key=lambda code: -weights[code])
        named, rest = (ranked, []) if len(group) <= room else (ranked[: room - 1], ranked[room - 1 :])
        lines = [(cell_text(column, code), [code]) for code in named]
        sections.append(lines + ([(f"{len(rest):,} others", rest)] if rest else []))
    if unanswered:
        takers = [at for at, branch in enumerate(branches) if branch.missing == 1 and not branch.by_surrogate]
        sections.append([])
        sections[takers[0] if takers and len(branches) == 2 else -1].append(("missing", unanswered))
    lines, line_of = [line for section in sections for line in section], np.zeros(n_levels + 1, np.intp)
    for at, (_, members) in enumerate(lines):
        line_of[members] = at
    bars = _bars(key, line_of[codes], len(lines), seen)
    return _named_bars([name for name, _ in lines], bars, set(accumulate(map(len, sections))))


def _codes(branch: Condition) -> list[int]:
    if branch.on_levels:
        return sorted(branch.codes)
    if branch.column.levels:
        return list(ordered_codes(branch))
    low, high = -1 if branch.low is None else branch.low, 1 if branch.high is None else branch.high
    return [code for code in (0, 1) if low < code <= high]


def _named_bars(names: list[str], bars: list[Bar], starts: set[int]) -> Drawing:
    names = [shortened(name, _TICK, 0.56 * WIDE) for name in names]
    left = max(text_width(name, _TICK) for name in names) + 3 - WIDE / 2
    longest, chart = max(weight for weight, _ in bars), Drawing(WIDE)
    for line, (name, (weight, parts)) in enumerate(zip(names, bars, strict=True)):
        if line and line in starts:
            chart.boxes.append(Box(-WIDE / 2, chart.height + 1, WIDE, 0.6, RULE))
            chart.height += 2.6
        length = max(0.8, (WIDE / 2 - left) * weight / longest)
        chart.boxes += _lying(parts, Box(left, chart.height + 1.5, length, 6, ""))
        chart.words.append(Words(left - 3, chart.height + 6.8, name, _TICK, "end"))
        chart.height += _LEVEL_STEP
    return chart


def _bars(key: Key, places: np.ndarray, count: int, seen: Observed) -> list[Bar]:
    """A bar for each place: stacked by class, or in the colour of its mean target."""
    weights = np.bincount(places, seen.weight, count)
    totals = np.where(weights > 0, weights, 1.0)
    if not key.classes:
        means = (np.bincount(places, seen.weight * seen.target, count) / totals).tolist()
        parts = [[(1.0, key.of_number(mean))] for mean in means]
    else:
        width = len(key.classes) + 1  # the last is for labels that training did not see
        sums = np.bincount(places * width + seen.target, seen.weight, count * width).reshape(count, width)
        parts = [_parts(key, shares) for shares in sums[:, :-1] / totals[:, None]]
    return list(zip(weights.tolist(), parts, strict=True))


def _parts(key: Key, shares: np.ndarray) -> list[tuple[float, str]]:
    """Classes too thin to see are drawn as one grey part."""
    parts = [(float(shares[at]), key.colours[at]) for at in np.flatnonzero(shares >= 0.01)]
    rest = 1 - sum(share for share, _ in parts)
    return parts + [(rest, RULE)] * (rest >= 0.01)


def _lying(parts: list[tuple[float, str]], bar: Box) -> list[Box]:
    boxes, x = [], bar.x
    for share, colour in parts:
        boxes.append(bar._replace(x=x, width=share * bar.width, fill=colour))
        x += share * bar.width
    return boxes


def _standing(bars: list[Bar], axis: Axis, height: float, tallest: float) -> list[Box]:
    step = axis.width / len(bars)
    boxes, margin = [Box(axis.left, height, axis.width, 0.6, RULE)], min(0.08 * step, 3.0)
    for at, (weight, parts) in enumerate(bars):
        if weight > 0:
            y, length = height, max(0.7, height * weight / tallest)
            for share, colour in parts:
                y -= share * length
                if share * length >= 0.1:
                    boxes.append(
                        Box(axis.left + at * step + margin, y, step - 2 * margin, share * length, colour)
                    )
    return boxes


def _tick_labels(column: Column, axis: Axis, y: float) -> list[Words]:
    labels, free = [], axis.left - 4
    for value, text in ticks(column, axis.low, axis.high, 4 if axis.width > 100 else 3):
        half = text_width(text, _TICK) / 2
        x = min(max(axis.x(value), axis.left - 4 + half), axis.left + axis.width + 1 - half)
        if x - half >= free - 1e-9 and abs(x - axis.x(value)) <= 0.7 * half:
            labels.append(Words(x, y, text, _TICK))
            free = x + half + 4
    return labels
