"""Every subcommand under signals, closed pipes, full disks, bare environments and limits."""

import gzip
import os
import pty
import random
import resource
import shutil
import signal
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support import ANSWERS, NCD, QUERIES, ROOT, TEST, TRAIN, are_gone, corpus, lines, tsv, wait_for

from ncdcli.core import cgroups

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full and /dev/shm")

QUICK = {
    "classify": ["--train", TRAIN, QUERIES],
    "train": ["--train", TRAIN, "-o", "-"],
    "evaluate": ["--train", TRAIN, "--test", TEST],
    "ablate": ["--train", TRAIN, "--vary", "compressor=lz4"],
    "distance": [TRAIN, TEST],
    "matrix": [QUERIES],
    "nearest": [QUERIES],
    "cluster": [QUERIES],
    "compressors": [],
}
SLOW = {
    "classify": "--train big.tsv big.txt",
    "train": "--train files",
    "evaluate": "--train big.tsv",
    "ablate": "--train big.tsv --sample 0",
    "distance": "--pairs pairs.tsv",
    "matrix": "big.txt",
    "nearest": "big.txt",
    "cluster": "big.txt",
}
every_command = pytest.mark.parametrize("command", QUICK)


@pytest.fixture
def busy(ncd, write):
    """Starts a long job, and returns it and its worker processes once they run."""
    texts, labels = corpus(2500, length=60)
    write("big.tsv", tsv(texts, labels))
    write("big.txt", lines(texts))
    write("pairs.tsv", tsv(texts, texts[::-1]) * 20)
    for number in range(16):
        write(f"files/{number % 2}/{number}", random.Random(number).randbytes(600_000))
    write("out", "earlier")
    started = []

    def start(command, method="fork"):
        job = command, *SLOW[command].split(), "-c", "lzma", "-j", 2, "-o", "out"
        started.append(ncd.start(*job, env=os.environ | {"NCD_START_METHOD": method}))
        parent = psutil.Process(started[-1].pid)
        return started[-1], wait_for(lambda: len(parent.children()) >= 2 and parent.children())

    yield start
    for process in started:
        process.kill()
        process.communicate()


def is_untouched(folder):
    return (folder / "out").read_text() == "earlier" and not list(folder.glob(".*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", SLOW)
def test_a_signal_leaves_nothing_behind(ncd, busy, command, number):
    process, workers = busy(command)
    process.send_signal(number)
    status = -number if number == signal.SIGINT else 128 + number  # a shell shows 130 for Ctrl-C
    assert (process.wait(10), process.stderr.read()) == (status, b"")
    wait_for(lambda: are_gone(workers), 10)
    assert is_untouched(ncd.folder)


SIGNAL_DURING_FORK = """
import os, signal, sys
from ncdcli.cli.main import run
os.register_at_fork(after_in_parent=lambda: signal.raise_signal({number}))
run()
"""


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, -2)])
def test_a_signal_while_a_worker_is_forked_ends_the_run_quietly(ncd, write, number, status):
    write("big.txt", lines(corpus(2500, length=60)[0]))
    script = SIGNAL_DURING_FORK.format(number=int(number))
    job = ["matrix", "big.txt", "-c", "lzma", "-j", "2", "-o", "out"]
    done = subprocess.run(
        [sys.executable, "-c", script, *job], cwd=ncd.folder, capture_output=True, timeout=60
    )
    assert (done.returncode, done.stderr) == (status, b"")
    assert os.listdir(ncd.folder) == ["big.txt"]


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, -2)])
def test_a_signal_ends_one_long_compression(ncd, write, number, status):
    big = write("big", random.Random(0).randbytes(60_000_000))  # lzma needs most of a minute
    with ncd.start("distance", big, big, "-c", "lzma", "-j", 1, "-o", "out") as process:
        wait_for(lambda: sum(psutil.Process(process.pid).cpu_times()[:2]) > 1)
        process.send_signal(number)
        assert process.wait(5) == status
    assert os.listdir(ncd.folder) == ["big"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_end_when_the_parent_is_killed(ncd, busy, method):
    process, workers = busy("matrix", method)
    process.kill()
    wait_for(lambda: are_gone(workers), 20)
    assert is_untouched(ncd.folder)


@pytest.mark.parametrize("command", ["classify", "matrix", "nearest"])
def test_a_killed_worker_is_a_clear_failure(ncd, busy, command):
    process, _ = busy(command)

    def has_ended():
        for worker in psutil.Process(process.pid).children()[:1]:
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        return process.poll() is not None

    wait_for(has_ended)
    message = process.stderr.read().decode()
    assert process.returncode == 1 and message.count("\n") == 1 and "worker" in message
    assert is_untouched(ncd.folder)


@pytest.mark.parametrize("command", [*QUICK, "--help"])
def test_a_closed_pipe_ends_quietly(ncd, command):
    reading, writing = os.pipe()
    os.close(reading)
    with ncd.start(command, *QUICK.get(command, []), stdout=writing) as process:
        os.close(writing)
        assert (process.wait(120), process.stderr.read()) == (141, b"")


@every_command
def test_a_full_disk(ncd, write, command):
    with (
        open("/dev/full", "wb") as full,
        ncd.start(command, *QUICK[command], stdout=full) as process,
    ):
        assert process.wait(120) == 1
        assert process.stderr.read() == b"ncd: stdout: No space left on device\n"

    def shrink():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4, 4))

    write("out", "earlier")
    arguments = [argument for argument in QUICK[command] if argument not in ("-o", "-")]
    assert "out: File too large" in ncd.fails(command, *arguments, "-o", "out", preexec_fn=shrink)
    assert is_untouched(ncd.folder)


