"""The evidence of methods in which each class codes the query, and the shortest code wins."""

from typing import NamedTuple

import numpy as np

from ncdcli.classifiers.linear import Evidence
from ncdcli.classifiers.training import Training
from ncdcli.core.arrays import Array
from ncdcli.core.items import total_bytes
from ncdcli.core.stored import Stored


class Scales(NamedTuple):
    """They bring each term near 1, so that one strength of regularisation suits all lengths."""

    lead: float = 2  # multiplies
    bias: float = 10  # divides
    log_length: float = 5  # divides

    @classmethod
    def restore(cls, stored: Stored) -> "Scales":
        return cls(*map(stored.positive, cls._fields))


class CodeLengths(NamedTuple):
    by_class: Array  # (queries, classes)
    text_lengths: Array
    familiarity: Array

    def evidence(self, biases: Array, scales: Scales) -> Evidence:
        """A term for each class's lead over the others, and one for each row of `biases`.

        The first bias counts the same for any text, and the others grow with its length.
        """
        # Bytes are far from independent, so the evidence grows only as the root of the length.
        roots = np.sqrt(self.text_lengths)[:, None]
        lead = self.by_class.min(axis=1, keepdims=True) - self.by_class
        growing = [bias * roots / scales.bias for bias in biases[1:]]
        terms = np.broadcast_arrays(scales.lead * lead / roots, biases[0], *growing)
        features = np.column_stack(
            [np.log(self.text_lengths) / scales.log_length, self.familiarity]
        )
        return Evidence(np.array(terms), features, self.familiarity)


def log_shares(training: Training) -> Array:
    """Two biases: the logarithm of each class's share of the rows, and of the bytes."""
    classes = training.by_class(training.labels)
    sizes = np.array([(len(items), 1 + total_bytes(items)) for items in classes]).T
    return np.log(sizes / sizes.sum(axis=1, keepdims=True))
