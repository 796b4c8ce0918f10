"""Which training rows are held out to fit weights and confidence, and how they are asked."""

import numpy as np

from ncdcli.arrays import Array
from ncdcli.items import Item, Strand, content
from ncdcli.passages import NEVER_HELD_OUT
from ncdcli.records.batch import Records

FOLDS = 5

# Nothing says how long the queries of a cut reference will be, so confidence learns from several.
_SHORT_BYTES = 120  # a sentence, or a read
_LONG_BYTES = 6000  # a thousand words
_ERROR_RATES = (0.0, 0.01, 0.05, 0.1, 0.15, 0.2, 0.25)  # from exact reads to those of a relative


def folds_of_rows(labels: Array, most: int, rng: np.random.Generator) -> list[Array]:
    """The first row of each class is never held out. Every fold is at most a fifth of the rows,
    so a large collection needs only one."""
    order = rng.permutation(len(labels))
    spare = np.delete(order, np.unique(labels[order], return_index=True)[1])[:most]
    size = -(-len(order) // FOLDS)
    count = max(len(spare) // size, len(spare) > 0)
    return [np.sort(spare[fold * size : (fold + 1) * size]) for fold in range(count)]


def folds_of_stretches(
    labels: Array, stretches: Array, most: int, rng: np.random.Generator
) -> list[Array]:
    """Each class deals its stretches to the folds, unless it has only one."""
    _, firsts, stretch_of_row = np.unique(stretches, return_index=True, return_inverse=True)
    classes = labels[firsts]
    order = rng.permutation(len(firsts))
    order = order[np.argsort(classes[order], kind="stable")]
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    fold_of_row = np.where(np.bincount(classes)[classes] > 1, ranks % FOLDS, -1)[stretch_of_row]
    count = min(max(most * FOLDS // len(labels), 1), FOLDS)
    folds = (rng.permutation(np.flatnonzero(fold_of_row == fold)) for fold in range(count))
    return [np.sort(rows[: max(most // count, 1)]) for rows in folds if len(rows)]


def _with_errors(item: Item, letters: bytes, row: int) -> bytes:
    """A sequence as a read of it might be. The model has seen it, so it must not be exact."""
    rng, read = np.random.default_rng(row), np.frombuffer(letters, np.uint8).copy()
    wrong = rng.random(len(read)) < _ERROR_RATES[row % len(_ERROR_RATES)]
    read[wrong] = rng.choice(read, wrong.sum())
    return Strand(read) if isinstance(item, Strand) else read.tobytes()


def query_of(passages: Records, row: int) -> Item:
    """A passage as a query: one in four is cut short, and one runs on through its stretch."""
    item, stretch = passages.items[row], passages.stretches[row]
    text = content(item, _LONG_BYTES)
    if stretch == NEVER_HELD_OUT:
        return _with_errors(item, text[: _SHORT_BYTES if row % 4 else None], row)
    if row % 4 == 1 and len(text) > 2 * _SHORT_BYTES:
        return text[:_SHORT_BYTES].decode(errors="ignore").encode()
    if row % 4 != 3:
        return item
    for after in range(row + 1, len(passages.items)):
        if len(text) >= _LONG_BYTES or passages.stretches[after] != stretch:
            break
        text += b" " + content(passages.items[after], _LONG_BYTES)
    return text
