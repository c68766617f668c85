"""The layout of a model file, as types that msgspec holds a document to."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import NODEFAULT, Meta, Struct, defstruct, field, structs

from splitwood.table.schema import Column
from splitwood.tree.records import LEVEL, NODE, QUESTION, TERM

FORMAT = "splitwood"
VERSION = 1

# JSON has no literal for these.
Spelled = Literal["Infinity", "-Infinity", "NaN"]
Float = float | int | Spelled  # small ints are read with no allocation

RECORDS = {"nodes": NODE, "questions": QUESTION, "levels": LEVEL, "terms": TERM}


class Header(Struct):
    """The part that every version shares."""

    format: Any = None
    version: Any = None


class Part(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A mistyped key is damage, not an optional key left out."""


class InfiniteLevel(Part):
    number: Literal["Infinity", "-Infinity"]


class Classes(Part):
    dtype: Annotated[
        str,
        Meta(pattern=r"^(bool|u?int(8|16|32|64)|float(16|32|64)|str|object|(datetime|timedelta)64\[\w+\])$"),
    ]
    labels: list[bool | int | float | str]


class Output(Part):
    name: str
    classes: Classes | None = None


class Pruning(Part):
    alpha: list[Float]
    leaves: list[Annotated[int, Meta(ge=1)]]
    training_loss: list[Float]
    cv_loss: list[Float] | None = None
    cv_standard_error: list[Float] | None = None
    cv_score: list[Float] | None = None


def _column_type() -> Any:
    """`Column`, with a spelling for an infinite level."""
    levels = tuple[str | int | float | bool | InfiniteLevel, ...]
    parts = [
        (
            part.name,
            levels if part.name == "levels" else part.type,
            part.default
            if part.default_factory is NODEFAULT
            else field(default_factory=part.default_factory),
        )
        for part in structs.fields(Column)
    ]
    return defstruct("FileColumn", parts, bases=(Part,))


def _records_type(name: str, dtype: np.dtype) -> Any:
    """A list for each field of a record."""
    lists = {"b": list[bool], "i": list[int], "u": list[int], "f": list[Float]}
    return defstruct(name, [(part, lists[dtype[part].kind]) for part in dtype.names or ()], bases=(Part,))


FileColumn = _column_type()
Document: Any = defstruct(
    "Document",
    [
        ("format", Literal["splitwood"]),
        ("version", Literal[1]),
        ("columns", list[FileColumn]),  # type: ignore[valid-type]
        ("named", bool),
        ("outputs", list[Output]),
        ("parameters", dict[str, Any]),
        ("ccp_alpha", Float),
        ("shrinkage", Float),
        ("proven_optimal", bool | None),
        ("pruning_path", Pruning | None),
        ("divides", bool),
        *((name, _records_type(name, dtype)) for name, dtype in RECORDS.items()),
        ("value", list[Float]),
    ],
    bases=(Part,),
)


def spelled(number: float) -> float | str:
    if math.isfinite(number):
        return float(number)
    return "Infinity" if number > 0 else "-Infinity" if number < 0 else "NaN"
