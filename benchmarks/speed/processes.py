"""What is measured in a process of its own: start-up, the command line and memory."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.speed import inputs
from benchmarks.speed.peers import seconds
from benchmarks.speed.timing import Row, warm

_PANDAS_AND_SKLEARN = """
import sys, pandas, sklearn.tree
frame = pandas.read_csv(sys.argv[1])
sklearn.tree.DecisionTreeClassifier().fit(frame.drop(columns="y"), frame["y"])
"""
_TINY_FIT = (
    "import {0} as library; library.DecisionTreeClassifier().fit([[0.0], [1.0]], [0, 1]).predict([[0.0]])"
)


def _run(*arguments, **variables):
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, check=True, capture_output=True, text=True, env=os.environ | variables
    ).stdout


def start_up():
    table = Path(__file__).parents[2] / "examples" / "churn.csv"
    firsts = {
        "fit and predict": ("-c", _TINY_FIT.format("splitwood")),
        "splitwood fit": ("-m", "splitwood", "fit", table, "-t", "churned"),
        "splitwood fit of three classes": ("-m", "splitwood", "fit", table, "-t", "plan"),
    }
    for name, arguments in firsts.items():
        with tempfile.TemporaryDirectory() as cache:
            yield Row(
                f"the first {name} after installing",
                "15 s",
                15,
                seconds(partial(_run, *arguments, NUMBA_CACHE_DIR=cache)),
                1,
            )
    runs = [partial(_run, "-c", _TINY_FIT.format(name)) for name in ("sklearn.tree", "splitwood")]
    times = np.min([[seconds(run) for run in runs] for _ in range(6)], axis=0)  # in turn: the gap is small
    yield Row("a new process: import, fit, predict", "scikit-learn", *times, times[0] / (times[0] + 0.7))
    yield Row("splitwood --help", "0.4 s", 0.4, warm(lambda: _run("-m", "splitwood", "--help")), 1)


def large_file():
    X, y = inputs.classes(1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        pl.DataFrame(X).with_columns(y=y).write_csv(path)
        ours = warm(lambda: _run("-m", "splitwood", "fit", path, "--target", "y"))
        theirs = seconds(lambda: _run("-c", _PANDAS_AND_SKLEARN, path))
    yield Row(
        "splitwood fit, CSV of 1,000,000 x 28, all cores", "pandas and one scikit-learn fit", theirs, ours, 4
    )


_PEAK = """
import pathlib, re, time, numpy, splitwood
def megabytes(field):
    return int(re.search(field + r":\\s+(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) / 1024
X, y = numpy.load("{folder}/X.npy"), numpy.load("{folder}/y.npy")
model = splitwood.DecisionTreeClassifier(n_jobs=1, {settings}).fit(X[:20_000], y[:20_000])
before, times = megabytes("VmRSS"), []
for _ in range(2):
    start = time.perf_counter()
    model.fit(X, y)
    times.append(time.perf_counter() - start)
    peak = megabytes("VmHWM") if len(times) == 1 else peak
print(peak - before, min(times))
"""


def memory():
    """Extra peak memory in MB, on Linux."""
    times = []
    runs = {
        1_000_000: ["max_depth=8", "", "splitter='hist', max_depth=8", "splitter='hist'"],
        10_000_000: ["max_depth=8"],
    }
    for n_rows, all_settings in runs.items():
        X, y = inputs.numbers(n_rows)
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder, "X.npy"), X)
            np.save(Path(folder, "y.npy"), y > 0)
            for settings in all_settings:
                extra, time = map(float, _run("-c", _PEAK.format(folder=folder, settings=settings)).split())
                most = 0.7 if "hist" in settings else 3
                yield Row(
                    f"extra MB, {n_rows:,} x 28, {settings or 'no limit'}",
                    f"{most} x the input",
                    most * X.nbytes / 2**20,
                    extra,
                    1,
                )
                times += [time] * (settings == "max_depth=8")
    yield Row("10,000,000 x 28, depth 8", "14 x our 1,000,000", 14 * times[0], times[1], 1)
