"""The phrases that tell a cluster from the rest of its collection."""

from collections.abc import Sequence

import numpy as np

from ncdcli.arrays import Array
from ncdcli.compressors.base import Spread
from ncdcli.compressors.phrase import Index
from ncdcli.items import Item, content

_QUOTED_MEMBERS, _QUOTED_BYTES = 40, 4096  # where the phrases are looked up as text


def telling_phrases(
    items: Sequence[Item], clusters: Sequence[Array], spread: Spread
) -> list[list[str]]:
    """A phrase counts by how much likelier it is in the cluster than outside, in bits."""
    index = Index.build(items, spread)
    vocabulary, everywhere = index.vocabulary, np.diff(index.posting_ends)
    phrases = []
    for members in clusters:
        ids, inside = np.unique(
            np.concatenate([index.rows.row(row) for row in members]), return_counts=True
        )
        outside = (everywhere[ids] - inside + 1) / (len(items) - len(members) + 2)
        bits = np.log2(inside / len(members) / outside).clip(0) * (inside >= min(len(members), 2))
        quoted = members[:: len(members) // _QUOTED_MEMBERS + 1]
        sample = b" . ".join(content(items[row], _QUOTED_BYTES) for row in quoted)
        text, hashes, starts, ends = vocabulary.scheme.locate(sample)
        found = vocabulary.ids(hashes)
        at = np.minimum(np.searchsorted(ids, found), len(ids) - 1)
        weights = np.where(ids[at] == found, bits[at] ** 2, 0)
        phrases.append(vocabulary.scheme.quote(text, starts, ends, weights))
    return phrases
