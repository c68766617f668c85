"""Arguments that several renderers share with scikit-learn's."""

from dataclasses import replace
from numbers import Integral
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from splitwood.tree.model import Model, as_model


class Look(NamedTuple):
    """What a node's box shows."""

    label: Literal["all", "root", "none"] = "all"
    filled: bool = True
    impurity: bool = False
    node_ids: bool = False
    proportion: bool = False
    rounded: bool = True
    precision: int | None = None

    def check(self) -> None:
        check_count("precision", self.precision)
        if self.label not in ("all", "root", "none"):
            raise ValueError(f"label must be 'all', 'root' or 'none', got {self.label!r}.")

    def labels(self, node: int) -> bool:
        return self.label == "all" or (self.label == "root" and node == 0)


def renamed(fitted: Any, feature_names: Any = None, class_names: Any = None) -> Model:
    """The model, for display only, with other names for its columns or classes."""
    model = as_model(fitted)
    if feature_names is not None:
        names = _names("feature_names", feature_names, len(model.schema.columns), "columns")
        pairs = zip(model.schema.columns, names, strict=True)
        columns = tuple(msgspec.structs.replace(column, name=name) for column, name in pairs)
        model = replace(model, schema=msgspec.structs.replace(model.schema, columns=columns))
    # scikit-learn takes a boolean for "show the classes", which we always do.
    if class_names is not None and not isinstance(class_names, bool):
        if model.target.classes is None or len(model.target.classes) > 1:
            raise ValueError("class_names needs a classifier with one output.")
        names = _names("class_names", class_names, len(model.target.classes[0]), "classes")
        model = replace(model, target=replace(model.target, classes=(np.array(names, object),)))
    return model


def check_count(name: str, value: Any, least: int = 0, optional: bool = True) -> None:
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}.")


def _names(parameter: str, given: Any, count: int, what: str) -> list[str]:
    names = [given] if isinstance(given, str) else [str(name) for name in given]
    if len(names) != count:
        raise ValueError(f"{parameter} has {len(names)} names, but the model has {count} {what}.")
    return names
