"""Where a command's result goes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from splitwood.cli.terminal import say_document, tell
from splitwood.tree.atomic import replacing

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".gz", ".parquet", ".xlsx", ".xls")
_LINES_AT_ONCE = 1 << 20  # in characters


@contextmanager
def writing(output: str | None, inputs: Sequence[str | None]) -> Iterator[Path]:
    """Yields a file to fill. Once whole, it becomes `output`, or is printed if that is None or -."""
    if output is None or output == "-":
        with TemporaryDirectory(prefix="splitwood-") as folder:
            yield Path(folder) / "output"
            with (Path(folder) / "output").open(encoding="utf-8", newline="") as stream:
                while lines := stream.readlines(_LINES_AT_ONCE):
                    say_document("".join(lines))
        return
    target = Path(output).expanduser()
    for other in (Path(name).expanduser() for name in inputs if name is not None):
        if other.resolve() == target.resolve() or (
            other.is_file() and target.is_file() and other.samefile(target)
        ):
            raise ValueError(
                f"{output} is named twice in this command, and would be overwritten. Choose another name."
            )
    with replacing(target) as temporary:
        yield temporary


def tell_written(output: str | None, what: str = "") -> None:
    if output not in (None, "-"):
        tell(f"Wrote {what} to {output}." if what else f"Wrote {output}.")


def refuse_table_names(*outputs: str | None) -> None:
    """A slip such as `-o sales.csv` must not replace a table with a model or a page."""
    for output in outputs:
        if output is not None and Path(output).suffix.lower() in _TABLE_SUFFIXES:
            raise ValueError(f"{output} is the name of a table, and this command writes none.")
