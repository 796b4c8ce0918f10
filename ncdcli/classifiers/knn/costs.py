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

The first kernel counts the rows of each label along each phrase's postings, and the second applies
the formulas. Every array over phrases has one more entry, for a phrase that no row holds.
"""

import math
from typing import NamedTuple

import numpy as np

from ncdcli.classifiers.class_table import ClassTable
from ncdcli.compressors.phrase.compressor import UNITS_PER_BIT
from ncdcli.compressors.phrase.index import Index
from ncdcli.core.arrays import Array, Ragged
from ncdcli.core.jit import kernel, u64

# Tuned: see `scripts/tune.py`. *Scarcity* is classes per row: with few rows in each class, counts
# say little, so they are smoothed more and rarity must say more.
PSEUDO_ROWS = 3.0
INFORMATION_FLOOR = 0.02  # bits, so that a rare phrase counts though it says nothing of labels
RARITY_PER_SCARCITY = 0.1
SMOOTHING = 0.1  # pseudo-rows of a class of average size
SMOOTHING_PER_SCARCITY = 4.5
COMMON_ROWS = 100  # a phrase that no more hold is never idle


class _Formula(NamedTuple):
    rows: int
    priors: Array  # float64 (classes)
    smoothing: Array  # float64 (classes)
    pseudo_rows: float
    floor: float
    rarity_weight: float
    common_rows: int


class PhraseCosts(NamedTuple):
    costs: Array  # int32
    rarities: Array  # float32; negative for a phrase that no training row holds
    savings: ClassTable


@kernel
def _count_labels(
    postings: Ragged, labelling: Array, tally: Array, classes: Ragged, counts: Array
) -> None:
    """For each phrase, list the labels of the rows that hold it, and count the rows of each.

    labelling: int32 (rows), with -1 for a row that is left out
    tally: int32 (classes), scratch that starts and ends as zeros
    classes, counts: int32, with room for an entry for each posting
    """
    used = 0
    for phrase in range(len(postings.offsets) - 1):
        first = used
        for row in postings.values[postings.offsets[phrase] : postings.offsets[phrase + 1]]:
            label = labelling[u64(row)]
            if label >= 0:
                if tally[u64(label)] == 0:
                    classes.values[u64(used)] = label
                    used += 1
                tally[u64(label)] += 1
        for entry in range(first, used):
            label = classes.values[u64(entry)]
            counts[u64(entry)] = tally[u64(label)]
            tally[u64(label)] = 0
        classes.offsets[phrase + 1] = used
    classes.offsets[-1] = used


@kernel
def _apply_formula(
    classes: Ragged, counts: Array, formula: _Formula, costs: Array, rarities: Array, savings: Array
) -> None:
    """Fill the last three arrays.

    classes, counts: from `_count_labels`
    costs: int32 (phrases); rarities: float32 (phrases); savings: float32, one for each count
    """
    greatest_rarity = math.log2(1 + formula.rows)
    for phrase in range(len(costs)):
        entries = range(classes.offsets[phrase], classes.offsets[phrase + 1])
        holders = 0
        for entry in entries:
            holders += counts[u64(entry)]
        information = 0.0
        rarity = greatest_rarity
        if holders > 1:
            rarity = math.log2(1 + formula.rows / holders)
            other_rows = holders - 1 + formula.pseudo_rows
            for entry in entries:
                count = counts[u64(entry)]
                prior = formula.priors[u64(classes.values[u64(entry)])]
                probability = (count - 1 + formula.pseudo_rows * prior) / other_rows
                information += count * math.log2(probability / prior)
            information = max(information / holders, 0.0)
        information += formula.floor
        root = math.sqrt(rarity)
        for entry in entries:
            smoothing = formula.smoothing[u64(classes.values[u64(entry)])]
            savings[u64(entry)] = root * math.log(np.float32(1 + counts[u64(entry)] / smoothing))
        cost = information * root + formula.rarity_weight * rarity**2
        is_idle = holders > formula.common_rows and information < holders / formula.rows
        costs[phrase] = 0 if is_idle else round(UNITS_PER_BIT * cost)
        rarities[phrase] = rarity if holders else -rarity


def _formula(index: Index, labelling: Array, classes: int) -> _Formula:
    is_kept = labelling >= 0
    labels = labelling[is_kept]
    scarcity = classes / len(labels)
    phrases_by_class = np.bincount(labels, index.rows.row_lengths()[is_kept], classes)
    smoothing = SMOOTHING + SMOOTHING_PER_SCARCITY * scarcity
    return _Formula(
        rows=len(labels),
        priors=np.bincount(labels, minlength=classes) / len(labels),
        smoothing=smoothing * classes * phrases_by_class / phrases_by_class.sum(),
        pseudo_rows=PSEUDO_ROWS,
        floor=INFORMATION_FLOOR,
        rarity_weight=RARITY_PER_SCARCITY * scarcity,
        common_rows=COMMON_ROWS,
    )


def fit_costs(index: Index, labelling: Array, classes: int) -> PhraseCosts:
    phrases = index.vocabulary.size + 1
    room = len(index.postings.values)
    labels = Ragged(np.zeros(phrases + 1, np.int64), np.empty(room, np.int32))
    counts = np.empty(room, np.int32)
    _count_labels(index.postings, labelling, np.zeros(classes, np.int32), labels, counts)

    costs = np.empty(phrases, np.int32)
    rarities = np.empty(phrases, np.float32)
    savings = np.empty(labels.offsets[-1], np.float32)
    _apply_formula(labels, counts, _formula(index, labelling, classes), costs, rarities, savings)
    return PhraseCosts(costs, rarities, ClassTable.of(labels, savings, classes))
