"""The compile cache, tried on a small package that uses a copy of the real decorators."""

import os
import shutil
import subprocess
import sys

import numba
import pytest

from splitwood import collector, compiled, linking

SOURCES = {
    "__init__.py": "",
    "far.py": "STEP = 1\n",
    "near.py": """
from splitwood.compiled import inline
from splitwood.far import STEP

@inline
def step(x):
    return x + STEP
""",
    "entry.py": """
from splitwood.compiled import kernel
from splitwood.near import step

@kernel
def run(x):
    return step(x)
""",
}
SCRIPT = "from splitwood.entry import run; print(run(10), len(run.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "splitwood"
    folder.mkdir()
    for module in collector, compiled, linking:
        shutil.copy(module.__file__, folder)
    for name, source in SOURCES.items():
        (folder / name).write_text(source)
    return folder


def start(package, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
    command = [sys.executable, "-B", "-c", SCRIPT]
    return subprocess.Popen(command, cwd=package.parent, env=environment | variables, stdout=subprocess.PIPE)


def result_and_hits(process):
    return [int(word) for word in process.communicate()[0].split()]


def test_the_cache_hits_in_a_later_process_until_any_source_changes(package):
    at_once = [start(package), start(package)]
    assert [result_and_hits(process)[0] for process in at_once] == [11, 11]
    assert result_and_hits(start(package)) == [11, 1]
    before = (package / "far.py").stat()
    (package / "far.py").write_text("STEP = 2\n")
    os.utime(package / "far.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert result_and_hits(start(package)) == [12, 0]


def test_kernels_run_where_no_folder_can_be_written(package):
    blocked = package / "__pycache__"  # a file in a folder's place stops even root
    blocked.touch()
    assert result_and_hits(start(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))) == [11, 0]


def test_every_import_of_ours_is_one_that_the_cache_key_follows():
    package = compiled._PACKAGE
    for path in package.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if "kernel\ndef " in source or "@inline" in source or "@subroutine" in source:
            assert all(file.exists() for file in compiled._neighbours(path)), path
            for other_form in "\nimport splitwood", "\nfrom splitwood import", "\nfrom .":
                assert other_form not in source, path


@pytest.mark.skipif(linking.HELPER_COMPILER is linking.Compiler, reason="this Numba compiles helpers in full")
def test_a_helper_is_linked_into_kernels_and_gets_no_machine_code_of_its_own():
    helper = numba.njit(pipeline_class=linking.HELPER_COMPILER, no_cpython_wrapper=True)(lambda x: 3 * x)
    assert numba.njit(lambda x: helper(x) + 1)(5) == 16
    assert "available_externally" in helper.inspect_llvm(helper.signatures[0])
