"""What each format of output costs."""

import csv
import io

from harness import HERE, read_labelled, seconds

_QUERIES = 200_000  # enough that the start of a run hardly counts


def _table(bench):
    """Tweets, which are short and often need quotes, so that writing counts for the most."""
    texts = read_labelled(bench.split("tweet_sentiment")[0])[1]
    rows = ((row, "2026-01-05", texts[row % len(texts)], "-41.20") for row in range(_QUERIES))
    csv.writer(out := io.StringIO()).writerows([("id", "date", "text", "amount"), *rows])
    return bench.write("queries.csv", out.getvalue())


def output_formats(bench):
    yield "Columns", "Format", "Processor time", "Speed against TSV", "Memory"
    train = HERE.parent.parent / "docs/examples/train.tsv"
    job = "classify", "--train", train, _table(bench), "-j", 1, "--header"
    for columns, suffixes in (
        ("label,confidence,id", ["tsv", "csv"]),
        ("record,label", ["tsv", "csv", "jsonl", "parquet", "xlsx"]),
    ):
        runs = {
            suffix: bench.ncd(*job, "--columns", columns, "-o", bench.scratch / f"out.{suffix}")
            for suffix in suffixes
        }
        for suffix, run in runs.items():
            speed = runs["tsv"].cpu_seconds / run.cpu_seconds
            cost = seconds(run.cpu_seconds), f"{speed:.2f}", f"{run.megabytes:,.0f} MB"
            yield f"`{columns}`", f"`.{suffix}`", *cost


TABLES = [output_formats]
