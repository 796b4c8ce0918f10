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

from ncdcli.arrays import Array, Ragged
from ncdcli.jit import kernel, u64

DISCOUNT = 0.85
_START = 0x0B0B0B0B0B0B0B0B  # the context before a text; folded text holds neither of these bytes
_END = 0x0A


@kernel
def _slide(texts: Ragged, windows: Array) -> None:
    ends, text = texts
    for item in range(len(ends) - 1):
        window = u64(_START)
        for position in range(ends[item], ends[item + 1]):
            windows[u64(position + item)] = window = window << u64(8) | u64(text[u64(position)])
        windows[ends[item + 1] + item] = window << u64(8) | u64(_END)


def windows_of(texts: Ragged) -> Ragged:
    """The eight bytes that end at each byte of each text, and at its end marker."""
    ends = texts[0] + np.arange(len(texts[0]))
    windows = np.empty(ends[-1], np.uint64)
    _slide(texts, windows)
    return ends, windows


def keys_of(windows: Array, length: int) -> Array:
    marker = np.uint64(1 << 8 * length)
    return windows & marker - np.uint64(1) | marker


class Weights(NamedTuple):
    """A class's code length for a text, in nats, is minus the sum of these."""

    keys: Array
    values: Array  # for each n-gram of the text
    per_byte: float
    per_text: float


def estimate(windows: Array, order: int, least: int = 1) -> Weights:
    """The longest n-grams are dropped where they occur fewer than `least` times."""
    levels = [np.unique(keys_of(windows, order + 1), return_counts=True)]
    shorter = []  # for each level, where each of its n-grams is, less its first byte, in the next
    for length in range(order, 0, -1):
        keys, inverse, counts = np.unique(keys_of(levels[-1][0], length), False, True, True)
        levels.append((keys, counts))
        shorter.append(inverse)
    chances, values, per_byte, per_text = np.full(1, 1 / 256), list[Array](), 0.0, 0.0
    places = [np.zeros(len(levels[-1][0]), int), *shorter[::-1]]
    for length, ((keys, counts), inverse) in enumerate(zip(levels[::-1], places, strict=True)):
        starts = np.flatnonzero(np.diff(keys >> np.uint64(8), prepend=np.uint64(0)))
        sizes = np.diff(starts, append=len(keys))
        kept = (counts - DISCOUNT) * (counts >= (least if length == order else 1))
        totals = np.add.reduceat(counts, starts)
        escapes = 1 - np.add.reduceat(kept, starts) / totals
        inherited = np.repeat(escapes, sizes) * chances[inverse]
        chances = kept / np.repeat(totals, sizes) + inherited
        if length:
            contexts, earlier = keys[starts] >> np.uint64(8), levels[-length][0]
            at = np.minimum(np.searchsorted(earlier, contexts), len(earlier) - 1)
            seen = earlier[at] == contexts
            values[-1][at[seen]] += np.log(escapes[seen])
            per_text += np.log(escapes[contexts == keys_of(u64(_START), length)]).sum()
        else:
            per_byte = np.log(escapes[0] / 256)
        values.append(np.log(chances / inherited))
    every_key = np.concatenate([keys for keys, _ in levels[::-1]])
    return Weights(every_key, np.concatenate(values).astype(np.float32), per_byte, per_text)
