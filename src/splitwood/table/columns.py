"""What one column means to a tree: learned at fit, and applied at predict."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from splitwood.table.floats import check_none_merge, float_type, is_single_precision, numbers_of
from splitwood.table.limits import MAX_LEVELS, MAX_MICROSECONDS
from splitwood.table.markers import numeric_markers
from splitwood.table.schema import Column, Level
from splitwood.table.values import Values

_DECIMAL = re.compile(r"\s*[-+]?[$€£]?\d*(?:,\d{3})*[.,]\d+(?:[eE][-+]?\d+)?\s*%?\s*")
_WHOLE = re.compile(r"\s*[-+]?\d+\s*")
_MEASUREMENT_LEVELS = 100  # this many distinct decimals are measurements, not codes

_WORDS = {
    "number": "numbers",
    "boolean": "booleans",
    "datetime": "dates",
    "duration": "durations",
    "text": "text",
}


def label_of(name: str) -> str:
    return f"Column {name!r}"


def learn_column(name: str, values: Values, listed: bool) -> tuple[Column, np.ndarray, type]:
    """The column, its cells, and the narrowest float type that holds them. `listed` makes it a category."""
    label = label_of(name)
    if values.kind == "datetime" or values.kind == "duration":
        if listed:
            raise ValueError(f"{label} holds {_WORDS[values.kind]}: make it text to use it as a category.")
        if (np.abs(values.data) > MAX_MICROSECONDS).any():
            raise ValueError(f"{label} holds a time beyond the limit of 285,000 years: is its unit right?")
        return Column(name, values.kind, timezone=values.timezone), values.data, np.float64
    if listed or values.kind not in ("number", "boolean"):
        return *_learn_levels(name, values.coded(), listed), np.float32
    numbers = numbers_of(values, label)
    if values.kind == "boolean":
        return Column(name, "boolean"), numbers, np.float32
    dtype = float_type(numbers)
    if dtype is None or values.levels is not None:
        check_none_merge(values, label)
    return Column(name, single_precision=is_single_precision(numbers.dtype)), numbers, dtype or np.float64


def _learn_levels(name: str, values: Values, listed: bool) -> tuple[Column, np.ndarray]:
    ordered = values.kind == "ordered" and not listed
    # A declared order places even the levels that training lacks.
    found = _as_levels((values if ordered else values.without_unused_levels()).levels or ())
    levels = [level for level in dict.fromkeys(found) if level is not None]
    if not levels:
        return Column(name), np.full(len(values.data), np.nan, np.float32)
    if len(levels) > MAX_LEVELS:
        raise ValueError(f"{label_of(name)} has {len(levels):,} levels; the limit is {MAX_LEVELS:,}.")
    if not ordered:
        texts = [level for level in levels if type(level) is str]
        levels = sorted(level for level in levels if type(level) is not str) + sorted(texts)
    if values.kind == "text" and not listed:
        _refuse_measurements(name, levels)
    positions = dict(zip(levels, range(len(levels)), strict=True))
    cells = values.decoded([positions.get(level, np.nan) for level in found], np.float32)
    return Column(name, "ordered" if ordered else "category", tuple(levels)), cells


def _as_levels(found: Sequence[Any]) -> list[Any]:
    return [level if type(level) is str or level is None else _as_level(level) for level in found]


def _as_level(value: Any) -> Level:
    """One spelling for equal values: 1.0 is the level 1. What is no number goes by its text."""
    if type(value) in (int, bool):
        return value
    if isinstance(value, float | Decimal | Real):
        number = float(value)
        return int(value) if number.is_integer() else number  # type: ignore[arg-type]
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _refuse_measurements(name: str, levels: list[Level]) -> None:
    if len(levels) < _MEASUREMENT_LEVELS:
        return
    sample = [str(level)[:100] for level in levels[:: 1 + len(levels) // 1000]]
    decimals = [text for text in sample if _DECIMAL.fullmatch(text)]
    if len(decimals) < _MEASUREMENT_LEVELS:
        return
    if len(decimals) + sum(bool(_WHOLE.fullmatch(text)) for text in sample) < 0.9 * len(sample):
        return
    texts = (str(level)[:100] for level in levels)
    odd = next((text for text in texts if not _DECIMAL.fullmatch(text) and not _WHOLE.fullmatch(text)), None)
    raise ValueError(
        f"{label_of(name)} is text, but it looks like measurements: {len(levels):,} distinct values such as "
        f"{decimals[0]!r}{'' if odd is None else f', with {odd!r} among them'}. Convert it to numbers or, "
        "if these are codes, list it in categorical_features."
    )


def apply_column(column: Column, positions: dict[Any, float], values: Values) -> np.ndarray:
    """The cells of new rows. `positions` is the column's entry of `Schema.positions`."""
    if column.kind in ("category", "ordered"):
        cells = _apply_levels(column, positions, values)
    elif column.kind in ("number", "boolean"):
        cells = _apply_numbers(column, positions, values)
    else:
        alike = values.kind == column.kind and (values.timezone is None) == (column.timezone is None)
        cells = values.data if alike else None
    if cells is not None:
        return cells
    if values.levels is not None:
        values = values._replace(
            levels=[None if at in column.missing_markers else at for at in values.levels]
        )
    if values.gaps().all():
        return np.full(len(values.data), np.nan)
    raise ValueError(
        f"{label_of(column.name)} held {_held(column)} in training, but now {_holds(values)}. "
        "Convert it to the same kind."
    )


