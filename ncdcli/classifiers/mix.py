"""`mix`: a trained linear blend of phrase margins, PPM code lengths and the neighbours' vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ncdcli.arrays import Array
from ncdcli.classifiers import phrase_knn, ppm
from ncdcli.classifiers.base import Fitted, Training
from ncdcli.classifiers.blend import Blend, Poll
from ncdcli.classifiers.margins import Margins
from ncdcli.classifiers.phrase_knn import PhraseKnn
from ncdcli.classifiers.ppm import Ppm
from ncdcli.errors import DataError
from ncdcli.items import Item

# The margins, the two terms of PPM, then the terms of the vote.
_USUAL_WEIGHTS = np.array([2.0, 0.1, -0.1, 0.6, -0.1, 0.35, 0.03, -0.1])
_MOST_CLASSES = 5000  # with more, the margins have room for too few phrases to earn their minutes


@dataclass
class Mix(Blend):
    margins: Margins
    ppm: Ppm
    knn: PhraseKnn
    weights: Array

    pull = np.array([10.0, 30.0, 30.0, *phrase_knn.PULL])
    never_negative = (1,)  # the class that codes a text best must not lose by it

    def effort(self, nbytes: int) -> int:
        return self.ppm.effort(nbytes) + self.knn.effort(nbytes)

    def poll(self, items: Sequence[Item]) -> Poll:
        queries = self.knn.references.encode(items)
        vote, codes = self.knn.poll_encoded(queries), self.ppm.poll(items)
        margins = self.margins.score(queries.phrases.rows)
        terms = np.concatenate([margins[None], codes.terms[::2], vote.terms])
        return Poll(terms, vote.cues, vote.familiarity, vote.neighbours)

    def explain(self, item: Item, label: int, neighbours: Array | None) -> list[str]:
        vocabulary = self.knn.references.index.vocabulary
        text, hashes, starts, ends = vocabulary.scheme.locate(item)
        weights = self.margins.lead(vocabulary.ids(hashes), label)
        return vocabulary.scheme.quote(text, starts, ends, weights)


def fit(training: Training) -> Fitted:
    if training.classes > _MOST_CLASSES:
        raise DataError(
            f"{training.records.source}: {training.classes:,} classes, past the limit of "
            f"{_MOST_CLASSES:,} for -m mix; use -m knn"
        )
    spread, folds = training.workers.map, training.folds()
    labellings = training.labellings(folds)
    codes = [ppm.build(training, labels) for labels in labellings]
    index = phrase_knn.index_of(training)
    votes = phrase_knn.price_all(training, index, folds)
    train = partial(Margins.train, index, training.classes, training.settings.seed)
    margins = spread(train, labellings, "training margins", threads=True)
    # With few rows in each class the margins know little, and the vote keeps its own weights.
    scarcity = min(5 * training.classes / len(training.items), 1)
    alone = np.r_[_USUAL_WEIGHTS[:3], votes[0].weights]
    usual = _USUAL_WEIGHTS + scarcity * (alone - _USUAL_WEIGHTS)
    parts = zip(margins, codes, votes, strict=True)
    model, *blind = (Mix(*three, usual) for three in parts)
    return model.tuned(training, folds, blind)
