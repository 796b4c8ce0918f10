"""Joins the terms of three models, so that held-out rows weigh them all at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ncdcli.classifiers.base import Context, Fitted
from ncdcli.classifiers.knn import phrase as knn
from ncdcli.classifiers.linear import Evidence, LinearModel
from ncdcli.classifiers.margins import Hyperparameters, Margins, one_each
from ncdcli.classifiers.ppm import model as ppm
from ncdcli.classifiers.training import Training
from ncdcli.classifiers.views import Views
from ncdcli.compressors.phrase.quoting import quote_phrases
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item
from ncdcli.core.stored import Fields, Stored
from ncdcli.parallel.workers import Workers

# The means of the weights that the training rows of the benchmark sets choose.
_OWN_WEIGHTS = [1.0, 0.1, -0.1]  # of the margins, PPM's lead, and its bias for a class's bytes
_VOTE_WEIGHTS = knn.Terms(
    log_credit=0.6, credit=-0.3, plain_vote=0.35, savings=0.0, log_prior=-0.1, margin=1.0
)


@dataclass
class Mix(LinearModel):
    margins: Margins
    codes: ppm.Ppm
    neighbours: knn.PhraseKnn
    weights: Array
    views: Views | None = None

    regularisation = np.array([10.0, 30.0, 30.0, *knn.REGULARISATION])
    never_negative = (1,)  # the class that codes a text best must not lose by it
    has_neighbours = True

    @property
    def confidence_feature_count(self) -> int:
        return self.neighbours.confidence_feature_count

    def prepare(self, workers: Workers) -> None:
        self.neighbours.prepare(workers)

    def estimated_ns(self, nbytes: int) -> int:
        return self.codes.estimated_ns(nbytes) + self.neighbours.estimated_ns(nbytes)

    def evidence(self, items: Sequence[Item]) -> Evidence:
        queries = self.neighbours.references.encode(items)
        vote = self.neighbours.evidence_of_encoded(queries)
        code_lead, _prior, bytes_bias = self.codes.evidence(items).terms  # the vote has the prior
        terms = np.array([self.margins.score(queries.phrases), code_lead, bytes_bias, *vote.terms])
        return vote._replace(terms=terms, eligible=None)

    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        index = self.neighbours.index
        located = index.scheme.locate(item)
        weights = self.margins.lead(index.vocabulary.ids(located.hashes), label)
        return quote_phrases(index.scheme, located, weights)

    def store(self) -> Fields:
        return {
            "margins": self.margins.store(),
            "ppm": self.codes.store(),
            "knn": self.neighbours.store(),
            "weights": self.weights,
            "views": self.views.store() if self.views else None,
        }


def restore(stored: Stored, context: Context) -> Mix:
    neighbours = knn.restore(stored.part("knn"), context)
    phrases = neighbours.index.vocabulary.size
    return Mix(
        margins=Margins.restore(stored.part("margins"), phrases, context.classes),
        codes=ppm.restore(stored.part("ppm"), context),
        neighbours=neighbours,
        weights=stored.finite("weights", np.float64, len(_OWN_WEIGHTS) + len(neighbours.weights)),
        views=knn.restore_views(stored, context),
    )


def fit(training: Training) -> Fitted:
    folds = training.folds()
    labellings = training.labellings(folds)
    codes = [ppm.build(training, labelling) for labelling in labellings]
    votes = knn.build_each(training, labellings, is_thorough=True)
    knn.prepare_each(votes, training.workers)
    index = votes[0].index
    hyperparameters = Hyperparameters.usual(len(training.items), training.classes)
    train = partial(Margins.train, index, index.rarities(), training.classes, hyperparameters)
    lists = list(map(one_each, labellings))
    margins = training.workers.map(train, lists, "training margins", releases_gil=True)
    weights = np.array([*_OWN_WEIGHTS, *_VOTE_WEIGHTS[: len(votes[0].weights)]])
    parts = zip(margins, codes, votes, strict=True)
    model, *without_each_fold = (Mix(*three, weights) for three in parts)
    trainer = knn.view_trainer(training, folds, votes[0])
    return model.fitted(training, folds, without_each_fold, trainer)
