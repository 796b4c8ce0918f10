"""Output never destroys an input, a log or another output, and never becomes an input."""

import errno
import fcntl
import os
import pty
import re
import subprocess
import termios
from collections import Counter
from contextlib import suppress

import pytest
from support import NCD, QUERIES, TRAIN, corpus, lines, tsv

from ncdcli.core.destination import destination

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs to give a file away")


@pytest.fixture
def shell(tmp_path):
    def run(script):
        env = os.environ | {"PATH": f"{os.path.dirname(NCD)}:{os.environ['PATH']}"}
        return subprocess.run(["bash", "-c", script], cwd=tmp_path, env=env, capture_output=True)

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "train --train t.tsv -o t.tsv",
        "train --train t.tsv -o link",
        "train --train - -o t.tsv < <(cat t.tsv)",
        "classify --train t.tsv q.txt -o ./q.txt",
        "classify --train t.tsv -o q.txt < q.txt",
        "classify --train t.tsv q.txt >> q.txt",
        "classify --model m q.txt -o m",
        "evaluate --train t.tsv --plot x.svg -o x.svg",
        "matrix d -o d/a.svg",
        "matrix d --plot d/a.svg",
        "matrix -i paths -o d/b <<< $'d/a.svg\\nd/b'",
        "matrix q.txt --checkpoint out -o out",
        "matrix q.txt --checkpoint d -o d/tiles.sqlite",
        "distance d/a.svg d/b -o d/b",
        "nearest q.txt --against t.tsv -o t.tsv",
    ],
)
def test_an_output_that_is_an_input_or_another_output_is_refused(ncd, write, shell, command):
    for name, source in (
        ("t.tsv", TRAIN),
        ("q.txt", QUERIES),
        ("d/a.svg", TRAIN),
        ("d/b", QUERIES),
    ):
        write(name, source.read_bytes())
    (ncd.folder / "link").symlink_to("t.tsv")
    if "--model" in command:
        ncd("train", "--train", TRAIN, "-o", "m")
    before, done = contents(ncd.folder), shell(f"ncd {command}")
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1), done.stderr
    assert contents(ncd.folder) == before


@pytest.mark.parametrize(
    "target", ["/dev/fd/1", "/dev/stdout", "/dev/stderr", "/dev/fd/3", "link", "log"]
)
def test_a_log_is_appended_to(ncd, write, shell, target):
    log = ncd.folder / write("log", "before\n")
    (ncd.folder / "link").symlink_to("/proc/self/fd/1")
    shell(f"{{ ncd distance --strings a a -o {target}; echo after; }} >> log 2>&1 3>&1")
    assert log.read_text() == "before\n0.000000\nafter\n"


def test_a_run_never_reads_its_own_outputs(ncd, write, shell):
    for name in "abc":
        write(f"d/{name}", name * 9)
    expected = ncd("matrix", "d").raw
    assert shell("ncd matrix d > d/shell.tsv; mv d/shell.tsv .").returncode == 0
    assert (ncd.folder / "shell.tsv").read_bytes() == expected
    for _ in range(2):
        ncd("matrix", "d", "-o", "d/out.tsv", "--plot", "d/out.svg", "--checkpoint", "d/tiles")
        assert (ncd.folder / "d/out.tsv").read_bytes() == expected
    shell("rm d/out.*")
    for _ in range(2):
        ncd("train", "--train", "d", "-o", "d/model")
    assert len(ncd("classify", "--model", "d/model", "--top", 9, input="a").rows[0]) == 7


def test_an_output_is_an_input_to_any_other_run(ncd, write):
    write("d/a", "one\n"), write("d/b", "two\n")
    for _ in range(2):
        ncd("uniq", "-i", "lines", "d", "-o", "d/clean.txt")
    assert ncd("cluster", "d").column(1) == ["d/a", "d/b", "d/clean.txt"]
    ncd("cluster", "d", "-o", write("clusters", "earlier"))
    assert "d/clean.txt" in (ncd.folder / "clusters").read_text()


