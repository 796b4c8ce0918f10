"""Softmax regression with a handful of weights, which all classes share."""

import numpy as np

from ncdcli.core.arrays import Array

_MAX_STEPS = 30  # Newton's method needs about five
_CLOSE_ENOUGH = 1e-2  # twice what a further step would take off the loss, in nats over all rows
_MIN_STEP = 1e-9  # in the same unit
_DECIMALS = 6  # so that a machine's last bits do not reach the model


def softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def cross_entropy(scores: Array, truth: Array) -> float:
    """Of the softmax of the scores, in nats over all rows."""
    below_top = scores - scores.max(axis=1, keepdims=True)
    totals = np.exp(below_top).sum(axis=1)
    return float((np.log(totals) - below_top[np.arange(len(truth)), truth]).sum())


def weighted_sum(terms: Array, weights: Array) -> Array:
    """Unlike a matrix product's, its rounding is the same for a row in any batch."""
    total = np.zeros(terms.shape[1:])
    for weight, term in zip(weights, terms, strict=True):
        total += weight * term
    return total


def fit_weights(terms: Array, truth: Array, usual: Array, regularisation: Array | float) -> Array:
    """The weights under which softmax(weighted_sum(terms)) best predicts the true classes.

    `terms` is (weights, rows, classes). An L2 penalty draws each weight towards its `usual` value,
    which decides it when there are few rows. Newton's method, with step halving.
    """
    penalties = np.broadcast_to(regularisation, len(usual))
    true_totals = terms[:, np.arange(len(truth)), truth].sum(axis=1)

    def loss_and_probabilities(weights: Array) -> tuple[float, Array]:
        scores = weighted_sum(terms, weights)
        top = scores.max(axis=1, keepdims=True)
        odds = np.exp(scores - top)
        totals = odds.sum(axis=1, keepdims=True)
        loss = (np.log(totals) + top).sum() - weights @ true_totals
        return loss + (penalties * (weights - usual) ** 2).sum() / 2, odds / totals

    weights = np.array(usual, np.float64)
    loss, probabilities = loss_and_probabilities(weights)
    for _ in range(_MAX_STEPS):
        weighted = terms * probabilities
        expected = weighted.sum(axis=2)
        gradient = expected.sum(axis=1) - true_totals + penalties * (weights - usual)
        hessian = np.einsum("frc,grc->fg", weighted, terms)
        hessian -= np.einsum("fr,gr->fg", expected, expected)
        step = np.linalg.solve(hessian + np.diag(penalties), gradient)
        if step @ gradient < _CLOSE_ENOUGH:
            break
        new_loss, probabilities = loss_and_probabilities(weights - step)
        while new_loss > loss and step @ gradient > _MIN_STEP:
            step /= 2
            new_loss, probabilities = loss_and_probabilities(weights - step)
        weights = weights - step
        loss = new_loss
    return weights.round(_DECIMALS)
