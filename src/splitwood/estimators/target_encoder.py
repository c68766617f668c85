"""Ordered target statistics: levels become numbers, and no row's number knows its own label."""

from numbers import Real
from typing import Any, Self, cast

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from splitwood.estimators.input_features import input_names
from splitwood.table.cells import DenseCells, column_values
from splitwood.table.convert import apply_schema, find_gaps, learn_schema
from splitwood.table.schema import Level, Schema
from splitwood.table.sources import is_sparse
from splitwood.table.target import ContinuousTargetError, read_classes, read_numbers

_TARGET_TYPES = ("auto", "binary", "multiclass", "continuous")
# More distinct whole numbers than this may as well be a quantity as classes.
_SURELY_CLASSES = 100


class OrderedTargetEncoder(TransformerMixin, BaseEstimator):
    """Replaces each level by the mean target of its rows, pulled towards the overall mean.

    `fit_transform` gives each row the mean over the rows before it in a random order, so the training
    output does not leak labels. `transform`, which is for new rows, uses every training row.

    Parameters
    ----------
    smooth : float, default=1.0
        How many rows the overall mean counts for in each level.
    target_type : {"auto", "binary", "multiclass", "continuous"}, default="auto"
        "multiclass" gives a column for each class.
    categorical_features : "auto", "from_dtype", names, positions or a mask, default="auto"
        Text and categoricals are always encoded. "auto" adds booleans and whole numbers, "from_dtype"
        adds nothing, and a list adds its columns. Other columns pass through as numbers.
    random_state : int, RandomState or None, default=0
        Seeds the order of the rows.

    Attributes
    ----------
    categories_ : list
        Each column's levels; None for a column that passes through.
    encodings_ : list
        For each encoded column, an array with a row for each level and a last row for missing cells.
    target_mean_ : ndarray
        The overall mean, which an unseen level gets.
    target_type_, classes_, n_features_in_, feature_names_in_
        As in scikit-learn's `TargetEncoder`.
    """

    categories_: list[list[Level] | None]
    encodings_: list[Any]
    target_mean_: np.ndarray
    target_type_: str
    classes_: np.ndarray | None
    n_features_in_: int
    _schema: Schema

    def __init__(
        self,
        *,
        smooth: float = 1.0,
        target_type: str = "auto",
        categorical_features: Any = "auto",
        random_state: Any = 0,
    ) -> None:
        self.smooth = smooth
        self.target_type = target_type
        self.categorical_features = categorical_features
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learns the encodings. For the training rows' own numbers, use `fit_transform`."""
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fits, and encodes each row from the rows before it."""
        random = check_random_state(self.random_state)
        cells, deviations = self._fit(X, y)
        order = random.permutation(cells.n_rows)
        result, blocks = self._passed_through(cells)
        for at, block in blocks.items():
            codes = _codes(self._schema, cells, at)
            rows = order[np.argsort(codes[order], kind="stable")]  # by level, then in the random order
            counts = np.bincount(codes)
            first = np.repeat(np.cumsum(counts) - counts, counts)
            weight = np.arange(cells.n_rows) - first + float(self.smooth)
            for out, deviation, mean in zip(block.T, deviations, self.target_mean_, strict=True):
                earlier = np.zeros(cells.n_rows)
                np.cumsum(deviation[rows[:-1]], out=earlier[1:])
                out[rows] = mean + (earlier - earlier[first]) / weight
        return result

    def transform(self, X: Any) -> np.ndarray:
        """Encodes new rows from all the training rows."""
        check_is_fitted(self)
        cells = cast(DenseCells, apply_schema(self._schema, _dense(X), np.arange(self.n_features_in_)))
        result, blocks = self._passed_through(cells)
        for at, block in blocks.items():
            codes, encodings = _codes(self._schema, cells, at), self.encodings_[at]
            block[:] = encodings.take(codes, axis=0)
            unknown = codes == len(encodings) - 1
            if unknown.any() and (encodings[-1] != self.target_mean_).any():
                block[unknown & ~find_gaps(self._schema, X, at)] = self.target_mean_
        return result

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns' names; with many classes, `column_class` for each encoded column and class."""
        check_is_fitted(self)
        by_class = self.target_type_ == "multiclass"
        suffixes = [f"_{label}" for label in cast(np.ndarray, self.classes_)] if by_class else [""]
        pairs = zip(input_names(self._schema, input_features), self.categories_, strict=True)
        return np.array(
            [f"{name}{end}" for name, seen in pairs for end in (suffixes if seen else [""])], object
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, X: Any, y: Any) -> tuple[DenseCells, np.ndarray]:
        """Returns the cells, and a row of deviations from the mean for each number that a level gets."""
        if not isinstance(self.smooth, Real) or not 0 < self.smooth < np.inf:
            raise ValueError(f"smooth must be a positive number, not {self.smooth!r}.")
        if self.target_type not in _TARGET_TYPES:
            raise ValueError(f"target_type must be one of {_TARGET_TYPES}, not {self.target_type!r}.")
        schema, cells = _learn(_dense(X), self.categorical_features)
        self.target_type_, self.classes_, targets = _read_target(y, cells.n_rows, self.target_type)
        self.target_mean_ = targets.mean(axis=1)
        deviations = targets - self.target_mean_[:, None]
        self._schema, self.n_features_in_ = schema, len(schema.columns)
        vars(self).pop("feature_names_in_", None)
        if schema.named:
            self.feature_names_in_ = np.array(schema.names, object)
        self.categories_ = [list(column.levels) or None for column in schema.columns]
        self.encodings_ = [None] * self.n_features_in_
        for at, levels in enumerate(self.categories_):
            if levels:
                codes, size = _codes(schema, cells, at), len(levels) + 1
                sums = np.column_stack([np.bincount(codes, deviation, size) for deviation in deviations])
                weights = np.bincount(codes, minlength=size) + float(self.smooth)
                self.encodings_[at] = self.target_mean_ + sums / weights[:, None]
        return cells, deviations

    def _passed_through(self, cells: DenseCells) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """The result with its plain columns filled, and the block that each encoded column must fill."""
        widths = [len(self.target_mean_) if levels else 1 for levels in self.categories_]
        result = np.empty((cells.n_rows, sum(widths)), order="F")
        blocks = {}
        for at, block in enumerate(np.hsplit(result, np.cumsum(widths[:-1], dtype=int))):
            if self.categories_[at]:
                blocks[at] = block
            else:
                block[:, 0] = column_values(cells, at)
        return result, blocks


