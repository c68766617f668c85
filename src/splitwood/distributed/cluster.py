"""A Dask cluster on this machine that only this process can use."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from unittest.mock import patch

from distributed import Client, LocalCluster

_LOOPBACK = "127.0.0.1"


@contextmanager
def local_client(n_workers: int, memory_limit: str = "auto") -> Iterator[Client]:
    """Worker processes of one thread each. By default they share the machine's memory equally."""
    with (
        patch.dict(os.environ),  # Dask sets its workers' variables, such as OMP_NUM_THREADS=1, here too
        TemporaryDirectory(prefix="splitwood-") as spilled,
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host=_LOOPBACK,
            security=True,  # without a key, any user of this machine could have the workers run code
            local_directory=spilled,
            silence_logs=logging.CRITICAL,  # a task's error is raised in the caller
            # Dask serves its health checks even with no dashboard, by default on a fixed port.
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client
