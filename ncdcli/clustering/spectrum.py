"""The leading eigenvectors of a large, sparse graph.

The algorithm is subspace iteration with a Chebyshev filter (Zhou and Saad). A block of random
vectors is multiplied by a polynomial of the graph that is small for the unwanted eigenvalues and
grows steeply above them. The eigenproblem projected onto the block is then solved exactly, which
also gives the next cutoff. Unlike Lanczos's method, it works on many vectors at once, in single
precision and on several cores.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ncdcli.core.arrays import Array
from ncdcli.parallel.workers import Workers

TINY = 1e-12  # added to a divisor that may be zero

_TINY_COMPONENT = 0.1  # a component is tiny below this share of the mean cluster size
_SPARE_VECTORS = 12  # extra vectors, since the last few of a block converge slowly
_TILE_VECTORS = 32  # two cache lines of each row
_GROWTH = 3000  # amplification of the top eigenvalue per round; safe in single precision
_HIGHEST_DEGREE = 24
_TOLERANCE = 2e-3  # convergence tolerance for eigenvalues; k-means cannot tell a smaller change
_MAX_ROUNDS = 12  # it takes about four


class Spectrum(NamedTuple):
    values: Array  # greatest first
    vectors: Array  # (items, values)


def components_of(graph: sparse.sparray) -> Array:
    return connected_components(graph, directed=False)[1]


def _filtered(graph: csr_array, cutoff: float, block: Array) -> Array:
    """Multiply `block` by a Chebyshev polynomial of the graph that damps [-1, cutoff]."""
    centre, radius = (cutoff - 1) / 2, (cutoff + 1) / 2
    degree = np.arccosh(_GROWTH) / np.arccosh((1 - centre) / radius + TINY)
    previous = np.ascontiguousarray(block)
    current = (graph @ previous - centre * previous) / radius
    for _ in range(1, int(min(degree, _HIGHEST_DEGREE))):
        following = graph @ current
        following -= centre * current
        following *= 2 / radius
        following -= previous
        previous, current = current, following
    return current


def _leading(
    graph: csr_array, known: csr_array, wanted: int, seed: int, workers: Workers
) -> Spectrum:
    """Return the leading eigenpairs whose vectors are orthogonal to the columns of `known`."""
    count = graph.shape[0]
    width = min(wanted + _SPARE_VECTORS, count - known.shape[1])
    block = np.random.default_rng(seed).standard_normal((count, width), np.float32)
    values = np.zeros(width, np.float32)
    for _ in range(_MAX_ROUNDS):
        tiles = np.array_split(block, -(-width // _TILE_VECTORS), axis=1)
        task = partial(_filtered, graph, max(float(values[-1]), 0))
        block = np.hstack(list(workers.map(task, tiles, "clustering", releases_gil=True)))
        block -= known @ (known.T @ block)
        block, _ = linalg.qr(block, mode="economic", overwrite_a=True, check_finite=False)
        earlier = values
        values, rotation = linalg.eigh(-(block.T @ (graph @ block)))
        values, block = -values, block @ rotation
        if np.abs(values - earlier)[:wanted].max() < _TOLERANCE:
            break
    return Spectrum(values[:wanted], block[:, :wanted])


def spectrum_of(graph: csr_array, dimensions: int, seed: int, workers: Workers) -> Spectrum:
    """Return the leading eigenpairs of the degree-normalised graph.

    Each connected component has a known eigenvector with eigenvalue 1. These are built directly and
    projected out of the search. Those of tiny components are left out of the result.
    """
    count = graph.shape[0]
    degrees = graph.sum(axis=1)
    scale = sparse.diags_array(1 / np.sqrt(degrees + TINY))
    normalised = csr_array(scale @ graph @ scale, dtype=np.float32)

    components = components_of(graph)
    entries = np.sqrt((degrees + TINY) / np.bincount(components, degrees + TINY)[components])
    known = csr_array((entries, (np.arange(count), components)), dtype=np.float32)
    sizes = np.bincount(components)
    large_count = (sizes >= _TINY_COMPONENT * count / dimensions).sum()
    large = np.argsort(-sizes, kind="stable")[: min(large_count, dimensions)]

    spectrum = Spectrum(np.ones(len(large), np.float32), known[:, large].toarray())
    if wanted := min(dimensions - len(large), count - len(sizes)):
        others = _leading(normalised, known, wanted, seed, workers)
        return Spectrum(*map(np.hstack, zip(spectrum, others, strict=True)))
    return spectrum
