"""The estimators' parameters: what each may be, which go together, and their translation into options."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from splitwood.criteria.custom import Loss
from splitwood.criteria.objective import CLASS_MEASURES, NUMBER_MEASURES
from splitwood.grow.few_values import MOST_BINS
from splitwood.grow.options import NO_LIMIT, Options
from splitwood.table.schema import Schema, Target

PREDICATES = ("axis", "linear", "distance")
MOST_TERMS = 32


class ParameterError(ValueError, TypeError):
    """A wrong value or a wrong type. It is both, as scikit-learn's is."""


class Allowed(NamedTuple):
    accepts: Callable[[Any], bool]
    wording: str


def _is_whole(value: Any) -> bool:
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def _is_real(value: Any) -> bool:
    return type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))


def _whole(least: int, most: float = math.inf) -> Allowed:
    wording = f"a whole number from {least}" + (f" to {most}" if most < math.inf else "")
    return Allowed(lambda value: _is_whole(value) and least <= value <= most, wording)


def _real(most: float = math.inf) -> Allowed:
    wording = "a number from 0" + (f" to {most}" if most < math.inf else "")
    return Allowed(lambda value: _is_real(value) and 0 <= value <= most, wording)


def _words(*words: str) -> Allowed:
    return Allowed(lambda value: isinstance(value, str) and value in words, ", ".join(map(repr, words)))


def _are_predicates(value: Any) -> bool:
    return (
        isinstance(value, tuple | list | set) and len(value) > 0 and all(kind in PREDICATES for kind in value)
    )


_NONE = Allowed(lambda value: value is None, "None")
_FLAG = Allowed(lambda value: isinstance(value, bool | np.bool_), "True or False")
_SHARE = Allowed(
    lambda value: _is_real(value) and not _is_whole(value) and 0 < value <= 1, "a share in (0, 1]"
)
_LOSS = Allowed(lambda value: isinstance(value, Loss), "a splitwood.Loss")
_MANY = Allowed(lambda value: isinstance(value, Iterable) and not isinstance(value, str | bytes), "a list")

_ALLOWED: dict[str, tuple[Allowed, ...]] = {
    "splitter": (_words("best", "hist", "random"),),
    "max_depth": (_NONE, _whole(1)),
    "min_samples_split": (_whole(2), _SHARE),
    "min_samples_leaf": (
        _whole(1),
        Allowed(lambda value: _SHARE.accepts(value) and value < 1, "a share in (0, 1)"),
    ),
    "min_weight_fraction_leaf": (_real(0.5),),
    "max_features": (_NONE, _whole(1), _SHARE, _words("sqrt", "log2")),
    "random_state": (
        _NONE,
        _whole(0, 2**32 - 1),
        Allowed(lambda value: isinstance(value, np.random.RandomState), "a numpy RandomState"),
    ),
    "max_leaf_nodes": (_NONE, _whole(2)),
    "min_impurity_decrease": (_real(),),
    "ccp_alpha": (_real(), _words("cv", "cv-1se")),
    "monotonic_cst": (_NONE, _MANY._replace(wording="a list or a dict of -1, 0 and 1")),
    "max_bins": (_whole(2, MOST_BINS),),
    "search": (_words("greedy", "refined", "optimal"),),
    "time_limit": (_NONE, _real()),
    "max_leaf_error": (_real(),),
    "cv": (
        _whole(2),
        Allowed(lambda value: hasattr(value, "get_n_splits"), "a scikit-learn splitter"),
        _MANY._replace(wording="a list of (training rows, held-out rows)"),
    ),
    "ccp_risk": (_words("impurity", "error"),),
    "shrinkage": (
        Allowed(lambda value: _is_real(value) and 0 <= value < math.inf, "a number from 0"),
        _words("cv"),
    ),
    "missing": (_words("learned", "surrogate", "fractional"),),
    "max_surrogates": (_whole(0),),
    "predicates": (Allowed(_are_predicates, f"a tuple of some of {PREDICATES}"),),
    "max_terms": (_whole(1, MOST_TERMS),),
    "multiway": (_FLAG,),
    "n_jobs": (_NONE, Allowed(lambda value: _is_whole(value) and value != 0, "a whole number other than 0")),
    "verbose": (_FLAG, _whole(0)),
}
_ALLOWED_FOR_CLASSES = _ALLOWED | {
    "criterion": (_words(*CLASS_MEASURES), _LOSS),
    "class_weight": (_NONE, _words("balanced"), _MANY._replace(wording="a dict, or a list of them")),
}
_ALLOWED_FOR_NUMBERS = _ALLOWED | {"criterion": (_words(*NUMBER_MEASURES), _LOSS)}


