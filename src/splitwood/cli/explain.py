"""`splitwood explain`."""

import math
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Annotated

import typer

from splitwood.cli.options import AsJson, FileFlags, ModelFile, TableFile
from splitwood.cli.terminal import counted, say, say_json, say_table, tell

if TYPE_CHECKING:
    from splitwood.explain.explain import Explanation
    from splitwood.tree.model import Model


def explain(
    model_file: ModelFile,
    table: TableFile,
    reading: FileFlags,
    row: Annotated[int, typer.Option(metavar="N", help="Which row; the first below the header is 1.")],
    as_json: AsJson = False,
) -> None:
    """Say why one row gets its prediction."""
    from splitwood.explain.explain import explain as explain_rows
    from splitwood.files.new_rows import NewRows
    from splitwood.files.opening import open_source
    from splitwood.tree.model_file import load_model

    if row < 1:
        raise ValueError(f"There is no row {row}: the first row below the header is --row 1.")
    model = load_model(model_file)
    with open_source(table, reading.options(), model.schema.names) as source:
        rows = NewRows(source, model)
        # To the end, since a ragged line would shift the count, and is reported only there.
        found = [batch for batch in rows if batch.first_row < row <= rows.n_rows]
        if not found:
            raise ValueError(f"There is no row {row}: {source.label} has {counted(rows.n_rows, 'row')}.")
        place, line = source.place(row - 1)
    batch, at = found[0], row - 1 - found[0].first_row
    explanation = explain_rows(model, batch.X.slice(at, 1))[0]
    if unseen := [f"{name} ({batch.typed[name][at]})" for name, new in batch.unseen.items() if new[at]]:
        tell(f"This row has a level that training never saw, read as missing: {', '.join(unseen)}.")
    if as_json:
        facts = ("text", "prediction", "leaf", "values", "baseline", "contributions", "score")
        say_json({"row": row, "line": line, **{fact: getattr(explanation, fact) for fact in facts}})
        return
    say(f"Row {row:,} ({place})")
    say(explanation.text)
    if len(model.target.names) == 1:
        say()
        _say_contributions(model, explanation)


def _say_contributions(model: "Model", explanation: "Explanation") -> None:
    """Each step is the difference of two rounded running totals, so the printed figures add up."""
    totals = list(accumulate(explanation.contributions.values(), initial=explanation.baseline))
    if model.target.classes is None:
        say("How the prediction adds up:")
        largest = max(map(abs, totals))
        scale, decimals, unit = 1, max(0, 5 - math.floor(math.log10(largest or 1))), ""
    else:
        say(f"How the probability of {explanation.prediction} adds up:")
        scale, decimals, unit = 100, 1, "%"
    totals = [round(scale * total, decimals) for total in totals]
    steps = [f"{after - before:+z,.{decimals}f}" for before, after in pairwise(totals)]
    figures = [f"{totals[0]:z,.{decimals}f}", *steps, f"{totals[-1]:z,.{decimals}f}"]
    names = ["all training rows", *explanation.contributions, "this row"]
    say_table([[name, figure + unit] for name, figure in zip(names, figures, strict=True)], right=[1])
