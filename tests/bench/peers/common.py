"""What the peers share."""

import zlib
from multiprocessing import get_context

GZIP, RAW = 31, -15  # as zlib's `wbits`
shared = {}  # inherited by forked workers


def labelled(path):
    with open(path, encoding="utf-8", newline="\n") as rows:
        pairs = [row.rstrip("\n").split("\t", 1) for row in rows]
    return [label for label, _ in pairs], [text for _, text in pairs]


def on_all_cores(function, items):
    with get_context("fork").Pool() as pool:
        return pool.map(function, items, chunksize=1 + len(items) // 500)


def gzip_size(data):
    return len(zlib.compress(data, 9, GZIP))


def primed_sizes(prefix, ys, wbits):
    """The prefix is compressed once, and zlib's state copied: the fastest published way."""
    primed = zlib.compressobj(9, zlib.DEFLATED, wbits)
    head, sizes = len(primed.compress(prefix)), []
    for y in ys:
        stream = primed.copy()
        sizes.append(head + len(stream.compress(y)) + len(stream.flush()))
    return sizes
