"""`splitwood report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from splitwood.cli.options import FileFlags, ModelFile, TableFile, TestFile, WeightColumn, output_option
from splitwood.cli.terminal import working

if TYPE_CHECKING:
    from splitwood.files.training import Labelled
    from splitwood.tree.model import Model


def report(
    model_file: ModelFile,
    table: TableFile,
    reading: FileFlags,
    output: Annotated[str, output_option(help="The page to write, such as report.html.")],
    test: TestFile = None,
    weight: WeightColumn = None,
) -> None:
    """Write one HTML page about a tree. TABLE holds the rows that it was fitted on."""
    from splitwood.cli.outputs import refuse_table_names, tell_written, writing
    from splitwood.files.labelled import read_labelled
    from splitwood.files.opening import open_source
    from splitwood.tree.model_file import load_model

    refuse_table_names(output)
    model = load_model(model_file)
    with writing(output, [model_file, table, test]) as file, working("Writing the report"):
        with open_source(table, reading.options(), model.schema.names) as source:
            rows = read_labelled(source, model, weight, every_column=True)
        write_report(model, rows, read_test(test, reading, model), file)
    tell_written(output)


def read_test(
    test: str | None, reading: FileFlags, model: "Model", weight: str | None = None
) -> "Labelled | None":
    """The rows of `--test`, with their weights if they have that column."""
    from splitwood.files.labelled import read_labelled
    from splitwood.files.opening import open_source

    if test is None:
        return None
    with open_source(test, reading.options(main_table=False), model.schema.names) as source:
        return read_labelled(source, model, weight if weight and weight in source.columns else None)


def write_report(model: "Model", rows: "Labelled", held_out: "Labelled | None", file: Path) -> None:
    from splitwood.analysis.report import report as write

    test = None if held_out is None else (held_out.X, held_out.y)
    write(model, rows.X, rows.y, file, test=test, sample_weight=rows.weights)
