"""A method's model, with a student that has learnt from guessed labels too.

A query may be one of the unlabelled texts. The student would then only repeat its guess, and be
sure of it. So such a query is put to a student that has seen only the other half of the texts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ncdcli.classifiers.base import Context, Fitted, Model, Scores
from ncdcli.classifiers.knn import phrase as knn
from ncdcli.classifiers.knn.phrase import PhraseKnn
from ncdcli.classifiers.regression import fit_weights, weighted_sum
from ncdcli.classifiers.training import Training
from ncdcli.classifiers.unlabelled.spreading import Spreader
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.scheme import Scheme
from ncdcli.core import limits
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, content
from ncdcli.core.progress import note
from ncdcli.core.records import Records
from ncdcli.core.settings import Settings
from ncdcli.core.stored import ANY, Fields, Stored
from ncdcli.parallel.workers import Workers

# Of the method's score and the student's: with the fewest labels, and with many.
_SCARCE_WEIGHTS = np.array([0.3, 0.45])
_AMPLE_WEIGHTS = np.array([0.6, 0.3])
_REGULARISATION = np.array([20.0, 60.0])
_AMPLE_ROWS = 100  # in a class
_FOLD_TEXTS = 6000  # that the student of a held-out fold learns from, to save time
_BYTES_A_CELL = 40  # of texts times classes


def _joined(own: Scores, students: Scores, weights: Array) -> Scores:
    by_class = weighted_sum(np.array([own.by_class, students.by_class]), weights)
    return own._replace(by_class=by_class, familiarity=students.familiarity)


@dataclass
class SemiSupervised(Model):
    model: Model
    student: PhraseKnn
    labelled: int  # of the student's rows, which come first
    weights: Array

    def __post_init__(self) -> None:
        self.has_neighbours = self.model.has_neighbours

    @property
    def confidence_feature_count(self) -> int:
        return self.model.confidence_feature_count

    @property
    def releases_gil(self) -> bool:
        return self.model.releases_gil

    @cached_property
    def _halves(self) -> list[PhraseKnn]:
        """Texts are dealt by the id of the phrase that stands for the whole, which copies share."""
        offsets, ids = self.student.index.rows
        sides = ids[offsets[1:] - 1] % 2
        sides[: self.labelled] = -1
        labellings = [np.where(sides == side, -1, self.student.labels) for side in range(2)]
        return list(map(self.student.with_labels, labellings))

    def prepare(self, workers: Workers) -> None:
        self.model.prepare(workers)
        self.student.prepare(workers)

    def check(self, items: Sequence[Item]) -> None:
        self.model.check(items)

    def estimated_ns(self, nbytes: int) -> int:
        return self.model.estimated_ns(nbytes) + self.student.estimated_ns(nbytes)

    def score(self, items: Sequence[Item]) -> Scores:
        own = self.model.score(items)
        offsets, ids = self.student.index.sketch(items).phrases
        whole_ids = ids[offsets[1:] - 1]
        sides = np.where(whole_ids < 0, -1, whole_ids % 2)
        students = own._replace(
            by_class=np.empty(own.by_class.shape), familiarity=np.empty(len(items))
        )
        for side in np.unique(sides).tolist():
            student = self.student if side < 0 else self._halves[side]
            rows = np.flatnonzero(sides == side)
            some = student.score([items[row] for row in rows.tolist()])
            students.by_class[rows], students.familiarity[rows] = some.by_class, some.familiarity
        return _joined(own, students, self.weights)

    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        student = self.student
        return student.explain(item, label, student.search.find([item], student.vote.k).rows[0])

    def rules(self, labels: Sequence[str]) -> Iterator[str]:
        return self.model.rules(labels)

    def store(self) -> Fields:
        student = {
            "labelled": self.labelled,
            "guesses": self.student.labels,
            "knn": self.student.store(),
            "weights": self.weights,
        }
        return self.model.store() | {"pupil": student}  # its name in saved models


def restore(model: Model, stored: Stored, context: Context) -> SemiSupervised:
    guesses = stored.bounded("guesses", np.int32, ANY, least=0, below=context.classes)
    student = knn.restore(stored.part("knn"), context._replace(reference_labels=guesses))
    stored.require("knn", student.vote.weighted and student.index.rows.row_lengths().min() > 0)
    weights = stored.finite("weights", np.float64, len(_SCARCE_WEIGHTS))
    return SemiSupervised(model, student, stored.integer("labelled", 1, len(guesses)), weights)


class _Pool:
    """The labelled rows, and after them some unlabelled texts."""

    def __init__(self, training: Training, texts: list[Item]) -> None:
        items = [*training.items, *texts]
        records = Records(items=items, ids=[""] * len(items))
        records.kind = training.records.kind
        self._training = replace(training, records=records)
        self._index = Index.build(items, Scheme.choose(items, records.kind), training.workers)
        self._spreader = Spreader(records, self._index, training.workers)

    def student(self, teacher: PhraseKnn) -> PhraseKnn:
        """Of the labelled rows, it sees only those that the teacher has seen."""
        training = self._training
        rows = np.arange(len(training.items))
        teacher.prepare(training.workers)
        hints = Scores.join(teacher.ask(teacher.score, training, rows)).by_class
        labelling = np.pad(teacher.labels, (0, len(rows) - len(teacher.labels)), constant_values=-1)
        guesses = self._spreader.guesses(labelling, hints)
        guesses[np.flatnonzero(teacher.labels < 0)] = -1
        return knn.build(replace(training, labels=guesses), self._index, guesses)


def _new_texts(unlabelled: Records, training: Training) -> list[Item]:
    """Without blanks, copies, and those that have a label after all."""
    known = set(map(content, training.items))
    texts = {content(item): item for item in unlabelled.items}
    return [item for text, item in texts.items() if text.strip() and text not in known]


def _usual_weights(training: Training) -> Array:
    ample = min(len(training.labels) / training.classes / _AMPLE_ROWS, 1) ** 0.5
    return ample * _AMPLE_WEIGHTS + (1 - ample) * _SCARCE_WEIGHTS


def _held_out_scores(
    training: Training, pool: _Pool, folds: list[Array], teachers: list[PhraseKnn]
) -> Iterator[Scores]:
    for fold, teacher in zip(folds, teachers, strict=True):
        student = pool.student(teacher)
        student.prepare(training.workers)
        yield from student.ask(student.score, training, fold)


def with_unlabelled(fitted: Fitted, training: Training, unlabelled: Records) -> Fitted:
    texts = _new_texts(unlabelled, training)
    note(f"{unlabelled.source}: {len(texts):,} unlabelled texts")
    if not texts:
        return fitted
    cells = (len(texts) + len(training.items)) * training.classes
    what = f"{unlabelled.source}: this much text for {training.classes:,} classes"
    limits.check_memory(_BYTES_A_CELL * cells, what, "use a sample")
    training = replace(training, settings=Settings(seed=training.settings.seed))
    teacher, *fold_teachers = knn.build_each(training, training.labellings(fitted.folds))
    pool = _Pool(training, texts)
    model = SemiSupervised(
        fitted.model, pool.student(teacher), len(training.items), _usual_weights(training)
    )
    if not fitted.folds:
        return fitted._replace(model=model)

    if len(texts) > _FOLD_TEXTS:
        chosen = np.random.default_rng(training.settings.seed).permutation(len(texts))[:_FOLD_TEXTS]
        pool = _Pool(training, [texts[row] for row in chosen.tolist()])
    students = Scores.join(_held_out_scores(training, pool, fitted.folds, fold_teachers))
    own = Scores.join(fitted.held_out_scores)
    truth = training.labels[np.concatenate(fitted.folds)]
    terms = np.array([own.by_class, students.by_class])
    model.weights = fit_weights(terms, truth, model.weights, _REGULARISATION).clip(0)
    return Fitted(model, fitted.folds, [_joined(own, students, model.weights)])
