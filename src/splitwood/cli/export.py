"""`splitwood export`."""

from typing import Annotated, Literal

import typer

import splitwood
from splitwood.cli.options import ModelFile, output_option


def export(
    model_file: ModelFile,
    to: Annotated[Literal["sql", "onnx", "python", "dot"], typer.Option(help="The language.")],
    dialect: Annotated[str | None, typer.Option(metavar="NAME", help="Of SQL, such as postgres.")] = None,
    table: Annotated[str | None, typer.Option(metavar="NAME", help="The table that the SQL reads.")] = None,
    output: Annotated[str | None, output_option(help="By default, the result is printed.")] = None,
) -> None:
    """Write a tree as SQL, ONNX, Python or DOT."""
    from splitwood.cli.outputs import refuse_table_names, tell_written, writing
    from splitwood.tree.model_file import load_model

    for_sql = {
        name: value for name, value in {"dialect": dialect, "table": table}.items() if value is not None
    }
    if for_sql and to != "sql":
        raise ValueError(f"--{next(iter(for_sql))} is for --to sql.")
    if to == "onnx" and output in (None, "-"):
        raise ValueError("ONNX is not text, so it needs a file: pass -o model.onnx.")
    refuse_table_names(output)
    model = load_model(model_file)
    with writing(output, [model_file]) as file:
        if to == "onnx":
            file.write_bytes(splitwood.export_onnx(model).SerializeToString())
        elif to == "sql":
            file.write_bytes(splitwood.export_sql(model, **for_sql).encode())
        elif to == "python":
            file.write_bytes(splitwood.export_python(model).encode())
        else:
            file.write_bytes(str(splitwood.export_graphviz(model, filled=True, rounded=True)).encode())
    tell_written(output)
