"""What fit learns about the columns and the target, and what predict applies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct

Kind = Literal["number", "boolean", "datetime", "duration", "ordered", "category"]
Level = str | int | float | bool


class Column(Struct, frozen=True, omit_defaults=True):
    """One column, and how its cells become the floats that kernels read. A missing cell is NaN.

    number: itself. boolean: 0 or 1. datetime: microseconds since 1970, in UTC where it has a zone.
    duration: microseconds. ordered and category: the position in `levels`; any other level is missing.
    Only a category is split by sets of levels; the rest are split by thresholds.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[Level, ...] = ()
    timezone: str | None = None
    single_precision: bool = False  # trained on float32, so digits past the seventh are noise
    spellings: dict[str, int] = {}  # other texts seen for a level, each with that level's position
    missing_markers: tuple[str, ...] = ()  # texts, such as "?" or "-200", that meant missing
    notation: str | None = None  # how the training file wrote its numbers or dates, such as "%d/%m/%Y"


class Schema(Struct, frozen=True, omit_defaults=True, dict=True):
    """The columns of the training table. Without `named`, they are matched by position."""

    columns: tuple[Column, ...]
    named: bool = False

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def is_plain(self) -> bool:
        """Whether every column is a number that is read as it is."""
        return all(column.kind == "number" and not column.missing_markers for column in self.columns)

    @cached_property
    def takes_booleans(self) -> bool:
        """Whether a matrix of booleans is read as it is."""
        return all(
            column.kind in ("number", "boolean") and not column.missing_markers for column in self.columns
        )

    @cached_property
    def positions(self) -> list[dict[Level | None, float]]:
        """For each column, the cell that each level, other spelling and missing marker stands for."""
        return [_positions(column) for column in self.columns]


def _positions(column: Column) -> dict[Level | None, float]:
    positions: dict[Level | None, float] = dict.fromkeys(column.missing_markers, np.nan)
    positions.update(column.spellings.items())
    positions.update((level, at) for at, level in enumerate(column.levels))
    return positions


@dataclass(frozen=True)
class Target:
    """What the tree predicts: a name for each output and, in classification, its sorted classes."""

    names: tuple[str, ...]
    classes: tuple[np.ndarray, ...] | None = None
