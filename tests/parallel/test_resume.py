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


def whole_json(path):
    with suppress(OSError, ValueError):  # not yet written
        return json.loads(path.read_text())
    return None


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self):
        """The scheduler picks its own ports, since one that we found free could be taken first."""
        file = self.folder / "scheduler.json"
        self.run("scheduler", "--port", "0", "--scheduler-file", file)
        identity = wait_for(lambda: whole_json(file))
        self.address = identity["address"]
        self.dashboard = f"127.0.0.1:{identity['services']['dashboard']}"

    def run(self, *arguments):
        loopback = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"
        command = [Path(sys.executable).with_name("dask"), *arguments, *loopback]
        env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        self.processes.append(subprocess.Popen(command, env=env))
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
        single = "--no-nanny", "--nthreads", "1"
        workers = [self.run("worker", self.address, *single, *options) for _ in range(count)]
        wait_for(lambda: self.count("workers") == count)
        return workers


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    try:
        cluster.start()
        yield cluster
    finally:
        for process in cluster.processes:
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
