"""Timing whole processes, and the table of results."""

import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

NCD = str(Path(sys.executable).with_name("ncd"))
HERE = Path(__file__).parent
SETS = [
    *("r8", "ohsumed", "20news", "agnews", "banking77", "trec", "mr", "tweet_sentiment"),
    *("thucnews", "masakhanews_run"),
]
TIMED_SETS = SETS[:4]
# The sets in `joins` that hold Wikipedia's titles. Most have too few queries to be judged alone.
TITLE_SETS = [
    *("award", "drug", "election", "enzyme", "hospital"),
    *("monarch", "museum", "song", "stadium", "wrestler"),
]
MIXED_SETS = {  # tables of mixed columns: the files to train and to test on, and the label's column
    "games": ("train.csv", "test.csv", "Genre"),
    "midwest": ("train.csv", "test.csv", "Census_Region"),
    "adult": ("adult.data", "adult.test", "15"),
}


@dataclass
class Run:
    seconds: float
    megabytes: float  # peak resident memory of all its processes
    output: Path
    cpu_seconds: float

    @property
    def rows(self):
        return [line.split("\t") for line in self.output.read_text().split("\n")[:-1]]

    def column(self, at=0):
        return [row[at] for row in self.rows]


def _watch(process, peak, done):
    while not done.wait(0.1):
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak[0] = max(peak[0], sum(member.memory_info().rss for member in family))


class Bench:
    def __init__(self, data, scratch):
        self.data, self.scratch = data, scratch

    def _once(self, command, stdin, env):
        output = Path(tempfile.mkstemp(dir=self.scratch)[1])
        # A small launcher measures the command, which would otherwise inherit our own peak memory.
        launcher = [sys.executable, "-S", HERE / "launch.py", f"{output}.used"]
        with output.open("wb") as sink, open(stdin or os.devnull, "rb") as source:
            arguments = [str(part) for part in (*launcher, *command)]
            process = psutil.Popen(arguments, stdin=source, stdout=sink, env=env)
            peak, done = [0], threading.Event()
            threading.Thread(target=_watch, args=(process, peak, done)).start()
            status = process.wait()
            done.set()
        if status:
            raise subprocess.CalledProcessError(status, arguments)
        seconds, kilobytes, cpu_seconds = map(float, Path(f"{output}.used").read_text().split())
        return Run(seconds, max(peak[0], kilobytes * 1024) / 1e6, output, cpu_seconds)

    def time(self, *command, stdin=None, env=None, budget=3):
        """The median run of as many, up to 21, as fit in `budget` seconds.

        A first run warms the caches, and counts only if it took five times the budget. With no
        budget, it is the only one.
        """
        first = self._once(command, stdin, env)
        if budget is None or first.seconds > 5 * budget:
            return first
        started, runs = time.perf_counter(), []
        while not runs or (time.perf_counter() - started < budget and len(runs) < 21):
            runs.append(self._once(command, stdin, env))
        return sorted(runs, key=lambda run: run.seconds)[(len(runs) - 1) // 2]

    def ncd(self, *arguments, **options):
        return self.time(NCD, *arguments, **options)

    def once(self, *arguments):
        return self.ncd(*arguments, budget=None)

    def peer(self, name, *arguments, **options):
        return self.time(sys.executable, HERE / "peers", name, *arguments, **options)

    def python(self, script, **options):
        return self.time(sys.executable, "-c", script, **options)

    def split(self, name):
        return self.data / name / "train.tsv", self.data / name / "test.tsv"

    def classify(self, name, *options, budget=3):
        train, test = self.split(name)
        return self.ncd("classify", "--train", train, *options, stdin=test, budget=budget)

    def accuracy(self, run, name):
        truth = read_labelled(self.split(name)[1])[0]
        return sum(map(str.__eq__, run.column(), truth)) / len(truth)

    def write(self, name, content):
        path = self.scratch / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def write_lines(self, name, texts):
        return self.write(name, "".join(f"{text}\n" for text in texts))

    def sample(self, name, part, count):
        """The labels of some shuffled rows of a set, and a file of their texts."""
        rows = list(zip(*read_labelled(self.data / name / f"{part}.tsv"), strict=True))
        labels, texts = zip(*random.Random(0).sample(rows, min(count, len(rows))), strict=True)
        return labels, self.write_lines(f"{name}.txt", texts)

    def scaled(self, peer, name, queries):
        """A slow peer's time on a whole test set, from runs on no query and on an even sample.

        Also gives its answers, by row.
        """
        train, test = self.split(name)
        lines = test.read_bytes().splitlines(keepends=True)
        rows = [i * len(lines) // queries for i in range(queries)]
        fixed, part = (
            self.peer(peer, train, self.write("some.tsv", b"".join(kept)), budget=None)
            for kept in ([], map(lines.__getitem__, rows))
        )
        whole = fixed.seconds + (part.seconds - fixed.seconds) * len(lines) / queries
        return whole, dict(zip(rows, part.column(), strict=True))


def read_labelled(path):
    with open(path, encoding="utf-8", newline="\n") as rows:
        return tuple(zip(*(row.rstrip("\n").split("\t", 1) for row in rows), strict=True))


def seconds(value):
    return f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s"


def against(ours, theirs):
    return f"{ours:.3f} against {theirs:.3f}"


def versus(job, ours, peer, theirs, check):
    """A row of the speed table."""
    ratio = theirs / ours
    lead = f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2g}×"
    return job, seconds(ours), peer, seconds(theirs), lead, check


VERSUS = ("Job", "ncd", "Peer", "Its time", "Lead", "Check")
