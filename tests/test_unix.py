"""Every subcommand under signals, closed pipes, full disks, bare environments and limits."""

import gzip
import os
import pty
import random
import resource
import shutil
import signal
import sys
import termios
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support import ANSWERS, QUERIES, ROOT, TEST, TRAIN, corpus, lines, tsv, wait_for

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


def are_gone(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return not any(map(alive, processes))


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
    assert (process.wait(10), process.stderr.read()) == (128 + number, b"")
    wait_for(lambda: are_gone(workers), 10)
    assert is_untouched(ncd.folder)


def test_a_signal_ends_one_long_compression(ncd, write):
    big = write("big", random.Random(0).randbytes(60_000_000))  # lzma needs most of a minute
    with ncd.start("distance", big, big, "-c", "lzma", "-j", 1, "-o", "out") as process:
        wait_for(lambda: sum(psutil.Process(process.pid).cpu_times()[:2]) > 1)
        process.terminate()
        assert process.wait(5) == 143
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
    assert "out: File too large" in ncd.fails(
        command, *QUICK[command], "-o", "out", preexec_fn=shrink
    )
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
