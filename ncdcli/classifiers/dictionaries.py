"""`dict`: zstd dictionaries for each class. The class whose dictionaries compress best wins.

Every class has the same number of dictionaries and is scored by their mean, so a small class
gains nothing from having fewer. Its dictionaries are shorter, though, and some classes compress
any text well; terms for both, weighted on held-out rows, make up for that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import zstandard

from ncdcli.arrays import Array
from ncdcli.classifiers.base import Fitted, Training
from ncdcli.classifiers.blend import Blend, Poll
from ncdcli.classifiers.ppm import class_sizes, poll_of_lengths
from ncdcli.compressors.phrases import normalised, quote
from ncdcli.items import Item, content, is_text

# Chosen on held-out training rows of r8, ohsumed, 20news and banking77.
_LEVEL, _MIN_MATCH, _SEARCH_LOG = 6, 5, 6
_LONG = 1500  # bytes; shorter texts get 3 dictionaries a class, not 2, as their sizes are coarser
_FINALISTS = 4  # classes, or half of them, that meet every dictionary; the rest, only their first
_USUAL_WEIGHTS = np.array([1.9, 0.0, -0.4, 0.0])
_HELD_ROWS, _STRANGERS = 800, 100
_SAMPLE_BYTES = 2000  # of an item that is explained, or that measures strangeness


def _texts(items: Sequence[Item], folded: bool) -> list[bytes]:
    ends, text = normalised(items, folded)
    return [text.data[a:b].tobytes() for a, b in pairwise(ends.tolist())]


def _compressor(dictionary: bytes, level: int, trained: bool) -> Any:
    # A level's own tables are too small to reach the start of a long dictionary.
    reach = min(max(len(dictionary).bit_length(), 10), 27)
    parameters = zstandard.ZstdCompressionParameters.from_level(
        level,
        window_log=max(reach + 1, 20),
        hash_log=reach,
        search_log=max(
            zstandard.ZstdCompressionParameters.from_level(level).search_log, _SEARCH_LOG
        ),
        chain_log=reach,
        min_match=_MIN_MATCH,
        write_content_size=False,
    )
    kind = zstandard.DICT_TYPE_FULLDICT if trained else zstandard.DICT_TYPE_RAWCONTENT
    prepared = zstandard.ZstdCompressionDict(dictionary, dict_type=kind)
    prepared.precompute_compress(compression_params=parameters)
    return zstandard.ZstdCompressor(dict_data=prepared, compression_params=parameters)


@dataclass
class Dictionaries(Blend):
    contents: list[bytes]  # the first dictionary of each class, then the second of each, and so on
    trained: list[bool]  # whether each is in zstd's format, or raw text
    level: int
    folded: bool
    priors: Array  # `log_shares`, then how badly each class compresses the rows of others
    weights: Array

    pull = np.array([3.0, 3.0, 3.0, 0.3])

    def __post_init__(self) -> None:
        self._ready: dict[int, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_ready": {}}  # compressors cannot be sent to a worker

    @property
    def threads(self) -> bool:
        return False

    def effort(self, nbytes: int) -> int:
        # Understated, for long tiles: each dictionary then serves many queries while in cache.
        return (200 + nbytes) * self.priors.shape[1]

    def _sizes(self, at: int, texts: Sequence[bytes]) -> list[int]:
        if at not in self._ready:
            self._ready[at] = _compressor(self.contents[at], self.level, self.trained[at])
        return list(map(len, map(self._ready[at].compress, texts)))

    def _mean_sizes(self, label: int, texts: Sequence[bytes], known: Sequence[Array] = ()) -> Array:
        """The mean over a class's dictionaries; `known` has the sizes under its first ones."""
        rest = range(label, len(self.contents), self.priors.shape[1])[len(known) :]
        return np.mean([*known, *(np.array(self._sizes(at, texts)) for at in rest)], axis=0)

    def strangeness(self, items: Sequence[Item], labels: Array) -> Array:
        """For each class, the bytes per ten that the rows of other classes cost above the mean."""
        texts, classes = (
            _texts([content(x, _SAMPLE_BYTES) for x in items], self.folded),
            self.priors.shape[1],
        )
        sizes = np.array([self._sizes(label, texts) for label in range(classes)])
        others = labels != np.arange(classes)[:, None]
        excess = (sizes - (sizes * others).sum(axis=0) / (classes - 1)) / [
            len(t) + 1 for t in texts
        ]
        return 10 * (excess * others).sum(axis=1) / np.maximum(others.sum(axis=1), 1)

    def poll(self, items: Sequence[Item]) -> Poll:
        texts, classes = _texts(items, self.folded), self.priors.shape[1]
        sizes = np.array([self._sizes(label, texts) for label in range(classes)], float).T
        finalists = np.zeros(sizes.shape, bool)
        ahead = np.argsort(sizes, kind="stable")[:, : max(_FINALISTS, classes // 2)]
        np.put_along_axis(finalists, ahead, True, axis=1)
        for label, rows in enumerate(map(np.flatnonzero, finalists.T)):
            some = [texts[row] for row in rows]
            sizes[rows, label] = self._mean_sizes(label, some, [sizes[rows, label]]) if some else 0
        lengths = np.array(list(map(len, texts))) + 1
        saved = np.clip(1 - (sizes.min(axis=1) - 9) / lengths, 0, 1)  # a frame costs 9 bytes
        return poll_of_lengths(sizes, lengths, saved, self.priors)._replace(eligible=finalists)

    def explain(self, item: Item, label: int, neighbours: Array | None) -> list[str]:
        """The words whose removal most narrows the label's lead over its nearest rival."""
        scores = self.judge([item]).scores[0]
        scores[label] = -np.inf
        [text] = _texts([content(item, _SAMPLE_BYTES)], self.folded)
        cuts = [at for at, byte in enumerate(text) if byte == 32] if self.folded else []
        worded = 0 < len(text) < 20 * (len(cuts) - 1)
        spans = list(pairwise(cuts if worded else [*range(0, len(text), 8), len(text)]))
        trials = [text, *(text[:a] + text[b:] for a, b in spans)]
        leads = self._mean_sizes(int(scores.argmax()), trials) - self._mean_sizes(label, trials)
        weights = np.zeros(len(text))
        for (a, b), lead in zip(spans, leads[1:], strict=True):
            weights[a:b] = (leads[0] - lead) / (b - a)
        return quote(text, weights, 0 if self.folded else 8)


def _dictionary(texts: list[bytes], size: int | None) -> tuple[bytes, bool]:
    raw = b"".join(texts) or b" "
    if size is None or len(raw) <= size:
        return raw, False
    try:
        return zstandard.train_dictionary(size, list(texts), k=200, d=8).as_bytes(), True
    except zstandard.ZstdError:  # too few texts to train on
        return raw[:size], False


def _build(training: Training, labels: Array) -> Dictionaries:
    settings, classes, folded = (
        training.settings,
        training.by_class(labels),
        is_text(training.items),
    )
    short = sum(map(len, training.items)) < _LONG * len(training.items)
    count = settings.dictionaries or 2 + short
    texts = [_texts(items, folded) for items in classes]
    parts = [rows[at % len(rows) :: count] for at in range(count) for rows in texts]
    contents, trained = zip(*(_dictionary(part, settings.dict_size) for part in parts), strict=True)
    level, priors = settings.level or _LEVEL, class_sizes(training, labels)
    model = Dictionaries(list(contents), list(trained), level, folded, priors, _USUAL_WEIGHTS)
    some = np.random.default_rng(settings.seed).permutation(np.flatnonzero(labels >= 0))[
        :_STRANGERS
    ]
    model.priors = np.vstack([priors, model.strangeness(training.pick(some), labels[some])])
    return model


def fit(training: Training) -> Fitted:
    training.check_memory(30)
    folds = training.folds(_HELD_ROWS)
    models = (_build(training, labels) for labels in training.labellings(folds))
    return next(models).tuned(training, folds, models)
