"""The PPM models of all classes, in one table that a text's n-grams are looked up in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ncdcli.classifiers.base import Context, Fitted
from ncdcli.classifiers.class_table import ClassTable
from ncdcli.classifiers.code_lengths import CodeLengths, Scales, log_shares
from ncdcli.classifiers.linear import Evidence, LinearModel
from ncdcli.classifiers.ppm.counts import MAX_ORDER, Weights, estimate, keys_of, windows_of
from ncdcli.classifiers.training import Training
from ncdcli.compressors.phrase.quoting import BINARY_PIECE_BYTES, quote_bytes
from ncdcli.compressors.phrase.scheme import LOCATED_BYTES, normalised
from ncdcli.compressors.phrase.vocabulary import Vocabulary
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.items import Item, content
from ncdcli.core.stored import ANY, Fields, Stored

ORDER = 4  # tuned: see `scripts/tune.py`

# Of the lead in code length, and of the two biases.
_USUAL_WEIGHTS = np.array([0.5, 0.3, -0.3])
_FAMILIAR_NGRAM = 4  # bytes; shorter ones are known even in gibberish

_ALPHABETS = ("bytes", "text", "letters")  # as they are; folded; folded, and with only letters
_ONLY_LETTERS = bytes(byte if byte > 127 or chr(byte).isalpha() else 32 for byte in range(256))


def _texts(items: Sequence[Item], alphabet: str) -> Ragged:
    if alphabet == "letters":
        items = [content(item).translate(_ONLY_LETTERS) for item in items]
    return normalised(items, folded=alphabet != "bytes")


@dataclass
class Ppm(LinearModel):
    order: int
    alphabet: str
    keys: Array  # of every class's n-grams, sorted
    table: ClassTable  # with the fields below, the `Weights` of each class
    per_byte: Array
    per_text: Array
    biases: Array  # `log_shares`
    weights: Array
    familiar_ngram: int  # familiarity is the share of a text's n-grams of this length that we know
    scales: Scales = field(default_factory=Scales)

    regularisation = np.array([150.0, 30.0, 30.0])

    @classmethod
    def merge(cls, order: int, alphabet: str, classes: Sequence[Weights], biases: Array) -> "Ppm":
        keys, table = ClassTable.merge([(weights.keys, weights.values) for weights in classes])
        return cls(
            order=order,
            alphabet=alphabet,
            keys=keys,
            table=table,
            per_byte=np.array([weights.per_byte for weights in classes]),
            per_text=np.array([weights.per_text for weights in classes]),
            biases=biases,
            weights=_USUAL_WEIGHTS,
            familiar_ngram=min(order + 1, _FAMILIAR_NGRAM),
        )

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.keys)

    def estimated_ns(self, nbytes: int) -> int:
        return 3000 + nbytes * (100 + self.table.width) + 50 * self.table.width

    def code_lengths(self, items: Sequence[Item]) -> CodeLengths:
        return self.code_lengths_of(_texts(items, self.alphabet))

    def code_lengths_of(self, texts: Ragged) -> CodeLengths:
        """In nats, of texts that are in the model's alphabet already."""
        windows = windows_of(texts)
        lengths = windows.row_lengths()
        # For each byte, the n-grams that end there, from the shortest.
        keys = np.empty((len(windows.values), self.order + 1), np.uint64)
        for length in range(1, self.order + 2):
            keys[:, length - 1] = keys_of(windows.values, length)
        ids = self.vocabulary.ids(keys.ravel())
        nats = -(lengths[:, None] * self.per_byte + self.per_text)
        nats -= self.table.add_up(Ragged(windows.offsets * keys.shape[1], ids))
        is_known = ids.reshape(keys.shape)[:, self.familiar_ngram - 1] >= 0
        known = np.add.reduceat(is_known, windows.offsets[:-1], dtype=int)
        return CodeLengths(nats, lengths, familiarity=known / lengths)

    def evidence(self, items: Sequence[Item]) -> Evidence:
        return self.code_lengths(items).evidence(self.biases, self.scales)

    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        """The words on which the label's model saves most against the mean of all."""
        texts = _texts([content(item, LOCATED_BYTES)], self.alphabet)
        text = texts.row(0).tobytes()
        windows = windows_of(texts).values[:-1]  # without the end marker
        saved = np.full(len(text), self.per_byte[label] - self.per_byte.mean())
        for length in range(1, self.order + 2):
            saved += self.table.lead(self.vocabulary.ids(keys_of(windows, length)), label)
        return quote_bytes(text, saved, BINARY_PIECE_BYTES if self.alphabet == "bytes" else None)

    def store(self) -> Fields:
        return {
            "order": self.order,
            "alphabet": self.alphabet,
            "keys": self.keys,
            "table": self.table.store(),
            "per_byte": self.per_byte,
            "per_text": self.per_text,
            "biases": self.biases,
            "weights": self.weights,
            "familiar_ngram": self.familiar_ngram,
            "scales": self.scales._asdict(),
        }


def restore(stored: Stored, context: Context) -> Ppm:
    order = stored.integer("order", 0, MAX_ORDER)
    keys = stored.array("keys", np.uint64, ANY)
    stored.require("keys", (keys[:-1] < keys[1:]).all())
    return Ppm(
        order=order,
        alphabet=stored.text("alphabet", _ALPHABETS),
        keys=keys,
        table=ClassTable.restore(stored.part("table"), len(keys), context.classes),
        per_byte=stored.finite("per_byte", np.float64, context.classes),
        per_text=stored.finite("per_text", np.float64, context.classes),
        biases=stored.finite("biases", np.float64, 2, context.classes),
        weights=stored.finite("weights", np.float64, len(_USUAL_WEIGHTS)),
        familiar_ngram=stored.integer("familiar_ngram", 1, order + 1),
        scales=Scales.restore(stored.part("scales")),
    )


def estimate_class(order: int, alphabet: str, items: Sequence[Item]) -> Weights:
    return estimate(windows_of(_texts(items, alphabet)).values, order)


def build(training: Training, labelling: Array) -> Ppm:
    order = ORDER if training.settings.order is None else training.settings.order
    alphabet = "text" if training.has_letters else "bytes"
    # In binary data nearly every n-gram is new.
    training.check_memory(per_byte=30 if training.has_letters else 60 * (order + 1))
    task = partial(estimate_class, order, alphabet)
    classes = training.workers.map(
        task, training.by_class(labelling), "counting", releases_gil=True
    )
    return Ppm.merge(order, alphabet, list(classes), log_shares(training))


def fit(training: Training) -> Fitted:
    folds = training.folds()
    models = (build(training, labelling) for labelling in training.labellings(folds))
    return next(models).fitted(training, folds, without_each_fold=models)
