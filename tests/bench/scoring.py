"""How answers are scored, for both the benchmarks and the floors in `tests/quality/`."""

from collections import Counter

import numpy as np


def calibration_error(run, truth):
    confidence = np.array(run.column(1), float)
    right = np.array(run.column(0)) == truth
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(truth)


def grouping_accuracy(truth, groups):
    """A line is right if its group is exactly its template's."""
    true, found = Counter(truth), Counter(groups)
    pairs = Counter(zip(truth, groups, strict=True))
    return sum(n for (a, b), n in pairs.items() if n == true[a] == found[b]) / len(truth)
