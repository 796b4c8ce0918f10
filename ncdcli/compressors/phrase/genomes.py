"""The sketch of a whole genome, whether it is assembled or is a file of reads.

Every occurrence of each sampled k-mer is listed with its flanks, and the list is then sorted. A
k-mer that has different flanks in different places keeps none, since nothing says which copy to
compare with another genome's.

Reads hold each k-mer of their genome many times, and each error about once. So of reads, only the
k-mers and flanks that recur are kept.
"""

from collections.abc import Sequence

import numpy as np

from ncdcli.compressors.phrase import kmers
from ncdcli.compressors.phrase.cutting_kernels import ALL_HASHES
from ncdcli.compressors.phrase.kmers import NO_FLANK, KmerRules, KmerSketches
from ncdcli.core.arrays import GOLDEN, Array, Ragged, offsets_of
from ncdcli.core.items import Item, Reads
from ncdcli.core.jit import kernel, u64

_FULL_DEPTH = 64  # reads up to this deep give as large a sample as their genome would
_DEPTH_PER_ERROR = 5  # an error seldom recurs in over a fifth of the reads of its place
_MIN_RECURRING = 0.1  # of occurrences; with fewer, the reads hardly overlap and all are kept


def _are_solid(keys: Array) -> Array:
    """Whether each key occurs too often to be an error of reading."""
    _, distinct, counts = np.unique(keys, return_inverse=True, return_counts=True)
    counts = counts[distinct]
    recurring = counts[counts > 1]
    if len(recurring) <= _MIN_RECURRING * len(counts):
        return np.ones(len(keys), bool)
    return counts >= max(np.median(recurring) / _DEPTH_PER_ERROR, 2)


def _without_errors(hashes: Array, flanks: Array) -> tuple[Array, Array]:
    is_solid = _are_solid(hashes)
    hashes, flanks = hashes[is_solid], flanks[is_solid]
    rows = np.flatnonzero((flanks != NO_FLANK).all(axis=1))
    keys = (hashes[rows] ^ flanks[rows, 0]) * GOLDEN ^ flanks[rows, 1]
    flanks[rows[~_are_solid(keys)]] = NO_FLANK
    return hashes, flanks


def _distinct(hashes: Array, flanks: Array) -> tuple[Array, Array]:
    """The distinct hashes in order, each with its flanks if it has only one pair."""
    order = np.argsort(hashes)
    distinct = np.empty_like(hashes), np.empty_like(flanks)
    count = _merge(hashes, flanks, order, *distinct)
    return distinct[0][:count], distinct[1][:count]


@kernel
def _merge(hashes: Array, flanks: Array, order: Array, out_hashes: Array, out: Array) -> int:
    """Fill the outputs for `_distinct`, given the order of the hashes. Returns their length."""
    count, has_pair = 0, False
    for at in order:
        if count == 0 or hashes[at] != out_hashes[count - 1]:
            out_hashes[count], out[count, 0], out[count, 1] = hashes[at], NO_FLANK, NO_FLANK
            count, has_pair = count + 1, False
        left, right = flanks[at, 0], flanks[at, 1]
        if left == NO_FLANK or right == NO_FLANK:
            continue
        if has_pair and (left != out[count - 1, 0] or right != out[count - 1, 1]):
            left = right = NO_FLANK
        out[count - 1, 0], out[count - 1, 1], has_pair = left, right, True
    return count


def sketch(items: Sequence[Item], rules: KmerRules, caps: Array, min_levels: Array) -> KmerSketches:
    """Like `kmers.sketch`, for a list of one item."""
    [cap], are_reads = caps, isinstance(items[0], Reads)
    room = caps * _FULL_DEPTH if are_reads else caps
    rules = rules._replace(keeps_repeats=True)
    found = kmers.sketch(items, rules, room, min_levels, by_letters=True)
    hashes = found.hashes.values
    flanks = np.full((len(hashes), 2), NO_FLANK) if found.flanks is None else found.flanks
    if are_reads:
        hashes, flanks = _without_errors(hashes, flanks)
        found.known[:] = 1  # the end of a read hides nothing, since other reads cover it
    hashes, flanks = _distinct(hashes, flanks)
    while len(hashes) > cap:
        found.levels[0] += 1
        count = np.searchsorted(hashes, ALL_HASHES >> u64(found.levels[0]), side="right")
        hashes, flanks = hashes[: max(count, 1)], flanks[: max(count, 1)]
    row = Ragged(offsets_of([len(hashes)]), hashes)
    return found._replace(hashes=row, flanks=flanks if rules.flank else None)
