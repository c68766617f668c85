"""The regions that a tree cuts in the plane of two columns."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgb
from matplotlib.lines import Line2D

from splitwood.export.colours import INK, MUTED, PAPER, RAMP, RULE, tint
from splitwood.plot.axes import as_typed, chart_axes
from splitwood.plot.key import Key
from splitwood.plot.lettering import shortened, wrapped
from splitwood.plot.sample import Sample, check_output, column_cells, read_sample
from splitwood.plot.shapes import Font
from splitwood.plot.ticks import ticks
from splitwood.table.cells import DenseCells
from splitwood.table.convert import apply_schema
from splitwood.table.schema import Column
from splitwood.tree.importance import feature_importances
from splitwood.tree.model import Model, as_model
from splitwood.tree.values import cell_text, printable
from splitwood.tree.walk import apply, predicted

_PIXELS, _MAX_POINTS = 720, 3000
_MARKERS = "o^sDvP<X"  # shape repeats what colour says
_FONT = Font(9)


class _Side(NamedTuple):
    """One axis of the plane."""

    position: int
    column: Column
    values: np.ndarray
    low: float
    high: float

    @property
    def is_discrete(self) -> bool:
        return bool(self.column.levels) or self.column.kind == "boolean"

    def grid(self) -> np.ndarray:
        middles = self.low + (self.high - self.low) * (np.arange(_PIXELS) + 0.5) / _PIXELS
        return np.rint(middles) if self.is_discrete else middles


def plot_partition(
    model: Any,
    X: Any,
    y: Any,
    columns: Sequence[str | int] | None = None,
    *,
    output: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draws the tree's regions over two columns, with the rows as points, and returns the axes.

    `columns` are names or positions; the default is the two most important. Any other column that the tree
    uses is held at its median or commonest level, and the title says so.
    """
    model = as_model(model)
    check_output(model, output)
    pair, sample = _pair(model, columns), read_sample(model, X, y)
    sample = sample._replace(cells=apply_schema(model.schema, X, np.union1d(model.tree.used_columns, pair)))
    across, up = (_side(model, sample, position) for position in pair)
    held = {at: _typical(model, sample, at) for at in model.tree.used_columns.tolist() if at not in pair}
    key, ax = Key(model, output, range(model.tree.node_count)), chart_axes(ax, (6.4, 4.8))
    image = _regions(model, key, _plane(model, across, up, held))
    extent = across.low, across.high, up.low, up.high
    ax.imshow(image, extent=extent, origin="lower", aspect="auto", interpolation="antialiased")
    n_drawn = _scatter(ax, key, across, up, sample.targets[:, output])
    for side, axis in (across, ax.xaxis), (up, ax.yaxis):
        marks = ticks(side.column, side.low, side.high, 6)
        axis.set_ticks([place for place, _ in marks], [shortened(text, _FONT, 110) for _, text in marks])
        axis.set_label_text(shortened(printable(side.column.name), _FONT, 260), color=INK)
        as_typed(axis.label, *axis.get_ticklabels())
    if across.is_discrete and sum(len(label.get_text()) + 2 for label in ax.get_xticklabels()) > 50:
        for label in ax.get_xticklabels():
            label.set(rotation=35, horizontalalignment="right", rotation_mode="anchor")
    ax.set(xlim=extent[:2], ylim=extent[2:])
    as_typed(ax.set_title(_caption(model, held, n_drawn, sample), loc="left", fontsize=8, color=MUTED))
    return ax


def _pair(model: Model, columns: Sequence[str | int] | None) -> list[int]:
    names = model.schema.names
    if columns is None:
        if len(names) < 2:
            raise ValueError("plot_partition needs a model with at least two columns.")
        return sorted(np.argsort(-feature_importances(model.tree), kind="stable")[:2].tolist())
    pair = []
    for column in [columns] if isinstance(columns, str) else columns:
        if column not in (range(len(names)) if isinstance(column, Integral) else names):
            raise ValueError(f"The model has no column {column!r}.")
        pair.append(names.index(column) if isinstance(column, str) else int(column))
    if len(pair) != 2 or pair[0] == pair[1]:
        raise ValueError(f"columns must name two different columns, got {columns!r}.")
    return pair


def _side(model: Model, sample: Sample, position: int) -> _Side:
    column = model.schema.columns[position]
    values = column_cells(sample.cells, position, np.arange(sample.cells.n_rows))
    side = _Side(position, column, values, -0.5, (len(column.levels) or 2) - 0.5)
    if side.is_discrete:
        return side
    finite = values[np.isfinite(values)]
    if not len(finite):
        raise ValueError(f"Column {column.name!r} has no finite value to draw.")
    low, high = float(finite.min()), float(finite.max())
    margin = 0.03 * (high - low) or 0.05 * abs(high) or 1.0
    return side._replace(low=low - margin, high=high + margin)


