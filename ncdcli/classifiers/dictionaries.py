"""`dict`: zstd dictionaries for each class. The class whose dictionaries compress best wins.

Every class has the same number of dictionaries and is scored by their mean, so a small class
gains nothing from having fewer. Its dictionaries are shorter, though, and some classes compress
any text well; biases for both, weighted on held-out rows, make up for that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import zstandard

from ncdcli.classifiers.base import Context, Fitted
from ncdcli.classifiers.code_lengths import CodeLengths, Scales, log_shares
from ncdcli.classifiers.linear import INELIGIBLE_GAP, Eligible, Evidence, LinearModel
from ncdcli.classifiers.training import Training
from ncdcli.compressors.phrase.quoting import BINARY_PIECE_BYTES, quote_bytes
from ncdcli.compressors.phrase.scheme import normalised
from ncdcli.core.arrays import Array, unpack
from ncdcli.core.errors import DataError
from ncdcli.core.items import Item, content
from ncdcli.core.stored import ANY, Fields, Stored, store_items

# Tuned: see `scripts/tune.py`.
LEVEL = 6  # higher levels are slower, and no more accurate
MIN_MATCH = 5  # bytes; shorter matches are as common between classes as within them
SEARCH_LOG = 6  # at least, or a long dictionary's best match is missed
DICTIONARIES = 3  # for each class; the mean of their sizes is finer than one size in whole bytes
FINALISTS = 4  # classes, or half of them, meet every dictionary; the rest, only their first

# Of the lead in size, and of the three biases.
_USUAL_WEIGHTS = np.array([1.9, 0.0, -0.4, 0.0])
_HELD_OUT_ROWS = 800  # fewer than usual, since each costs a compression for every class
_BIAS_ROWS = 100  # rows on which a class's bias towards any text is measured
_SAMPLE_BYTES = 2000  # of one of those, or of an item that is explained
_FRAME_BYTES = 9  # of a zstd frame with one block
_MAX_MEAN_WORD = 20  # bytes; a text with fewer spaces is explained in pieces, not in words


class ZstdParameters(NamedTuple):
    level: int
    min_match: int
    least_search_log: int

    def compressor(self, dictionary: bytes, is_trained: bool) -> Any:
        # A level's own tables are too small to reach the start of a long dictionary.
        table_log = min(max(len(dictionary).bit_length(), 10), 27)
        from_level = zstandard.ZstdCompressionParameters.from_level
        parameters = from_level(
            self.level,
            window_log=max(table_log + 1, 20),
            hash_log=table_log,
            chain_log=table_log,
            search_log=max(from_level(self.level).search_log, self.least_search_log),
            min_match=self.min_match,
            write_content_size=False,
        )
        kind = zstandard.DICT_TYPE_FULLDICT if is_trained else zstandard.DICT_TYPE_RAWCONTENT
        prepared = zstandard.ZstdCompressionDict(dictionary, dict_type=kind)
        try:
            prepared.precompute_compress(compression_params=parameters)
        except zstandard.ZstdError:
            raise DataError("a dictionary of the model is damaged; train it again") from None
        return zstandard.ZstdCompressor(dict_data=prepared, compression_params=parameters)


def _texts(items: Sequence[Item], folded: bool) -> list[bytes]:
    return unpack(normalised(items, folded))


@dataclass
class Dictionaries(LinearModel):
    contents: list[bytes]  # the first dictionary of each class, then the second of each, and so on
    are_trained: list[bool]  # whether each is in zstd's format, or raw text
    compression: ZstdParameters
    folded: bool
    finalists: int
    biases: Array  # `log_shares`, and then `cost_bias`
    weights: Array
    scales: Scales = field(default_factory=Scales)
    frame_bytes: int = _FRAME_BYTES
    ineligible_gap: float = INELIGIBLE_GAP

    regularisation = np.array([3.0, 3.0, 3.0, 0.3])

    def __post_init__(self) -> None:
        self._classes = self.biases.shape[1]
        self._compressors: dict[int, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compressors": {}}  # they cannot be sent to a worker

    @property
    def releases_gil(self) -> bool:
        return False

    def estimated_ns(self, nbytes: int) -> int:
        # Understated, for long tiles: each dictionary then serves many queries while in cache.
        return (200 + nbytes) * self._classes

    def _sizes(self, number: int, texts: Sequence[bytes]) -> list[int]:
        """Of some texts under one dictionary."""
        if number not in self._compressors:
            dictionary = self.contents[number], self.are_trained[number]
            self._compressors[number] = self.compression.compressor(*dictionary)
        return list(map(len, map(self._compressors[number].compress, texts)))

    def _first_sizes(self, texts: Sequence[bytes]) -> Array:
        """(classes, texts), under the first dictionary of each class."""
        return np.array([self._sizes(label, texts) for label in range(self._classes)], float)

    def _mean_sizes(self, label: int, texts: Sequence[bytes], known: Sequence[Array] = ()) -> Array:
        """The mean over a class's dictionaries; `known` has the sizes under its first ones."""
        rest = range(label, len(self.contents), self._classes)[len(known) :]
        return np.mean([*known, *(np.array(self._sizes(number, texts)) for number in rest)], axis=0)

    def cost_bias(self, items: Sequence[Item], labels: Array) -> Array:
        """For each class, how much more than the mean the rows of other classes cost under it."""
        texts = _texts([content(item, _SAMPLE_BYTES) for item in items], self.folded)
        sizes = self._first_sizes(texts)
        is_other = labels != np.arange(self._classes)[:, None]
        mean_sizes = (sizes * is_other).sum(axis=0) / (self._classes - 1)
        excess_per_byte = (sizes - mean_sizes) / [len(text) + 1 for text in texts]
        totals = (excess_per_byte * is_other).sum(axis=1)
        return self.scales.bias * totals / np.maximum(is_other.sum(axis=1), 1)

    def evidence(self, items: Sequence[Item]) -> Evidence:
        texts = _texts(items, self.folded)
        sizes = self._first_sizes(texts).T
        is_finalist = np.zeros(sizes.shape, bool)
        leaders = np.argsort(sizes, kind="stable")[:, : self.finalists]
        np.put_along_axis(is_finalist, leaders, True, axis=1)
        for label, rows in enumerate(map(np.flatnonzero, is_finalist.T)):
            if len(rows):
                some = [texts[row] for row in rows]
                sizes[rows, label] = self._mean_sizes(label, some, known=[sizes[rows, label]])
        lengths = np.array(list(map(len, texts))) + 1
        saved_share = np.clip(1 - (sizes.min(axis=1) - self.frame_bytes) / lengths, 0, 1)
        evidence = CodeLengths(sizes, lengths, saved_share).evidence(self.biases, self.scales)
        return evidence._replace(eligible=Eligible(is_finalist, self.ineligible_gap))

    def explain(self, item: Item, label: int, neighbours: Array) -> list[str]:
        """The words whose removal most narrows the label's lead over its nearest rival."""
        [scores] = self.score([item]).by_class
        scores[label] = -np.inf
        rival = int(scores.argmax())
        [text] = _texts([content(item, _SAMPLE_BYTES)], self.folded)
        cuts = [at for at, byte in enumerate(text) if byte == ord(" ")] if self.folded else []
        if not 0 < len(text) < _MAX_MEAN_WORD * (len(cuts) - 1):
            cuts = [*range(0, len(text), BINARY_PIECE_BYTES), len(text)]
        trials = [text, *(text[:start] + text[end:] for start, end in pairwise(cuts))]
        full_lead, *leads = self._mean_sizes(rival, trials) - self._mean_sizes(label, trials)
        weights = np.zeros(len(text))
        for (start, end), lead in zip(pairwise(cuts), leads, strict=True):
            weights[start:end] = (full_lead - lead) / (end - start)
        return quote_bytes(text, weights, None if self.folded else BINARY_PIECE_BYTES)

    def store(self) -> Fields:
        return {
            "dictionaries": store_items(self.contents),
            "trained": self.are_trained,
            **self.compression._asdict(),
            "folded": self.folded,
            "finalists": self.finalists,
            "biases": self.biases,
            "weights": self.weights,
            "scales": self.scales._asdict(),
            "frame_bytes": self.frame_bytes,
            "ineligible_gap": self.ineligible_gap,
        }


