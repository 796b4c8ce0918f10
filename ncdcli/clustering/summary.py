"""Finds the phrases that distinguish a cluster from the rest of its collection."""

from collections.abc import Sequence

import numpy as np

from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.quoting import quote_phrases
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core.arrays import Array
from ncdcli.core.items import content
from ncdcli.core.records import Records
from ncdcli.parallel.workers import Workers

# An index holds only hashes, so the words are looked up in this much of a cluster's text.
_QUOTED_MEMBERS = 40
_QUOTED_BYTES = 4096


def _log_ratios(index: Index, frequencies: Array, members: Array) -> tuple[Array, Array]:
    """Return a cluster's sorted phrase ids, and log2 of how much likelier each is inside it."""
    phrases = np.concatenate([index.rows.row(row) for row in members])
    ids, inside = np.unique(phrases, return_counts=True)
    others = index.rows.row_count - len(members)
    share_outside = (frequencies[ids] - inside + 1) / (others + 2)  # by Laplace's rule
    bits = np.log2(inside / len(members) / share_outside).clip(0)
    return ids, bits * (inside >= min(len(members), 2))


def telling_phrases(
    records: Records, clusters: Sequence[Array], workers: Workers
) -> list[list[str]]:
    index = Index.build(records.items, Scheme.choose(records.items, records.kind), workers)
    frequencies = index.frequencies
    phrases = []
    for members in clusters:
        ids, bits = _log_ratios(index, frequencies, members)
        quoted = members[:: len(members) // _QUOTED_MEMBERS + 1]
        sample = b" . ".join(content(records.items[row], _QUOTED_BYTES) for row in quoted)
        located = index.scheme.locate(sample)
        found = index.vocabulary.ids(located.hashes)
        places = np.minimum(np.searchsorted(ids, found), len(ids) - 1)
        weights = np.where(ids[places] == found, bits[places] ** 2, 0)
        phrases.append(quote_phrases(index.scheme, located, weights))
    return phrases