@every_command
def test_an_empty_environment(ncd, command):
    usual, bare = (ncd(command, *QUICK[command], env=env).raw for env in (None, {"LANG": "C"}))
    assert bare and (command == "ablate" or bare == usual)  # ablate prints its times


def test_output_replaces_a_file_through_its_link_and_keeps_its_mode(ncd, write):
    (ncd.folder / write("real", "earlier")).chmod(0o600)
    (ncd.folder / "link").symlink_to("real")
    ncd("compressors", "-o", "link")
    assert (ncd.folder / "link").is_symlink() and (
        ncd.folder / "real"
    ).stat().st_mode & 0o777 == 0o600
    assert (ncd.folder / "real").read_bytes() == ncd("compressors").raw


def test_closed_standard_input_is_empty(ncd):
    assert ncd("classify", "--train", TRAIN, preexec_fn=lambda: os.close(0)).out == ""


def test_nowhere_to_cache_and_several_first_runs(ncd, tmp_path):
    """A file in the place of each cache folder stops even root from writing there."""
    package = shutil.copytree(
        ROOT / "ncdcli", tmp_path / "site/ncdcli", ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in [package, *filter(Path.is_dir, package.iterdir())]:
        (folder / "__pycache__").touch()
    locked = {"PYTHONPATH": str(package.parent), "HOME": "/dev/null"}
    fresh = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    job = "classify", "--train", TRAIN, QUERIES, "--columns", "label"
    for process in [ncd.start(*job, env=env) for env in (locked, fresh, fresh, fresh)]:
        assert process.communicate(timeout=170) == (lines(ANSWERS).encode(), b"")
    assert ncd(*job, env=fresh).column(0) == ANSWERS


def read_terminal(ncd, *arguments, stream):
    """What a command writes to a terminal, up to its first progress bar."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (24, 80))
    seen = b""
    with ncd.start(*arguments, **{stream: theirs}) as process, suppress(OSError):
        os.close(theirs)
        while b"left" not in seen:
            seen += os.read(ours, 4096)
        process.terminate()
    os.close(ours)
    return seen


def test_a_terminal_gets_progress_and_no_control_characters(ncd, write):
    big = write("big.txt", lines(corpus(2000, length=60)[0]))
    assert b" left" in read_terminal(ncd, "matrix", big, "-c", "lzma", stream="stderr")
    job = "classify", "--train", TRAIN, write("q", "a \x1b[2J b\n"), "--columns", "text"
    assert read_terminal(ncd, *job, stream="stdout") == b"a \\x1b[2J b\r\n"


@pytest.mark.parametrize(
    ("unit", "command"),
    [
        (b"\0", "classify"),
        (b"a\tb\n", "train"),
        (b"\n", "train"),
        (b"x\n", "matrix"),
        (b"[", "jsonl"),
    ],
)
def test_input_past_a_limit_is_refused_under_a_cap(ncd, write, unit, command):
    """Each input would inflate to 64 GB."""
    bomb = write("bomb.gz", gzip.compress(unit * ((16 << 20) // len(unit))) * 4000)
    job = {
        "classify": ["classify", "--train", TRAIN, bomb],
        "train": ["train", "--train", bomb, "-o", "m"],
        "matrix": ["matrix", bomb],
        "jsonl": ["nearest", "-i", "jsonl", bomb],
    }

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    assert "limit" in ncd.fails(*job[command], preexec_fn=cap)


def test_too_many_classes(ncd, write):
    rows = write("t.tsv", tsv(["some words of text"] * 10_001, map(str, range(10_001))))
    assert "limit of 10,000" in ncd.fails("train", "--train", rows, "--label", 1, "-o", "m")


def test_ctrl_c_ends_a_shell_loop(ncd):
    script = f"for i in 1 2; do {NCD} classify --train {TRAIN}; done; echo went on"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["bash", "-c", script], start_new_session=True, **pipes) as shell:
        shell.stdin.write(b"refund my card\n")
        shell.stdin.flush()
        assert shell.stdout.readline().startswith(b"billing")
        os.killpg(shell.pid, signal.SIGINT)
        assert (shell.wait(20), shell.stdout.read()) == (-signal.SIGINT, b"")


@pytest.mark.parametrize("kilobytes", [60_000, 300_000])
def test_too_little_address_space_is_out_of_memory(ncd, kilobytes):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (kilobytes * 1024,) * 2)

    assert "out of memory" in ncd.fails("classify", *QUICK["classify"], preexec_fn=cap)


V1 = "{0}/memory rw - cgroup cgroup rw,memory\n1 1 0:2 {1} {0}/cpu rw - cgroup x rw,cpu,cpuacct"
V2 = "{0} rw shared:4 - cgroup2 cgroup2 rw"


@pytest.mark.parametrize(
    ("groups", "root", "mounts", "files"),
    [
        (
            "0::/slice/job/step",
            "/",
            V2,
            {
                "slice/job/step/memory.max": "max",
                "slice/job/memory.max": "5000",
                "slice/memory.max": "9000",
                "slice/job/step/cpu.max": "max 100000",
                "slice/cpu.max": "150000 100000",
            },
        ),
        ("0::/", "/", V2, {"memory.max": "5000", "cpu.max": "200000 100000"}),
        *(
            (
                "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n0::/",
                root,
                V1,
                {
                    f"memory/{own}memory.limit_in_bytes": "5000",
                    f"cpu/{own}cpu.cfs_quota_us": "200000",
                    f"cpu/{own}cpu.cfs_period_us": "100000",
                },
            )
            for root, own in (("/", "docker/"), ("/docker/a", ""))
        ),
    ],
)
def test_the_limits_of_control_groups(tmp_path, write, monkeypatch, groups, root, mounts, files):
    write("self/cgroup", groups + "\n")
    write("self/mountinfo", f"1 1 0:1 {root} " + mounts.format(tmp_path / "fs", root) + "\n")
    for name, value in files.items():
        write(f"fs/{name}", value + "\n")
    monkeypatch.setattr(cgroups, "_PROCESS", tmp_path / "self")
    assert (min(cgroups.memory_limits()), min(cgroups.cpu_limits())) == (5000, 2)


SCRIPT = """
import multiprocessing, random, ncdcli
def work(_):
    texts = [random.Random(n).randbytes(3000).hex() for n in range(25)]
    return ncdcli.matrix(texts, compressor="lzma", jobs=2).shape
"""


@pytest.mark.parametrize(
    ("method", "call"),
    [
        ("spawn", "work(0)"),
        ("fork", "multiprocessing.get_context('fork').Pool(1).apply(work, [0])"),
    ],
)
def test_the_api_needs_no_main_guard_and_works_in_a_pool(tmp_path, write, method, call):
    script = tmp_path / write("script.py", f"{SCRIPT}print({call})")
    env = os.environ | {"NCD_START_METHOD": method, "PYTHONWARNINGS": "ignore"}
    done = subprocess.run([sys.executable, script], env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("(25, 25)\n", "")
