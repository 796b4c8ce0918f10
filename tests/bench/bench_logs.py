"""Templates of logs, beside Drain3."""

import random
import re
import statistics
from functools import partial

from harness import VERSUS, read_labelled, versus
from scoring import grouping_accuracy

_LONGEST = "Mac"  # of the ten systems it has the most templates, so it is also run 50 times over


def f1_of_new_kinds(truth, half, printed):
    """`printed` has rows of the second half. The first of each template that is new is right."""
    new = set(truth[half:]) - set(truth[:half])
    right = len(new & {truth[half + row] for row in printed})
    return 2 * right / (len(new) + len(printed)) if new or printed else 1


def _samples(bench, kind):
    return map(read_labelled, sorted(bench.data.glob(f"logs/*.{kind}.tsv")))


def log_templates(bench):
    yield "Mean over ten systems", "ncd", "Drain3", "Drain3 with masking"
    for kind, name in (("message", "messages"), ("raw", "raw lines")):
        grouping, novelty = [], []
        for truth, lines in _samples(bench, kind):
            path, half = bench.write_lines("log", lines), len(lines) // 2
            runs = [bench.once("cluster", path)]
            runs += [bench.peer("drain", path, masks, budget=None) for masks in ("none", "masks")]
            grouping.append([grouping_accuracy(truth, run.column()) for run in runs])
            old, new = (
                bench.write_lines("old", lines[:half]),
                bench.write_lines("new", lines[half:]),
            )
            dropped = bench.once("uniq", "-c", "template", new, "--against", old, "--duplicates")
            printed = [set(range(half)) - {int(row) - 1 for row in dropped.column()}]
            for groups in (run.column() for run in runs[1:]):
                firsts = {groups.index(group) for group in set(groups)}
                printed.append({row - half for row in firsts if row >= half})
            novelty.append([f1_of_new_kinds(truth, half, rows) for rows in printed])
        for what, scores in (("grouping accuracy", grouping), ("F1 for new kinds", novelty)):
            means = map(statistics.mean, zip(*scores, strict=True))
            yield f"{what}, {name}", *(f"{mean:.3f}" for mean in means)


def _other_digits(rng, match):
    return match[0][:-3] + str(rng.randrange(100, 1000))


def _long_log(bench, system, count):
    """A sample's real lines, drawn at random. Numbers too long to be a status get other digits."""
    rng = random.Random(0)
    rows = list(zip(*read_labelled(bench.data / f"logs/{system}.raw.tsv"), strict=True))
    truth, lines = zip(*rng.choices(rows, k=count), strict=True)
    text = re.sub(r"\d{4,}", partial(_other_digits, rng), "\n".join(lines))
    return truth, bench.write("long.log", text + "\n")


def log_speed(bench):
    yield VERSUS
    systems = sorted(path.name.partition(".")[0] for path in bench.data.glob("logs/*.raw.tsv"))
    for system in sorted(systems, key=lambda name: name == _LONGEST):
        truth, path = _long_log(bench, system, 200_000)
        ours, theirs = bench.ncd("cluster", path), bench.peer("drain", path, "none")
        a, b = (grouping_accuracy(truth, run.column()) for run in (ours, theirs))
        job = f"`cluster`, 200,000 lines of {system}"
        yield versus(job, ours.seconds, "Drain3", theirs.seconds, f"{a:.3f} against {b:.3f}")
    longer = bench.write("longer.log", path.read_bytes() * 50)
    stream = bench.ncd("uniq", "-c", "template", longer, "--against", path, budget=0)
    grouped = bench.once("cluster", longer)
    accuracy = grouping_accuracy(truth, grouped.column()[: len(truth)])
    for job, run, check in (
        ("cluster", grouped, f"{accuracy:.3f}"),
        ("uniq --against", stream, f"{len(stream.rows)} new kinds, of none"),
    ):
        job, check = f"`{job}`, 10,000,000 lines", f"{check}; {run.megabytes:,.0f} MB"
        yield versus(job, run.seconds, "Drain3*", 50 * theirs.seconds, check)


def log_alarm(bench):
    """Each sample is the history. The input is one line of each template, at another level."""
    yield "Over the systems that log `INFO`", "ncd", "Drain3"
    total, printed = 0, [0, 0]
    for truth, lines in _samples(bench, "raw"):
        kinds = dict(zip(truth, lines, strict=True)).values()
        changed = [line.replace(" INFO ", " CRITICAL ") for line in kinds if " INFO " in line]
        if not changed:
            continue
        old, new = bench.write_lines("old", lines), bench.write_lines("new", changed)
        both = bench.write_lines("both", [*lines, *changed])
        groups = bench.peer("drain", both, "none", budget=None).column()
        total += len(changed)
        printed[0] += len(bench.once("uniq", "-c", "template", new, "--against", old).rows)
        printed[1] += len(set(groups) - set(groups[: len(lines)]))
    yield f"printed, of {total} templates made `CRITICAL`", *map(str, printed)


TABLES = [log_templates, log_alarm, log_speed]
