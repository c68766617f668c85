"""Columns that only tell rows apart: names, ids and row numbers."""

import re

import numpy as np
import pyarrow as pa

from splitwood.files.reading import Reading

_ID_NAME = re.compile(r"(^|[\W_])(id|uid|key|index|idx|rowid)$|^id[\W_]|(?-i:[a-z]I[dD])$", re.IGNORECASE)
_SERIAL_NAME = re.compile(
    r"(^|[\W_])(no|nr|num|number|row)\.?$|^#$|^column1$|^unnamed|^__index", re.IGNORECASE
)
_FEWEST_ROWS = 10
_MANY = 32


def identifier(name: str, reading: Reading) -> str | None:
    """Why a column only tells rows apart, if it does."""
    values = reading.values
    n_filled = len(values) - values.null_count
    if reading.kind == "category" and n_filled >= _FEWEST_ROWS:
        n_levels = len(values.chunk(0).dictionary)
        if n_levels == n_filled or n_levels > max(_MANY, n_filled / 2):
            return f"names or ids: {n_levels:,} values in {n_filled:,} rows"
    if not pa.types.is_integer(values.type) or n_filled < _FEWEST_ROWS:
        return None
    numbers = values.drop_null().to_numpy().astype(np.int64, copy=False)
    low, high = int(numbers.min()), int(numbers.max())
    if high - low < min(_MANY, n_filled - 1):
        return None
    steps = np.diff(numbers)
    years = low >= 1500 and high <= 2200 and n_filled < 300
    in_sequence = (steps > 0).all() and (steps == 1).mean() >= 0.5 and not years
    restarts = (steps == 1).mean() >= 0.9 and (_SERIAL_NAME.search(name) or _ID_NAME.search(name))
    if in_sequence or restarts:
        return "a running row number"
    shuffled = low in (0, 1) and high - low == n_filled - 1
    if shuffled or _ID_NAME.search(name) or _SERIAL_NAME.search(name):
        n_distinct = len(np.unique(numbers))
        certain = name.lower().rstrip().endswith("id") and n_distinct > max(_MANY, n_filled / 2)
        if n_distinct == n_filled or certain:
            return f"ids: {n_distinct:,} values in {n_filled:,} rows"
    return None