@pytest.mark.parametrize("is_readable", [True, False])
def test_a_linked_file_is_written_without_fallocate(tmp_path, monkeypatch, is_readable):
    reserved = []

    def as_on_nfs(descriptor, start, size):
        if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDWR:
            raise OSError(errno.EBADF, "Bad file descriptor")
        reserved.append(size)

    monkeypatch.setattr(os, "posix_fallocate", as_on_nfs, raising=False)
    monkeypatch.setattr(os, "access", lambda path, mode: is_readable or mode != os.R_OK)
    (tmp_path / "out").write_text("old")
    os.link(tmp_path / "out", tmp_path / "other")
    with destination(str(tmp_path / "out")) as stream:
        stream.write(b"new, and longer")
    assert (tmp_path / "other").read_text() == "new, and longer"
    assert reserved == [15] * is_readable


def test_a_linked_file_may_be_write_only(ncd, write, shell):
    out = ncd.folder / write("out", "old")
    os.link(out, ncd.folder / "other")
    out.chmod(0o200)
    ordinary = "setpriv --bounding-set -dac_override,-dac_read_search" if os.geteuid() == 0 else ""
    assert shell(f"{ordinary} ncd distance --strings a a -o out").stderr == b""
    out.chmod(0o600)
    assert (ncd.folder / "other").read_text() == "0.000000\n"


def test_every_link_to_a_file_sees_the_output(ncd, write):
    os.link(ncd.folder / write("out", "earlier, and longer"), ncd.folder / "other")
    ncd("distance", "--strings", "a", "a", "-o", "out")
    assert (ncd.folder / "other").read_text() == "0.000000\n"


@as_root
def test_a_file_keeps_its_owner(ncd, write):
    out = ncd.folder / write("out", "earlier")
    os.chown(out, 1234, 5678)
    ncd("distance", "--strings", "a", "a", "-o", "out")
    assert (out.stat().st_uid, out.stat().st_gid, out.read_text()) == (1234, 5678, "0.000000\n")


def test_a_read_only_file_is_left_alone(ncd, write, shell):
    out = ncd.folder / write("out", "earlier")
    out.chmod(0o444)
    ordinary = "setpriv --bounding-set -dac_override" if os.geteuid() == 0 else ""
    done = shell(f"{ordinary} ncd compressors -o out")
    assert (done.stderr, out.read_text()) == (b"ncd: out: Permission denied\n", "earlier")


def on_terminal(ncd, *arguments):
    """What a command prints at 80 columns, without its colours."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (24, 80))
    seen = b""
    with ncd.start(*arguments, stdout=theirs, env={"TERM": "xterm"}), suppress(OSError):
        os.close(theirs)
        while True:
            seen += os.read(ours, 4096)
    os.close(ours)
    return re.sub(r"\x1b\[[\d;]*m", "", seen.decode())


@pytest.mark.parametrize(
    "job", ["ablate --axioms big --largest 99999", "evaluate --train t.tsv --confusion"]
)
def test_a_terminal_table_holds_every_cell(ncd, write, job):
    texts, labels = corpus(600, classes=40, length=30)
    write("big", lines(texts))
    write("t.tsv", tsv(texts, [f"class_number_{label}" for label in labels]))
    shown = on_terminal(ncd, *job.split(), "-f", "table")
    assert max(map(len, shown.splitlines())) <= 80
    assert Counter(ncd(*job.split()).out.split()) <= Counter(shown.split())


def test_a_plot_is_silent_without_a_home_and_has_plain_numbers(ncd, write):
    env = {"HOME": "/proc/nowhere"}
    ncd("cluster", QUERIES, "--plot", "tree.svg", env=env)
    ncd("ablate", "--axioms", TRAIN, "--largest", 1500, "--plot", "axioms.svg", env=env)
    assert "mathdefault" not in (ncd.folder / "axioms.svg").read_text()


def test_a_view_changes_no_cluster(ncd, write):
    job = "cluster", write("texts", lines(corpus(200)[0]))
    plain = ncd(*job)
    assert ncd(*job, "--plot", "tree.svg").out == plain.out
    in_tree = re.findall(r"(?m)─ (\d+) .* \[(\d+)\]$", ncd(*job, "-f", "tree").out)
    assert dict(in_tree) == {name: cluster for cluster, name in plain.rows}


def test_an_output_that_was_since_changed_is_an_input(ncd, write):
    write("d/a", "one"), write("d/b", "two")
    ncd("matrix", "d", "-o", "d/c")
    write("d/c", "my own data")
    assert ncd("matrix", "d").rows[0] == ["id", "d/a", "d/b", "d/c"]
    ncd.fails("matrix", "d", "-o", "d/c", status=2)
