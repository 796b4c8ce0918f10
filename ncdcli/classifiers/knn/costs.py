"""Fits the cost of each phrase to the labels, so that near references tend to share a label.

A phrase that tells labels apart costs more than one as rare that does not. Of a phrase that h of
the n training rows hold:

    rarity       log2(1 + n / h)
    information  the mean, over those h rows, of log2(P(row's label | phrase) / P(row's label))
    cost         (information + floor) * sqrt(rarity) + rarity_weight * rarity**2
    saving       sqrt(rarity) * log(1 + rows of a label that hold it / that label's smoothing)

Information is at least 0. A phrase is *idle*, and costs nothing, if many rows hold it and it says
little: reading its postings takes time in proportion to its share of the rows, so it must carry at
least that many bits.

P(label | phrase) leaves the row itself out and adds a few pseudo-rows at the prior, so a phrase
that one row holds has no information. A saving is what naive Bayes would give the label.

The kernels count each phrase's rows a class at a time, turn those counts round into a list of
classes for each phrase, and apply the formulas. Every array over phrases has one more entry, for a
phrase that no row holds. A model stores only the constants, and fits its costs again as it loads.
"""

import math
from typing import NamedTuple

import numpy as np

from ncdcli.classifiers.class_table import ClassTable
from ncdcli.classifiers.held_out import rows_by_class
from ncdcli.compressors.phrase.index import Index
from ncdcli.compressors.phrase.references import UNITS_PER_BIT
from ncdcli.core.arrays import Array, GrowingArray, Ragged, offsets_of
from ncdcli.core.jit import kernel, prefetch, u64
from ncdcli.core.stored import Stored

# Tuned: see `scripts/tune.py`. *Scarcity* is classes per row: with few rows in each class, counts
# say little, so they are smoothed more and rarity must say more.
PSEUDO_ROWS = 3.0
INFORMATION_FLOOR = 0.02  # bits, so that a rare phrase counts though it says nothing of labels
RARITY_PER_SCARCITY = 0.1
SMOOTHING = 0.1  # pseudo-rows of a class of average size
SMOOTHING_PER_SCARCITY = 4.5
COMMON_ROWS = 100  # a phrase that no more hold is never idle

_MAX_CONSTANT = 100  # that a stored model may have
_MAX_COST = 1 << 14  # far past any real one; the sum over the longest item then fits an int32
_AHEAD = 16  # turns of a loop, for which memory is fetched early


class CostParameters(NamedTuple):
    pseudo_rows: float
    floor: float
    rarity_weight: float
    smoothing: float
    common_rows: int

    @classmethod
    def for_scarcity(cls, scarcity: float) -> "CostParameters":
        return cls(
            pseudo_rows=PSEUDO_ROWS,
            floor=INFORMATION_FLOOR,
            rarity_weight=RARITY_PER_SCARCITY * scarcity,
            smoothing=SMOOTHING + SMOOTHING_PER_SCARCITY * scarcity,
            common_rows=COMMON_ROWS,
        )

    @classmethod
    def restore(cls, stored: Stored) -> "CostParameters":
        return cls(
            pseudo_rows=float(stored.positive("pseudo_rows", _MAX_CONSTANT)),
            floor=float(stored.positive("floor", _MAX_CONSTANT)),
            rarity_weight=float(stored.positive("rarity_weight", _MAX_CONSTANT)),
            smoothing=float(stored.positive("smoothing", _MAX_CONSTANT)),
            common_rows=stored.integer("common_rows"),
        )


class _Classes(NamedTuple):
    rows: int  # of all together
    priors: Array  # float64 (classes)
    smoothing: Array  # float64 (classes)


class PhraseCosts(NamedTuple):
    costs: Array  # int32
    rarities: Array  # float32; negative for a phrase that no training row holds
    savings: ClassTable


@kernel
def _count_phrases(
    rows: Ragged, members: Array, tally: Array, phrases: Array, counts: Array
) -> int:
    """List the phrases of some rows, with how many of those hold each. Returns their number.

    members: int64, the rows
    tally: int32 (phrases), scratch that starts and ends as zeros
    phrases, counts: int32, with room for every distinct phrase and one more
    """
    used = 0
    for row in members:
        for phrase in rows.values[rows.offsets[row] : rows.offsets[row + 1]]:
            phrases[u64(used)] = phrase  # and kept only if new, which spares a branch
            used += tally[u64(phrase)] == 0
            tally[u64(phrase)] += 1
    for at in range(used):
        counts[u64(at)] = tally[u64(phrases[u64(at)])]
        tally[u64(phrases[u64(at)])] = 0
    return used


