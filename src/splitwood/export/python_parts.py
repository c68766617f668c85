"""The fixed parts of an exported Python module."""

HEADER = '''
"""A decision tree, exported by splitwood. A row is a dict from column names to values."""

import datetime
import math
'''

REGRESSOR = '''
def predict(row):
    """The predicted number; a list of them if there are several outputs."""
    return [value for (value,) in _values(row)][ONE]
'''

CLASSIFIER = '''
def predict(row):
    """The likeliest class, or the first of those that tie; a list of them if there are several outputs."""
    return [
        next(label for label, share in zip(classes, shares) if share >= max(shares) - TIE)
        for classes, shares in zip(_CLASSES, _values(row))
    ][ONE]


def predict_proba(row):
    """{class: probability}; a list of them if there are several outputs."""
    return [dict(zip(classes, shares)) for classes, shares in zip(_CLASSES, _values(row))][ONE]
'''

UNDIVIDED = """
def _values(row):
    return _LEAVES[apply(row)]
"""

DIVIDED = '''
def apply(row):
    """The row's leaf. Where it cannot answer, it follows the heaviest child."""
    x, node = _read(row), 0
    while node in _SPLITS:
        node = _SPLITS[node](x) or _DIVISIONS[node][0]
    return node


def _values(row):
    """The mean over the leaves that the row reaches. Where it cannot answer, it goes to every child."""
    x, waiting = _read(row), [(0, 1.0)]
    totals = [[0.0] * len(values) for values in next(iter(_LEAVES.values()))]
    while waiting:
        node, share = waiting.pop()
        if node in _SPLITS:
            child = _SPLITS[node](x)
            parts = {child: 1.0} if child else _DIVISIONS[node][1]
            waiting += [(child, share * part) for child, part in reversed(parts.items())]
            continue
        for total, values in zip(totals, _LEAVES[node]):
            for at, value in enumerate(values):
                total[at] += share * value
    return totals
'''

FIRST = """
def _first(*tests):
    return next((child for holds, child in tests if holds), None)
"""

READ = '''
def _read(row):
    """The columns that the tree uses, as its tests compare them."""
    x = {}
    for name, read in _COLUMNS.items():
        if name not in row:
            raise ValueError(f"The row lacks the column {name!r}; give None for a missing value.")
        value = row[name]
        is_gap = value is None or type(value).__name__ == "NAType" or value != value
        try:
            x[name] = math.nan if is_gap else read(value)
        except (TypeError, ValueError, AttributeError) as error:
            raise ValueError(f"Column {name!r} cannot hold {value!r}: {error}") from None
    return x
'''

READERS = {
    "_number": """
def _number(markers, dots_mark_thousands=False):
    def read(value):
        if value == "" or value in markers:
            return math.nan
        if dots_mark_thousands and isinstance(value, str) and "." in value:
            raise ValueError("a dot marked thousands in training, so give a number rather than text")
        return math.nan if float(value) in markers else float(value)

    return read
""",
    "_boolean": """
def _boolean(markers, texts):
    def read(value):
        if value == "" or value in markers:
            return math.nan
        if str(value).strip().lower() not in texts:
            raise ValueError("it is neither true nor false")
        return bool(texts[str(value).strip().lower()])

    return read
""",
    "_level": '''
def _level(levels, spellings):
    """A level that training never saw is missing."""
    known = {**spellings, **{level: level for level in levels}}
    return lambda value: known.get(value, known.get(str(value), math.nan))
''',
    "_moment": '''
def _moment(markers, zoned):
    """Microseconds since 1970, from a date, a datetime or ISO text."""

    def read(value):
        if value == "" or value in markers:
            return math.nan
        if not isinstance(value, datetime.datetime):
            value = datetime.datetime.fromisoformat(str(value))
        if (value.tzinfo is not None) != zoned:
            raise ValueError(f"in training it had {'a' if zoned else 'no'} time zone")
        epoch = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc if zoned else None)
        return float((value - epoch) // datetime.timedelta(microseconds=1))

    return read
''',
    "_duration": '''
def _duration(markers):
    """Microseconds, from a timedelta or a time of day."""

    def read(value):
        if value == "" or value in markers:
            return math.nan
        if isinstance(value, datetime.time):
            value = datetime.datetime.combine(datetime.date.min, value, None) - datetime.datetime.min
        return float(value // datetime.timedelta(microseconds=1))

    return read
''',
}
