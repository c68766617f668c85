"""Single decision trees, fast and readable."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from splitwood.collector import collector_paused

__version__ = "0.1.0"

# Each name is imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "DecisionTreeClassifier": "estimators.classifier",
    "DecisionTreeRegressor": "estimators.regressor",
    "LeafEncoder": "estimators.leaf_encoder",
    "Loss": "criteria.custom",
    "OrderedTargetEncoder": "estimators.target_encoder",
    "export_graphviz": "export.dot",
    "export_onnx": "export.onnx",
    "export_python": "export.python",
    "export_sql": "export.sql",
    "export_text": "export.text",
    "load": "estimators.loading",
    "plot_depth": "analysis.depth",
    "plot_partition": "plot.partition",
    "plot_pruning": "plot.pruning",
    "plot_tree": "plot.tree",
    "read_table": "files.read",
    "report": "analysis.report",
    "stability": "analysis.stability",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from splitwood.analysis.depth import plot_depth as plot_depth
    from splitwood.analysis.report import report as report
    from splitwood.analysis.stability import stability as stability
    from splitwood.criteria.custom import Loss as Loss
    from splitwood.estimators.classifier import DecisionTreeClassifier as DecisionTreeClassifier
    from splitwood.estimators.leaf_encoder import LeafEncoder as LeafEncoder
    from splitwood.estimators.loading import load as load
    from splitwood.estimators.regressor import DecisionTreeRegressor as DecisionTreeRegressor
    from splitwood.estimators.target_encoder import OrderedTargetEncoder as OrderedTargetEncoder
    from splitwood.export.dot import export_graphviz as export_graphviz
    from splitwood.export.onnx import export_onnx as export_onnx
    from splitwood.export.python import export_python as export_python
    from splitwood.export.sql import export_sql as export_sql
    from splitwood.export.text import export_text as export_text
    from splitwood.files.read import read_table as read_table
    from splitwood.plot.partition import plot_partition as plot_partition
    from splitwood.plot.pruning import plot_pruning as plot_pruning
    from splitwood.plot.tree import plot_tree as plot_tree


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'splitwood' has no attribute {name!r}")
    with collector_paused():
        globals()[name] = getattr(import_module(f"splitwood.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