def check_parameters(given: Mapping[str, Any], classifies: bool) -> None:
    for name, choices in (_ALLOWED_FOR_CLASSES if classifies else _ALLOWED_FOR_NUMBERS).items():
        for choice in choices:
            if choice.accepts(given[name]):
                break
        else:
            wording = " or ".join(choice.wording for choice in choices)
            raise ParameterError(f"The {name!r} parameter must be {wording}. Got {given[name]!r}.")
    if given["ccp_risk"] == "error" and not classifies:
        raise ValueError(
            'ccp_risk="error" counts misclassified rows, so a regressor needs ccp_risk="impurity".'
        )
    if given["time_limit"] is not None and given["search"] == "greedy":
        raise ValueError(
            'time_limit cuts short a search for a better tree, so it needs search="refined" or "optimal".'
        )


def options_of(given: Mapping[str, Any], schema: Schema, target: Target, n_rows: int) -> Options:
    """`n_rows` counts the rows whose weight is not zero."""
    if isinstance(given["criterion"], Loss) and len(target.names) > 1:
        raise ValueError("criterion: a splitwood.Loss takes one target, and y has several outputs.")

    def rows(name: str, least: int) -> int:
        return max(least, int(given[name]) if _is_whole(given[name]) else math.ceil(given[name] * n_rows))

    def limit(name: str) -> int:
        return NO_LIMIT if given[name] is None else min(int(given[name]), NO_LIMIT)

    max_features = max_features_of(given["max_features"], len(schema.columns))
    draws = max_features < len(schema.columns) or given["splitter"] == "random"
    return Options(
        splitter=given["splitter"],
        max_bins=int(given["max_bins"]),
        max_depth=limit("max_depth"),
        min_samples_split=rows("min_samples_split", 2),
        min_samples_leaf=rows("min_samples_leaf", 1),
        min_weight_fraction_leaf=float(given["min_weight_fraction_leaf"]),
        max_leaf_nodes=limit("max_leaf_nodes"),
        min_impurity_decrease=float(given["min_impurity_decrease"]),
        max_leaf_error=float(given["max_leaf_error"]),
        max_features=max_features,
        directions=_directions(given["monotonic_cst"], schema, target),
        missing=given["missing"],
        max_surrogates=limit("max_surrogates"),
        predicates=tuple(kind for kind in PREDICATES if kind in given["predicates"]),
        max_terms=int(given["max_terms"]),
        multiway=bool(given["multiway"]),
        gain_ratio=given["criterion"] == "gain_ratio",
        seed=int(check_random_state(given["random_state"]).randint(2**31)) if draws else 0,
    )


def max_features_of(value: Any, n_columns: int) -> int:
    if value is None:
        return n_columns
    if isinstance(value, str):
        return max(1, int(math.sqrt(n_columns) if value == "sqrt" else math.log2(n_columns)))
    return int(value) if _is_whole(value) else max(1, int(value * n_columns))


def _directions(constraints: Any, schema: Schema, target: Target) -> np.ndarray | None:
    if constraints is None:
        return None
    if len(target.names) > 1:
        raise ValueError("monotonic_cst: Monotonicity constraints are not supported with multiple outputs.")
    if target.classes is not None and len(target.classes[0]) > 2:
        raise ValueError(
            "monotonic_cst: Monotonicity constraints are not supported with multiclass classification."
        )
    if isinstance(constraints, Mapping):
        if unknown := set(constraints).difference(schema.names):
            raise ValueError(
                f"monotonic_cst names columns that X does not have: {sorted(map(str, unknown))}."
            )
        constraints = [constraints.get(name, 0) for name in schema.names]
    directions = np.asarray(constraints)
    if directions.shape != (len(schema.columns),):
        raise ValueError(
            f"monotonic_cst has shape {directions.size} but the input data X has "
            f"{len(schema.columns)} features."
        )
    if not np.isin(directions, (-1, 0, 1)).all():
        raise ValueError(f"monotonic_cst must be None or an array-like of -1, 0 or 1, but got {directions}")
    for position in np.flatnonzero(directions):
        if schema.columns[position].kind == "category":
            name = schema.columns[position].name
            raise ValueError(f"monotonic_cst constrains the column {name!r}, whose levels have no order.")
    return directions.astype(np.int8) if directions.any() else None
