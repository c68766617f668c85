"""The report's matplotlib figures, each as an address that holds the image itself."""

import base64
import io

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from splitwood.analysis.scores import Judged
from splitwood.export.colours import BLUE, MUTED
from splitwood.plot.axes import curve_axes
from splitwood.plot.charts import central_span
from splitwood.plot.pruning import draw_path
from splitwood.plot.svg import FONTS
from splitwood.tree.model import Model, PruningPath

_GROUPS = 12


def pruning_figure(model: Model, path: PruningPath) -> str:
    return _address(draw_path(model, path, _axes()))


def residual_figures(judged: Judged) -> list[tuple[str, str]]:
    """Binned, since a point for each row would give the rows away."""
    return [("Residuals", _residuals(judged)), ("Actual against predicted", _calibration(judged))]


def _residuals(judged: Judged) -> str:
    ax = curve_axes(_axes(), "actual − predicted (the end bars include the outliers)", "rows")
    residuals = judged.actual - judged.answer
    reach = float(f"{max(map(abs, central_span(residuals))):.1g}") or 1.0
    counts, edges = np.histogram(residuals.clip(-reach, reach), 41, (-reach, reach))
    ax.stairs(counts, edges, fill=True, color=BLUE)
    ax.axvline(0, color=MUTED, linewidth=1)
    return _address(ax)


def _calibration(judged: Judged) -> str:
    ax = curve_axes(_axes(), "predicted, in groups of rows", "actual: mean ± 1 s.d.")
    n_groups = min(_GROUPS, max(len(judged.answer) // 10, 1))
    cuts = np.quantile(judged.answer, np.arange(1, n_groups) / n_groups)
    group = np.unique(np.digitize(judged.answer, cuts), return_inverse=True)[1]

    def means(values: np.ndarray) -> np.ndarray:
        return np.bincount(group, judged.weight * values) / np.bincount(group, judged.weight)

    answer, actual = means(judged.answer), means(judged.actual)
    spread = np.sqrt(means((judged.actual - actual[group]) ** 2))
    ax.errorbar(answer, actual, spread, fmt="o", color=BLUE, markersize=5, elinewidth=1.2)
    ax.axline((answer[0], answer[0]), slope=1, color=MUTED, linewidth=1, linestyle="--", zorder=1)
    return _address(ax)


def _axes() -> Axes:
    return Figure((5.2, 3.2), layout="constrained").add_subplot()


def _address(ax: Axes) -> str:
    written = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "splitwood"}):
        ax.figure.figure.savefig(
            written, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    styled = written.getvalue().replace("</style>", f"text{{font-family:{FONTS}!important}}</style>", 1)
    return "data:image/svg+xml;base64," + base64.b64encode(styled.encode()).decode()
