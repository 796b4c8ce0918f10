"""Mail, PDF and Word files."""

import os
import random
import sys
from pathlib import Path

from harness import HERE, VERSUS, against, read_labelled, versus

sys.path.append(str(HERE.parent))

import documents

MAKERS = {"txt": str.encode, "pdf": documents.pdf, "docx": documents.word}


def stories(bench, suffix, train_count, test_count):
    """Posts of 20news as files: a folder of classes, and a folder of queries with their labels."""
    for part, count in (("train", train_count), ("test", test_count)):
        rows = list(zip(*read_labelled(bench.data / f"20news/{part}.tsv"), strict=True))
        for number, (label, text) in enumerate(random.Random(0).sample(rows, count)):
            bench.write(f"{suffix}/{part}/{label}/{number}.{suffix}", MAKERS[suffix](text))
    return bench.scratch / suffix / "train", bench.scratch / suffix / "test"


def share_right(run):
    """Of rows that hold a label first and a path last."""
    return sum(row[0] == Path(row[-1]).parent.name for row in run.rows) / len(run.rows)


def document_files(bench):
    yield VERSUS
    peers = {"txt": "LinearSVC", "pdf": "PDFium, LinearSVC", "docx": "python-docx, LinearSVC"}
    for suffix, peer in peers.items():
        train, test = stories(bench, suffix, 2000, 1000)
        ours = bench.ncd("classify", "--train", train, test)
        theirs = bench.peer("documents_svm", train, test)
        check = against(share_right(ours), share_right(theirs))
        yield versus(f"3,000 `.{suffix}` files", ours.seconds, peer, theirs.seconds, check)


def _halves(bench):
    """The corpus in two random halves, each with a folder of ham and one of spam."""
    paths = sorted(Path(os.environ["SPAM_CORPUS"]).glob("*/[0-9]*"))
    random.Random(0).shuffle(paths)
    for number, path in enumerate(paths):
        label = "ham" if "ham" in path.parent.name else "spam"
        part = "train" if number % 2 else "test"
        bench.write(f"{part}/{label}/{path.name}", path.read_bytes())
    return bench.scratch / "train", bench.scratch / "test"


def spam(bench):
    train, test = _halves(bench)
    yield VERSUS
    ours = bench.ncd("classify", "--train", train, test)
    theirs = bench.peer("bogofilter", train, test, bench.scratch / "words")
    check = against(share_right(ours), share_right(theirs))
    yield versus("train, and classify all", ours.seconds, "bogofilter", theirs.seconds, check)
    model, one = bench.scratch / "spam.ncd", min((test / "spam").iterdir())
    bench.once("train", "--train", train, "-o", model)
    ours = bench.ncd("classify", "--model", model, stdin=one)
    theirs = bench.time("bogofilter", "-e", "-T", "-d", bench.scratch / "words", stdin=one)
    yield versus("one message, once trained", ours.seconds, "bogofilter", theirs.seconds, "")


TABLES = [document_files, spam]