def _dense(X: Any) -> Any:
    if is_sparse(X):
        raise TypeError("OrderedTargetEncoder does not take sparse input: pass X.toarray().")
    return X


def _learn(X: Any, choice: Any) -> tuple[Schema, DenseCells]:
    automatic = isinstance(choice, str) and choice == "auto"
    schema, cells = cast(tuple[Schema, DenseCells], learn_schema(X, "from_dtype" if automatic else choice))
    if automatic:
        numbers = (at for at, column in enumerate(schema.columns) if column.kind in ("number", "boolean"))
        if whole := [at for at in numbers if not (np.abs(np.modf(column_values(cells, at))[0]) > 0).any()]:
            return _learn(X, whole)
    return schema, cells


def _codes(schema: Schema, cells: DenseCells, at: int) -> np.ndarray:
    """Each row's level, with one more for the rest. Narrow integers sort in linear time."""
    n_levels = len(schema.columns[at].levels)
    return np.fmin(column_values(cells, at), n_levels).astype(np.min_scalar_type(n_levels))


def _read_target(y: Any, n_rows: int, asked: str) -> tuple[str, np.ndarray | None, np.ndarray]:
    """The target's type, its classes, and a row for each number that is to be averaged."""
    try:
        target, values = (read_numbers if asked == "continuous" else read_classes)(y, n_rows)
    except ContinuousTargetError:
        if asked != "auto":
            raise
        target, values = read_numbers(y, n_rows)
    if len(target.names) > 1:
        raise ValueError(f"OrderedTargetEncoder takes one target, but y has {len(target.names)} columns.")
    if target.classes is None:
        if np.abs(values).max() > np.finfo(np.float64).max / (2 * n_rows):
            raise ValueError("y is so large that its sum overflows. Divide it by a constant.")
        return "continuous", None, values.T
    (classes,) = target.classes
    if asked == "auto" and len(classes) > _SURELY_CLASSES and classes.dtype.kind in "iuf":
        raise ValueError(
            f"y holds {len(classes):,} distinct whole numbers, which could be a quantity or classes: "
            "set target_type to 'continuous' or 'multiclass'."
        )
    if asked == "binary" and len(classes) > 2:
        raise ValueError(f"target_type is 'binary', but y has {len(classes):,} classes.")
    if asked == "multiclass" or len(classes) > 2:
        return "multiclass", classes, np.arange(len(classes))[:, None] == values.T
    return "binary", classes, values.T
