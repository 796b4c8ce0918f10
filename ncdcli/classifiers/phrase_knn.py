"""Nearest neighbours under `phrase`, with costs fitted to the labels: the default classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ncdcli.arrays import Array
from ncdcli.classifiers import ballots, votes
from ncdcli.classifiers.base import Fitted, Training
from ncdcli.classifiers.blend import Blend, Poll
from ncdcli.classifiers.class_table import ClassTable
from ncdcli.compressors import phrase_kernels
from ncdcli.compressors.phrase import Index, PhraseQueries, PhraseReferences
from ncdcli.compressors.phrases import LARGEST_CAP, Scheme
from ncdcli.engine.metrics import floor_of
from ncdcli.engine.neighbours import ExactSearch
from ncdcli.items import Item

# Constants were chosen by cross-validation on the training rows of the ten benchmark sets.
_K = 40
_CREDIT_POWER = 2
_PLAIN_K = 15
_SMOOTHING = 0.1  # pseudo-rows for each class, in what a phrase saves under a label

# The weights of the terms of the vote, and how firmly they hold. The terms are the logarithm of a
# label's credit, that credit, its plain vote, what it saves on the query, and its prior.
USUAL_WEIGHTS = np.array([1.0, 0.0, 0.8, 0.15, 0.0])
PULL = np.array([10.0, 10.0, 10.0, 100.0, 10.0])


@dataclass
class PhraseKnn(Blend):
    references: PhraseReferences
    labels: Array
    priors: Array
    savings: ClassTable  # what each phrase saves under each label
    rarities: Array
    metric: str
    k: int
    weighted: bool
    weights: Array

    pull = PULL

    @classmethod
    def price(cls, index: Index, training: Training, labels: Array) -> "PhraseKnn":
        """The model of the rows whose label is not -1."""
        kept, classes, phrases = labels >= 0, training.classes, index.vocabulary.size
        total = int(kept.sum())
        # The extra, empty tally is that of an unknown phrase.
        ends, capacity = np.zeros(phrases + 2, np.int64), len(index.holders)
        members, rows = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
        counts = np.zeros(classes, np.int32)
        phrase_kernels.tally(index.postings, labels, counts, (ends, members), rows)
        ends[-1] = ends[-2]
        priors = np.bincount(labels[kept], minlength=classes) / total
        mass = np.bincount(labels[kept], np.diff(index.rows.ends)[kept], classes)
        costs, rarities = np.empty(phrases + 1, np.int32), np.empty(phrases + 1, np.float32)
        # With few rows in each class, counts say little and rarity must say more.
        scarcity, savings = classes / total, np.empty(ends[-1], np.float32)
        smoothing = (_SMOOTHING + 4.5 * scarcity) * classes * mass / mass.sum()
        out = costs, rarities, savings
        phrase_kernels.price((ends, members), rows, total, priors, smoothing, scarcity / 10, out)
        references = PhraseReferences(index, costs)
        references.sizes[~kept] = np.nan
        settings = training.settings
        weighted = settings.vote != "majority"
        k = min(settings.k or (_K if weighted else _PLAIN_K), total)
        table = ClassTable.padded(ends, members[: ends[-1]], savings, classes)
        usual = USUAL_WEIGHTS + np.array([0, 0, 0, 2 * scarcity, 0])
        vote = settings.metric, k, weighted, usual if weighted else np.ones(1)
        counted = training.labels_for_sizes(labels)
        priors = np.bincount(counted[counted >= 0], minlength=classes) / (counted >= 0).sum()
        return cls(references, labels, priors, table, rarities, *vote)

    def effort(self, nbytes: int) -> int:
        return self.references.effort(nbytes) + 200 * self.k + 50 * len(self.priors)

    def poll(self, items: Sequence[Item]) -> Poll:
        return self.poll_encoded(self.references.encode(items))

    def poll_encoded(self, queries: PhraseQueries) -> Poll:
        found = ExactSearch(self.references, self.metric).find_encoded(queries, self.k)
        classes, labels = len(self.priors), self.labels[found.rows]
        saved, familiarity = self.savings.add_up(queries.phrases.rows), np.empty(len(labels))
        votes.known_share(queries.phrases.rows, self.rarities, familiarity)
        cues = np.column_stack([1 - found.distances[:, 0], familiarity])
        if not self.weighted:
            terms = ballots.counted(labels, np.ones(labels.shape), classes)[None]
            return Poll(terms, cues, familiarity, found)
        exact = found.distances <= floor_of(self.metric)
        weights = ballots.closeness(found.distances, exact, _CREDIT_POWER)
        credit = ballots.shares(labels, self._credit(queries, found.rows, weights), classes)
        terms = np.stack(
            [
                np.log(credit + 0.02),
                credit,
                ballots.shares(labels[:, :_PLAIN_K], weights[:, :_PLAIN_K], classes),
                saved / (3 * np.sqrt(np.diff(queries.phrases.ends)[:, None])),
                np.broadcast_to(np.log(self.priors), saved.shape),
            ]
        )
        return Poll(terms, cues, familiarity, found, eligible=credit > 0)

    def _credit(self, queries: PhraseQueries, neighbours: Array, weights: Array) -> Array:
        most = int(np.diff(queries.phrases.ends).max())
        slots, index = 8 << most.bit_length(), self.references.index
        scratch = (
            np.full(slots, -1, np.int32),
            np.empty(slots),
            np.empty(most, np.int32),
            np.empty(min(most * self.k, len(index.holders)) + 1, np.int32),
            np.zeros(self.k + 1, np.int64),
        )
        credit, costs = np.empty(weights.shape), self.references.costs
        votes.share_credit(
            queries.phrases.rows, index.rows.rows, costs, neighbours, weights, scratch, credit
        )
        # A long row holds many phrases by chance, so credit counts as a share of the row.
        return credit / self.references.sizes[neighbours].clip(1)

    def explain(self, item: Item, label: int, neighbours: Array | None) -> list[str]:
        assert neighbours is not None
        return self.references.quote_shared(item, neighbours, self.labels[neighbours] == label)


def price_all(training: Training, index: Index, folds: list[Array]) -> list[PhraseKnn]:
    """The model of all rows, then one without each fold: costs leak the labels that they saw."""
    price = partial(PhraseKnn.price, index, training)
    return list(training.workers.map(price, training.labellings(folds), "pricing", threads=True))


def index_of(training: Training) -> Index:
    scheme = Scheme.choose(training.items, training.uncut_bytes)
    index = Index.build(training.items, training.workers.map, scheme)
    if training.records.stretches:  # a query may be a whole book or genome, unlike any row
        scheme.cap = LARGEST_CAP
    return index


def fit(training: Training) -> Fitted:
    folds = training.folds()
    model, *blind = price_all(training, index_of(training), folds)
    return model.tuned(training, folds, blind)
