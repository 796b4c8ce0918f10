"""The published claims, on the tables of docs/claims.md."""

import json
import re
import statistics

from bench_compare import machine_code
from harness import seconds


def objects(run):
    return [json.loads(line) for line in run.output.read_text().splitlines()]


def oracle(bench):
    yield "r8, `-c gzip -k 2`", "Accuracy", "`oracle_ties`"
    train, test = bench.split("r8")
    options = "-c", "gzip", "-k", 2, "--oracle-ties"
    scores = dict(bench.ncd("evaluate", "--train", train, "--test", test, *options, budget=0).rows)
    yield "measured", scores["accuracy"], scores["oracle_ties"]


def stages(bench):
    run = bench.ncd("ablate", "-q", "--train", bench.split("r8")[0], "-f", "json", budget=0)
    rows = objects(run)
    yield f"r8, {rows[0]['note']}, {seconds(run.seconds)}", "Accuracy", "95% interval", "Ratio"
    for row in rows:
        ratio = f"{row['ratio']:.2f}" if row["ratio"] else ""
        yield (
            row["variant"],
            f"{row['accuracy']:.3f}",
            f"{row['low']:.2f} to {row['high']:.2f}",
            ratio,
        )


def eight_texts(bench):
    """Needs the article "LZ77 Is All You Need?" in a folder `background` beside the data."""
    names = ["gzip", "lz4", "lz77", "huffman", "bwt-mtf"]
    yield "Eight texts", *names
    for path in sorted(bench.data.parent.glob("background/000_*")):
        texts = re.findall(r'"""(.*?)"""', path.read_text(), re.S)
        rows = (json.dumps({"label": at // 2, "text": text}) for at, text in enumerate(texts))
        job = (
            "ablate",
            "--train",
            bench.write("eight.jsonl", "\n".join(rows)),
            "-k",
            1,
            "-f",
            "json",
        )
        run = bench.ncd(*job, "--vary", f"compressor={','.join(names)}", budget=0)
        yield "right", *(round(8 * row["accuracy"]) for row in objects(run))


def few_shots(bench):
    variants = "-c gzip", "-m bow"
    yield "5 shots, 10 trials", *(f"`{options}`" for options in variants)
    table = []
    for name in ("agnews", "20news", "banking77", "masakhanews_run"):
        train, test = bench.split(name)
        job = "evaluate", "-q", "--train", train, "--test", test, "--shots", 5
        table.append([float(bench.ncd(*job, *v.split(), budget=0).rows[0][1]) for v in variants])
        yield name, *(f"{score:.3f}" for score in table[-1])
    yield "mean", *(f"{statistics.mean(column):.3f}" for column in zip(*table, strict=True))


def axioms(bench):
    yield (
        "Compressor",
        "Self-distance at 4 KB",
        "At 1 MB",
        "Blind from",
        "Axioms broken at some size",
    )
    files = [bench.write(f"{n}.bin", machine_code()[n * 9_000_000 :][: 1 << 20]) for n in range(3)]
    rows = objects(bench.ncd("ablate", "--axioms", *files, "-f", "json", budget=0))
    for name in dict.fromkeys(row["compressor"] for row in rows):
        own = {row["size"]: row for row in rows if row["compressor"] == name}
        broken = ", ".join(sorted({axiom for row in own.values() for axiom in row["broken"]}))
        blind, distances = (
            own[4096]["blind_from"],
            (own[s]["self_distance"] for s in (4096, 1 << 20)),
        )
        yield (
            name,
            *(f"{d:.2f}" for d in distances),
            f"{blind:,}" if blind else "",
            broken or "none",
        )


TABLES = [oracle, stages, eight_texts, few_shots, axioms]
