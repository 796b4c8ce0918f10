"""Several labels a row. Each label gets its own odds, from a few terms:

- its margin (`margins.py`), and how far that lies below the greatest
- the share of the nearest rows that have it, weighted by closeness, and the logarithm of that
- how much of its own name the query holds, and that times how often a row that does has the label
- how surely the query's most telling phrases go with it, and the logarithm of its share of the rows

The weights of the terms, which all labels share, are fitted on held-out rows.

A row with no labels has the class `NONE`, which is learnt like any other label.

A column of margins for each label would cost rows times labels, in time and in memory. So many
labels share a fixed number of columns, as in a count-min sketch: each label trains two of them, no
two labels have the same two, and a label's margin is the lesser of its two.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import methodcaller

import numpy as np
from scipy.sparse import csr_array

from ncdcli.classifiers.base import Context, Fitted, Model, Scores
from ncdcli.classifiers.knn import votes
from ncdcli.classifiers.knn.explanation import shared_words
from ncdcli.classifiers.knn.phrase import restore_budget, sift_known
from ncdcli.classifiers.margins import Hyperparameters, Margins
from ncdcli.classifiers.regression import fit_weights, weighted_sum
from ncdcli.classifiers.training import Training
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import PhraseReferences
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core import limits
from ncdcli.core.arrays import Array, Ragged, offsets_of
from ncdcli.core.items import Item
from ncdcli.core.records import labels_in
from ncdcli.core.stored import Fields, Stored
from ncdcli.parallel.workers import Workers
from ncdcli.search.phrases.budgeted import MAX_K, Budget
from ncdcli.search.phrases.search import PhraseSearch
from ncdcli.search.selection import Neighbours

_K = 60  # more than for one label, since most labels are rare
_BUDGET = Budget(postings=1500, postings_per_phrase=8, leaders=80, longest_postings=500)
_PASSES = 5
_SOFTNESS = 1.0
_MAX_COLUMNS = 384  # of margins; on 735 labels it loses nothing, and half as many lose .004 of F1
_DISCOUNT = 0.5  # of the rows that have both a phrase and a label
_SIGN_POWER = 4  # so that a sum is mostly its greatest few
_VOTE_FLOOR = 0.02  # under the logarithm
_WHOLE_NAME = 0.75  # of its phrases; a plural lacks a few
_CANDIDATES = 8  # labels of a held-out row that the weights are fitted on

# Of a constant, and of the terms in the order above.
_USUAL_WEIGHTS = np.array([-0.5, 1.6, 0.8, -1.5, 0.4, 1.2, -1.0, 1.9, -0.1])
_REGULARISATION = 3.0


def _as_matrix(rows: Ragged, width: int) -> csr_array:
    """Id -1 becomes the last column."""
    ids = rows.values[: rows.offsets[-1]] % width
    return csr_array((np.ones(len(ids), np.float32), ids, rows.offsets), (rows.row_count, width))


@dataclass
class _Parts:
    search: PhraseSearch
    margins: Margins
    rarities: Array  # negative for a phrase that no row holds
    names: csr_array  # (phrases + 1, classes): each phrase's share of a label's name
    signs: csr_array  # the same shape: how often a row with the phrase has the label, to a power
    reliability: Array  # of each name
    log_shares: Array


@dataclass
class SeveralLabels(Model):
    index: Index
    labels: Ragged  # of each reference; none for one that is left out
    names: Sequence[str]
    k: int
    budget: Budget
    columns: int  # of margins
    hyperparameters: Hyperparameters
    weights: Array
    _parts: _Parts | None = None

    has_neighbours = True

    @property
    def confidence_feature_count(self) -> int:
        return 0

    @cached_property
    def _label_matrix(self) -> csr_array:
        return _as_matrix(self.labels, len(self.names))

    @cached_property
    def _label_columns(self) -> Array:
        """For each label, its one or two columns of margins."""
        numbers = np.arange(len(self.names), dtype=np.int32)
        if len(numbers) <= self.columns:
            return numbers[:, None]
        half = self.columns // 2
        turn, first = np.divmod(numbers, half)
        return np.column_stack([first, half + (first + turn) % half])

    def _name_shares(self, rarities: Array) -> csr_array:
        spaced = [re.sub(r"[\W_]+", " ", name).encode(errors="replace") for name in self.names]
        offsets, ids = self.index.sketch(spaced).phrases
        weights = rarities[ids].clip(0)
        classes = np.repeat(np.arange(len(spaced)), np.diff(offsets))
        weights /= np.bincount(classes, weights).clip(1)[classes]
        return csr_array((weights, (ids % len(rarities), classes)), (len(rarities), len(spaced)))

    def _fitted_parts(self) -> _Parts:
        index, is_kept = self.index, self.labels.row_lengths() > 0
        rows = _as_matrix(index.rows, index.vocabulary.size + 1)[is_kept]
        rarities = index.rarities()
        columns = self._label_columns[self.labels.values]
        targets = Ragged(self.labels.offsets * columns.shape[1], columns.ravel())
        margins = Margins.train(index, rarities, self.columns, self.hyperparameters, targets)
        rarities[rows.sum(axis=0) == 0] *= -1
        references = PhraseReferences.by_rarity(index)
        references.sizes[~is_kept] = np.nan  # which no search finds
        names = self._name_shares(rarities)
        named = rows @ names >= _WHOLE_NAME
        right = named.multiply(self._label_matrix[is_kept]).sum(axis=0)
        together = csr_array(rows.T @ self._label_matrix[is_kept])
        together.data -= _DISCOUNT
        signs = csr_array(together / (rows.sum(axis=0)[:, None] + 1)).power(_SIGN_POWER)
        return _Parts(
            search=PhraseSearch(references, "cosine", self.budget),
            margins=margins,
            rarities=rarities,
            names=names,
            signs=signs,
            reliability=(right + 1) / (named.sum(axis=0) + 2),
            log_shares=np.log((self._label_matrix.sum(axis=0) + 1) / is_kept.sum()),
        )

    def parts(self) -> _Parts:
        self._parts = self._parts or self._fitted_parts()
        return self._parts

    def prepare(self, workers: Workers) -> None:
        self.parts()

    def estimated_ns(self, nbytes: int) -> int:
        return 20_000 + 60 * nbytes + (60 + nbytes // 8) * len(self.names)

    def evidence(self, items: Sequence[Item]) -> tuple[Array, Array, Neighbours]:
        """The terms, each query's familiarity, and its neighbours."""
        parts = self.parts()
        queries = parts.search.references.encode(items)
        found = parts.search.find_encoded(queries, self.k)
        closeness = votes.closeness(found.distances, found.distances <= 0, power=2)
        closeness /= closeness.sum(axis=1, keepdims=True).clip(1e-9)
        cells = closeness.ravel(), found.rows.ravel().clip(0), np.arange(len(items) + 1) * self.k
        vote = (
            csr_array(cells, (len(items), self.labels.row_count)) @ self._label_matrix
        ).toarray()
        margins = parts.margins.score(queries.phrases)[:, self._label_columns.T].min(axis=1)
        phrases = _as_matrix(queries.phrases, len(parts.rarities))
        named = (phrases @ parts.names).toarray() ** 2
        terms = np.broadcast_arrays(
            np.ones(1),
            margins,
            margins - margins.max(axis=1, keepdims=True),
            vote,
            np.log(vote + _VOTE_FLOOR),
            named,
            named * parts.reliability,
            (phrases @ parts.signs).toarray() ** (1 / _SIGN_POWER),
            parts.log_shares,
        )
        _, familiarity = sift_known(queries.phrases, parts.rarities)
        return np.array(terms), familiarity, found

    def weighed(self, terms: Array, familiarity: Array, found: Neighbours) -> Scores:
        return Scores(
            weighted_sum(terms, self.weights), np.empty((len(familiarity), 0)), familiarity, found
        )

    def score(self, items: Sequence[Item]) -> Scores:
        return self.weighed(*self.evidence(items))

    def labels_of(self, reference: int) -> list[int]:
        return self.labels.row(reference).tolist()

    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        are_allies = np.array([label in self.labels.row(row) for row in neighbours])
        return shared_words(self.parts().search.references, item, neighbours, are_allies)

    def store(self) -> Fields:
        return {
            "index": self.index.store(),
            "labels": {"offsets": self.labels.offsets, "values": self.labels.values},
            "k": self.k,
            "budget": self.budget._asdict(),
            "columns": self.columns,
            "margins": self.hyperparameters._asdict(),
            "weights": self.weights,
        }


