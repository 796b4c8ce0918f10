"""The default classifier: nearest neighbours under `phrase`, with costs fitted to the labels.

1. The query is cut into phrases, each with a cost (`costs.py`).
2. The index finds its k nearest references, by the cost of the phrases that they share. The search
   has a budget, so its time does not grow with the training data (`search/phrases/`).
3. Each label gets six terms:
   - the logarithm of its *credit*: its neighbours' share of what the query pays out (`credit.py`)
   - that credit as it is
   - its share of a plain weighted vote of the nearest few
   - what it saves on the query's phrases, as in naive Bayes, which hears from all its rows
   - the logarithm of its share of the training rows
   - its *margin*, from a linear model that values each phrase by its cost (`margins.py`)
4. The score is a weighted sum of those (`linear.py`).
5. Where held-out rows find that it helps, other views of the text add their margins (`views.py`).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import call
from typing import NamedTuple

import numpy as np

from ncdcli.classifiers.base import Context, Fitted
from ncdcli.classifiers.knn import votes
from ncdcli.classifiers.knn.costs import CostParameters, PhraseCosts, fit_costs
from ncdcli.classifiers.knn.credit import credit_of
from ncdcli.classifiers.linear import INELIGIBLE_GAP, Eligible, Evidence, LinearModel
from ncdcli.classifiers.margins import Hyperparameters, Margins, one_each
from ncdcli.classifiers.passages import NEVER_HELD_OUT
from ncdcli.classifiers.training import Training
from ncdcli.classifiers.views import Views, ViewTrainer
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import UNITS_PER_BIT, PhraseQueries, PhraseReferences
from ncdcli.compressors.phrase.scheme import MAX_CAP, Scheme
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.items import Item, total_bytes
from ncdcli.core.jit import compile_aside, kernel, u64
from ncdcli.core.settings import METRICS, PARTS
from ncdcli.core.stored import Fields, Stored
from ncdcli.distances.metrics import floor_of
from ncdcli.parallel.workers import Workers
from ncdcli.search.phrases.budgeted import MAX_K, Budget, search_within_budget
from ncdcli.search.phrases.search import PhraseSearch

# Tuned: see `scripts/tune.py`.
K = 20  # many, since those that only repeat the nearer ones earn little credit
PLAIN_K = 15  # a vote without credit is swayed by the further ones
CLOSENESS_POWER = 2
CREDIT_FLOOR = 0.02  # under the logarithm, so that the other terms can outweigh a lack of credit
SAVINGS_PER_SCARCITY = 0.5  # with few rows in each class, savings say more than neighbours do
MARGIN_PASSES = 2  # over the rows; the other terms make up for what a third would add
MIN_VALUE = 0.05  # of a phrase in the margins, squared, for each root of a bit of its rarity
POSTINGS = 600  # that one query reads,
POSTINGS_PER_PHRASE = 4  # or for a long one, this many for each phrase
LEADERS = 26  # references whose exact distances are computed
MAX_PHRASE_POSTINGS = 250  # of one phrase; a sample stands for more
_GREATER_EFFORT = 2  # times k and the budget: for `mix`, and without margins

_MAX_MARGIN_CLASSES = 256  # their time grows with the number
_MAX_BUDGET = 1 << 24  # that a stored model may have
_MIN_SHARED_BYTES = 20_000  # less is learnt on one thread before others could be started
_MAX_STORED_MARGINS = 0.25  # of the index's size; larger ones are trained again when a model loads
_SAVINGS_SCALE = 3  # divides that term, to bring it near the others


class Terms(NamedTuple):
    """A number for each term of the score, in the order in which models store them."""

    log_credit: float
    credit: float
    plain_vote: float
    savings: float
    log_prior: float
    margin: float


# Held-out rows move each weight from its usual value, as far as its regularisation allows.
USUAL_WEIGHTS = Terms(
    log_credit=0.7, credit=-0.3, plain_vote=0.3, savings=0.1, log_prior=-0.1, margin=1.5
)
WEIGHTS_WITHOUT_MARGINS = Terms(
    log_credit=1.0, credit=0.0, plain_vote=0.8, savings=0.15, log_prior=0.0, margin=0.0
)
REGULARISATION = Terms(
    log_credit=10, credit=10, plain_vote=10, savings=100, log_prior=10, margin=10
)
# The part of the classifier that each term belongs to. The sizes of the classes always count.
_PARTS_OF_TERMS = ("neighbours", "neighbours", "neighbours", "bayes", None, "svm")


class CreditVote(NamedTuple):
    k: int
    weighted: bool  # if not, each neighbour has one vote, and that is the only term
    plain_k: int
    closeness_power: float
    credit_floor: float
    savings_scale: float = _SAVINGS_SCALE
    smoothing: float = votes.SMOOTHING
    ineligible_gap: float | None = None  # if set, only a label with credit can win

    @classmethod
    def restore(cls, stored: Stored, references: int) -> "CreditVote":
        has_gap = stored.has("ineligible_gap")
        return cls(
            k=stored.integer("k", 1, references),
            weighted=stored.flag("weighted"),
            plain_k=stored.integer("plain_k", 1),
            closeness_power=stored.positive("closeness_power"),
            credit_floor=stored.positive("credit_floor"),
            savings_scale=stored.positive("savings_scale"),
            smoothing=stored.positive("smoothing"),
            ineligible_gap=stored.positive("ineligible_gap") if has_gap else None,
        )


@kernel
def _sift(queries: Ragged, rarities: Array, known: Ragged, shares: Array) -> None:
    count = 0
    for query in range(len(shares)):
        known_bits = 0.0
        all_bits = 1e-9
        for phrase in queries.values[queries.offsets[query] : queries.offsets[query + 1]]:
            known_bits += max(rarities[phrase], 0.0)
            all_bits += abs(rarities[phrase])
            known.values[u64(count)] = phrase  # and kept only if known, which spares a branch
            count += phrase >= 0
        shares[query] = known_bits / all_bits
        known.offsets[query + 1] = count


def sift_known(queries: Ragged, rarities: Array) -> tuple[Ragged, Array]:
    """Each query's phrases that the index has, and the share of its rarity that training holds.

    rarities: float32 (phrases + 1), negative for a phrase that no training row holds
    """
    known = Ragged(np.zeros_like(queries.offsets), np.empty_like(queries.values))
    shares = np.empty(queries.row_count)
    _sift(queries, rarities, known, shares)
    return known, shares


def restore_budget(stored: Stored) -> Budget:
    return Budget(*(stored.integer(name, 1, _MAX_BUDGET) for name in Budget._fields))


class _Parts(NamedTuple):
    costs: PhraseCosts
    margins: Margins | None


@dataclass
class PhraseKnn(LinearModel):
    index: Index
    labels: Array  # of the references; -1 for one that is left out
    priors: Array  # each class's share of them
    cost_parameters: CostParameters
    budget: Budget | None  # without one, the search is exact
    metric: str
    vote: CreditVote
    hyperparameters: Hyperparameters | None  # of the margins, if it has them
    min_value: float
    weights: Array
    views: Views | None = None
    counted_parts: tuple[str, ...] = PARTS  # the terms of any other are 0
    stored_margins: Margins | None = None  # from a file, which spares their training
    _parts: _Parts | None = None  # fitted when they are first needed

    regularisation = np.array(REGULARISATION)
    has_neighbours = True

    def _fitted_parts(self) -> _Parts:
        classes = len(self.priors)
        fitted = fit_costs(self.index, self.labels, classes, self.cost_parameters)
        if self.hyperparameters is None or self.stored_margins:
            return _Parts(fitted, self.stored_margins)
        values = fitted.costs / np.float32(UNITS_PER_BIT)
        values += self.min_value * np.sqrt(fitted.rarities.clip(0))
        labels = one_each(self.labels)
        return _Parts(
            fitted,
            Margins.train(self.index, np.sqrt(values), classes, self.hyperparameters, labels),
        )

    def parts(self) -> _Parts:
        """Not a `cached_property`, whose lock in Python 3.11 would let one model fit at a time."""
        self._parts = self._parts or self._fitted_parts()
        return self._parts

    def with_labels(self, labelling: Array) -> "PhraseKnn":
        """The same model of some of its rows."""
        vote = self.vote._replace(k=min(self.vote.k, int((labelling >= 0).sum())))
        return replace(self, labels=labelling, vote=vote, stored_margins=None, _parts=None)

    @property
    def costs(self) -> PhraseCosts:
        return self.parts().costs

    @property
    def confidence_feature_count(self) -> int:
        return 3 if self.hyperparameters else 2

    def prepare(self, workers: Workers) -> None:
        prepare_each([self], workers)

    @cached_property
    def search(self) -> PhraseSearch:
        references = PhraseReferences(self.index, self.costs.costs)
        references.sizes[self.labels < 0] = np.nan  # which no search finds
        return PhraseSearch(references, self.metric, self.budget)

    @property
    def references(self) -> PhraseReferences:
        return self.search.references

    def estimated_ns(self, nbytes: int) -> int:
        return self.search.estimated_ns(nbytes) + 200 * self.vote.k + 50 * len(self.priors)

    def evidence(self, items: Sequence[Item]) -> Evidence:
        return self.evidence_of_encoded(self.references.encode(items))

    def evidence_of_encoded(self, queries: PhraseQueries) -> Evidence:
        vote, classes = self.vote, len(self.priors)
        lengths = queries.phrases.row_lengths()
        known, familiarity = sift_known(queries.phrases, self.costs.rarities)
        further_terms = self._terms_without_neighbours(known, lengths) if vote.weighted else []
        found = self.search.find_encoded(queries._replace(phrases=known), vote.k)
        labels = self.labels[found.rows]
        features = [1 - found.distances[:, 0], familiarity]
        if not vote.weighted:
            majority = votes.log_shares(labels, np.ones(labels.shape), classes, vote.smoothing)
            return Evidence(np.array([majority]), np.column_stack(features), familiarity, found)

        is_exact = found.distances <= floor_of(self.metric)
        closeness = votes.closeness(found.distances, is_exact, vote.closeness_power)
        earned = credit_of(self.search, known, found.rows, closeness)
        credit = votes.shares(labels, earned, classes)
        plain_vote = votes.shares(labels[:, : vote.plain_k], closeness[:, : vote.plain_k], classes)
        terms = [np.log(credit + vote.credit_floor), credit, plain_vote, *further_terms]
        if self.hyperparameters:
            features.append(terms[-1].max(axis=1).clip(-1, 1))
        for at, part in enumerate(_PARTS_OF_TERMS[: len(terms)]):
            if part and part not in self.counted_parts:
                terms[at] = np.zeros_like(terms[at])
        eligible = Eligible(credit > 0, vote.ineligible_gap) if vote.ineligible_gap else None
        return Evidence(np.stack(terms), np.column_stack(features), familiarity, found, eligible)

    def _terms_without_neighbours(self, phrases: Ragged, lengths: Array) -> list[Array]:
        # Phrases are far from independent, so their evidence grows as the root of their number.
        roots = np.sqrt(lengths[:, None])
        savings = self.costs.savings.add_up(phrases) / (self.vote.savings_scale * roots)
        terms = [savings, np.broadcast_to(np.log(self.priors), savings.shape)]
        margins = self.parts().margins
        return [*terms, margins.score(phrases)] if margins else terms

    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        from ncdcli.classifiers.knn.explanation import shared_words

        return shared_words(self.references, item, neighbours, self.labels[neighbours] == label)

    def _margins_to_store(self) -> Fields | None:
        margins = self._parts.margins if self._parts else self.stored_margins
        max_bytes = _MAX_STORED_MARGINS * self.index.rows.values.nbytes
        return margins.store() if margins and margins.arrays.weights.nbytes <= max_bytes else None

    def store(self) -> Fields:
        return {
            "distance": "phrase",
            "index": self.index.store(),
            "priors": self.priors,
            "costs": self.cost_parameters._asdict(),
            "budget": self.budget._asdict() if self.budget else None,
            "metric": self.metric,
            "vote": self.vote._asdict(),
            "margins": self.hyperparameters._asdict() | {"least_value": self.min_value}
            if self.hyperparameters
            else None,
            "trained_margins": self._margins_to_store(),
            "weights": self.weights,
            "views": self.views.store() if self.views else None,
        }


def restore_views(stored: Stored, context: Context) -> Views | None:
    return Views.restore(stored.part("views"), context.classes) if stored.has("views") else None


def restore(stored: Stored, context: Context) -> PhraseKnn:
    references = len(context.reference_labels)
    vote = CreditVote.restore(stored.part("vote"), references)
    priors = stored.finite("priors", np.float64, context.classes)
    stored.require("priors", priors.min() > 0)
    margins = stored.part("margins") if stored.has("margins") else None
    stored.require(
        "margins", not margins or (vote.weighted and context.classes <= _MAX_MARGIN_CLASSES)
    )
    terms = len(Terms._fields) - (margins is None) if vote.weighted else 1
    index, trained = Index.restore(stored.part("index"), references), None
    if margins and stored.has("trained_margins"):
        phrases = index.vocabulary.size
        trained = Margins.restore(stored.part("trained_margins"), phrases, context.classes)
    return PhraseKnn(
        index=index,
        labels=context.reference_labels,
        priors=priors,
        cost_parameters=CostParameters.restore(stored.part("costs")),
        budget=restore_budget(stored.part("budget")) if stored.has("budget") else None,
        metric=stored.text("metric", METRICS),
        vote=vote,
        hyperparameters=Hyperparameters.restore(margins, context.classes) if margins else None,
        min_value=margins.positive("least_value", 1) if margins else MIN_VALUE,
        weights=stored.finite("weights", np.float64, terms),
        views=restore_views(stored, context),
        stored_margins=trained,
    )


def build(
    training: Training, index: Index, labelling: Array, is_thorough: bool = False
) -> PhraseKnn:
    settings = training.settings
    rows = int((labelling >= 0).sum())
    labels = training.labels[training.labels >= 0]
    class_sizes = np.bincount(labels, minlength=training.classes).clip(1)
    scarcity = training.classes / rows
    is_weighted = settings.vote != "majority"
    has_margins = is_weighted and training.classes <= _MAX_MARGIN_CLASSES
    has_margins &= not index.scheme.alphabet  # with k-mers they take memory and add no accuracy
    hyperparameters = Hyperparameters.usual(len(labels), training.classes, MARGIN_PASSES)
    usual = USUAL_WEIGHTS if has_margins else WEIGHTS_WITHOUT_MARGINS
    usual = usual._replace(
        savings=usual.savings + SAVINGS_PER_SCARCITY * scarcity,
        margin=usual.margin * (1 - scarcity),  # with one row a class, it would only break ties
    )
    weights = np.array(usual if has_margins else usual[:-1])
    effort = _GREATER_EFFORT if is_thorough or not has_margins else 1
    k = min(settings.k or (effort * K if is_weighted else PLAIN_K), rows)
    # Whoever asks for fewer neighbours than usual means those few to decide.
    gap = INELIGIBLE_GAP if (settings.k or K) < K else None
    budget = Budget(
        *(effort * n for n in (POSTINGS, POSTINGS_PER_PHRASE, LEADERS, MAX_PHRASE_POSTINGS))
    )
    return PhraseKnn(
        index=index,
        labels=labelling,
        priors=class_sizes / class_sizes.sum(),
        cost_parameters=CostParameters.for_scarcity(scarcity),
        budget=budget if k <= MAX_K else None,
        metric=settings.metric,
        vote=CreditVote(k, is_weighted, PLAIN_K, CLOSENESS_POWER, CREDIT_FLOOR, ineligible_gap=gap),
        hyperparameters=hyperparameters if has_margins else None,
        min_value=MIN_VALUE,
        weights=weights if is_weighted else np.ones(1),
        counted_parts=settings.parts,
    )


def build_each(
    training: Training, labellings: list[Array], *, is_thorough: bool = False
) -> list[PhraseKnn]:
    """A model of each labelling. They share an index, but not its costs, which leak labels."""
    scheme = Scheme.choose(training.items, training.records.kind, training.uncut_bytes)
    if is_thorough:
        scheme = scheme.richer(training.items)
    index = Index.build(training.items, scheme, training.workers)
    if training.records.stretches:  # a query may be a whole book or genome, unlike any row
        index.scheme = replace(scheme, cap=MAX_CAP)
    return [build(training, index, labelling, is_thorough) for labelling in labellings]


def prepare_each(models: list[PhraseKnn], workers: Workers) -> None:
    """Do side by side what each of some models of one index would do at its first query."""
    waiting = [model for model in models if model._parts is None]
    if waiting:
        index, budget = waiting[0].index, waiting[0].budget
        index.frequencies  # noqa: B018 - which all of the tasks need
        tasks: list[Callable[[], object]] = [model.parts for model in waiting]
        if budget:
            tasks.append(partial(index.thin_postings, budget.longest_postings))
        list(workers.map(call, tasks, "fitting", releases_gil=True))


def view_trainer(training: Training, folds: list[Array], model: PhraseKnn) -> ViewTrainer | None:
    """Views are of text, and need margins, which a plain vote and very many classes go without."""
    has_views = folds and training.records.kind.is_text and model.hyperparameters
    return ViewTrainer(training, folds) if has_views and "views" in model.counted_parts else None


def fit(training: Training) -> Fitted:
    if training.workers.count > 1:
        compile_aside(search_within_budget)
    if total_bytes(training.items) < _MIN_SHARED_BYTES:
        training = replace(training, workers=Workers(1))
    folds = training.folds()
    model, *without_each_fold = build_each(training, training.labellings(folds))
    # A view could choose a label that no neighbour has.
    trainer = None if model.vote.ineligible_gap else view_trainer(training, folds, model)
    training.forget_items_but(folds)
    if NEVER_HELD_OUT in training.records.stretches:  # a second model would only take memory
        without_each_fold = [model]
        prepare_each([model], training.workers)
    else:
        prepare_each([*without_each_fold, model], training.workers)
    return model.fitted(training, folds, without_each_fold, trainer)