def _typical(model: Model, sample: Sample, position: int) -> float:
    values = column_cells(sample.cells, position, np.arange(sample.cells.n_rows))
    present = values[~np.isnan(values)]
    if not len(present):
        return np.nan
    if model.schema.columns[position].kind == "category":
        return float(np.bincount(present.astype(np.intp)).argmax())
    return float(np.sort(present)[len(present) // 2])


def _plane(model: Model, across: _Side, up: _Side, held: dict[int, float]) -> Iterator[DenseCells]:
    """A row for each pixel, in bands so that a tree of many columns needs little memory."""
    positions = [across.position, up.position, *held]
    column_start = np.zeros(len(model.schema.columns), np.int64)
    column_start[positions] = np.arange(len(positions))
    for heights in np.array_split(up.grid(), 24):
        band = np.empty((len(heights), _PIXELS, len(positions)))
        band[..., 0], band[..., 1], band[..., 2:] = across.grid(), heights[:, None], list(held.values())
        flat = band.ravel()
        flat.flags.writeable = False
        yield DenseCells(flat, len(positions), column_start, len(heights) * _PIXELS)


def _regions(model: Model, key: Key, bands: Iterator[DenseCells]) -> np.ndarray:
    """Each pixel in the colour of its prediction, with a line wherever the leaf changes."""
    tree = model.tree
    strengths = (0.04 + 0.2 * key.certainty(node) if key.classes else 0.5 for node in range(tree.node_count))
    colours = np.array([to_rgb(tint(key.of_node(node), share)) for node, share in enumerate(strengths)])
    walked = [(apply(tree, band), predicted(tree, band, colours)) for band in bands]
    leaves = np.concatenate([leaf for leaf, _ in walked]).reshape(_PIXELS, _PIXELS)
    image = np.concatenate([colour for _, colour in walked]).reshape(_PIXELS, _PIXELS, 3)
    for picture, ids in (image, leaves), (image.transpose(1, 0, 2), leaves.T):
        changes = ids[1:] != ids[:-1]
        picture[1:][changes] = picture[:-1][changes] = to_rgb(MUTED)
    return np.rint(255 * image).astype(np.uint8)


def _scatter(ax: Axes, key: Key, across: _Side, up: _Side, target: np.ndarray) -> int:
    """Draws the points and their legend, and returns how many there are."""
    random = np.random.default_rng(0)
    rows = random.permutation(np.flatnonzero(np.isfinite(across.values) & np.isfinite(up.values)))[
        :_MAX_POINTS
    ]
    x, y = (
        side.values[rows] + side.is_discrete * random.uniform(-0.35, 0.35, len(rows)) for side in (across, up)
    )
    style: dict[str, Any] = {"s": 22 if len(rows) < 700 else 11, "edgecolors": PAPER, "linewidths": 0.35}
    name = shortened(key.name, _FONT, 150)
    if not key.classes:
        scale = ScalarMappable(Normalize(key.low, key.high), LinearSegmentedColormap.from_list("ramp", RAMP))
        ax.scatter(x, y, c=scale.to_rgba(target[rows]), **style)
        bar = ax.figure.colorbar(scale, ax=ax, shrink=0.6, aspect=24, extend="both")
        bar.set_label(name, color=INK, parse_math=False, usetex=False)
        bar.ax.tick_params(color=RULE, labelcolor=MUTED, labelsize=9)
        bar.ax.spines[:].set_visible(False)
        return len(rows)
    colours, counts = [*key.colours, RULE], np.bincount(target[rows])
    for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:  # rare classes lie on top
        own = target[rows] == code
        ax.scatter(x[own], y[own], c=colours[code], marker=_MARKERS[code % len(_MARKERS)], **style)
    listed = key.listed_classes()
    legend = ax.legend(
        [
            Line2D([], [], color=colours[at], marker=_MARKERS[at % len(_MARKERS)], linestyle="")
            for at in listed
        ],
        [shortened(key.classes[at], _FONT, 130) for at in listed],
        title=name,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=9 if len(listed) <= 16 else 6,
        alignment="left",
        handletextpad=0.1,
    )
    as_typed(legend.get_title(), *legend.get_texts())
    return len(rows)


def _caption(model: Model, held: dict[int, float], n_drawn: int, sample: Sample) -> str:
    columns, sentences = model.schema.columns, []
    if n_drawn < sample.cells.n_rows:
        sentences.append(f"{n_drawn:,} of {sample.cells.n_rows:,} rows are drawn.")
    if held:
        values = (f"{printable(columns[at].name)} = {cell_text(columns[at], held[at], True)}" for at in held)
        sentences.append(f"The regions are a slice at {', '.join(values)}.")
    return "\n".join(wrapped(" ".join(sentences), Font(8), 340, 3))
