"""Large inputs, more workers, and Dask."""

import random
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from bench_tables import large_table
from harness import HERE, read_labelled, seconds


def large_training(bench, count):
    """Rows of agnews spliced from three of one class, with a new word, so the vocabulary grows."""
    rng, classes = random.Random(count), {}
    for label, text in zip(*read_labelled(bench.split("agnews")[0]), strict=True):
        classes.setdefault(label, []).append(text.split())
    rows = []
    for label in rng.choices(list(classes), k=count):
        a, b, c = rng.choices(classes[label], k=3)
        words = [*a[: len(a) // 3], *b[len(b) // 3 : -len(b) // 3], *c[-len(c) // 3 :]]
        rows.append(f"{label}\t{' '.join(words)} n{rng.randrange(count)}\n")
    return bench.write(f"train{count}.tsv", "".join(rows))


def growth(job, small, large):
    cells = (f"{seconds(run.seconds)}, {run.megabytes:,.0f} MB" for run in (small, large))
    return (
        job,
        *cells,
        f"{large.seconds / small.seconds:.1f}×",
        f"{large.megabytes / small.megabytes:.2f}×",
    )


def scale(bench):
    yield "Job", "Small", "Large", "Time grows", "Memory grows"
    counts = 100_000, 1_000_000
    queries = bench.sample("agnews", "train", 10_000)[1]
    runs = (
        bench.ncd("classify", "--train", large_training(bench, n), queries, budget=1)
        for n in counts
    )
    yield growth("100,000 and 1,000,000 training rows, 10,000 queries", *runs)
    texts = read_labelled(bench.scratch / f"train{counts[1]}.tsv")[1]
    runs = [
        bench.ncd("cluster", bench.write_lines("texts.txt", texts[:n]), budget=1)
        for n in (3000, 30_000, 300_000)
    ]
    yield growth("`cluster` of 3,000 and 30,000 of those texts", *runs[:2])
    yield growth("`cluster` of 30,000 and 300,000", *runs[1:])
    job = "classify", "--metric", "heom", large_table(bench, 10_000)
    runs = (bench.ncd(*job, "--train", large_table(bench, n), budget=1) for n in counts)
    yield growth("100,000 and 1,000,000 rows of a table, by HEOM", *runs)
    texts = bench.sample("tweet_sentiment", "train", 10_000)[1].read_bytes()
    pipe = 'cat "$1" | "$2" classify --train "$3"'
    sample = Path(sys.executable).with_name("ncd"), HERE.parent.parent / "docs/examples/train.tsv"
    runs = (
        bench.time("sh", "-c", pipe, "sh", bench.write("q", texts * n), *sample, budget=1)
        for n in (5, 500)
    )
    yield growth("50,000 and 5,000,000 queries through a pipe", *runs)


def workers(bench):
    yield "`matrix -c lzma`", "Time", "Against `-j 2`", "Same output"
    small = "matrix", "-c", "lzma", bench.sample("r8", "train", 550)[1]
    two, one = (bench.ncd(*small, "-j", jobs, budget=0) for jobs in (2, 1))

    def row(name, run, base):
        same = run.output.read_bytes() == base.output.read_bytes()
        return (
            name,
            seconds(run.seconds),
            f"{run.seconds / base.seconds:.2f}×",
            "yes" if same else "no",
        )

    yield row("550 lines, `-j 1`", one, two)
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", Path(sys.executable).with_name("dask")
    large = "matrix", "-c", "lzma", bench.sample("r8", "train", 1400)[1]
    local = bench.ncd(*large, "-j", 2, budget=0)
    with ExitStack() as stack:
        for role in (
            ["scheduler", "--port", str(port)],
            *[["worker", address, "--nthreads", "1"]] * 2,
        ):
            command = [dask, *role, "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
            stack.callback(
                stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)).terminate
            )
        time.sleep(8)
        yield row(
            "1,400 lines, Dask with two workers",
            bench.ncd(*large, "--scheduler", address, budget=0),
            local,
        )


TABLES = [scale, workers]
