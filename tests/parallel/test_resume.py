"""`--checkpoint`, and `--scheduler` against a real cluster on loopback."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import urllib.request
from contextlib import closing, suppress
from pathlib import Path

import pytest
from support import QUERIES, TEST, TRAIN, corpus, lines, tsv, wait_for

import ncdcli
from ncdcli.core.items import File
from ncdcli.parallel import remote
from ncdcli.parallel.workers import Workers

JOBS = {
    "matrix": "matrix texts.txt -c lzma",
    "nearest": "nearest texts.txt -c lzma -k 3",
    "cluster": "cluster texts.txt -c lzma -k 4 -m average",
    "ablate": "ablate --train texts.tsv -c lzma --vary k=1,3 --per-item",
}


@pytest.fixture(autouse=True)
def texts(write):
    data = corpus(200, length=30)
    write("texts.txt", lines(data[0]))
    write("texts.tsv", tsv(*data))


def saved(folder):
    """The row number of each saved tile, by its key. Writing one again would renumber it."""
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{folder}/c/tiles.sqlite?mode=rw", uri=True)) as database,
    ):
        return dict(database.execute("select key, rowid from done"))
    return {}


@pytest.mark.parametrize("command", JOBS)
def test_a_killed_job_redoes_only_unfinished_tiles(ncd, command):
    job = [*JOBS[command].split(), "--checkpoint", "c"]
    with ncd.start(*job, "-j", 1) as process:
        wait_for(lambda: len(saved(ncd.folder)) >= 3)
        process.kill()
    before = saved(ncd.folder)
    assert ncd(*job).raw == ncd(*job[:-2]).raw
    after = saved(ncd.folder)
    assert before.items() < after.items()
    assert ncd(*job).raw and saved(ncd.folder) == after


@pytest.mark.parametrize("command", ["matrix", "nearest"])
def test_changes_never_meet_stale_tiles(ncd, write, command):
    texts = corpus(5)[0]
    for options in (
        "-c gzip",
        "-c gzip:1",
        "-c gzip --metric cdm",
        "-c gzip --combiner concat",
        "",
        "-c gzip",
    ):
        texts[0] = texts[0][::-1] if options == "-c gzip" else texts[0]  # as long, under one name
        names = [write(f"f{at}", text) for at, text in enumerate(texts)]
        for extra in ([], ["--against", "f0", "--against", "f1"]):
            job = command, *names, *options.split(), *extra
            assert ncd(*job, "--checkpoint", "c").raw == ncd(*job).raw


def test_a_damaged_checkpoint(ncd, write):
    expected = ncd("matrix", QUERIES, "--checkpoint", "c").raw
    with closing(sqlite3.connect(ncd.folder / "c/tiles.sqlite")) as database, database:
        database.execute("update done set data = x'00'")
    assert ncd("matrix", QUERIES, "--checkpoint", "c").raw == expected
    write("c/tiles.sqlite", "not a database" * 99)
    assert "delete it" in ncd.fails("matrix", QUERIES, "--checkpoint", "c")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.dashboard = folder, [], f"127.0.0.1:{free_port()}"
        self.address = f"tcp://127.0.0.1:{free_port()}"
        self.run(
            "scheduler",
            "--port",
            self.address.rpartition(":")[2],
            "--dashboard-address",
            self.dashboard,
        )

    def run(self, *arguments):
        command = [Path(sys.executable).with_name("dask"), *arguments, "--host", "127.0.0.1"]
        env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        self.processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL, env=env))
        return self.processes[-1]

    def page(self, path):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.dashboard}/{path}", timeout=30) as answer:
            return answer.read()

    def count(self, name):
        with suppress(OSError):
            return json.loads(self.page("json/counts.json"))[name]
        return 0

    def add_workers(self, count, *options):
        quiet = "--no-nanny", "--nthreads", "1", "--dashboard-address", "127.0.0.1:0"
        workers = [self.run("worker", self.address, *quiet, *options) for _ in range(count)]
        wait_for(lambda: self.count("workers") == count)
        return workers


@pytest.fixture
def cluster(tmp_path):
    started = Cluster(tmp_path)
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def test_dask_gives_the_local_output_though_a_worker_dies(ncd, write, cluster):
    workers, remote = cluster.add_workers(2), ("--scheduler", cluster.address)
    assert b"bokeh" in cluster.page("status").lower()
    for job in (
        ["classify", "--train", TRAIN, QUERIES, "--explain"],
        ["classify", "--train", TRAIN, QUERIES, "-m", "dict"],
        ["evaluate", "--train", TRAIN, "--test", TEST],
        ["nearest", "texts.txt"],
        ["distance", TRAIN, TEST, QUERIES],
    ):
        assert ncd(*job, *remote).raw == ncd(*job).raw
    job = "matrix", write("more.txt", lines(corpus(400, length=30)[0])), "-c", "lzma"
    with ncd.start(*job, *remote) as process:
        wait_for(lambda: cluster.count("processing") >= 4)
        workers[0].kill()
        assert process.communicate(timeout=170) == (ncd(*job).raw, b"")
    with ncd.start(*job, *remote) as process:
        wait_for(lambda: cluster.count("processing") >= 2)
        cluster.processes[0].kill()
        assert process.wait(120) == 1 and b"lost the scheduler" in process.stderr.read()


def test_a_worker_with_another_compressor_is_refused(ncd, cluster):
    cluster.add_workers(1, "--preload", "import zlib\nzlib.ZLIB_RUNTIME_VERSION = '0.9'\n")
    assert "zlib 0.9" in ncd.fails("matrix", QUERIES, "--scheduler", cluster.address)


def test_no_scheduler(ncd):
    assert "no scheduler" in ncd.fails("matrix", QUERIES, "--scheduler", f"127.0.0.1:{free_port()}")


def test_a_silent_scheduler_has_a_time_limit(cluster, monkeypatch):
    cluster.add_workers(1)
    monkeypatch.setattr(remote, "_SILENCE_SECONDS", 1)
    with Workers(scheduler=cluster.address).pool(len, releases_gil=False) as pool:
        assert list(pool.map(["abc"], "")) == [3]
        cluster.processes[0].send_signal(signal.SIGSTOP)
        with pytest.raises(ncdcli.NcdError, match="has not answered for 1 seconds"):
            list(pool.map(["abcd"], ""))


def test_an_error_of_ours_is_not_blamed_on_the_scheduler(cluster):
    cluster.add_workers(1)
    pool = Workers(scheduler=cluster.address).pool(len, releases_gil=False)
    with pool, pytest.raises(FileNotFoundError):
        list(pool.map([File("gone", 5)], ""))
