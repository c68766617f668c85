"""A whole file as the columns that a tree may learn from, with an account of the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from splitwood.files.identifiers import identifier
from splitwood.files.meaning import Interpreter
from splitwood.files.names import shown
from splitwood.files.options import MAX_LEVELS
from splitwood.files.reading import Reading
from splitwood.files.source import Source, is_text
from splitwood.files.totals import refuse_total_row
from splitwood.threads import Workers

ON_REQUEST = _DROPPED, _NOT_USED = "--drop", "not in --use"


@dataclass(frozen=True)
class Roles:
    """What the user said about columns, each by a name close enough to the header's."""

    target: str | None = None
    weight: str | None = None
    drop: Sequence[str] = ()
    use: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()

    @property
    def wanted(self) -> list[str]:
        """The names that mark the header."""
        return [name for name in (self.target, *self.use) if name is not None]

    def as_in(self, source: Source) -> "Roles":
        """The same roles in the header's own spelling."""

        def found(role: str) -> list[str]:
            names = getattr(self, role)
            names = [] if names is None else [names] if isinstance(names, str) else names
            # A comma separates names, unless a column has it in its name.
            parts = [
                part for name in names for part in ([name] if name in source.columns else name.split(","))
            ]
            return [source.columns.find(part, f"--{role}") for part in parts]

        target, weight = (
            None if name is None else source.columns.find(name, option)
            for name, option in ((self.target, "--target"), (self.weight, "--weight"))
        )
        roles = Roles(target, weight, found("drop"), found("use"), found("keep"), found("categorical"))
        if weight is not None and weight == target:
            raise ValueError(f"Column {shown(weight)} cannot be both the target and the weight.")
        for name in {target, weight, *roles.use, *roles.keep}.intersection(roles.drop):
            raise ValueError(f"Column {shown(name)} is named in --drop and also asked for.")
        return roles


@dataclass(frozen=True)
class Columns:
    names: list[str]  # in the file's order, without those that have neither a name nor a value
    readings: dict[str, Reading]  # of the columns that are kept, the target and the weight among them
    left_out: dict[str, str]  # each with the reason
    roles: Roles
    n_rows: int  # before those without a target were left out


def read_columns(source: Source, roles: Roles) -> Columns:
    roles = roles.as_in(source)
    rows = source.table()
    asked_for = {roles.target, roles.weight, *roles.use, *roles.keep}
    left_out = dict.fromkeys(roles.drop, _DROPPED)
    names = [
        name
        for name, typed in zip(source.names, source.header, strict=True)
        if typed.strip() or name in asked_for or rows[name].null_count < len(rows)
    ]
    for name in names:
        kind = rows[name].type
        if roles.use and name not in asked_for:
            left_out.setdefault(name, _NOT_USED)
        elif pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
            if name in asked_for:
                raise ValueError(
                    f"{source.label}: column {shown(name)} holds {kind}, which no tree can split."
                )
            left_out.setdefault(name, f"holds {kind}")

    interpreter, categorical = Interpreter(source), set(roles.categorical)
    kept = [name for name in names if name not in left_out]
    n_text_cells = len(rows) * sum(is_text(rows[name]) for name in kept)
    with Workers(None if n_text_cells > 200_000 else 1) as workers:
        found = workers.map(interpreter.learn, [(name, rows[name], name in categorical) for name in kept])
    readings = dict(zip(kept, found, strict=True))
    refuse_total_row(source, rows, readings.items(), 0)

    for name in kept:
        if name not in asked_for | categorical and (reason := identifier(name, readings[name])):
            remark = readings.pop(name).remark
            left_out[name] = remark or reason
        elif readings[name].kind == "category" and name != roles.target:
            _refuse_many_levels(source, name, readings[name])
    if roles.target is not None and (target := readings[roles.target].values).null_count:
        if target.null_count == len(target):
            raise ValueError(f"{source.label}: the target column {shown(roles.target)} has no values.")
        known = target.is_valid()
        readings = {
            name: replace(found, values=found.values.filter(known)) for name, found in readings.items()
        }
    return Columns(names, readings, left_out, roles, len(rows))


def _refuse_many_levels(source: Source, name: str, reading: Reading) -> None:
    if (n_levels := len(reading.values.chunk(0).dictionary)) > MAX_LEVELS:
        raise ValueError(
            f"{source.label}: column {shown(name)} has {n_levels:,} levels; the limit is {MAX_LEVELS:,}. "
            "Leave it out with --drop."
        )
