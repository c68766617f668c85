"""`splitwood show`."""

from pathlib import Path
from typing import Annotated

import typer

from splitwood.cli.options import ModelFile, output_option, switch


def show(
    model_file: ModelFile,
    output: Annotated[str | None, output_option(help="A picture (.svg, .png, .pdf) or text (.txt).")] = None,
    max_depth: Annotated[int | None, typer.Option(min=0, metavar="N", help="Fold what lies deeper.")] = None,
    surrogates: Annotated[bool, switch("--surrogates", help="List the stand-in questions.")] = False,
    node_ids: Annotated[bool, switch("--node-ids", help="Number the nodes.")] = False,
) -> None:
    """Print a tree, or draw it."""
    from splitwood.cli.outputs import tell_written, writing
    from splitwood.export.text import export_text
    from splitwood.tree.model_file import load_model

    suffix = Path(output or "").suffix.lower()
    if suffix not in ("", ".txt", ".svg", ".png", ".pdf"):
        raise ValueError(f"{output}: the output's name must end in .svg, .png, .pdf or .txt.")
    model = load_model(model_file)
    with writing(output, [model_file]) as file:
        if suffix in ("", ".txt"):
            text = export_text(model, max_depth=max_depth, show_surrogates=surrogates, node_ids=node_ids)
            file.write_text(text, encoding="utf-8")
        elif surrogates or node_ids:
            raise ValueError("--surrogates and --node-ids are for the tree as text, not for a picture.")
        else:
            from splitwood.plot.tree import save_picture

            save_picture(model, file, max_depth=max_depth)
    tell_written(output)
