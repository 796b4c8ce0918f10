"""`ncd train` and `ncd classify`"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import BinaryIO, TypedDict, Unpack

from ncdcli.classifiers.predictor import Prediction, Predictor, Request
from ncdcli.core.destination import destination
from ncdcli.core.errors import UsageError
from ncdcli.core.items import Item
from ncdcli.core.own_files import identity_of
from ncdcli.core.progress import note
from ncdcli.core.records import NONE, Records
from ncdcli.jobs.inputs import Like, labelled_records, queries, unlabelled_records
from ncdcli.jobs.keywords import job
from ncdcli.jobs.options import (
    Path,
    TrainOptions,
    WorkerOptions,
    check_numbers,
    workers_of,
)
from ncdcli.jobs.plan import Job, record_classifier, settings_for_text
from ncdcli.jobs.source import Input, Source, read_by
from ncdcli.parallel.workers import Workers
from ncdcli.readers.labels import refuse_measurements, spellings
from ncdcli.readers.leaks import KnownLabels

_LABELS_NAMED = 200  # the most labels listed in a message; `languages` has fewer


class PredictOptions(TypedDict, total=False):
    top: int  # how many of the likeliest labels to give
    neighbours: bool
    phrases: bool
    explain: bool  # implies `neighbours` and `phrases`
    unknown_below: float
    only: Iterable[str | int]  # the labels to choose among


class Classifier:
    """A trained model. `train` and `load` make one."""

    def __init__(self, predictor: Predictor, workers: Workers, sources: Sequence[str] = ()) -> None:
        self.predictor = predictor
        self._training_files = set(filter(None, map(identity_of, sources)))
        self.workers = workers
        identity = ", ".join(f"{name} {value}" for name, value in self.identity.items())
        note(f"{identity}, {len(self.labels):,} classes")

    @property
    def labels(self) -> list[str]:
        """The classes, in order of first appearance."""
        return [label for label in self.predictor.labels if label != NONE]

    @property
    def has_neighbours(self) -> bool:
        return self.predictor.model.has_neighbours

    @property
    def texts(self) -> dict[str, Item]:
        """The neighbours' texts by id. Training from a file needs `keep_originals` for this."""
        return dict(zip(self.predictor.reference_ids, self.predictor.texts, strict=False))

    def require_neighbours(self) -> None:
        if not self.has_neighbours:
            raise UsageError(f"-m {self.predictor.method} has no neighbours or distances")

    @property
    def identity(self) -> dict[str, str]:
        """The method, and the compressor where the method has a choice of one."""
        method, compressor = self.predictor.method, self.predictor.compressor
        return {"method": method, "compressor": compressor} if compressor else {"method": method}

    def _class_numbers(self, labels: Iterable[str | int]) -> tuple[int, ...]:
        typed = [str(label).strip() for label in labels]
        known_as = {} if self.predictor.exact_labels else spellings(self.labels, typed)
        wanted = {known_as.get(label, label) for label in typed}
        if missing := wanted.difference(self.labels):
            known = ", ".join(self.labels[:_LABELS_NAMED])
            raise UsageError(f"the classifier has no label {min(missing)!r}; it has {known}")
        wanted |= {NONE} if wanted else set()  # a query may have none of those that are wanted
        return tuple(at for at, label in enumerate(self.predictor.labels) if label in wanted)

    def request(self, options: PredictOptions) -> Request:
        """Check the options and turn them into a `Request` for this model."""
        check_numbers(top=options.get("top"), unknown_below=options.get("unknown_below"))
        if options.get("neighbours"):
            self.require_neighbours()
        only = self._class_numbers(options.get("only", ()))
        explain = options.get("explain", False)
        return Request(
            top=min(options.get("top", 0), len(only or self.predictor.labels)),
            neighbours=explain or options.get("neighbours", False),
            phrases=explain or options.get("phrases", False),
            unknown_below=options.get("unknown_below", 0.0),
            only=only,
        )

    @cached_property
    def like(self) -> Like:
        """How the training data was read, so that queries can be read the same way."""
        known = KnownLabels(self.labels, several=self.predictor.has_several_labels)
        return Like(self.predictor.schema, known)

    def _batches(self, items: Input) -> Iterable[Records]:
        predictor = self.predictor
        return queries(
            read_by(self.workers, items),
            self.like,
            table=predictor.model.takes_table,
            whole_files=predictor.whole_files,
            passages=predictor.learnt_passages,
        )

    @job
    def stream(
        self, items: Input, **options: Unpack[PredictOptions]
    ) -> Iterator[tuple[Records, list[Prediction]]]:
        """Batches of queries with their predictions, as a `Source` delivers them."""
        request = self.request(options)
        return self.predictor.stream(self._batches(items), request, self.workers)

    @job
    def predict(self, items: Input, **options: Unpack[PredictOptions]) -> list[Prediction]:
        """A prediction for each item. `explain` fills in the neighbours and the phrases."""
        return [answer for _, answers in self.stream(items, **options) for answer in answers]

    def judge(self, test: Records) -> list[Prediction]:
        """Predict labelled records, and also give the probability of each one's true label."""
        [(_, answers)] = self.predictor.stream(
            self._batches(test), Request(given=True), self.workers
        )
        return answers

    def rules(self) -> Iterator[str]:
        """The lines of a tree or forest as nested if, elif and else."""
        return self.predictor.model.rules(self.labels)

    def write(self, stream: BinaryIO) -> None:
        from ncdcli.storage import models

        models.save(self.predictor, stream)

    @job
    def save(self, path: Path) -> None:
        """Write the model file, atomically."""
        if identity_of(str(path)) in self._training_files:
            raise UsageError(f"{path} is the training data; write the model elsewhere")
        with destination(str(path)) as stream:
            self.write(stream)


@job
def train(
    items: Input,
    labels: Iterable[object] | None = None,
    *,
    unlabelled: Input | Path | None = None,
    **options: Unpack[TrainOptions],
) -> Classifier:
    """Train a classifier on labelled items, and optionally on `unlabelled` ones too."""
    settings, workers = settings_for_text(Job.CLASSIFY, options), workers_of(options)
    record_classifier(settings)
    records = labelled_records(read_by(workers, items), labels, table=settings.on_table)
    if not settings.exact_labels:
        refuse_measurements(records)
    paths = items.paths if isinstance(items, Source) else [records.source]
    more = unlabelled_records(read_by(workers, unlabelled), records)
    owns_items = isinstance(items, Source) and not items.keeps_originals and more is None
    predictor = Predictor.fit(records, settings, workers, more, owns_items=owns_items)
    return Classifier(predictor, workers, paths)


@job
def load(path: Path, **options: Unpack[WorkerOptions]) -> Classifier:
    """A saved classifier, or the built-in `"languages"`."""
    from ncdcli.storage import models

    workers = workers_of(options)
    return Classifier(models.load(str(path), workers), workers)
