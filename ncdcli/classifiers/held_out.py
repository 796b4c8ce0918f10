"""Which training rows are held out to fit weights and confidence, and how they are asked."""

from __future__ import annotations  # or they would import numpy.random for a saved model too

import numpy as np

from ncdcli.classifiers.passages import NEVER_HELD_OUT
from ncdcli.core.arrays import Array
from ncdcli.core.items import Item, Strand, content
from ncdcli.core.records import Records

FOLDS = 5  # so that a model without one has still seen most rows

# Nothing says how long the queries of a cut reference will be, so confidence learns from several.
_SHORT_BYTES = 120  # a sentence, or a read
LONG_BYTES = 6000  # a thousand words
_ERROR_RATES = (0.0, 0.01, 0.05, 0.1, 0.15, 0.2, 0.25)  # from exact reads to those of a relative


def rows_by_class(labelling: Array, classes: int) -> list[Array]:
    order = np.argsort(labelling, kind="stable")
    _left_out, *members = np.split(order, np.searchsorted(labelling[order], np.arange(classes)))
    return members


def shuffled_by_class(labels: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The rows, class after class and shuffled within each, and each one's rank in its class."""
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    class_starts = np.searchsorted(labels[order], labels[order])
    return order, np.arange(len(order)) - class_starts


def folds(labels: Array, stretches: Array, max_rows: int, rng: np.random.Generator) -> list[Array]:
    """Each class deals its stretches to the folds, unless it has only one.

    A fold is about a fifth of the rows, so a large collection needs only one, or a part of one.
    """
    _, first_rows, stretch_of_row = np.unique(stretches, return_index=True, return_inverse=True)
    classes = labels[first_rows]
    order, _ = shuffled_by_class(classes, rng)
    fold_of_stretch = np.empty(len(order), int)
    fold_of_stretch[order] = np.arange(len(order)) % FOLDS
    fold_of_stretch[np.bincount(classes)[classes] == 1] = -1
    fold_of_row = fold_of_stretch[stretch_of_row]
    count = min(max(max_rows * FOLDS // len(labels), 1), FOLDS)
    numbers = np.flatnonzero(np.bincount(fold_of_row[fold_of_row >= 0]))[:count]
    shuffled = (rng.permutation(np.flatnonzero(fold_of_row == number)) for number in numbers)
    return [np.sort(rows[: max(max_rows // count, 1)]) for rows in shuffled]


def _with_errors(item: Item, letters: bytes, row: int) -> bytes:
    """A sequence as a read of it might be. The model has seen it, so it must not be exact."""
    rng = np.random.default_rng(row)
    read = np.frombuffer(letters, np.uint8).copy()
    is_wrong = rng.random(len(read)) < _ERROR_RATES[row % len(_ERROR_RATES)]
    read[is_wrong] = rng.choice(read, is_wrong.sum())
    return Strand(read) if isinstance(item, Strand) else read.tobytes()


def _run_on(passages: Records, row: int) -> bytes:
    """A passage, with those that follow it in its stretch."""
    text = content(passages.items[row], LONG_BYTES)
    for after in range(row + 1, len(passages.items)):
        if len(text) >= LONG_BYTES or passages.stretches[after] != passages.stretches[row]:
            break
        text += b" " + content(passages.items[after], LONG_BYTES)
    return text


def query_of(passages: Records, row: int) -> Item:
    """A passage as a query. Of four texts, one is cut short and one runs on."""
    item = passages.items[row]
    text = content(item, LONG_BYTES)
    turn = row % 4
    if passages.stretches[row] == NEVER_HELD_OUT:
        return _with_errors(item, text[:_SHORT_BYTES] if turn else text, row)
    if turn == 1 and len(text) > 2 * _SHORT_BYTES:
        return text[:_SHORT_BYTES].decode(errors="ignore").encode()
    return _run_on(passages, row) if turn == 3 else item


def decoy_of(query: Item) -> bytes:
    """A read with the same letters, from no genome: backwards, but not complemented."""
    letters = content(query, _SHORT_BYTES)[::-1]
    return Strand(letters) if isinstance(query, Strand) else letters
