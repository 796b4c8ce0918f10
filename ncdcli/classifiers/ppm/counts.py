"""From one class's texts to the weights of its PPM model.

The model is interpolated, with absolute discounting and update exclusion: a shorter context counts
a byte once for each distinct longer context that it followed.

    P(s | h) = (count(hs) - D) / count(h) + escape(h) P(s | h without its first byte)

The logarithm of that telescopes into a sum over the contexts, of log escape(h) for each h that the
class has seen and of a correction for each hs that it has seen. An n-gram is an hs where it ends
and an h one byte later, so it needs only one weight, and a text's code length under every class
is a sum of table rows.

An n-gram's key is its bytes, first byte highest, under a marker bit that gives its length.
"""

from typing import NamedTuple

import numpy as np

from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import kernel, u64

DISCOUNT = 0.85  # tuned: see `scripts/tune.py`
MAX_ORDER = 6  # a byte, its context and a marker fill 64 bits

_START = 0x0B0B0B0B0B0B0B0B  # the context before a text; folded text holds neither of these bytes
_END = 0x0A
_BYTE_VALUES = 256


@kernel
def _slide(texts: Ragged, windows: Ragged) -> None:
    """texts: uint8; windows: uint64, with one more in each row than that row of `texts` has."""
    for text in range(len(texts.offsets) - 1):
        window = u64(_START)
        place = u64(windows.offsets[text])
        for byte in texts.values[texts.offsets[text] : texts.offsets[text + 1]]:
            window = window << u64(8) | u64(byte)
            windows.values[place] = window
            place += u64(1)
        windows.values[place] = window << u64(8) | u64(_END)


def windows_of(texts: Ragged) -> Ragged:
    """The eight bytes that end at each byte of each text, and at its end marker."""
    offsets = texts.offsets + np.arange(len(texts.offsets))
    windows = Ragged(offsets, np.empty(offsets[-1], np.uint64))
    _slide(texts, windows)
    return windows


def keys_of(windows: Array, length: int) -> Array:
    """Of the n-grams of this length that end the windows, or that end some longer keys."""
    marker = np.uint64(1 << (8 * length))
    return (windows & (marker - np.uint64(1))) | marker


class Weights(NamedTuple):
    """A class's code length for a text, in nats, is minus the sum of these."""

    keys: Array
    values: Array  # for each n-gram of the text
    per_byte: float
    per_text: float


class _Level(NamedTuple):
    """The n-grams of one length."""

    keys: Array  # sorted, so that those with one context lie together
    counts: Array
    suffixes: Array  # where each is, less its first byte, in the level of shorter ones


def _levels(windows: Array, order: int) -> list[_Level]:
    """From single bytes to the longest n-grams. Only the longest count every occurrence."""
    levels = []
    keys, counts = np.unique(keys_of(windows, order + 1), return_counts=True)
    for length in range(order, 0, -1):
        shorter = np.unique(keys_of(keys, length), return_inverse=True, return_counts=True)
        shorter_keys, suffixes, shorter_counts = shorter
        levels.append(_Level(keys, counts, suffixes))
        keys, counts = shorter_keys, shorter_counts
    levels.append(_Level(keys, counts, suffixes=np.zeros(len(keys), int)))
    return levels[::-1]


def estimate(windows: Array, order: int, min_count: int = 1) -> Weights:
    """The longest n-grams are dropped where they occur fewer than `min_count` times."""
    levels = _levels(windows, order)
    probabilities = np.full(1, 1 / _BYTE_VALUES)  # of the n-grams of the level before
    values: list[Array] = []
    per_byte = per_text = 0.0
    for context_length, (keys, counts, suffixes) in enumerate(levels):
        context_of_each = keys >> np.uint64(8)
        starts = np.flatnonzero(np.diff(context_of_each, prepend=np.uint64(0)))
        followers = np.diff(starts, append=len(keys))
        is_kept = counts >= (min_count if context_length == order else 1)
        discounted = (counts - DISCOUNT) * is_kept
        totals = np.add.reduceat(counts, starts)
        escapes = 1 - np.add.reduceat(discounted, starts) / totals
        inherited = np.repeat(escapes, followers) * probabilities[suffixes]
        probabilities = discounted / np.repeat(totals, followers) + inherited
        if context_length:
            # A context is an n-gram of the level before, whose weight takes its escape.
            contexts = context_of_each[starts]
            shorter_keys = levels[context_length - 1].keys
            places = np.minimum(np.searchsorted(shorter_keys, contexts), len(shorter_keys) - 1)
            is_ngram = shorter_keys[places] == contexts
            values[-1][places[is_ngram]] += np.log(escapes[is_ngram])
            per_text += np.log(escapes[contexts == keys_of(u64(_START), context_length)]).sum()
        else:
            per_byte = np.log(escapes[0] / _BYTE_VALUES)
        values.append(np.log(probabilities / inherited))
    every_key = np.concatenate([level.keys for level in levels])
    return Weights(every_key, np.concatenate(values).astype(np.float32), per_byte, per_text)
