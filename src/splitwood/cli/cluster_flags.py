"""Whether a command runs on Dask, and on which cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

_cluster = partial(typer.Option, rich_help_panel="Folders or globs of Parquet files, on Dask")


@dataclass(frozen=True)
class ClusterFlags:
    workers: Annotated[
        int | None, _cluster(metavar="N", min=1, help="Start this many worker processes on this machine.")
    ] = None
    scheduler: Annotated[
        str | None,
        _cluster(metavar="ADDRESS", help="Use a running cluster, whose workers see the same paths."),
    ] = None

    def apply_to(self, table: str) -> bool:
        asked = self.workers is not None or self.scheduler is not None
        if not (asked or Path(table).expanduser().is_dir() or is_glob(table)):
            return False
        if self.workers is not None and self.scheduler is not None:
            raise ValueError("--workers starts a cluster and --scheduler uses one that is running: pass one.")
        if not all(map(find_spec, ("cryptography", "dask", "distributed", "pandas"))):
            raise ImportError(
                'Folders of Parquet files need the dask extra. In a clone of splitwood: pip install ".[dask]"'
            )
        from splitwood.files.folder import files_of

        files_of(table)  # an empty folder is refused before a cluster starts
        return True

    @contextmanager
    def connected(self) -> Iterator[None]:
        """With neither flag, Dask uses threads of this process."""
        from distributed import Client, KilledWorker

        from splitwood.distributed.cluster import local_client

        try:
            if self.workers is None and self.scheduler is None:
                yield
            else:
                with Client(self.scheduler) if self.workers is None else local_client(self.workers):
                    yield
        except KilledWorker:
            raise ValueError(
                "Workers died again and again on one task, most likely for lack of memory. Use fewer "
                "workers on a machine, fewer columns (--use), or files with smaller row groups."
            ) from None


def is_glob(table: str) -> bool:
    return any(sign in table for sign in "*?[") and not Path(table).expanduser().exists()
