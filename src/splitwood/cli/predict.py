"""`splitwood predict`."""

from typing import Annotated

from splitwood.cli.cluster_flags import ClusterFlags
from splitwood.cli.options import FileFlags, ModelFile, TableFile, output_option
from splitwood.cli.terminal import counted, tell, working

_ENOUGH_TO_EXPECT_A_VALUE = 20


def predict(
    model_file: ModelFile,
    table: TableFile,
    reading: FileFlags,
    cluster: ClusterFlags,
    output: Annotated[
        str | None, output_option(help=".csv, .tsv, .csv.gz, .parquet or .xlsx. By default, CSV is printed.")
    ] = None,
) -> None:
    """Write a table's rows with their predictions and class probabilities."""
    from splitwood.cli.outputs import tell_written, writing
    from splitwood.files.opening import open_source
    from splitwood.files.predictions import write_predictions
    from splitwood.files.write import check_format
    from splitwood.tree.model_file import load_model

    if cluster.apply_to(table):
        from splitwood.files.folder_predictions import check_new_folder, predict_folder

        folder, model = check_new_folder(output), load_model(model_file)
        with working(f"Predicting {table}"), cluster.connected():
            rows = predict_folder(model, table, reading.options(), folder)
    else:
        check_format(output or "")
        model = load_model(model_file)
        with (
            writing(output, [model_file, table]) as file,
            open_source(table, reading.options(), model.schema.names) as source,
            working(f"Predicting {source.label}"),
        ):
            rows = write_predictions(model, source, file, output or "")
    tell_written(output, counted(rows.n_rows, "row"))
    if rows.n_unseen_rows:
        columns = ", ".join(f"{name} ({count:,})" for name, count in rows.unseen.most_common())
        tell(
            f"{counted(rows.n_unseen_rows, 'row')} had a level that training never saw, "
            f"read as missing: {columns}."
        )
    if rows.n_rows >= _ENOUGH_TO_EXPECT_A_VALUE and rows.empty_columns:
        tell(f"The model uses columns that are empty in every row: {', '.join(rows.empty_columns)}.")
