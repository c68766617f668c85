"""What `fit` read, laid out so that a misreading shows at a glance."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from splitwood.cli.terminal import counted, say, say_table
from splitwood.export.text import export_text
from splitwood.files.reading import Reading
from splitwood.files.source import Source
from splitwood.files.suspects import leaks, sentinel
from splitwood.files.training import Training
from splitwood.table.schema import Column
from splitwood.tree.model import Model
from splitwood.tree.values import cell_text, level_text, share_text

_MOST_LEVELS, _MOST_LEAKS, _MOST_COLUMNS, _MOST_NODES = 4, 3, 100, 200
_WIDEST_LEVEL = 24
_KINDS = {"datetime": "date", "duration": "time"}


def summarise(source: Source, training: Training) -> dict[str, Any]:
    """The facts, in the form that `--json` prints."""
    columns, roles = training.columns, training.columns.roles
    described = []
    for name in columns.names:
        if name in columns.left_out:
            described.append({"name": name, "role": "left out", "reason": columns.left_out[name]})
        else:
            role = "target" if name == roles.target else "weight" if name == roles.weight else "feature"
            described.append({"name": name, "role": role, **_described(columns.readings[name])})
    return {
        "file": source.label,
        "format": source.form,
        "rows_read": columns.n_rows,
        "rows_without_target": columns.n_rows - len(training.rows.X),
        "rows": len(training.rows.X),
        "target": roles.target,
        "task": training.task,
        "task_reason": training.why_task,
        "columns": described,
        "possible_leaks": leaks(training.rows, training.task == "classification"),
    }


def say_summary(summary: dict[str, Any]) -> None:
    columns = summary["columns"]
    say(
        f"{summary['file']}: {counted(summary['rows_read'], 'row')}, {counted(len(columns), 'column')} "
        f"({summary['format']})"
    )
    if summary["rows_without_target"]:
        say(
            f"Left out {counted(summary['rows_without_target'], 'row')} with no target; "
            f"{summary['rows']:,} remain."
        )
    say(f"Task: {summary['task']} of {summary['target']} ({summary['task_reason']})")
    say()
    # In a very wide table, the plain number columns past the first are only counted.
    listed = [
        column
        for at, column in enumerate(columns)
        if at < _MOST_COLUMNS or column["role"] != "feature" or column["kind"] != "number" or column["remark"]
    ]
    say_table([["column", "kind", "gaps", "values"], *map(_table_row, listed)], right=[2])
    if len(listed) < len(columns):
        say(f"  and {counted(len(columns) - len(listed), 'more number column')}; --json lists them")
    if suspects := list(summary["possible_leaks"].items()):
        named = ", ".join(f"{name} ({share_text(share)})" for name, share in suspects[:_MOST_LEAKS])
        more = f" and {len(suspects) - _MOST_LEAKS:,} more" if len(suspects) > _MOST_LEAKS else ""
        say()
        say(f"Possible leak: one column alone explains most of the target: {named}{more}.")
        say("If such a column is known only after the outcome, leave it out with --drop.")
    say()


def say_tree(model: Model) -> None:
    """The whole tree, or as many levels of it as a person would scroll through."""
    tree = model.tree
    depth = max(1, int(np.searchsorted(np.cumsum(np.bincount(tree.depth)), _MOST_NODES, "right")) - 1)
    folded = depth < tree.max_depth
    print(export_text(model, max_depth=depth if folded else None).rstrip("\n"))
    if folded:
        say(f"These are the first {depth} of {tree.max_depth} levels; `splitwood show` prints them all.")
    say()


def _table_row(column: dict[str, Any]) -> list[str]:
    if column["role"] == "left out":
        return [column["name"], "left out", "", column["reason"]]
    kind = column["kind"] + ("" if column["role"] == "feature" else f" ({column['role']})")
    values = column["values"] + (f"; {column['remark']}" if column["remark"] else "")
    return [column["name"], kind, f"{column['gaps']:,}" if column["gaps"] else "", values]


def _described(reading: Reading) -> dict[str, Any]:
    values, remarks = reading.values, [reading.remark]
    if reading.kind in ("category", "ordered", "boolean"):
        text = _levels_text(values)
        if reading.spellings:
            remarks.append(f"{counted(len(reading.spellings), 'spelling')} merged")
    else:
        column = Column("", reading.kind, timezone=getattr(values.type, "tz", None))
        if reading.kind == "duration":
            values = values.cast(pa.duration("us"), safe=False)
        numbers = values if reading.kind == "number" else values.cast(pa.int64())
        ends = pc.min_max(numbers).as_py().values()
        text = " to ".join(dict.fromkeys(cell_text(column, float(end), rounded=True) for end in ends))
        if reading.kind == "number" and (marker := sentinel(values)) is not None:
            remarks.append(f"if {marker} means missing, pass --na={marker}")
    kind = _KINDS.get(reading.kind, reading.kind)
    return {
        "kind": kind,
        "gaps": values.null_count,
        "values": text,
        "remark": "; ".join(filter(None, remarks)),
    }


def _levels_text(values: pa.ChunkedArray) -> str:
    found = pc.value_counts(values.drop_null())
    commonest = np.argsort(-found.field("counts").to_numpy(), kind="stable")[:_MOST_LEVELS]
    levels = found.field("values").take(commonest).to_pylist()
    texts = [str(level).lower() if isinstance(level, bool) else level_text(level) for level in levels]
    text = ", ".join(
        text if len(text) <= _WIDEST_LEVEL else text[: _WIDEST_LEVEL - 3] + "..." for text in texts
    )
    return text + (f" and {len(found) - _MOST_LEVELS:,} more" if len(found) > _MOST_LEVELS else "")
