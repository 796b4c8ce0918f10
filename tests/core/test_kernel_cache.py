"""Compiled kernels are kept, are never stale, and are read from a folder that is read-only."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import psutil
import pytest
from support import ROOT, are_gone, wait_for

from ncdcli.compressors.phrase.index_kernels import total_costs
from ncdcli.core.arrays import Ragged
from ncdcli.parallel.workers import available_cpus

SCRIPT = """
import sys
import numpy as np
from ncdcli.search import selection
found = selection.nearest_of("ncd", np.full(1, 4.0), np.full(1, 4.0), np.full((1, 1), 3.0), 1)
print(found.distances[0, 0], "compiled" if "numba" in sys.modules else "loaded")
"""


@pytest.fixture
def package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "*.ncd")
    return shutil.copytree(ROOT / "ncdcli", tmp_path / "ncdcli", ignore=ignored)


def run(package, before=""):
    command = [sys.executable, "-c", before + SCRIPT]
    environment = {"HOME": os.devnull, "PYTHONPATH": package.parent}
    return subprocess.check_output(command, cwd=package.parent, env=environment).split()


def test_a_change_in_another_file_compiles_a_kernel_again(package):
    assert run(package) == [b"0.25", b"compiled"]
    assert run(package) == [b"0.25", b"loaded"]
    [metrics] = package.rglob("metrics.py")
    metrics.write_text(metrics.read_text().replace("(larger - shared) / larger", "shared / larger"))
    assert run(package) == [b"0.75", b"compiled"]
    assert len(list(package.rglob("*.o"))) == 1


def test_code_from_before_an_upgrade_is_not_kept_for_after_it(package):
    upgrade_after_import = """
import pathlib
from ncdcli.distances import metrics
from ncdcli.search import selection
path = pathlib.Path(metrics.__file__)
path.write_text(path.read_text().replace("(larger - shared) / larger", "shared / larger"))
"""
    assert run(package, upgrade_after_import) == [b"0.25", b"compiled"]
    assert run(package) == [b"0.75", b"compiled"]


def test_an_editor_s_lock_file_is_no_source(package):
    run(package)
    (package / "core/.#arrays.py").symlink_to("nowhere")
    assert run(package) == [b"0.25", b"loaded"]


def test_a_process_forked_while_a_thread_compiles_can_run_kernels(package):
    fork_while_compiling = f"""
import os, signal, sys, threading, time
threading.Thread(target=exec, args=({SCRIPT!r}, {{}})).start()
while "numba" not in sys.modules:
    time.sleep(0.01)
if os.fork():
    os.wait()
    sys.exit()
signal.alarm(60)
"""
    assert run(package, fork_while_compiling).count(b"0.25") >= 2


def test_numba_s_switch_for_debugging_is_named(package):
    command = [sys.executable, "-m", "ncdcli", "nearest", "-j", "1"]
    environment = {"HOME": os.devnull, "NUMBA_DISABLE_JIT": "1"}
    outcome = subprocess.run(
        command, cwd=package.parent, env=environment, input=b"a b\na c\n", capture_output=True
    )
    assert outcome.returncode == 1 and b"unset NUMBA_DISABLE_JIT" in outcome.stderr


def test_a_warm_cache_is_read_though_it_cannot_be_written(package):
    run(package)
    # Root can write anywhere, so the refusal is made here.
    refuse_writes = """
import os, sys
def refuse(event, args):
    if event == "os.mkdir" or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
        raise PermissionError(13, "read-only")
sys.addaudithook(refuse)
"""
    assert run(package, refuse_writes) == [b"0.25", b"loaded"]


def test_only_the_compiler_knows_numba():
    users = [
        path.name
        for path in (ROOT / "ncdcli").rglob("*.py")
        if re.search(r"(?m)^ *(from|import) numba", path.read_text())
    ]
    assert sorted(users) == ["compiler.py", "lowering.py"]


@pytest.mark.kernels
@pytest.mark.skipif(not os.environ.get("NUMBA_BOUNDSCHECK"), reason="for the run with checks")
def test_bounds_checks_reach_the_kernels():
    rows = Ragged(np.array([0, 1]), np.array([9], np.int32))
    with pytest.raises(IndexError):
        total_costs(rows, np.ones(2, np.int32), np.empty(1))


@pytest.mark.skipif(available_cpus() < 2, reason="one core compiles everything itself")
def test_a_first_run_compiles_its_search_in_another_process(package):
    script = """
import ncdcli
from ncdcli.core.jit import compiler
compile_here = compiler.compiled
compiler.compiled = lambda *what: print(what[0].__name__) or compile_here(*what)
ncdcli.train(["a b", "c d"], "xy").predict(["a"])
"""
    compiled_here = run(package, script)
    assert b"sketch" in compiled_here and b"search_within_budget" not in compiled_here


def test_that_other_process_ends_when_its_parent_is_killed(package):
    script = """
from ncdcli.core.jit import compile_aside
from ncdcli.search.phrases.budgeted import search_within_budget
compile_aside(search_within_budget)
input()
"""
    command = [sys.executable, "-c", script]
    options = {"cwd": package.parent, "env": {"HOME": os.devnull, "PYTHONPATH": package.parent}}
    with subprocess.Popen(command, stdin=subprocess.PIPE, **options) as process:
        children = wait_for(psutil.Process(process.pid).children)
        process.kill()
    wait_for(lambda: are_gone(children))
    assert not list(package.rglob("*.o"))


def test_a_damaged_file_is_compiled_again(package):
    run(package)
    [kernel] = package.rglob("*.o")
    kernel.write_bytes(kernel.read_bytes()[:-9])
    assert run(package) == [b"0.25", b"compiled"]


@pytest.fixture
def short_catalogue(package):
    """Only the kernel of SCRIPT, since compiling all of them takes a minute."""
    path = package / "core/jit/catalogue.txt"
    path.write_text(
        "".join(re.findall(r"(?m)^ncdcli.search.selection.select .*\n", path.read_text()))
    )


def test_after_compile_a_run_compiles_nothing(package, short_catalogue):
    command = [sys.executable, "-m", "ncdcli", "compile", "-v"]
    said = [subprocess.run(command, cwd=package.parent, capture_output=True) for _ in range(2)]
    assert [b"compiled 0 " in outcome.stderr for outcome in said] == [False, True]
    assert b"loaded" in subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=package.parent)


def test_compile_fails_if_it_can_keep_nothing(package, short_catalogue):
    (package / "__pycache__").touch()
    command = [sys.executable, "-m", "ncdcli", "compile"]
    outcome = subprocess.run(
        command, cwd=package.parent, env={"HOME": os.devnull}, capture_output=True
    )
    assert outcome.returncode == 1 and b"NUMBA_CACHE_DIR" in outcome.stderr


def test_a_kernel_that_others_could_have_written_is_not_loaded(package):
    open_umask = "import os; os.umask(0o002)"
    run(package, open_umask)
    assert run(package, open_umask)[1] == b"loaded"
    [kernel] = package.rglob("*.o")
    kernel.chmod(0o666)
    assert run(package)[1] == b"compiled"
    kernel.parent.chmod(0o777)
    assert run(package)[1] == b"compiled"


def test_without_a_home_no_folder_is_named_for_it(package):
    (package / "__pycache__").touch()
    no_home = "import os, pwd; del os.environ['HOME']; pwd.getpwuid = {}.__getitem__"
    assert run(package, no_home)[1] == b"compiled"
    assert os.listdir(package.parent) == ["ncdcli"]
