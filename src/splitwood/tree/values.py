"""Numbers, dates, durations, names and levels as people read them."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, lru_cache
from typing import Any

import numpy as np

from splitwood.table.schema import Column

ROUNDED = "≈"
EPOCH = datetime(1970, 1, 1)

# Control characters, line separators, lone surrogates and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NEEDS_QUOTES = re.compile(r'^$|^\s|\s$|[,{}"]|\b(and|or)\b|^missing$')
_UNITS = (("d", 86_400_000_000), ("h", 3_600_000_000), ("min", 60_000_000))


def printable(text: object) -> str:
    """The user's text on one line, with anything that a terminal would act on written as an escape."""
    if type(text) is str and text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


@lru_cache(4096, typed=True)
def level_text(level: object) -> str:
    """A level, in quotes where it could be mistaken for the words around it."""
    text = printable(level)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def number_text(number: float, rounded: bool = False, decimals: int | None = None) -> str:
    """Every digit; or `decimals` places; or, if `rounded`, about four digits. A mark shows any loss."""
    text = repr(float(number) + 0.0).removesuffix(".0")
    if decimals is not None:
        short = round(number, decimals) or float(f"{number:.1g}")  # a small cut is not a cut at zero
    elif rounded and len(text.lstrip("-0.")) > 6:
        short = round(number, 1) if 1000 <= abs(number) < 1e12 else float(f"{number:.4g}")
    else:
        return text
    return text if short == number else ROUNDED + number_text(short)


def amount_text(number: float, decimals: int | None = None) -> str:
    """A prediction or a weight: `decimals` places, or else six digits and all those before the point."""
    if decimals is not None:
        return f"{number:,.{decimals}f}"
    return f"{number:,.0f}" if 1e5 <= abs(number) < 1e15 else f"{number + 0.0:,.6g}"


@lru_cache(4096)
def share_text(share: float) -> str:
    """A percentage that reads 0% or 100% only when it is."""
    if 0 < share < 0.0005 or 0.9995 <= share < 1 - 1e-12:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{_tenths(share) / 10:.1f}".removesuffix(".0") + "%"


def share_texts(shares: Sequence[float]) -> list[str]:
    """Parts of a whole as percentages that add up to 100, unless equal parts would have to differ."""
    tenths = [_tenths(share) for share in shares]
    if shares and (excess := int(sum(tenths)) - 1000):
        step = 1 if excess > 0 else -1
        furthest = sorted(range(len(shares)), key=lambda at: step * (1000 * shares[at] - tenths[at]))
        moved, kept = furthest[: abs(excess)], furthest[abs(excess) :]
        if kept and shares[moved[-1]] != shares[kept[0]]:
            for at in moved:
                tenths[at] -= step
    return [share_text(n / 1000 if 0 < n < 1000 else share) for n, share in zip(tenths, shares, strict=True)]


def threshold_text(
    column: Column, threshold: float, rounded: bool = False, decimals: int | None = None
) -> str:
    """A bound on a number, date or duration that parts the column's values as `threshold` does."""
    if column.kind == "number":
        return _cut_text(threshold, column.single_precision, rounded, decimals)
    return cell_text(column, threshold, rounded)


def cell_text(column: Column, cell: float, rounded: bool = False) -> str:
    """The value that a cell stands for."""
    if math.isnan(cell):
        return "missing"
    if column.kind in ("ordered", "category"):
        return level_text(column.levels[int(cell)])
    if column.kind == "boolean":
        return "true" if cell else "false"
    if column.kind == "number" or math.isinf(cell):
        if column.single_precision and abs(cell) < 1e38 and float(np.float32(cell)) == cell:
            cell = float(str(np.float32(cell)))
        return number_text(cell, rounded)
    if column.kind == "duration":
        return _duration_text(math.floor(cell), rounded)
    return _moment_text(math.floor(cell), column.timezone, rounded)


def cell_value(column: Column, cell: float) -> Any:
    """The Python value that a cell stands for; None if it is missing."""
    if math.isnan(cell):
        return None
    if column.levels:
        return column.levels[int(cell)]
    if column.kind == "datetime":
        return _moment(math.floor(cell), column.timezone)
    if column.kind == "duration":
        return timedelta(microseconds=math.floor(cell))
    return bool(cell) if column.kind == "boolean" else float(cell)


def _tenths(share: float) -> float:
    """Of a percent. Float noise goes first, so that two shares that end in a half round opposite ways."""
    return round(round(1000 * share, 6), 0)


@lru_cache(4096)  # both branches of a node ask for it, and so do the ranges below them
def _cut_text(threshold: float, single_precision: bool, rounded: bool, decimals: int | None) -> str:
    return number_text(_shortest_cut(threshold) if single_precision else threshold, rounded, decimals)


def _shortest_cut(threshold: float) -> float:
    """The shortest decimal that has the same float32 values on each side as `threshold`."""
    if not 0 < abs(threshold) < 1e38:
        return threshold
    fraction, exponent = math.frexp(threshold)
    gap = math.ldexp(1, max(exponent - 24 - (fraction == -0.5), -149))
    below = threshold // gap * gap
    # At most one decimal of six digits fits between two float32 values, and one of nine always does.
    for form in "%.6g", "%.7g", "%.8g", "%.9g":
        cut = float(form % (below + gap / 2))
        if below <= cut < below + gap:
            return cut
    return threshold


def _moment(microseconds: int, timezone: str | None) -> datetime | np.datetime64:
    try:
        moment = EPOCH + timedelta(microseconds=microseconds)
        return moment if timezone is None else moment.replace(tzinfo=UTC).astimezone(_zone(timezone))
    except OverflowError:  # outside the years 1 to 9999
        return np.datetime64(microseconds, "us")


@cache
def _zone(name: str) -> tzinfo:
    import pyarrow as pa

    try:
        return pa.scalar(0, pa.timestamp("us", name)).as_py().tzinfo
    except (ValueError, KeyError):  # this machine does not know the zone; the offset is printed either way
        return UTC


def _moment_text(microseconds: int, timezone: str | None, rounded: bool) -> str:
    moment = _moment(microseconds, timezone)
    if not isinstance(moment, datetime):
        return str(moment)
    has_seconds = bool(moment.second or moment.microsecond)
    if timezone is None and not (has_seconds or moment.hour or moment.minute):
        return moment.date().isoformat()
    if rounded:
        return ROUNDED * has_seconds + moment.isoformat(" ", "minutes")
    return moment.isoformat(" ", "auto" if has_seconds else "minutes")


def _duration_text(microseconds: int, rounded: bool) -> str:
    rest, parts = abs(microseconds), []
    for unit, size in _UNITS:
        count, rest = divmod(rest, size)
        if count:
            parts.append(f"{count}{unit}")
    if rest or not parts:
        parts.append(f"{rest / 1e6:.6f}".rstrip("0").rstrip(".") + "s")
    cut = rounded and len(parts) > 2
    return ROUNDED * cut + "-" * (microseconds < 0) + " ".join(parts[:2] if cut else parts)
