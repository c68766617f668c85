"""Columns of Python objects."""

import datetime as dt
from decimal import Decimal
from numbers import Complex, Real
from typing import Any

import numpy as np

from splitwood.table.values import Found, Values, of_times

_MICROSECOND = dt.timedelta(microseconds=1)
_EPOCH = dt.datetime(1970, 1, 1)
_TIMES = ("datetime", "duration")


def of_objects(cells: list[Any], label: str) -> Values:
    """The column that the cells make. `label` names it in messages."""
    types = set(map(type, cells))
    if types <= {float, np.float64, type(None)}:
        return Values("number", np.array(cells, np.float64))
    try:
        positions = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
    except (TypeError, ValueError) as failure:
        raise TypeError(
            f"{label} has a cell that is not one value ({failure}): "
            "each argument must be a string, a number, a boolean or a date."
        ) from None
    codes = np.fromiter(map(positions.__getitem__, cells), np.int32, len(cells))
    return of_levels(codes, list(positions), label)


def of_levels(codes: np.ndarray, levels: list[Any], label: str, declared: Found | None = None) -> Values:
    """The column whose cells are `levels[codes]`. Dates stay dates, even if `declared` a category."""
    if declared and len(codes) and not -1 <= codes.min() <= codes.max() < len(levels):
        raise ValueError(f"{label} is a damaged category: some of its codes stand for no level.")
    if set(map(type, levels)) <= {str}:
        return Values(declared or "text", codes, levels)
    levels = [_plain(level) for level in levels]
    examples = {_kind_of(level, label): level for level in levels if level is not None}
    if not examples.keys() & _TIMES:
        if declared or "text" in examples:
            return Values(declared or "text", codes, levels)
        return Values("boolean" if examples.keys() == {"boolean"} else "number", codes, levels)
    if len(examples) > 1:
        mix = " and ".join(map(repr, examples.values()))
        raise TypeError(f"{label} mixes dates or durations with other values, such as {mix}.")
    zones = {_zone_of(level) for level in levels if level is not None}
    if None in zones and len(zones) > 1:
        raise ValueError(f"{label} mixes times that have a time zone with times that have none.")
    (kind,) = examples
    microseconds = Values(kind, codes).decoded([_microseconds(level) for level in levels])
    return Values(kind, microseconds, None, zones.pop() if len(zones) == 1 else "UTC")


def _plain(value: Any) -> Any:
    """None for every library's mark of a gap, and Python's own scalars in place of NumPy's."""
    if value is None or type(value).__name__ in ("NAType", "MaskedConstant") or value != value:
        return None
    if isinstance(value, str):
        return str.__str__(value)  # the text itself, as Arrow reads it, even of an enum's member
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        return value.item()
    return value.start_time if type(value).__name__ == "Period" else value


def _kind_of(value: Any, label: str) -> Found:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, dt.date | np.datetime64):
        return "datetime"
    if isinstance(value, dt.timedelta | dt.time | np.timedelta64):
        return "duration"
    if isinstance(value, int | float | Decimal | Real):
        return "number"
    if isinstance(value, Complex):
        raise ValueError(f"Complex data not supported: {label} holds {value}.")
    return "text"


def _zone_of(value: Any) -> str | None:
    if not isinstance(value, dt.datetime) or value.tzinfo is None:
        return None
    return zone_name(value.tzinfo)


def zone_name(zone: dt.tzinfo) -> str:
    """An IANA name, or an offset such as "+01:00". A zone that has neither is shown in UTC."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo, pytz
        return name
    offset = _EPOCH.replace(tzinfo=dt.timezone(zone.utcoffset(None) or dt.timedelta())).strftime("%z")
    return "UTC" if offset == "+0000" else f"{offset[:3]}:{offset[3:5]}"


def _microseconds(value: Any) -> float:
    if value is None:
        return np.nan
    if isinstance(value, np.generic):
        return of_times(np.array([value])).data[0]
    if isinstance(value, dt.time):
        value = dt.datetime.combine(_EPOCH, value, None)
    if isinstance(value, dt.datetime):
        value = value - _EPOCH.replace(tzinfo=value.tzinfo and dt.UTC)
    elif isinstance(value, dt.date):
        value = value - _EPOCH.date()
    return value // _MICROSECOND
