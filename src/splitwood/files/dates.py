"""Dates and times as people write them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitwood.files.distinct import Distinct, mask

DAY_FIRST, MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"

_CLOCK = (
    r"(?P<hour>\d{1,3}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r" ?(?P<half>(?i:[ap]\.?m\.?))?"
)
_ZONE = r" ?(?P<utc>Z|UTC|GMT)?(?:(?P<side>[-+])(?P<zone_hour>[01]?\d):?(?P<zone_minute>[0-5]\d)?)?"
_MOMENT = rf"^(?P<day>[^:]{{4,40}}?)(?:[T ,]+{_CLOCK}{_ZONE})?$"
_TIME = rf"^(?:1899-12-3[01] )?{_CLOCK}$"  # a spreadsheet puts a bare time on its day zero

# Patterns are tried after every run of separators has become a slash.
_NUMERIC_DAYS = ["%Y/%m/%d", "%Y/%m"]
_MONTHS = ["%d/%b/%Y", "%b/%d/%Y", "%d/%b/%y", "%Y/%b/%d", "%d%b%Y", "%b/%Y"]
_WEEKDAYS = ["%A/%b/%d/%Y", "%a/%d/%b/%Y"]
_NAMED_DAYS = [pattern.replace("%b", month) for pattern in _MONTHS + _WEEKDAYS for month in ("%b", "%B")]
_SEPARATORS = re.compile(r"(?:(?<=\d)(?:st|nd|rd|th))?[-/., ]+")
_LETTER = re.compile("[A-Za-z]")
_NO_DAY = np.iinfo(np.int64).min
_MINUTE = 60_000_000
_EPOCH = datetime(1970, 1, 1)


def day_pattern(date_format: str) -> str:
    """The part of a user's pattern that gives the day. The time is read without one."""
    return _SEPARATORS.sub("/", re.sub(r"[T ,]+%[HI]:.*", "", date_format))


class Moments:
    """A column's distinct cells read as dates, under each pattern that the column might follow."""

    def __init__(self, cells: Distinct, filled: np.ndarray, patterns: list[str]) -> None:
        part = _parts(cells, _MOMENT)
        offset = (60 * _whole(part["zone_hour"]) + _whole(part["zone_minute"])) * _MINUTE
        clock, sound = _microseconds(part, last_hour=24)
        self._offset = np.where(mask(pc.equal(part["side"], "-")), -offset, offset)
        self._clock = clock - self._offset
        self.zoned = mask(pc.not_equal(part["utc"], "")) | mask(pc.not_equal(part["side"], ""))

        days = part["day"].dictionary_encode()
        texts = [_SEPARATORS.sub("/", day) for day in days.dictionary.to_pylist()]
        has_names = any(map(_LETTER.search, texts))
        usual, codes = _days(texts, _NUMERIC_DAYS + _NAMED_DAYS * has_names), days.indices.to_numpy()
        self._days, self.readable = {}, {}
        for pattern in patterns:
            is_own = pattern not in (DAY_FIRST, MONTH_FIRST)  # a user's pattern comes before the usual ones
            tried = [text if is_own or day == _NO_DAY else "" for text, day in zip(texts, usual, strict=True)]
            found = _days(tried, [pattern, pattern.replace("%Y", "%y")])
            self._days[pattern] = np.where(found == _NO_DAY, usual, found)[codes]
            self.readable[pattern] = filled & sound & (self._days[pattern] != _NO_DAY)
        self.needs_pattern = filled & (usual[codes] == _NO_DAY)
        self.either = np.logical_or.reduce(list(self.readable.values()))
        self._cells = cells

    def best_patterns(self) -> list[str]:
        """The patterns under which most cells are dates."""
        counts = {pattern: self._cells.n_rows(readable) for pattern, readable in self.readable.items()}
        return [pattern for pattern, count in counts.items() if count == max(counts.values())]

    def in_doubt(self, patterns: list[str]) -> np.ndarray:
        """The cells on which these patterns disagree."""
        days = np.array([self._days[pattern] for pattern in patterns])
        return self.either & (days != days[0]).any(axis=0)

    def values(self, pattern: str) -> pa.Array:
        readable = self.readable[pattern]
        kind = pa.timestamp("us", self._zone(readable))
        return pa.array(np.where(readable, self._days[pattern], 0) + self._clock, kind, mask=~readable)

    def _zone(self, readable: np.ndarray) -> str | None:
        """Rules show times at the column's first offset that is not UTC."""
        if not self.zoned[readable].any():
            return None
        minutes = int(next(iter(self._offset[readable & (self._offset != 0)]), 0)) // _MINUTE
        return f"{'+-'[minutes < 0]}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "UTC"


def times(cells: Distinct, filled: np.ndarray) -> pa.Array:
    """Cells such as 18:30 or 6:30 pm as the time since midnight, and the others as null."""
    part = _parts(cells, _TIME)
    clock, sound = _microseconds(part, last_hour=999)
    return pa.array(clock, pa.duration("us"), mask=~(filled & sound & mask(pc.not_equal(part["hour"], ""))))


def _parts(cells: Distinct, pattern: str) -> dict[str, pa.Array]:
    """Each group of the pattern, which is empty in a cell that does not match."""
    found = pc.extract_regex(cells.texts, pattern)
    return {field.name: part.fill_null("") for field, part in zip(found.type, found.flatten(), strict=True)}


def _microseconds(part: dict[str, pa.Array], last_hour: int) -> tuple[np.ndarray, np.ndarray]:
    """The clock's reading, and whether a clock can show it."""
    hour = _whole(part["hour"])
    halved = mask(pc.not_equal(part["half"], ""))
    sound = hour <= np.where(halved, 12, last_hour)
    hour = np.where(halved, hour % 12 + 12 * mask(pc.starts_with(pc.ascii_lower(part["half"]), "p")), hour)
    seconds = (60 * hour + _whole(part["minute"])) * 60 + _whole(part["second"])
    return seconds * 1_000_000 + _whole(pc.ascii_rpad(part["fraction"], 6, "0")), sound


def _whole(digits: pa.Array) -> np.ndarray:
    return pc.ascii_lpad(digits, 1, "0").cast(pa.int64()).to_numpy()


def _days(texts: list[str], patterns: list[str]) -> np.ndarray:
    """Each text by the first pattern that reads it. One pattern at a time, since strptime remembers few."""
    days, unread = (
        np.full(len(texts), _NO_DAY),
        [at for at, text in enumerate(texts) if re.search(r"\d\d", text)],
    )
    for pattern in patterns:
        for at in (at for at in unread if texts[at].count("/") >= pattern.count("/")):
            with suppress(ValueError, re.error):
                days[at] = (datetime.strptime(texts[at], pattern) - _EPOCH) // timedelta(microseconds=1)
        unread = [at for at in unread if days[at] == _NO_DAY]
    return days
