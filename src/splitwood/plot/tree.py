"""Drawing a fitted tree."""

import os
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import Any, Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from splitwood.export.options import Look, check_count, renamed
from splitwood.plot.artists import paint
from splitwood.plot.layout import top_of
from splitwood.plot.sample import check_output, nodes_of_row, read_row, read_sample, read_test
from splitwood.plot.scene import Contents, Scene, compose
from splitwood.plot.svg import scene_svg
from splitwood.tree.atomic import replacing
from splitwood.tree.model import Model, as_model

DEFAULT_LEAVES = 32
_OWN_FONT_SIZE = 9.0
_MAX_PIXELS, _MAX_SIDE = 30e6, 16_000


class _Request(NamedTuple):
    """The arguments of `plot_tree` that say what to show."""

    X: Any = None
    y: Any = None
    sample_weight: Any = None
    test: tuple | None = None
    row: Any = None
    max_leaves: int | None = None
    max_depth: int | None = None
    output: int = 0
    look: Look = Look()


def plot_tree(
    decision_tree: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    test: tuple | None = None,
    row: Any = None,
    max_leaves: int | None = None,
    output: int = 0,
    max_depth: int | None = None,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | bool | None = None,
    label: Literal["all", "root", "none"] = "all",
    filled: bool = True,
    impurity: bool = False,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = True,
    precision: int | None = None,
    ax: Axes | None = None,
    fontsize: float | None = None,
) -> Axes:
    """Draws a fitted tree with matplotlib, and returns the axes.

    With `X` and `y`, each split shows how those rows lie along its column. `test=(X, y)` adds each leaf's
    held-out result. `row` is highlighted: a position in `X`, a mapping, or a table of one row. The picture
    shows up to `max_leaves` leaves (32, unless `max_depth` is given) and folds the rest. `output` picks the
    output that is coloured and charted. The arguments from `max_depth` on are scikit-learn's.

    Without `ax`, it fills pyplot's current axes if they are blank, or else makes a figure of the right size.
    """
    look = Look(label, filled, impurity, node_ids, proportion, rounded, precision)
    look.check()
    if fontsize is not None and not (isinstance(fontsize, Real) and fontsize > 0):
        raise ValueError(f"fontsize must be a positive number, got {fontsize!r}.")
    model = as_model(decision_tree)
    request = _Request(X, y, sample_weight, test, row, max_leaves, max_depth, output, look)
    scene = compose(renamed(model, feature_names, class_names), _contents(model, request))
    scale = None if fontsize is None else fontsize / _OWN_FONT_SIZE
    if ax is None:
        import matplotlib.pyplot as plt

        if plt.get_fignums() and not (plt.gca().has_data() or plt.gca().texts):
            ax = plt.gca()
        else:
            ax = _fitted_axes(plt.figure(), scene, scale or 1.0)
    paint(scene, ax, scale)
    return ax


def tree_svg(model: Any, max_leaves: int = 12) -> str:
    """The top of a tree, small enough to read in a notebook's column."""
    model = as_model(model)
    return scene_svg(compose(model, Contents(top_of(model.tree, max_leaves))))


def save_picture(
    model: Any, path: str | os.PathLike[str], X: Any = None, y: Any = None, **shown: Any
) -> None:
    """Writes `plot_tree`'s picture as SVG, PNG or PDF, by the suffix of `path`. It needs no display."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".svg", ".png", ".pdf"):
        raise ValueError(f"A picture's name must end in .svg, .png or .pdf, got {os.fspath(path)!r}.")
    model = as_model(model)
    scene = compose(model, _contents(model, _Request(X, y, **shown)))
    with replacing(path) as temporary:
        if suffix == ".svg":
            temporary.write_text(scene_svg(scene), encoding="utf-8")
            return
        figure = Figure()
        paint(scene, _fitted_axes(figure, scene, 1.0))
        figure.savefig(temporary, format=suffix[1:], dpi=min(160, _max_dpi(figure)))


def _contents(model: Model, request: _Request) -> Contents:
    X, y, sample_weight, test, row, max_leaves, max_depth, output, look = request
    check_count("max_leaves", max_leaves, 2)
    check_count("max_depth", max_depth, 0)
    check_output(model, output)
    has_rows = X is not None or y is not None or sample_weight is not None
    sample = read_sample(model, X, y, sample_weight) if has_rows else None
    place = None if row is None else read_row(model, row, sample)
    # A divided row can reach every leaf, so its path may not open the tree without bound.
    path = set() if place is None else nodes_of_row(model, *place)
    opened = path if sum(model.tree.is_leaf[node] for node in path) == 1 else set()
    if max_leaves is None:
        max_leaves = DEFAULT_LEAVES if max_depth is None else model.tree.n_leaves
    outline = top_of(model.tree, max_leaves, max_depth, opened)
    return Contents(outline, look, output, sample, None if test is None else read_test(model, test), place)


def _fitted_axes(figure: Figure, scene: Scene, scale: float) -> Axes:
    figure.set_size_inches(scene.width * scale / 72, scene.height * scale / 72)
    figure.set_dpi(min(figure.dpi, _max_dpi(figure)))
    return figure.add_axes((0, 0, 1, 1))


def _max_dpi(figure: Figure) -> float:
    """What keeps a huge tree's bitmap within memory."""
    width, height = figure.get_size_inches()
    return min((_MAX_PIXELS / (width * height)) ** 0.5, _MAX_SIDE / max(width, height))
