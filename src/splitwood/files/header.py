"""Which of a file's first rows is its header."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from splitwood.files.names import listed, name_key, numbered
from splitwood.files.options import check_width

_NUMERAL = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?|\d{1,4}([-/.]\d{1,4}){2}.*", re.IGNORECASE)
_YEAR = re.compile(r"(19|20)\d\d")


class Row(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]


class Layout(NamedTuple):
    header: list[str]  # as typed; blank where the file gives no name
    body: list[Row]  # the first rows of data


def header_keys(wanted: Sequence[str]) -> set[str]:
    """A name such as 25 could be any cell of data, so it cannot vouch for a row."""
    return {name_key(name) for name in wanted if not _NUMERAL.fullmatch(name)}


def n_named(keys: set[str], cells: list[str]) -> int:
    return len(keys.intersection(map(name_key, cells))) if keys else 0


def find_layout(top: list[Row], wanted: Sequence[str], has_header: bool, label: str) -> Layout:
    """Splits the first rows, none of them empty, at the row that names most of `wanted`."""
    if not top:
        raise ValueError(f"{label} is empty.")
    counts = [len(row.filled) for row in top]
    check_width(max(len(row.cells) for row in top), label)
    usual = median_high(counts[len(counts) // 2 :])
    # A title, a note or a row of group names fills fewer cells. A header may leave one blank, for an index.
    full = max(min(usual, 2), usual - 1)
    if not has_header:
        at = next(at for at, count in enumerate(counts) if count >= min(full, usual // 2 + 1))
        width = median_high(len(row.cells) for row in top[at:])
        return Layout([""] * width, top[at:])

    keys = header_keys(wanted)
    scores = []
    for row, count in zip(top, counts, strict=True):
        scores.append((n_named(keys, row.cells), min(count, full)))
        if scores[-1] == (len(keys), full):
            break
    at = scores.index(max(scores))
    header, body = top[at], top[at + 1 :]
    if not scores[at][0] and _is_data(header, body):
        raise ValueError(
            f"{label} seems to have no header: line {header.line} holds {listed(header.filled, 4)}. Pass "
            f"--no-header, and the columns are named {numbered(0)} to {numbered(len(header.cells) - 1)}."
        )
    if not body:
        raise ValueError(f"{label} has a header but no rows.")
    cells, width = list(header.cells), median_high(len(row.cells) for row in body)
    while len(cells) > width and not cells[-1].strip():
        cells.pop()
    return Layout(cells, body)


def _is_data(row: Row, below: list[Row]) -> bool:
    numerals = [cell for cell in row.filled if _NUMERAL.fullmatch(cell) and not _YEAR.fullmatch(cell)]
    counted = len(numerals) > 1 and all(
        first.isdigit() and second == str(int(first) + 1) for first, second in pairwise(numerals)
    )
    if numerals and not (counted and numerals[0] in ("0", "1")):  # 0, 1, 2 is how pandas names columns
        return True
    recurring = sum(
        any(other.cells[at : at + 1] == [cell] for other in below)
        for at, cell in enumerate(row.cells)
        if cell.strip() and cell not in numerals
    )
    return 2 * recurring > len(row.filled)
