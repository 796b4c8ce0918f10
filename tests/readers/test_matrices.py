"""Distance matrices as other programs write them."""

import numpy as np
import pytest

from ncdcli.core.errors import DataError
from ncdcli.readers import matrices

VALUES = [[0, 0.1, 12.5], [0.1, 0, 0.5], [12.5, 0.5, 0]]
WIDTHS = {"square": [3, 3, 3], "with diagonal": [1, 2, 3], "without": [0, 1, 2]}


@pytest.fixture
def matrix(tmp_path, write):
    return lambda text: matrices.read(str(tmp_path / write("m", text)), None)


def phylip(names, shape, form):
    rows = zip(names, VALUES, WIDTHS[shape], strict=True)
    return "3\n" + "".join(
        form.format(name, " ".join(f"{value:.4f}" for value in row[:width])) + "\n"
        for name, row, width in rows
    )


@pytest.mark.parametrize("shape", WIDTHS)
@pytest.mark.parametrize(
    "names",
    [
        ["AlphaAlpha", "BetaBetaBe", "GammaGamma"],
        ["Short", "Homo sapie", "Sample0010"],
        ["Sample0010", "B", "Pan panisc"],
    ],
)
def test_a_strict_name_may_touch_its_first_number(matrix, names, shape):
    ids, values = matrix(phylip(names, shape, "{:10}{}"))
    assert (ids, values.tolist()) == (names, VALUES)


@pytest.mark.parametrize("shape", ["square", "with diagonal"])
def test_a_strict_name_may_end_with_a_number(matrix, shape):
    names = ["Strain 101", "Strain 102", "1234567890"]
    ids, values = matrix(phylip(names, shape, "{:10}{}"))
    assert (ids, values.tolist()) == (names, VALUES)


@pytest.mark.parametrize("shape", WIDTHS)
@pytest.mark.parametrize("length", range(1, 14))
def test_a_relaxed_name_of_any_length_is_not_cut(matrix, length, shape):
    names = [letter.ljust(length, "0") for letter in "abc"]
    ids, values = matrix(phylip(names, shape, "{} {}"))
    assert (ids, values.tolist()) == (names, VALUES)


@pytest.mark.parametrize(
    "text",
    [
        "3\na 0 0.1 -1\nb 0.1 0 0.5\nc -1 0.5 0\n",
        "3\na 0 0.1 3\nb 0.1 0 0.5\nc -1 0.5 0\n",
        "3\na\nb 0.1\nc -1.0 0.5\n",
        "a\tb\t0.1\na\tc\t-1\nb\tc\t0.5\n",
    ],
)
def test_a_negative_distance_is_refused_by_name(matrix, text):
    with pytest.raises(DataError, match=r"'[ac]' and '[ac]' are -1 apart"):
        matrix(text)


def test_rounding_noise_is_zero(matrix):
    assert np.all(matrix("2\na -1 -0.000001\nb -0.000001 0\n")[1] == 0)