def restore(stored: Stored, context: Context) -> Dictionaries:
    contents = stored.items("dictionaries", ANY)
    stored.require("dictionaries", contents and len(contents) % context.classes == 0)
    are_trained = stored.list_of("trained", bool)
    stored.require("trained", len(are_trained) == len(contents))
    return Dictionaries(
        contents=contents,
        are_trained=are_trained,
        compression=ZstdParameters(
            level=stored.integer("level", 1, zstandard.MAX_COMPRESSION_LEVEL),
            min_match=stored.integer("min_match", 3, 7),
            least_search_log=stored.integer("least_search_log", 1, 10),
        ),
        folded=stored.flag("folded"),
        finalists=stored.integer("finalists", 1),
        biases=stored.finite("biases", np.float64, 3, context.classes),
        weights=stored.finite("weights", np.float64, len(_USUAL_WEIGHTS)),
        scales=Scales.restore(stored.part("scales")),
        frame_bytes=stored.integer("frame_bytes"),
        ineligible_gap=stored.positive("ineligible_gap"),
    )


def _dictionary(texts: list[bytes], max_bytes: int | None) -> tuple[bytes, bool]:
    """Its contents, and whether it is trained."""
    raw = b"".join(texts) or b" "
    if max_bytes is None or len(raw) <= max_bytes:
        return raw, False
    try:  # with the segment and d-mer sizes fixed, zstd does not search for them
        return zstandard.train_dictionary(max_bytes, list(texts), k=200, d=8).as_bytes(), True
    except zstandard.ZstdError:  # too few texts to train on
        return raw[:max_bytes], False


def _build(training: Training, labelling: Array) -> Dictionaries:
    settings = training.settings
    count = settings.dictionaries or DICTIONARIES
    classes = [_texts(items, training.has_letters) for items in training.by_class(labelling)]
    shares = [texts[number % len(texts) :: count] for number in range(count) for texts in classes]
    dictionaries = [_dictionary(texts, settings.dict_size) for texts in shares]
    model = Dictionaries(
        contents=[contents for contents, _ in dictionaries],
        are_trained=[is_trained for _, is_trained in dictionaries],
        compression=ZstdParameters(settings.level or LEVEL, MIN_MATCH, SEARCH_LOG),
        folded=training.has_letters,
        finalists=max(FINALISTS, training.classes // 2),
        biases=log_shares(training),
        weights=_USUAL_WEIGHTS,
    )
    rng = np.random.default_rng(settings.seed)
    sample = rng.permutation(np.flatnonzero(labelling >= 0))[:_BIAS_ROWS]
    cost_bias = model.cost_bias(training.pick(sample), labelling[sample])
    model.biases = np.vstack([model.biases, cost_bias])
    return model


def fit(training: Training) -> Fitted:
    training.check_memory(per_byte=30)
    folds = training.folds(_HELD_OUT_ROWS)
    models = (_build(training, labelling) for labelling in training.labellings(folds))
    return next(models).fitted(training, folds, without_each_fold=models)
