"""What a column means to a tree. Fitting and predicting both decide it here."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitwood.files.dates import Moments, times
from splitwood.files.distinct import Distinct, few_strays, mask
from splitwood.files.doubts import Doubts, Subject
from splitwood.files.levels import category, known_levels, merged_levels
from splitwood.files.names import shown
from splitwood.files.numbers import Notation, Numerals
from splitwood.files.options import MAX_LEVELS
from splitwood.files.plain import plain_reading
from splitwood.files.reading import Reading, stored
from splitwood.files.source import Source, decoded, is_text
from splitwood.table.schema import Column, Kind, Level

_TRUE, _FALSE = ["true", "yes", "1", "1.0"], ["false", "no", "0", "0.0"]
_PROBE_ROWS = 200
_FEW_AMOUNTS = 12  # "1 year" and "2 year" are levels, but hundreds of cells like "71.5 kg" are numbers


class Interpreter:
    """Reads the columns of one source."""

    def __init__(self, source: Source) -> None:
        self._label, self._options, self._doubts = source.label, source.options, Doubts(source)

    def learn(self, name: str, values: pa.ChunkedArray, categorical: bool = False) -> Reading:
        """Decides a column's kind from all its cells."""
        if pa.types.is_dictionary(values.type):
            if values.type.ordered:
                return Reading(values, "ordered")
            values, categorical = decoded(values), True
        if is_text(values):
            reading = plain_reading(values, self._options.na, self._options)
        else:
            reading = stored(values, self._options.na)
        if reading and (not categorical or reading.kind == "boolean"):
            return reading
        if reading and reading.kind == "number":
            return Reading(reading.values.dictionary_encode(), "category", markers=reading.markers)
        subject = self._subject(name, values)
        return (not categorical and self._measured(subject)) or self._levels(subject)

    def apply(self, name: str, values: pa.ChunkedArray, trained: Column, first_row: int) -> Reading:
        """Reads cells as the kind that training found, however few they are."""
        reading = self._as_kind(name, values, trained, first_row)
        if reading.kind != "datetime":
            return reading
        zones = {reading.values.type.tz, trained.timezone}
        if None in zones and zones - {None, "UTC"} and reading.values.null_count < len(values):
            raise ValueError(
                f"{self._label}: the times in column {shown(name)} had "
                f"{'a' if trained.timezone else 'no'} zone in training. Write them that way here too."
            )
        return replace(reading, values=reading.values.cast(pa.timestamp("us", trained.timezone)))

    def _as_kind(self, name: str, values: pa.ChunkedArray, trained: Column, first_row: int) -> Reading:
        values, markers = decoded(values), self._markers(trained)
        if pa.types.is_nested(values.type):
            raise ValueError(f"{self._label}: column {shown(name)} holds lists, not single values.")
        if trained.kind in ("category", "ordered"):
            return _as_trained_levels(Distinct(values), trained, markers)
        if not is_text(values):
            reading: Reading | None = stored(values, markers)
        elif (trained.notation or "").lower().startswith("%y"):  # its dates may only look like ISO ones
            reading = None
        else:
            reading = plain_reading(values, markers, self._options)
        if reading and reading.kind == trained.kind:
            return reading
        subject = self._subject(name, values, first_row, trained)
        if trained.kind == "number":
            numerals = Numerals(subject.cells, subject.filled)
            unit = Notation.parse(trained.notation).unit
            if numerals.unit not in ("", unit) and (unit or numerals.is_word_unit):
                self._doubts.refuse_strays(
                    subject, ~subject.filled, f"numbers in {unit}" if unit else "numbers"
                )
            return self._numbers(subject, numerals)
        if trained.kind == "datetime":
            return self._dates(
                subject, Moments(subject.cells, subject.filled, self._doubts.date_patterns(trained))
            )
        if trained.kind == "duration":
            return self._finished(subject, times(subject.cells, subject.filled), "duration", "times")
        return self._booleans(subject)

    def _subject(
        self, name: str, values: pa.ChunkedArray, first_row: int = 0, trained: Column | None = None
    ) -> Subject:
        cells = Distinct(values)
        return Subject(name, cells, ~cells.missing(self._markers(trained)), first_row, trained)

    def _markers(self, trained: Column | None) -> tuple[str, ...]:
        return (*self._options.na, *(trained.missing_markers if trained else ()))

    def _measured(self, subject: Subject) -> Reading | None:
        """The column as numbers, dates, times or booleans, if nearly all its cells are one of these."""
        cells, filled = subject.cells, subject.filled

        def nearly_all(readable: np.ndarray) -> bool:
            return few_strays(cells.n_rows(filled & ~readable), cells.n_rows(filled))

        if not filled.any():
            return None
        if set(pc.utf8_lower(cells.texts.filter(filled)[:20]).to_pylist()) <= {"true", "false"}:
            return self._booleans(subject)
        # A sample spares a million names the search for digits, and the slower search for months.
        spread = cells.codes[filled[cells.codes]]
        sample = Distinct(pa.chunked_array([cells.typed.take(spread[:: 1 + len(spread) // _PROBE_ROWS])]))
        every = np.ones(len(sample.typed), np.bool_)

        def likely(readable: np.ndarray) -> bool:
            return 2 * sample.n_rows(readable) > len(sample.codes)

        if likely(Numerals(sample, every).either) and nearly_all(
            (numerals := Numerals(cells, filled)).either
        ):
            fractions = (numerals.marked["."] | numerals.marked[","]).any()
            labels = numerals.is_word_unit and filled.sum() <= _FEW_AMOUNTS and not fractions
            return None if labels or numerals.are_codes() else self._numbers(subject, numerals)
        patterns = self._doubts.date_patterns(None)
        if likely(Moments(sample, every, patterns).either):
            moments = Moments(cells, filled, patterns)
            return self._dates(subject, moments) if nearly_all(moments.either) else None
        if likely(mask(times(sample, every).is_valid())):
            found = times(cells, filled)
            if nearly_all(mask(found.is_valid())):
                return self._finished(subject, found, "duration", "times")
        return None

    def _numbers(self, subject: Subject, numerals: Numerals) -> Reading:
        mark = self._doubts.decimal_mark(subject, numerals)
        reading = self._finished(subject, numerals.values(mark), "number", "numbers")
        values = stored(reading.values, self._markers(subject.trained)).values
        return replace(reading, values=values, notation=str(numerals.notation(mark)))

    def _dates(self, subject: Subject, moments: Moments) -> Reading:
        self._doubts.refuse_strays(subject, moments.either, "dates")
        pattern = self._doubts.date_pattern(subject, moments)
        if 2 * subject.cells.n_rows(moments.zoned) > subject.cells.n_rows(subject.filled):
            self._doubts.refuse_strays(subject, moments.zoned, "times with a zone")
        self._doubts.refuse_strays(
            subject, ~moments.zoned | moments.zoned[subject.filled].all(), "local times"
        )
        reading = self._finished(subject, moments.values(pattern), "datetime", "dates")
        told = moments.needs_pattern.any() and len(moments.best_patterns()) == 1
        return replace(reading, notation=pattern if told or self._options.date_format else None)

    def _booleans(self, subject: Subject) -> Reading:
        texts = pc.utf8_lower(subject.cells.texts)
        true, false = (mask(pc.is_in(texts, pa.array(words, texts.type))) for words in (_TRUE, _FALSE))
        values = pa.array(true, mask=~((true | false) & subject.filled))
        return self._finished(subject, values, "boolean", "true or false")

    def _finished(self, subject: Subject, values: pa.Array, kind: Kind, words: str) -> Reading:
        self._doubts.refuse_strays(subject, mask(values.is_valid()), words)
        return Reading(subject.cells.expanded(values), kind, markers=subject.cells.markers(~subject.filled))

    def _levels(self, subject: Subject) -> Reading:
        cells = subject.cells
        if len(cells.typed) > 2 * MAX_LEVELS:  # left out or refused either way, so not worth merging
            codes = pa.array(cells.codes, mask=~subject.filled[cells.codes])
            return Reading(pa.chunked_array([pa.DictionaryArray.from_arrays(codes, cells.typed)]), "category")
        levels = merged_levels(cells, self._options.na)
        pairs = zip(cells.typed.to_pylist(), levels, strict=True)
        spellings: dict[str, Level] = {
            cell: level for cell, level in pairs if level not in (None, cell) and level
        }
        missing = np.array([level is None for level in levels], np.bool_)
        remark = _mostly_numbers(cells, ~missing)
        return Reading(category(cells, levels), "category", None, cells.markers(missing), spellings, remark)


def _as_trained_levels(cells: Distinct, trained: Column, markers: tuple[str, ...]) -> Reading:
    known: dict[Level, Level] = {text: trained.levels[at] for text, at in trained.spellings.items()}
    known.update({level: level for level in trained.levels})
    levels = known_levels(cells, known, markers)
    unseen = np.array([level is not None and level not in known for level in levels], np.bool_)
    values = category(cells, [None if new else level for level, new in zip(levels, unseen, strict=True)])
    return Reading(values, trained.kind, unseen_rows=unseen[cells.codes])


def _mostly_numbers(cells: Distinct, filled: np.ndarray) -> str:
    """A remark on a column that would be numbers but for a few kinds of cell."""
    if filled.sum() <= _FEW_AMOUNTS:
        return ""
    numerals = Numerals(cells, filled)
    words = filled & ~numerals.either
    if not words.any() or numerals.either.sum() <= max(_FEW_AMOUNTS, 4 * words.sum()) or numerals.are_codes():
        return ""
    commonest = cells.typed[int((cells.counts * words).argmax())].as_py()
    return f"numbers but for cells like {shown(commonest)}; pass --na if those mean missing"
