"""A compiled kernel gives what its function gives in plain Python."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from typing import NamedTuple
import numpy as np
from ncdcli.core import jit
from ncdcli.core.jit.instructions import add_four

class Inner(NamedTuple):
    grid: np.ndarray
    scale: float
    spare: object

def total(values, inner, pair, flag, word):
    result = 0.0
    for row in range(inner.grid.shape[0]):
        result += inner.grid[row, 1] * inner.scale + values[row]
    return result, pair[0] - pair[1], word, not flag

def bits(data, at, sums, terms):
    word = jit.load8(data, at)
    jit.prefetch(data, 10**9)
    add_four(sums, terms, 1, np.float32(0.5))
    return word, jit.population(word), jit.leading_zeros(word), jit.trailing_zeros(word)

compiled_total, compiled_bits = jit.kernel(total), jit.kernel(bits)
rng = np.random.default_rng(0)
for _ in range(50):
    rows, step = int(rng.integers(0, 9)), int(rng.choice([1, -2]))
    values = np.frombuffer(rng.bytes(4 * 40), np.int32)[::step]
    grid = rng.random((3, rows)).T if step < 0 else rng.random((rows, 3))
    inner = Inner(grid, np.float32(rng.random()), None)
    rest = inner, (-rows, np.int64(2**40)), np.bool_(rows % 2)
    word = np.uint64(2**64 - 1 - rows)
    assert compiled_total(values, *rest, word=word) == total(values, *rest, word)

    data = rng.integers(0, 256, 20, np.uint8) * (rng.random(20) < 0.2)
    sums, terms = rng.random(6), rng.random(6, np.float32)
    expected = sums.copy()
    assert compiled_bits(data, rows, sums, terms) == bits(data, rows, expected, terms)
    assert (sums == expected).all()
"""


@pytest.mark.kernels
def test_every_kind_of_argument_result_and_instruction(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": tmp_path, "XDG_CACHE_HOME": tmp_path}
    subprocess.run([sys.executable, "-c", PROGRAM], env=environment, check=True)