def _apply_levels(column: Column, positions: dict[Any, float], values: Values) -> np.ndarray | None:
    if values.kind in ("datetime", "duration"):
        return None
    values = values.coded()
    found = _as_levels(values.levels or ())
    if column.missing_markers and type(column.levels[-1]) is not str:
        with suppress(ValueError):
            found = [level if level in positions else _as_number(column, {}, level) for level in found]
    numbers = [positions.get(level, np.nan) for level in found]
    if not any(number == number for number in numbers):
        # Levels that are all new are missing values, unless text has turned into numbers or the reverse.
        now = {type(level) is str for level in found if level is not None}
        if not any((type(level) is str) in now for level in column.levels):
            return None
    return values.decoded(numbers)


def _apply_numbers(column: Column, positions: dict[Any, float], values: Values) -> np.ndarray | None:
    if values.kind in ("datetime", "duration"):
        return None
    if values.levels is not None:
        try:
            levels = [_as_number(column, positions, at) for at in values.without_unused_levels().levels or ()]
        except (TypeError, ValueError):
            return None
        values = values._replace(levels=levels)
    cells = numbers_of(values, label_of(column.name))
    for marker in numeric_markers(column.missing_markers):
        cells = np.where(cells == marker, np.nan, cells)
    if column.kind == "boolean" and values.kind != "boolean" and not are_binary(cells):
        return None
    return cells


def are_binary(numbers: np.ndarray) -> bool:
    """Whether each is 0, 1 or missing."""
    return not ((numbers != 0) & (abs(numbers - 1) > 0)).any()


def _as_number(column: Column, positions: dict[Any, float], level: Any) -> Any:
    if level is None or isinstance(level, int | float | Decimal | Real):
        return level
    if level in positions:
        return positions[level]
    if column.missing_markers:  # a marker such as "?" makes a frame's reader keep the numbers as text
        return float(level)
    raise ValueError(level)


def _held(column: Column) -> str:
    if column.levels:
        return f"levels such as {column.levels[0]!r}"
    return _WORDS.get(column.kind, "levels") + _zone_words(column.kind, column.timezone)


def _holds(values: Values) -> str:
    words = _WORDS.get(values.kind, "levels") + _zone_words(values.kind, values.timezone)
    if values.kind in ("datetime", "duration"):
        return f"holds {words}"
    levels = [level for level in values.coded().without_unused_levels().levels or () if level is not None]
    return f"holds {words} such as {next((at for at in levels if isinstance(at, str)), levels[-1])!r:.60}"


def _zone_words(kind: str, timezone: str | None) -> str:
    return "" if kind != "datetime" else " with a time zone" if timezone else " with no time zone"
