"""Paths and seeded data that the tests share."""

import gzip
import os
import random
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from ncdcli.parallel.workers import Workers

ROOT = Path(__file__).parent.parent
NCD = os.environ.get("NCD_UNDER_TEST") or str(Path(sys.executable).with_name("ncd"))
TRAIN, TEST, QUERIES = (ROOT / "docs/examples" / n for n in ("train.tsv", "test.tsv", "test.txt"))
ANSWERS = ["billing", "shipping", "account", "bug"]
INLINE = Workers(1)


def words(rng, count):
    letters = "eeettaaooiinnsshrdlucmfwypgb"
    return ["".join(rng.choices(letters, k=rng.randint(3, 8))) for _ in range(count)]


def corpus(rows, seed=0, classes=4, signal=0.3, length=14):
    """Texts and labels. A word is one of its class's own with probability `signal`."""
    fixed, rng = random.Random(99), random.Random(seed)
    common, topics = words(fixed, 300), [words(fixed, 40) for _ in range(classes)]
    codes = [row % classes for row in range(rows)]
    texts = [
        " ".join(rng.choice(topics[c] if rng.random() < signal else common) for _ in range(length))
        for c in codes
    ]
    return texts, [f"c{code}" for code in codes]


def tagged(rows, seed=0):
    """Texts, and a list of one to three labels for each."""
    rng = random.Random(seed)
    texts, labels = corpus(3 * rows, seed, classes=7, signal=0.6, length=6)
    chosen = [rng.sample(range(len(texts)), rng.randint(1, 3)) for _ in range(rows)]
    return (
        [" ".join(texts[at] for at in some) for some in chosen],
        [sorted({labels[at] for at in some}) for some in chosen],
    )


def tsv(texts, labels):
    return "".join(f"{label}\t{text}\n" for text, label in zip(texts, labels, strict=True))


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


def edited(data, changes, seed=0):
    rng, copy = random.Random(seed), bytearray(data)
    for position in rng.sample(range(len(copy)), changes):
        copy[position] ^= rng.randrange(1, 256)
    return bytes(copy)


def gzip_ncd(x, y, separator=b" "):
    """The gzip paper's distance, as its authors compute it."""
    cx, cy, cxy = (len(gzip.compress(data, 9)) for data in (x, y, x + separator + y))
    return (cxy - min(cx, cy)) / max(cx, cy)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def are_gone(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return not any(map(alive, processes))


def opposite(letters):
    return letters.translate(str.maketrans("ACGT", "TGCA"))[::-1]


STORED_MODELS = sorted((ROOT / "tests/fixtures/models").glob("*/*/*.ncd.gz"))
STORED_INDEXES = sorted((ROOT / "tests/fixtures/indexes").glob("*/*/index.ncdx.gz"))


def model_name(path):
    return "-".join(path.parts[-3:]).removesuffix(".ncd.gz")


def queries_of(model):
    [queries] = model.parent.glob("queries*")
    return queries
