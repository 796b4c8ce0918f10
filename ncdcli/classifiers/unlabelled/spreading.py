"""Guesses the labels of unlabelled texts.

**The algorithm.** Each text is joined to its nearest few. Labels, and a hint of what the labelled
rows alone say of every text, spread along those edges (Zhou et al., 2004). Naive Bayes then learns
from the soft labels which phrases go with which class, and its scores are a further hint for the
next round. So the graph finds the topics, and the phrases carry them to texts that it misses.
"""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from ncdcli.classifiers.regression import softmax
from ncdcli.compressors.phrase.index import Index
from ncdcli.core.arrays import Array
from ncdcli.core.records import Records
from ncdcli.parallel.workers import Workers
from ncdcli.search.edges import Edges
from ncdcli.search.topics import topic_finder

# Tuned: see `scripts/tune.py`.
NEIGHBOURS = 12
ROUNDS = 3
CARRIED = 0.9  # of a label, along an edge
CENTRING = 0.5  # of each class's mean is taken off; all of it would force classes to one size
SHARPNESS = 7  # of the soft labels

_STEPS = 12  # of spreading
_FIRST_HINT, _LATER_HINT = 2, 3  # all the hints together, against all the labels
_LABELLED_WEIGHT = 10  # of a row, in naive Bayes
_BACKGROUND = 0.5  # of a class's phrases are taken to come from any text
_SEARCH_EFFORT = 0.3
_TILE_CLASSES = 16  # a cache line of each row
_TINY = 1e-9


def _standardised(scores: Array) -> Array:
    scores = scores - scores.mean(axis=1, keepdims=True)
    return scores / (scores.std() + _TINY)


def _spread(graph: csr_array, seeds: Array) -> Array:
    seeds = spread = np.ascontiguousarray(seeds)
    for _ in range(_STEPS):
        spread = CARRIED * (graph @ spread) + seeds
    return spread


def _naive_bayes(phrases: csr_array, shares: Array, soft_labels: Array) -> Array:
    """Each row's mean saving under each class."""
    counts = phrases.T @ np.ascontiguousarray(soft_labels)
    counts *= (1 - _BACKGROUND) / (counts.sum(axis=0) + _TINY)
    savings = np.log(counts / shares[:, None] + _BACKGROUND)
    return phrases @ savings / np.diff(phrases.indptr).clip(1).astype(np.float32)[:, None]


def _graph_of(records: Records, workers: Workers) -> csr_array:
    """Normalised, and with an equal say for each text."""
    count = len(records.items)
    edges = Edges.join(
        topic_finder(records, NEIGHBOURS, workers, _SEARCH_EFFORT).own_edges(workers)
    )
    weights = 1 - edges.distances
    weights /= np.bincount(edges.queries, weights, count)[edges.queries] + _TINY
    directed = csr_array((weights, (edges.queries, edges.references)), (count, count))
    both = directed + directed.T
    scale = sparse.diags_array(1 / np.sqrt(both.sum(axis=1) + _TINY))
    return csr_array(scale @ both @ scale, dtype=np.float32)


class Spreader:
    def __init__(self, records: Records, index: Index, workers: Workers) -> None:
        """`index` is of the same records."""
        self._workers = Workers(workers.jobs)
        self._graph = _graph_of(records, self._workers)
        offsets, ids = index.rows
        shared = np.flatnonzero(index.frequencies > 1)
        every = csr_array((np.ones(len(ids), np.float32), ids, offsets))
        self._phrases = every[:, shared]
        self._shares = (index.frequencies[shared] / max(self._phrases.nnz, 1)).astype(np.float32)

    def _by_classes(self, task: partial[Array], columns: Array) -> Array:
        count = max(-(-columns.shape[1] // _TILE_CLASSES), 2)
        tiles = np.array_split(columns, count, axis=1)
        return np.hstack(list(self._workers.map(task, tiles, "spreading", releases_gil=True)))

    def guesses(self, labelling: Array, scores: Array) -> Array:
        """A label for each row. `labelling` has -1 where it lacks one, and `scores` are hints."""
        is_known = labelling >= 0
        known = np.zeros(scores.shape, np.float32)
        known[is_known, labelling[is_known]] = 1
        hint_weight = float(is_known.mean()) / scores.shape[1] ** 0.5
        first_seeds = known + hint_weight * _FIRST_HINT * _standardised(scores.astype(np.float32))
        seeds, votes = first_seeds, np.zeros_like(known)
        for turn in range(ROUNDS):
            spread = self._by_classes(partial(_spread, self._graph), seeds)
            soft_labels = softmax(
                SHARPNESS * _standardised(spread - CENTRING * spread.mean(axis=0))
            )
            soft_labels[is_known] = _LABELLED_WEIGHT * known[is_known]
            votes += soft_labels * (turn in (0, ROUNDS - 1))
            if turn < ROUNDS - 1:
                task = partial(_naive_bayes, self._phrases, self._shares)
                hints = _standardised(self._by_classes(task, soft_labels))
                seeds = first_seeds + hint_weight * _LATER_HINT * hints
        return votes.argmax(axis=1).astype(np.int32)
