"""Why a query's neighbours chose a label, in the query's own words."""

import numpy as np

from ncdcli.compressors.phrase.quoting import quote_phrases
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item

_RIVAL_WEIGHT = 0.5  # a word that both sides hold still says something


def shared_words(
    references: PhraseReferences, item: Item, neighbours: Array, are_allies: Array
) -> list[str]:
    """The words that an item shares with the neighbours that have the label, and not the rest."""
    index = references.index
    located = index.scheme.locate(item)
    ids = index.vocabulary.ids(located.hashes)
    holds = np.array([np.isin(ids, index.rows.row(row)) for row in neighbours])
    lead = holds[are_allies].sum(axis=0) - _RIVAL_WEIGHT * holds[~are_allies].sum(axis=0)
    weights = references.costs[ids] * np.sqrt(np.maximum(lead, 0))
    return quote_phrases(index.scheme, located, weights)
