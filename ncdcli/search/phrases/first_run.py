"""Runs a tiny search to compile the slowest kernel of a first run: see `compile_aside`."""

import gc

import numpy as np

from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.compressors.phrase.vocabulary import Vocabulary
from ncdcli.core.arrays import Ragged
from ncdcli.search.phrases.budgeted import Budget
from ncdcli.search.phrases.search import PhraseSearch

if __name__ == "__main__":
    gc.disable()
    rows = Ragged(np.arange(2), np.zeros(1, np.int32))
    index = Index(Scheme(), Vocabulary(np.zeros(8, np.uint64), 1), rows, np.zeros(1, np.uint8))
    references = PhraseReferences.by_count(index)
    search = PhraseSearch(references, "ncd", Budget(1, 1, 1, 1))
    search.find_encoded(references.as_queries(0, 1), k=1)