def restore(stored: Stored, context: Context, names: Sequence[str]) -> SeveralLabels:
    references = len(context.reference_labels)
    labels = stored.ragged_indices("labels", rows=references, below=context.classes)
    stored.require("labels", labels.row_lengths().min(initial=1) > 0)
    columns = stored.optional_integer("columns", 2, context.classes) or context.classes
    return SeveralLabels(
        index=Index.restore(stored.part("index"), references),
        labels=labels,
        names=names,
        k=stored.integer("k", 1, references),
        budget=restore_budget(stored.part("budget")),
        columns=columns,
        hyperparameters=Hyperparameters.restore(stored.part("margins"), columns),
        weights=stored.finite("weights", np.float64, len(_USUAL_WEIGHTS)),
    )


def label_rows(labels: Sequence[str], names: Sequence[str]) -> Ragged:
    numbers = {name: number for number, name in enumerate(names)}
    lists = [[numbers[name] for name in labels_in(label)] for label in labels]
    values = np.array([number for numbers_of_row in lists for number in numbers_of_row], np.int32)
    return Ragged(offsets_of(list(map(len, lists))), values)


def truth_of(labels: Ragged, rows: Array, classes: int) -> Array:
    """For each of some rows and each class, whether the row has it."""
    return _as_matrix(labels.pick(rows), classes).toarray() > 0