@kernel
def _turn_round(phrases: Ragged, counts: Array, classes: Ragged, out_counts: Array) -> None:
    """From the phrases of each class to the classes of each phrase, by a counting sort.

    classes: offsets that start as zeros; uint16 values
    out_counts: float32, one for each of those
    """
    offsets = classes.offsets
    for phrase in phrases.values:
        offsets[u64(phrase)] += 1
    for phrase in range(1, len(offsets)):
        offsets[phrase] += offsets[phrase - 1]
    # Each offset is now the end of its list, and moves to the start as the list fills backwards.
    for label in range(len(phrases.offsets) - 2, -1, -1):
        for entry in range(phrases.offsets[label], phrases.offsets[label + 1]):
            prefetch(offsets, phrases.values[u64(min(entry + _AHEAD, len(counts) - 1))])
            phrase = u64(phrases.values[u64(entry)])
            offsets[phrase] -= 1
            classes.values[u64(offsets[phrase])] = label
            out_counts[u64(offsets[phrase])] = counts[u64(entry)]


@kernel
def _apply_formula(
    classes: Ragged,
    counts: Array,
    facts: _Classes,
    parameters: CostParameters,
    costs: Array,
    rarities: Array,
) -> None:
    """Fill the last two arrays, and replace each count by its saving.

    classes, counts: from `_turn_round`
    costs: int32 (phrases); rarities: float32 (phrases)
    """
    greatest_rarity = math.log2(1 + facts.rows)
    for phrase in range(len(costs)):
        entries = range(classes.offsets[phrase], classes.offsets[phrase + 1])
        holders = 0.0
        for entry in entries:
            holders += counts[u64(entry)]
        information = 0.0
        rarity = greatest_rarity
        if holders > 1:
            rarity = math.log2(1 + facts.rows / holders)
            other_rows = holders - 1 + parameters.pseudo_rows
            for entry in entries:
                count = np.float64(counts[u64(entry)])
                prior = facts.priors[u64(classes.values[u64(entry)])]
                probability = (count - 1 + parameters.pseudo_rows * prior) / other_rows
                information += count * math.log2(probability / prior)
            information = max(information / holders, 0.0)
        information += parameters.floor
        root = math.sqrt(rarity)
        for entry in entries:
            smoothing = facts.smoothing[u64(classes.values[u64(entry)])]
            counts[u64(entry)] = root * math.log(np.float32(1 + counts[u64(entry)] / smoothing))
        cost = UNITS_PER_BIT * (information * root + parameters.rarity_weight * rarity**2)
        is_idle = holders > parameters.common_rows and information < holders / facts.rows
        costs[phrase] = 0 if is_idle else round(cost if cost < _MAX_COST else _MAX_COST)
        rarities[phrase] = rarity if holders else -rarity


def _counts_by_phrase(
    index: Index, members: list[Array], class_phrases: Array
) -> tuple[Ragged, Array]:
    size = index.vocabulary.size
    tally = np.zeros(size, np.int32)
    phrases, counts = GrowingArray(np.int32), GrowingArray(np.int32)
    lengths = []
    for rows, most in zip(members, np.minimum(class_phrases, size).astype(int) + 1, strict=True):
        lengths.append(
            _count_phrases(index.rows, rows, tally, phrases.extended(most), counts.extended(most))
        )
        phrases.shorten(most - lengths[-1])
        counts.shorten(most - lengths[-1])
    by_class = Ragged(offsets_of(lengths), phrases.finished())
    classes = Ragged(np.zeros(size + 2, np.int64), np.empty(sum(lengths), np.uint16))
    by_phrase = np.empty(sum(lengths), np.float32)
    _turn_round(by_class, counts.finished(), classes, by_phrase)
    return classes, by_phrase


def fit_costs(
    index: Index, labelling: Array, classes: int, parameters: CostParameters
) -> PhraseCosts:
    members = rows_by_class(labelling, classes)
    lengths = index.rows.row_lengths()
    class_phrases = np.array([lengths[rows].sum() for rows in members], float)
    class_rows = np.array(list(map(len, members)))
    facts = _Classes(
        rows=int(class_rows.sum()),
        priors=class_rows.clip(1) / class_rows.sum(),
        smoothing=parameters.smoothing * classes * class_phrases / class_phrases.sum(),
    )
    labels, savings = _counts_by_phrase(index, members, class_phrases)
    costs = np.empty(labels.row_count, np.int32)
    rarities = np.empty(labels.row_count, np.float32)
    _apply_formula(labels, savings, facts, parameters, costs, rarities)
    return PhraseCosts(costs, rarities, ClassTable.of(labels, savings, classes))
