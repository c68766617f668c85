"""Numbers as people write them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitwood.files.distinct import Distinct, mask

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
_PARTS = (
    rf"^(?P<open>[-+(]?) ?(?P<prefix>{_CURRENCY})? ?(?P<sign>[-(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*[\d.,])?(?:[eE][-+]?\d+)?|(?i:inf(?:inity)?))"
    r"(?P<close>[-)]?) ?(?P<suffix>[%‰°\p{Sc}\pL][\pL/°.]*[23]?)?(?P<end>[-)]?)$"
)
_LONGEST_UNIT = 10  # not in the pattern, where each repeat of \pL takes a millisecond to compile


def _digits(decimal: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}'’ ]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return rf"^(?:(?:\d*|{grouped})(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?|(?i:inf(?:inity)?))$"


_GROUP_MARK = {".": ",", ",": "."}


class Notation(NamedTuple):
    """How a column wrote its numbers: 1234, 1234.5, 1,234.5 or 1.234,5, and the unit beside them."""

    example: str
    unit: str = ""

    @classmethod
    def parse(cls, saved: str | None) -> "Notation":
        example, _, unit = (saved or "").partition(" ")
        return cls(example, unit)

    def __str__(self) -> str:
        return f"{self.example} {self.unit}".strip()

    def decimal_mark(self, found: str) -> str | None:
        """The decimal mark in cells that hold only the mark `found`, where this notation tells."""
        if self.example == "1234":
            return _GROUP_MARK[found]
        if self.example == "1234.5":
            return "." if found == "." else None
        return {"1,234.5": ".", "1.234,5": ","}.get(self.example)


class Numerals:
    """A column's distinct cells taken apart into sign, digits and unit."""

    def __init__(self, cells: Distinct, filled: np.ndarray) -> None:
        parts = pc.extract_regex(cells.texts, _PARTS)
        opening, prefix, sign, self._digits, closing, suffix, end = (
            part.fill_null("") for part in parts.flatten()
        )
        nothing = pa.scalar("", self._digits.type)
        signs = pc.binary_join_element_wise(opening, sign, closing, end, nothing)
        self._negative = _among(signs, "-", "()")
        shaped = filled & mask(parts.is_valid()) & (self._negative | _among(signs, "", "+"))
        shaped &= mask(pc.less_equal(pc.utf8_length(suffix), _LONGEST_UNIT))

        units = pc.binary_join_element_wise(prefix, suffix, nothing).dictionary_encode()
        codes = units.indices.to_numpy()
        commonest = int(np.bincount(codes, cells.counts * shaped, 1).argmax())
        self.unit: str = units.dictionary[commonest].as_py() if shaped.any() else ""
        # 5% beside 0.05 is in doubt, but $5 beside 5, or 5% beside 0, is not.
        money = mask(pc.match_substring_regex(units.dictionary, f"^{_CURRENCY}$"))
        currencies = np.unique(codes[shaped & money[codes]])
        bare = _among(units.dictionary, "")[codes]
        if len(currencies) == 1 and (money[commonest] or not self.unit):
            self.unit, alike = units.dictionary[currencies[0]].as_py(), bare | (codes == currencies[0])
        else:
            alike = (codes == commonest) | (bare & _among(self._digits, "0"))
        self.is_word_unit = self.unit not in ("", "%") and not len(currencies)
        self.readable = {
            decimal: shaped & alike & mask(pc.match_substring_regex(self._digits, _digits(decimal, group)))
            for decimal, group in _GROUP_MARK.items()
        }
        self.either = self.readable["."] | self.readable[","]
        self.marked = {mark: self.either & mask(pc.match_substring(self._digits, mark)) for mark in ".,"}
        self._cells = cells

    def evident_mark(self) -> str | None:
        """The decimal mark under which more of the cells are numbers."""
        points, commas = (self._cells.n_rows(self.readable[mark]) for mark in ".,")
        return None if points == commas else "." if points > commas else ","

    def are_codes(self) -> bool:
        """Whether a leading zero, or more digits than a float holds, would be lost."""
        if self.unit or self.marked["."].any() or self.marked[","].any():
            return False
        return bool(pc.any(pc.match_substring_regex(self._cells.texts, r"^(0\d+|\d{17,})$")).as_py())

    def values(self, decimal: str) -> pa.Array:
        """Each cell's number, or null."""
        digits = pc.if_else(self.readable[decimal], self._digits, None)
        digits = pc.replace_substring_regex(digits, f"[{_GROUP_MARK[decimal]}'’ ]", "")
        numbers = pc.replace_substring(digits, ",", ".").cast(pa.float64())
        return pc.if_else(self._negative, pc.negate(numbers), numbers)

    def notation(self, decimal: str) -> Notation:
        if not (self.marked["."] | self.marked[","]).any():
            return Notation("1234", self.unit)
        if decimal == ",":
            return Notation("1.234,5", self.unit)
        return Notation("1,234.5" if self.marked[","].any() else "1234.5", self.unit)


def _among(texts: pa.Array, *choices: str) -> np.ndarray:
    return mask(pc.is_in(texts, pa.array(choices, texts.type)))
