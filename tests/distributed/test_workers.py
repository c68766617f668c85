import os
import signal
import time

import dask.dataframe as dd
import numpy as np

from splitwood.distributed.store import DaskStore
from tests.distributed.frames import fitted, table


def test_a_killed_worker_changes_nothing(client, tmp_path, monkeypatch):
    dd.from_pandas(table(), npartitions=6).to_parquet(tmp_path)
    rows = dd.read_parquet(tmp_path)
    expected = fitted(rows, "amount", ccp_alpha="cv")
    ask, rounds, killed = DaskStore._ask, [], []

    def ask_and_kill(store, requests):
        rounds.append(requests)
        if len(rounds) == 3:
            holders = client.who_has(client.futures_of(store._shards))
            (address, *_), *_ = holders.values()
            killed.append(client.run(os.getpid, workers=[address])[address])
            os.kill(killed[0], signal.SIGKILL)
        return ask(store, requests)

    monkeypatch.setattr(DaskStore, "_ask", ask_and_kill)
    found = fitted(rows, "amount", ccp_alpha="cv")
    client.wait_for_workers(2, timeout=120)
    assert len(killed) == 1 and killed[0] not in client.run(os.getpid).values()
    for part in "nodes", "questions", "levels", "value":
        np.testing.assert_array_equal(getattr(found.tree_, part), getattr(expected.tree_, part))
    np.testing.assert_array_equal(found.pruning_path_.cv_loss, expected.pruning_path_.cv_loss)


def test_workers_keep_nothing_after_a_fit(client):
    earlier = client.who_has()  # which other tests may still hold
    fitted(dd.from_pandas(table(), npartitions=2), "label", max_depth=1)
    for _ in range(600):  # the scheduler is told asynchronously
        if not (kept := [key for key in client.who_has() if key not in earlier]):
            break
        time.sleep(0.1)
    assert not kept


def test_the_local_cluster_listens_on_loopback_only(client):
    import psutil

    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    sockets = [
        found for process in processes for found in process.net_connections() if found.status == "LISTEN"
    ]
    assert {found.laddr.ip for found in sockets} == {"127.0.0.1"}


def test_the_local_cluster_needs_its_key(client):
    addresses = client.scheduler.address, *client.nthreads()
    assert all(address.startswith("tls://127.0.0.1:") for address in addresses)
    assert client.security.require_encryption
