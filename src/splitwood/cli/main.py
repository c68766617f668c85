"""The `splitwood` command. Each command imports its libraries only when it runs, so that help is quick."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from splitwood import __version__
from splitwood.cli.explain import explain
from splitwood.cli.export import export
from splitwood.cli.fit import fit
from splitwood.cli.groups import with_groups
from splitwood.cli.options import switch
from splitwood.cli.predict import predict
from splitwood.cli.report import report
from splitwood.cli.show import show
from splitwood.cli.terminal import tell

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (fit, predict, show, explain, report, export):
    app.command()(with_groups(command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"splitwood {__version__}")
        raise typer.Exit


@app.callback()
def _splitwood(
    version: Annotated[
        bool, switch("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Fit, read and ship a single decision tree."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if arguments is None:
        arguments = sys.argv[1:]
        # Imports make many objects and no garbage. Searching them is a quarter of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    # Arrow's own allocator reserves a gigabyte of addresses, which counts against `ulimit -v`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if hasattr(sys.stdout, "reconfigure"):  # a console that lacks a character shows its code instead
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = app(list(arguments) or ["--help"], prog_name="splitwood", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        _fail(error.format_message(), error.exit_code)
    except (typer.Abort, KeyboardInterrupt):
        sys.exit(130)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        _drop_output()
        sys.exit(1)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else str(error)
        _fail(f"{error.filename}: {reason}." if error.filename else f"{reason}.")
    except MemoryError:
        _fail("There is not enough memory. Try fewer columns (--use), fewer rows or --splitter hist.")
    except (ValueError, TypeError, ImportError) as error:
        _fail(str(error))
    sys.exit(status or 0)


def _fail(message: str, status: int = 1) -> NoReturn:
    tell(f"error: {' '.join(line.strip() for line in message.splitlines())}")
    try:
        sys.stdout.flush()
    except OSError:
        _drop_output()
    sys.exit(status)


def _drop_output() -> None:
    """Otherwise Python would flush standard output once more as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
