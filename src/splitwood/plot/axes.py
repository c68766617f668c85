"""The look that all the charts share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from splitwood.export.colours import GRID, INK, MUTED, RULE


def chart_axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.0)) -> Axes:
    """The given axes, or those of a new pyplot figure, with light rules."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(RULE)
    ax.tick_params(color=RULE, labelcolor=MUTED, labelsize=9)
    ax.set_axisbelow(True)
    return ax


def curve_axes(ax: Axes | None, x_label: str, y_label: str) -> Axes:
    ax = chart_axes(ax)
    ax.grid(axis="y", color=GRID)
    ax.set_xlabel(x_label, color=INK)
    ax.set_ylabel(y_label, color=INK)
    return ax


def count_scale(ax: Axes, largest: float) -> None:
    """A logarithmic x axis that is labelled in whole numbers."""
    ax.set_xscale("log")
    steps = (1,) if largest > 600 else (1, 2, 5) if largest > 9 else range(1, 10)
    ax.xaxis.set_major_locator(LogLocator(subs=list(steps)))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(FuncFormatter(lambda count, _: f"{count:,.0f}" if count >= 1 else ""))


def as_typed(*texts: Any) -> None:
    """Keeps matplotlib from reading the user's dollar signs and backslashes as mathematics."""
    for text in texts:
        text.set(parse_math=False, usetex=False)