def _without(model: SeveralLabels, fold: Array) -> SeveralLabels:
    lengths = model.labels.row_lengths()
    is_kept = np.isin(np.arange(len(lengths)), fold, invert=True)
    labels = Ragged(offsets_of(lengths * is_kept), model.labels.values[is_kept.repeat(lengths)])
    return replace(model, labels=labels, k=min(model.k, int(is_kept.sum())))


def _best_weights(terms: Array, truth: Array) -> Array:
    """Logistic regression, as a choice between a label and nothing."""
    likeliest = np.argsort(-weighted_sum(terms, _USUAL_WEIGHTS), axis=1)[:, :_CANDIDATES]
    chosen = np.take_along_axis(terms, likeliest[None], axis=2).reshape(len(terms), -1)
    is_true = np.take_along_axis(truth, likeliest, axis=1).ravel().astype(int)
    choices = np.stack([np.zeros_like(chosen), chosen], axis=2)
    return fit_weights(choices, is_true, _USUAL_WEIGHTS, _REGULARISATION)


def fit(training: Training) -> Fitted:
    records, rows = training.records, len(training.items)
    columns = min(training.classes, _MAX_COLUMNS)
    what = f"{records.source}: several labels on this many rows"
    limits.check_memory(8 * rows * columns, what, "use fewer rows")
    names = records.classes()
    index = Index.build(records.items, Scheme.choose(records.items, records.kind), training.workers)
    index.thin_postings(_BUDGET.longest_postings)
    model = SeveralLabels(
        index=index,
        labels=label_rows(records.labels, names),
        names=names,
        k=min(training.settings.k or _K, rows, MAX_K),
        budget=_BUDGET,
        columns=columns,
        hyperparameters=Hyperparameters.usual(rows, columns, _PASSES)._replace(softness=_SOFTNESS),
        weights=_USUAL_WEIGHTS,
    )
    folds = training.folds()
    others = [_without(model, fold) for fold in folds]
    list(
        training.workers.map(methodcaller("parts"), [*others, model], "fitting", releases_gil=True)
    )
    blocks = [
        block
        for other, fold in zip(others, folds, strict=True)
        for block in other.ask(other.evidence, training, fold)
    ]
    if folds:
        terms = np.concatenate([terms for terms, _, _ in blocks], axis=1)
        model.weights = _best_weights(
            terms, truth_of(model.labels, np.concatenate(folds), len(names))
        )
    return Fitted(model, folds, [model.weighed(*block) for block in blocks])
